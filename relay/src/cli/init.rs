//! `relay init`

use shared::cli::Exit;
use shared::github::Repo;
use shared::say;
use shared::schedule::Cron;
use shared::zone::Zone;

use super::global::Global;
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
    /// What the workflow does; say `claim` if it uses `runner run`, as that of `runner init` does
    #[arg(long, value_parser = shared::cli::one_of(Guard::ALL), default_value = "none")]
    guard: Guard,
}

pub(crate) fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    init::write(&global.config, &args.repo, &args.timezone, &args.schedule, args.guard)?;
    let path = global.config.display();
    global.print(&serde_json::json!({ "written": [path.to_string()] }), || {
        say!("Wrote {path}. Edit the job, then run `relay check` and `relay plan`.");
    })?;
    Ok(Exit::Done)
}
