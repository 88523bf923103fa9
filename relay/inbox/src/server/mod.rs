//! `relay inbox serve`

mod rate;
mod refusal;
mod routes;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;
use support::serve::Limits;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use super::Config;

const LIMITS: Limits = Limits {
    // Each is one request, so this is far above real use, and within the usual 1,024 open files.
    connections: 128,
    // Covers the upload, the wait for another writer, and a client that does not read its answer.
    time: Duration::from_secs(120),
};

/// Serves until SIGTERM or SIGINT, then lets the requests under way finish. Once `ready` is called,
/// connections and signals are both safe to send.
pub async fn serve(
    address: SocketAddr,
    config: Config,
    ready: impl FnOnce(SocketAddr),
) -> anyhow::Result<()> {
    let routes = routes::router(config)?;
    let listener = TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address} (choose another with --listen)"))?;
    if !address.ip().is_loopback() {
        tracing::warn!("{address} is plain HTTP: tokens need a TLS proxy or a private network");
    }
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    ready(listener.local_addr()?);
    let signalled = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };
    support::serve::serve(listener, routes, axum::Router::new(), LIMITS, signalled).await;
    Ok(())
}
