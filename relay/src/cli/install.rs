//! `relay install`

use shared::cli::Exit;

use super::Global;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_args: Args, _global: &Global) -> anyhow::Result<Exit> {
    anyhow::bail!("`relay install` is not built yet")
}
