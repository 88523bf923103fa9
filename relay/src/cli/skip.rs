//! `relay skip`

use std::sync::Arc;

use shared::cli::Exit;
use shared::say;

use super::global::Global;
use super::jobs::Jobs;
use super::time::Now;
use crate::config::Config;
use crate::engine::control::many::{SkipOutcome, skip_all};
use crate::engine::control::skip::SkipRequest;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    jobs: Jobs,
    /// A local date, a slot id or an instant; or two of them, both included, at most a year apart
    #[arg(value_name = "DATE[..DATE]")]
    dates: String,
    /// Why; it is kept in the history, and beside the record, where the repository's readers see it
    #[arg(long, value_name = "TEXT", required_unless_present = "undo")]
    reason: Option<String>,
    /// Take a skip back. A slot that has fallen due meanwhile is not sent, and becomes a problem
    #[arg(long)]
    undo: bool,
    /// Do it; without this, only show what would be done
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    now: Now,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let picked = args.jobs.pick(&config, &args.now)?;
    let (dates, reason) = (args.dates.as_str(), args.reason.as_deref());
    let request = SkipRequest { dates, reason, undo: args.undo };
    let (outcomes, exit) = skip_all(&picked.controls, request, args.yes).await?;
    picked.print(global, &outcomes, || {
        outcomes.iter().for_each(print);
        if !args.yes {
            say!("Nothing was changed. To do this, add --yes.");
        }
    })?;
    Ok(exit)
}

fn print(SkipOutcome { job, plan, done }: &SkipOutcome) {
    for slot in &plan.slots {
        say!("{} ({}) {}.", slot.slot, slot.date, slot.effect.describe().en);
    }
    if plan.more_slots > 0 {
        say!("And {} more.", plan.more_slots);
    }
    if let Some(deadline) = plan.deadline {
        say!("The watchdog's deadline moves to {}.", job.zone().show(deadline));
    }
    plan.warnings.iter().for_each(|warning| say!("{}", warning.en));
    let (name, dates) = (&job.name, plan.dates(job));
    match (done, plan.undo) {
        (false, _) => {}
        (true, false) => say!("{name} is skipped for {dates}."),
        (true, true) => say!("{name} is not skipped for {dates} any more."),
    }
}
