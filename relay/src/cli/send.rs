//! `relay send`

use std::sync::Arc;

use shared::cli::Exit;
use shared::say;

use super::global::Global;
use super::time::Now;
use crate::config::Config;
use crate::engine::control::Control;
use crate::engine::control::send::Request;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    job: String,
    /// Show the latest real slot and what is known of it, instead of sending a test
    #[arg(long)]
    real: bool,
    /// Another slot than the latest: its id, its instant or its local date
    #[arg(long, value_name = "S", requires = "real")]
    slot: Option<String>,
    /// Send the real slot
    #[arg(long, requires = "real")]
    yes: bool,
    /// Send it although it has gone out before and no claim would turn it away
    #[arg(long, requires = "yes")]
    again: bool,
    /// Send it although slots of the jobs in `after` are not done
    #[arg(long, requires = "real")]
    force: bool,
    /// Wait for the run, and print its link and outcome
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    now: Now,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let control = Control { force: args.force, ..args.now.control(&config, &args.job)? };
    let Args { yes: confirmed, again, wait, .. } = args;
    let outcome = match args.real {
        true => {
            control
                .send_real(Request { slot: args.slot.as_deref(), confirmed, again, wait })
                .await?
        }
        false => control.send_test(wait).await?,
    };
    global.print(&outcome, || {
        say!("{}  {}", outcome.slot, outcome.note);
        if !outcome.note.contains(&outcome.url) {
            say!("{}", outcome.url);
        }
    })?;
    Ok(outcome.exit)
}
