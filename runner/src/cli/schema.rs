//! `runner schema`: the JSON Schema of `runner.toml`, generated from the types that read it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use shared::alert::ChannelConfig;
use shared::calendar::CalendarKeys;
use shared::cli::{Exit, print_json};
use shared::text::Language;

use crate::config::{BatchKeys, RootKeys, StateKeys, Task};
use crate::heartbeat::HeartbeatKeys;

/// The configuration of `runner`.
#[derive(JsonSchema)]
#[schemars(title = "runner.toml", deny_unknown_fields)]
#[expect(dead_code, reason = "only its shape is used")]
struct File {
    #[schemars(flatten)]
    root: RootKeys,
    /// The language of alerts.
    language: Option<Language>,
    state: Option<StateKeys>,
    batches: BTreeMap<String, Batch>,
    heartbeats: Option<BTreeMap<String, HeartbeatKeys>>,
    alerts: Option<BTreeMap<String, ChannelConfig>>,
    calendars: Option<BTreeMap<String, CalendarKeys>>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(dead_code, reason = "only its shape is used")]
struct Batch {
    #[schemars(flatten)]
    keys: BatchKeys,
    /// What `runner run` runs, in this order unless `needs` says otherwise.
    tasks: Option<Vec<Task>>,
}

pub(super) fn run() -> anyhow::Result<Exit> {
    print_json(&schemars::schema_for!(File))?;
    Ok(Exit::Done)
}
