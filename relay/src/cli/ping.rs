//! `relay ping`

use shared::cli::Exit;
use shared::say;

use super::global::Global;
use crate::config::Config;
use crate::tools::ping::{CAVEAT, Reach, ping};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The default is every job
    job: Option<String>,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    // Calendars play no part, so one that is still to be downloaded is no obstacle.
    let config = Config::for_checking(&global.config)?;
    let reached = ping(&config, args.job.as_deref()).await?;
    global.print(&reached, || {
        for Reach { repo, error, hint, .. } in &reached {
            match error {
                None => say!("{repo}  reached"),
                Some(error) => say!("{repo}  {error}\n  {hint}"),
            }
        }
        say!("{CAVEAT}");
    })?;
    Ok(reached.iter().map(|reach| reach.exit).max().unwrap_or_default())
}
