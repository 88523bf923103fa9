//! `relay init`

use std::io::{ErrorKind, Write};

use anyhow::Context;
use shared::cli::{Exit, Stop, print_json};
use shared::github::Repo;
use shared::say;
use shared::schedule::Cron;
use shared::zone::Zone;

use super::Global;
use crate::config::{Guard, PLACEHOLDER_REPO};

const TEMPLATE: &str = include_str!("../../templates/relay.toml");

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
    let quoted = |value: &dyn ToString| toml::Value::from(value.to_string()).to_string();
    let (guard, batch) = match args.guard {
        Guard::None => ("none", ""),
        Guard::Derive => ("derive", ""),
        Guard::Claim => ("claim", r#"batch = "daily", "#),
    };
    let text = TEMPLATE
        .replace("{guard}", guard)
        .replace("{batch}", batch)
        .replace("{repo}", &quoted(&args.repo))
        .replace("{timezone}", &quoted(&args.timezone))
        .replace("{schedule}", &quoted(&args.schedule));
    let path = global.config.display();
    match std::fs::File::create_new(&global.config)
        .and_then(|mut file| file.write_all(text.as_bytes()))
    {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(Stop::bad_input(format!(
                "{path} exists already; edit it, or name a new file with --config"
            )))?;
        }
        written => written.with_context(|| format!("cannot write {path}"))?,
    }
    if global.json {
        print_json(&serde_json::json!({ "written": [path.to_string()] }))?;
    } else {
        say!("Wrote {path}. Edit the job, then run `relay check` and `relay plan`.");
    }
    Ok(Exit::Done)
}
