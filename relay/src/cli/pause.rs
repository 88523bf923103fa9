//! `relay pause`

use std::sync::Arc;

use relay_core::Pause;
use serde_json::json;
use shared::cli::Exit;
use shared::say;

use super::global::Global;
use super::jobs::Jobs;
use super::time::Now;
use crate::config::{Config, Guard};
use crate::engine::control::Control;
use crate::engine::control::pause::Until;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    jobs: Jobs,
    /// Resume by itself at this instant, at the start of this local date, or after a time such as 3d
    #[arg(long, value_name = "T", value_parser = parse_until)]
    until: Option<Until>,
    /// Why; it is noted on each paused slot
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    now: Now,
}

fn parse_until(text: &str) -> Result<Until, String> {
    let at = || text.parse().map(Until::At).map_err(|why| format!("{why}, nor a length (3d, 12h)"));
    text.parse().map(Until::After).or_else(|_| at())
}

pub(crate) fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let picked = args.jobs.pick(&config, &args.now)?;
    let (mut results, mut lines) = (Vec::new(), Vec::new());
    for control @ Control { job, .. } in &picked.controls {
        let Pause { until, reason, .. } = control.pause(args.until, args.reason.as_deref())?;
        results.push(json!({ "job": job.name, "paused": true, "until": until, "reason": reason }));
        let until = until.map_or_else(|| "it is resumed".to_owned(), |at| job.zone().show(at));
        lines.push(format!("{} is paused until {until}.", job.name));
    }
    picked.print(global, &results, || {
        let whose = if picked.by_glob { "\nTheir" } else { " Its" };
        say!("{}{whose} slots are recorded, and are not sent later.", lines.join("\n"));
        say!(
            "The runner does not know of the pause: its switch goes overdue after the next slot, so `runner health` \
             and any heartbeat will alert."
        );
        for advice in picked.controls.iter().filter_map(|it| it.job.holds_up_despite("a paused slot")) {
            say!("{advice}");
        }
        if picked.controls.iter().any(|control| control.job.guard == Guard::Claim) {
            say!("Another relay, or a `schedule` in the workflow, would still start the batch.");
        }
        say!("For a closure with known dates, see `relay skip`.");
    })?;
    Ok(Exit::Done)
}
