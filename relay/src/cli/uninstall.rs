//! `relay uninstall`

use serde::Serialize;
use shared::cli::{Exit, print_json};
use shared::say;

use super::Global;
use crate::tools::install::{self, Name, Timer};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Remove the timer of this name, in place of the one for this configuration
    #[arg(long)]
    name: Option<Name>,
}

#[derive(Serialize)]
struct Outcome {
    steps: Vec<String>,
}

/// The configuration is not read, since it may be broken or gone.
pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = install::identify(&global.config)?;
    let is_meant =
        |timer: &Timer| args.name.as_ref().map_or(timer.config == config, |it| timer.name == *it);
    let timer = Timer::all().find(is_meant);
    timer.iter().try_for_each(Timer::check_may_change)?;
    let steps = timer.as_ref().map(install::uninstall).transpose()?.unwrap_or_default();
    match timer {
        _ if global.json => print_json(&Outcome { steps })?,
        Some(timer) => say!(
            "{}\nRemoved {timer}: no more slots are sent. The ledger is kept.",
            steps.join("\n")
        ),
        None => {
            say!("Nothing to do: no such timer is installed.");
            Timer::all()
                .for_each(|it| say!("There is --name {}, for {}.", it.name, it.config.display()));
        }
    }
    Ok(Exit::Done)
}
