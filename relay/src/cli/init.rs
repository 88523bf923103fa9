//! `relay init`

use shared::cli::Exit;
use shared::github::Repo;
use shared::say;
use shared::schedule::Cron;
use shared::zone::Zone;

use super::global::Global;
use super::time::Now;
use crate::config::{Guard, PLACEHOLDER_REPO};
use crate::tools::init;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The repository that holds the workflow
    #[arg(long, value_name = "OWNER/NAME", default_value = PLACEHOLDER_REPO)]
    repo: Repo,
    /// The zone that the schedule is read in
    #[arg(long, value_name = "ZONE", default_value = "UTC")]
    timezone: Zone,
    /// A five-field cron line
    #[arg(long, value_name = "CRON", default_value = "15 21 * * *")]
    schedule: Cron,
    /// Skip weekends and this country's holidays
    #[arg(long, value_name = "COUNTRY")]
    calendar: Option<String>,
    /// What the workflow does; say `claim` if it uses `runner run`, as that of `runner init` does
    #[arg(long, value_parser = shared::cli::one_of(Guard::ALL), default_value = "none")]
    guard: Guard,
    #[command(flatten)]
    now: Now,
}

pub(crate) fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let Args { repo, timezone, schedule, calendar, guard, now } = args;
    let (calendar, now) = (calendar.as_deref(), now.for_reading().now());
    let warnings = init::write(&global.config, &repo, &timezone, &schedule, calendar, guard, now)?;
    let path = global.config.display();
    global.print(
        &serde_json::json!({ "written": [path.to_string()], "warnings": warnings }),
        || {
            warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
            say!("Wrote {path}. Edit the job, then run `relay check` and `relay plan`.");
        },
    )?;
    Ok(Exit::Done)
}
