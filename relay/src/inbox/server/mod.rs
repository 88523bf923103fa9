//! `relay inbox serve`: connections, each bounded in time, and a clean end.

mod rate;
mod refusal;
mod routes;

use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::Config;

/// Each is one request, so this is far above real use, and within the usual 1,024 open files.
const MAX_CONNECTIONS: usize = 128;
/// Ours are a few hundred bytes; a proxy and a browser add cookies.
const MAX_HEADER_BYTES: usize = 32 * 1024;
const HEADER_TIME: Duration = Duration::from_secs(10);
/// Covers the upload, the wait for another writer, and a client that does not read its answer.
const CONNECTION_TIME: Duration = Duration::from_secs(120);
/// Closing on unread data resets the connection, which can cost the client its answer.
const LINGER: Duration = Duration::from_secs(2);
/// Under the ten seconds that Docker allows after SIGTERM.
const SHUTDOWN_TIME: Duration = Duration::from_secs(8);
/// After a failed accept, such as for want of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(crate) struct Server {
    listener: TcpListener,
    routes: Router,
    terminate: Signal,
    interrupt: Signal,
}

impl Server {
    /// Once this returns, connections and signals are both safe to send.
    pub(crate) async fn bind(address: SocketAddr, config: Config) -> anyhow::Result<Self> {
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

    pub(crate) fn address(&self) -> std::io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Serves until SIGTERM or SIGINT, then lets the requests under way finish.
    pub(crate) async fn run(self) {
        let Self { listener, routes, mut terminate, mut interrupt } = self;
        let (stop, stopping) = watch::channel(());
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
                Some(_) = connections.join_next() => {}
                accepted = listener.accept() => match accepted {
                    Ok((stream, _)) if connections.len() < MAX_CONNECTIONS => {
                        connections.spawn(serve(stream, routes.clone(), stopping.clone()));
                    }
                    Ok((stream, _)) if connections.len() < 2 * MAX_CONNECTIONS => {
                        connections.spawn(turn_away(stream));
                    }
                    Ok(_) => tracing::debug!("too busy even to refuse a connection"),
                    Err(error) => {
                        tracing::warn!("cannot accept a connection: {error}");
                        sleep(ACCEPT_PAUSE).await;
                    }
                },
            }
        }
        drop((listener, stop));
        if timeout(SHUTDOWN_TIME, connections.join_all()).await.is_err() {
            tracing::warn!("stopped with requests unanswered; sending them again is safe");
        }
    }
}

async fn serve(mut stream: TcpStream, routes: Router, mut stopping: watch::Receiver<()>) {
    let exchange = async {
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(HEADER_TIME)
                .max_buf_size(MAX_HEADER_BYTES)
                .keep_alive(false)
                .half_close(true)
                .serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(routes))
        );
        tokio::select! {
            biased;
            outcome = &mut connection => return outcome,
            _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
        }
        connection.await
    };
    match timeout(CONNECTION_TIME, exchange).await {
        Ok(Ok(())) => {}
        Ok(Err(error)) => tracing::debug!("a connection failed: {error}"),
        Err(_) => tracing::debug!("a connection took too long"),
    }
    close(stream).await;
}

/// Answers without waiting for the request, which a slow client might never finish.
async fn turn_away(mut stream: TcpStream) {
    let body = format!(
        r#"{{"error":"busy","message":"the limit of {MAX_CONNECTIONS} connections is reached; try again"}}"#
    );
    let answer = format!(
        "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\nretry-after: 1\r\n\
         connection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    if stream.write_all(answer.as_bytes()).await.is_ok() {
        close(stream).await;
    }
}

async fn close(mut stream: TcpStream) {
    if stream.shutdown().await.is_ok() {
        let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    }
}
