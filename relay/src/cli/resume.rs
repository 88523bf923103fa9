//! `relay resume`

use std::sync::Arc;

use shared::cli::Exit;
use shared::say;

use super::global::Global;
use super::time::Now;
use crate::config::Config;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    job: String,
    /// Also undo a clock that ran ahead: slots past now fall due again, unless they were sent
    #[arg(long)]
    rewind: bool,
    #[command(flatten)]
    now: Now,
}

pub(crate) fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let control = args.now.control(&config, &args.job)?;
    let (job, resumed) = (control.job, control.resume(args.rewind)?);
    global.print(&resumed, || {
        say!("{}: {}.", job.name, resumed.note);
        if let Some(slot) = &resumed.next {
            say!("The next slot is {slot} ({}).", job.zone().show(slot.at));
        }
    })?;
    Ok(Exit::Done)
}
