//! `relay skip`

use std::sync::Arc;

use serde::Serialize;
use shared::cli::{Exit, Stop};
use shared::say;

use super::global::Global;
use super::time::Now;
use crate::config::{Config, Job};
use crate::engine::control::skip::{SkipPlan, SkipRequest};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    job: String,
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

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    plan: SkipPlan,
    done: bool,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let control = args.now.control(&config, &args.job)?;
    let (dates, reason) = (args.dates.as_str(), args.reason.as_deref());
    let plan = control.plan_skip(SkipRequest { dates, reason, undo: args.undo }).await?;
    if let Some(obstacle) = &plan.obstacle {
        Err(Stop::bad_input(obstacle))?;
    }
    if args.yes {
        control.skip(&plan).await?;
    }
    let outcome = Outcome { plan, done: args.yes };
    global.print(&outcome, || print(control.job, &outcome))?;
    Ok(Exit::Done)
}

fn print(job: &Job, Outcome { plan, done }: &Outcome) {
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
        (false, _) => say!("Nothing was changed. To do this, add --yes."),
        (true, false) => say!("{name} is skipped for {dates}."),
        (true, true) => say!("{name} is not skipped for {dates} any more."),
    }
}
