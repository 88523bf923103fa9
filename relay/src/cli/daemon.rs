//! `relay daemon`

use shared::cli::Exit;

use super::Global;
use super::time::Now;
use crate::config::Config;
use crate::{daemon, web};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    web: web::Args,
    #[command(flatten)]
    now: Now,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let seen = daemon::Fingerprint::of([global.config.as_path()]);
    let config = Config::salvage(&global.config)?;
    let clock = args.now.for_writing(&config)?;
    daemon::run(config, seen, clock, |config| web::start(&args.web, config, clock)).await?;
    Ok(Exit::Done)
}
