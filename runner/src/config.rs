//! `runner.toml`, checked once and turned into the types that the rules take.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use shared::alert::{ChannelConfig, Channels};
use shared::batch::{self, BatchKeys, GitHubKeys, RootKeys, RunnerFile, StateKeys, Task};
use shared::calendar::{CalendarKeys, Calendars};
use shared::cli::Stop;
use shared::config::{Document, Problems};
use shared::secret::SecretSource;
use shared::text::Language;
use shared::time::Timestamp;

use crate::actions::base;
use crate::heartbeat::{Heartbeat, HeartbeatKeys};
use crate::write_limit;

pub(crate) const DEFAULT_PATH: &str = ".github/runner.toml";

#[derive(Debug)]
pub struct Config {
    pub(crate) file: RunnerFile,
    pub(crate) heartbeats: Vec<Heartbeat>,
    pub(crate) channels: Channels,
    pub(crate) calendars: Calendars,
}

impl Config {
    pub(crate) fn read(path: &Path) -> Result<Self, Stop> {
        Self::checked(&Self::document(path)?)
    }

    pub(crate) fn document(path: &Path) -> Result<Document, Stop> {
        if !path.exists() {
            return Err(Stop::bad_input(format!(
                "{} does not exist; check out the repository first, name the file with --config, \
                 or write one with `runner init`",
                path.display()
            )));
        }
        shared::config::read_document(path)
    }

    /// The defaults, and no batch: what there is to go by when the file cannot be read.
    pub(crate) fn blank() -> Self {
        Self::inspect(&Document::new(DEFAULT_PATH, "")).0
    }

    /// Reads the text of a `runner.toml`.
    pub fn parse(text: &str) -> Result<RunnerFile, Stop> {
        Self::checked(&Document::new("runner.toml", text)).map(|config| config.file)
    }

    fn checked(document: &Document) -> Result<Self, Stop> {
        let (config, problems) = Self::inspect(document);
        problems.check().map(|()| config)
    }

    /// Whatever is valid, and all that is not. Work starts only from a file with no error.
    pub(crate) fn inspect(document: &Document) -> (Self, Problems) {
        let (mut root, mut problems) = document.root();
        let channels = Channels::take(&mut root, base(), &mut problems);
        let calendars = Calendars::take(&mut root, base(), &mut problems);
        let heartbeats = root.take_named("heartbeats", &mut problems);
        let file = RunnerFile::read(&mut root, |rule| calendars.schedule(rule), &mut problems);
        let heartbeats = heartbeats.into_iter().filter_map(|(name, section)| {
            Heartbeat::parse(name, &section, &file.names, &mut problems)
        });
        (Self { heartbeats: heartbeats.collect(), file, channels, calendars }, problems)
    }

    /// Like [`Self::inspect`], with every calendar loaded and the warnings that only `check` gives.
    pub(crate) fn check(path: &Path, now: Timestamp) -> Result<(Self, Problems), Stop> {
        let document = Self::document(path)?;
        let (config, mut problems) = Self::inspect(&document);
        config.calendars.check(&mut problems);
        let (root, _) = document.root();
        for batch in &config.file.batches {
            let calendar = batch.schedule.as_ref().and_then(|schedule| schedule.calendar());
            if let Some(warning) = calendar.and_then(|it| it.coverage_warning(batch.zone.date(now)))
            {
                let key = format!("batches.{}.calendar", batch.name);
                problems.push(root.problem(&key, warning.en).into_warning());
            }
            if let Some(warning) = batch.dropped_slot_warning(now) {
                let key = format!("batches.{}.schedule", batch.name);
                problems.push(root.problem(&key, warning).into_warning());
            }
        }
        if let Some((batch, warning)) = write_limit::warning(&config.file, now) {
            let key = format!("batches.{}.schedule", batch.name);
            problems.push(root.problem(&key, warning).into_warning());
        }
        if !root.has("alerts") {
            let message = "no [alerts.NAME] is set, so a failure reaches only the log and an Issue";
            problems.push(root.problem("", message).into_warning());
        }
        Ok((config, problems))
    }

    /// The batch that is named, or else all of them.
    pub(crate) fn select(&self, name: Option<&str>) -> Result<Vec<&batch::Batch>, Stop> {
        match name {
            Some(name) => Ok(vec![
                self.file.batch(name).map_err(|why| Stop::bad_input(format!("there is {why}")))?,
            ]),
            None => Ok(self.file.batches.iter().collect()),
        }
    }

    /// Where the runner's own credentials are kept.
    pub(crate) fn secret_sources(&self) -> Vec<SecretSource> {
        let state = match &self.file.state {
            Some(StateKeys::Github(keys)) => Some(keys.token()),
            _ => None,
        };
        let channels = self.channels.iter().flat_map(|channel| channel.secret_sources());
        let heartbeats = self.heartbeats.iter().flat_map(Heartbeat::secret_sources);
        let github = state.into_iter().chain([GitHubKeys::default().token()]);
        channels
            .chain(heartbeats)
            .chain(self.calendars.secret_sources())
            .cloned()
            .chain(github)
            .collect()
    }
}

/// The configuration of `runner`. Relative paths start at the current folder.
///
/// The file may have 4 MiB, 400,000 keys and values, and 100,000 tables and lists. A larger one is
/// rejected whole. Unknown keys are errors. Names have up to 64 ASCII letters, digits, `-`, `_` and
/// `.`.
#[derive(JsonSchema)]
#[schemars(title = "runner.toml", deny_unknown_fields)]
#[expect(dead_code, reason = "only its shape is used")]
pub(crate) struct File {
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
