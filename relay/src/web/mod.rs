//! The status page, `/api/status`, `/metrics` and `/healthz`.
//!
//! The server has a thread of its own, so no request can hold up a dispatch. A second thread makes
//! one report at a time, which bounds it to one core and one page's memory, and leaves the first
//! free to answer `/healthz`. Only [`steer`] writes, and it does so as a command would.

mod access;
mod guard;
mod page;
mod refusal;
mod routes;
mod session;
mod sign_in;
mod site;
mod steer;
mod tickets;
mod view;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use shared::time::Clock;
use support::serve::{Limits, serve};
use tokio::sync::watch;

use self::access::Access;
use self::site::Site;
use crate::config::Config;
use crate::config::listen::{self, Address, SteerFile};

const LIMITS: Limits = Limits {
    // Ten browsers at once, and few enough to leave the daemon the files that it needs to send.
    connections: 64,
    // Enough to read the largest answer over a poor line.
    time: Duration::from_secs(30),
};

#[derive(Debug, clap::Args)]
#[group(id = "web")]
pub(crate) struct Args {
    /// Serve the status page on this port of loopback, or on IP:PORT; beyond loopback it needs a token
    #[arg(long, value_name = "ADDR")]
    listen: Option<Address>,
    /// The file that holds the token for viewing the page, of 16 characters or more; or set
    /// RELAY_LISTEN_TOKEN. It is read at each request, and never steers
    #[arg(long, value_name = "FILE", requires = "listen")]
    listen_token_file: Option<PathBuf>,
    /// Give the page buttons to recover, skip, acknowledge, pause and resume. Each line of the file
    /// is name:token, with a token of 16 characters or more, which also views. The history shows
    /// the name. The file is read at each request, so removing a line signs that person out
    #[arg(long, value_name = "FILE", env = "RELAY_STEER_TOKEN_FILE", requires = "listen")]
    steer_token_file: Option<PathBuf>,
}

/// Starts serving, if the arguments ask for it. `config` is always the one in force.
pub(crate) fn start(
    args: &Args,
    config: watch::Receiver<Arc<Config>>,
    clock: Clock,
) -> anyhow::Result<()> {
    let Some(Address(address)) = args.listen else { return Ok(()) };
    let viewing = listen::token_source(args.listen_token_file.as_deref());
    let access = Access::new(address, viewing, args.steer_token_file.clone().map(SteerFile))?;
    let listener = std::net::TcpListener::bind(address)
        .with_context(|| format!("cannot listen on {address} (choose another with --listen)"))?;
    listener.set_nonblocking(true)?;
    let address = listener.local_addr()?;

    let (routes, probes) = routes::routers(Arc::new(Site::new(access, config, clock)));
    let run = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            // It may end with the process: an act that is cut short is as safe as a killed command.
            serve(listener, routes, probes, LIMITS, std::future::pending()).await;
            std::io::Result::Ok(())
        })
    };
    std::thread::Builder::new().name("status-page".to_owned()).spawn(|| {
        run().unwrap_or_else(|error| tracing::error!("cannot serve the status page: {error}"));
    })?;

    tracing::info!("the status page is at http://{address}/");
    if !address.ip().is_loopback() {
        tracing::warn!("{address} is plain HTTP: its token needs a TLS proxy or a private network");
    }
    Ok(())
}
