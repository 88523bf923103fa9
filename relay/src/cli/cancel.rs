//! `relay cancel`

use std::sync::Arc;

use shared::cli::Exit;
use shared::say;

use super::global::Global;
use super::time::Now;
use crate::config::Config;
use crate::engine::control::cancel::Request;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    job: String,
    /// A local date, a slot id or an instant; without it, the slot that is under way
    date: Option<String>,
    /// Do it; without this, the runs are only listed. It needs the permission Actions: write
    #[arg(long)]
    yes: bool,
    /// Stop a run that ignores a plain cancellation. The runner cannot then record how far it got
    #[arg(long)]
    force: bool,
    /// Why; it is kept in the history
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    now: Now,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let (date, reason) = (args.date.as_deref(), args.reason.as_deref());
    let request = Request { date, confirmed: args.yes, force: args.force, reason };
    let outcome = args.now.control(&config, &args.job)?.cancel(request).await?;
    global.print(&outcome, || {
        outcome.runs.iter().for_each(|run| say!("{}  {}  {}", outcome.slot, run.url, run.note));
        if outcome.runs.is_empty() {
            say!("{} has no run under way.", outcome.slot);
        } else if !args.yes {
            say!("Nothing was cancelled. What a task has written stays. To cancel, add --yes.");
        }
    })?;
    Ok(outcome.exit)
}
