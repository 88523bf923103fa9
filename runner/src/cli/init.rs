//! `runner init`: starter files.

use std::fs;
use std::io::Write;

use anyhow::Context;
use shared::cli::{Exit, Stop};
use shared::say;
use shared::zone::Zone;

use super::Global;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The IANA time zone of the schedule
    #[arg(long, default_value = "UTC", value_name = "ZONE")]
    timezone: Zone,
}

const BATCH: &str = r#"
[batches.daily]
event_type = "daily-scheduled"
schedule = "15 21 * * *"

[[batches.daily.tasks]]
name = "work"
run = 'echo "working on $BATCH_DATE"'
dry_run = 'echo "would work on $BATCH_DATE"'
"#;

pub(super) fn run(args: &Args, global: &Global) -> anyhow::Result<Exit> {
    let path = global.config_path();
    if path.exists() {
        return Err(Stop::bad_input(format!("{} exists; move it first", path.display())).into());
    }
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::File::create_new(path))
        .and_then(|mut file| write!(file, "timezone = \"{}\"\n{BATCH}", args.timezone))
        .with_context(|| format!("cannot write {}", path.display()))?;
    say!("wrote {}", path.display());
    Ok(Exit::Done)
}
