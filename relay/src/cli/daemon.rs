//! `relay daemon`

use shared::cli::Exit;

use super::global::Global;
use super::time::Now;
use crate::engine::daemon;
use crate::tools::doctor::self_check;
use crate::web;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    #[command(flatten)]
    web: web::Args,
    #[command(flatten)]
    now: Now,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let loaded = daemon::load(&global.config, args.now.for_reading().now()).await?;
    let clock = args.now.for_writing(&loaded.config)?;
    daemon::run(loaded, clock, self_check, |config| web::start(&args.web, config, clock)).await?;
    Ok(Exit::Done)
}
