//! `relay ack`

use std::sync::Arc;

use serde_json::json;
use shared::cli::Exit;
use shared::say;

use super::global::Global;
use super::time::Now;
use crate::config::Config;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    job: String,
    /// A local date, a slot id or an instant; without it, every open problem of the job
    date: Option<String>,
    /// Why; it is kept in the history
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    now: Now,
}

pub(crate) fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let control = args.now.control(&config, &args.job)?;
    let (job, slots) =
        (&control.job.name, control.ack(args.date.as_deref(), args.reason.as_deref())?);
    global.print(&json!({ "job": job, "acknowledged": slots }), || {
        slots.iter().for_each(|slot| say!("{slot} is acknowledged. Nothing was run."));
        if slots.is_empty() {
            say!("{job} has no open problem.");
        }
    })?;
    Ok(Exit::Done)
}
