//! `relay ack`

use std::sync::Arc;

use serde_json::json;
use shared::cli::Exit;
use shared::say;

use super::global::Global;
use super::jobs::Jobs;
use super::time::Now;
use crate::config::Config;
use crate::engine::control::many::ack_all;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    jobs: Jobs,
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
    let picked = args.jobs.pick(&config, &args.now)?;
    let done = ack_all(&picked.controls, args.date.as_deref(), args.reason.as_deref())?;
    let results = done.iter().map(|(job, slots)| json!({ "job": job, "acknowledged": slots }));
    picked.print(global, &Vec::from_iter(results), || {
        let slots = Vec::from_iter(done.iter().flat_map(|(_, slots)| slots));
        slots.iter().for_each(|slot| say!("{slot} is acknowledged. Nothing was run."));
        for control in
            picked.controls.iter().filter(|it| slots.iter().any(|slot| slot.job == it.job.name))
        {
            if let Some(advice) = control.job.holds_up_despite("an acknowledged slot") {
                say!("{advice}");
            }
        }
        match (slots.is_empty(), done.as_slice()) {
            (false, _) => {}
            (true, [(job, _)]) => say!("{job} has no open problem."),
            (true, _) => say!("None of these jobs has an open problem."),
        }
    })?;
    Ok(Exit::Done)
}
