//! `relay inbox serve`

mod rate;
mod refusal;
mod routes;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use tokio::net::TcpListener;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::Config;
use support::serve::{Limits, serve};

const LIMITS: Limits = Limits {
    // Each is one request, so this is far above real use, and within the usual 1,024 open files.
    connections: 128,
    // Covers the upload, the wait for another writer, and a client that does not read its answer.
    time: Duration::from_secs(120),
};

#[derive(Debug)]
pub struct Server {
    listener: TcpListener,
    routes: Router,
    terminate: Signal,
    interrupt: Signal,
}

impl Server {
    /// Once this returns, connections and signals are both safe to send.
    pub async fn bind(address: SocketAddr, config: Config) -> anyhow::Result<Self> {
        let routes = routes::router(config)?;
        let listener = TcpListener::bind(address).await.with_context(|| {
            format!("cannot listen on {address} (choose another with --listen)")
        })?;
        if !address.ip().is_loopback() {
            tracing::warn!("{address} is plain HTTP: tokens need a TLS proxy or a private network");
        }
        let terminate = signal(SignalKind::terminate())?;
        Ok(Self { listener, routes, terminate, interrupt: signal(SignalKind::interrupt())? })
    }

    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Serves until SIGTERM or SIGINT, then lets the requests under way finish.
    pub async fn run(self) {
        let Self { listener, routes, mut terminate, mut interrupt } = self;
        let signalled = async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        };
        serve(listener, routes, LIMITS, signalled).await;
    }
}
