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
    /// Instead of one job, write a source: every batch in this organisation's or user's repositories
    #[arg(long, conflicts_with_all = ["repo", "timezone", "schedule", "calendar", "guard"])]
    owner: Option<String>,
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
    let Args { owner, repo, timezone, schedule, calendar, guard, now } = args;
    let (calendar, now) = (calendar.as_deref(), now.for_reading().now());
    let (warnings, next) = if let Some(owner) = owner {
        init::write_source(&global.config, &owner)?;
        (Vec::new(), "Run `relay sync` to find the batches.")
    } else {
        let warnings =
            init::write(&global.config, &repo, &timezone, &schedule, calendar, guard, now)?;
        (warnings, "Edit the job, then run `relay check` and `relay plan`.")
    };
    let path = global.config.display();
    global.print(
        &serde_json::json!({ "written": [path.to_string()], "warnings": warnings }),
        || {
            warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
            say!("Wrote {path}. {next}");
        },
    )?;
    Ok(Exit::Done)
}
