//! `relay uninstall`

use shared::cli::{Exit, print_json};
use shared::say;

use super::global::Global;
use crate::tools::install::{self, Name, Timer};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Remove the timer of this name, in place of the one for this configuration
    #[arg(long)]
    name: Option<Name>,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let (timer, steps) = install::uninstall(args.name.as_ref(), &global.config)?;
    match timer {
        _ if global.json => print_json(&serde_json::json!({ "steps": steps }))?,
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
