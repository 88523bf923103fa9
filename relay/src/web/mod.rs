//! The status page.

use std::sync::Arc;

use shared::time::Clock;
use tokio::sync::watch;

use crate::config::Config;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

/// Starts serving, if the arguments ask for it. `config` is always the one in force.
pub(crate) fn start(
    _args: &Args,
    _config: watch::Receiver<Arc<Config>>,
    _clock: Clock,
) -> anyhow::Result<()> {
    Ok(())
}
