//! `relay recover`

use std::sync::Arc;

use relay_core::Obstacle;
use shared::cli::Exit;
use shared::say;

use super::global::Global;
use super::time::Now;
use crate::config::Config;
use crate::engine::control::Control;
use crate::engine::control::recover::{Outcome, Request};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    job: String,
    /// A local date, a slot id or an instant
    date: String,
    /// Run this one task, even if it has succeeded; without it, every task that is not done
    #[arg(long, value_name = "T")]
    task: Option<String>,
    /// Do it; without this, what would run is only shown. A slot that has been claimed needs the
    /// permission Actions: write
    #[arg(long)]
    yes: bool,
    /// Send it although slots of the jobs in `after` are not done
    #[arg(long)]
    force: bool,
    /// Wait for the run, and exit 1 unless it did the work; needs the job's `follow`
    #[arg(long)]
    wait: bool,
    /// Why; it is kept in the history
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    now: Now,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let control = Control { force: args.force, ..args.now.control(&config, &args.job)? };
    let (date, task, reason) = (&args.date, args.task.as_deref(), args.reason.as_deref());
    let recovery = control.plan_recovery(date, task).await?;
    let has_plan = recovery.plan.is_some();
    if !global.json && has_plan {
        say!("{}  {}", recovery.slot, recovery.describe(control.job).en);
    }
    let mut outcome = match args.yes {
        true => control.recover(Request { date, task, reason, stamp: &recovery.stamp }).await?,
        false => Outcome::unsent(control.job, recovery),
    };
    // Somebody else's run may finish the slot, but does not stand for a task that was named.
    let is_under_way = outcome.recovery.obstacle.as_ref().is_none_or(|it| {
        task.is_none() && matches!(it, Obstacle::UnderWay { .. } | Obstacle::Requested { .. })
    });
    if args.yes && args.wait && is_under_way {
        control.await_recovery(&mut outcome).await?;
    }
    global.print(&outcome, || match (has_plan, args.yes) {
        (true, false) => say!("Nothing was sent. To do this, add --yes."),
        (false, _) => say!("{}  {}", outcome.recovery.slot, outcome.note),
        (true, true) if outcome.note.contains(&outcome.url) => say!("{}", outcome.note),
        (true, true) => say!("{}\n{}", outcome.note, outcome.url),
    })?;
    Ok(outcome.exit)
}
