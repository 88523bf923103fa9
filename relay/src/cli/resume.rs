//! `relay resume`

use std::sync::Arc;

use shared::cli::Exit;
use shared::say;

use super::global::Global;
use super::jobs::Jobs;
use super::time::Now;
use crate::config::Config;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    jobs: Jobs,
    /// Also undo a clock that ran ahead: slots past now fall due again, unless they were sent
    #[arg(long)]
    rewind: bool,
    #[command(flatten)]
    now: Now,
}

pub(crate) fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let picked = args.jobs.pick(&config, &args.now)?;
    let results = picked.controls.iter().map(|control| control.resume(args.rewind));
    let results = results.collect::<anyhow::Result<Vec<_>>>()?;
    picked.print(global, &results, || {
        for (job, resumed) in picked.controls.iter().map(|control| control.job).zip(&results) {
            say!("{}: {}.", job.name, resumed.note);
            if let Some(slot) = &resumed.next {
                say!("The next slot is {slot} ({}).", job.zone().show(slot.at));
            }
        }
    })?;
    Ok(Exit::Done)
}
