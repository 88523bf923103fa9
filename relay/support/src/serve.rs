//! The accept loop of both servers: one request a connection, each bounded in time, and a clean end.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{sleep, timeout};

/// Ours are a few hundred bytes; a proxy and a browser add cookies.
const MAX_HEADER_BYTES: usize = 32 * 1024;
const HEADER_TIME: Duration = Duration::from_secs(10);
/// For a connection past the limit.
const EXTRA_TIME: Duration = Duration::from_secs(2);
/// Closing on unread data resets the connection, which can cost the client its answer.
const LINGER: Duration = Duration::from_secs(2);
/// Under the ten seconds that Docker allows after SIGTERM.
const SHUTDOWN_TIME: Duration = Duration::from_secs(8);
/// After a failed accept, such as for want of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Served at once. As many again get a short answer, and of those the oldest makes way for a new one.
    pub connections: usize,
    /// From accepting a connection to the end of its answer.
    pub time: Duration,
}

/// Serves until `end`, then lets the requests under way finish. However busy it is, the routes in
/// `probes` are answered; they must be quick.
pub async fn serve(
    listener: TcpListener,
    routes: Router,
    probes: Router,
    limits: Limits,
    end: impl Future<Output = ()>,
) {
    let (stop, stopping) = watch::channel(());
    let (mut connections, mut end) = (JoinSet::new(), pin!(end));
    let probes = probes.fallback(async move || busy(limits.connections));
    let mut extra: Vec<JoinHandle<()>> = Vec::new();
    loop {
        tokio::select! {
            () = &mut end => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) if connections.len() < limits.connections => {
                    connections.spawn(answer(stream, routes.clone(), limits.time, stopping.clone()));
                }
                Ok((stream, _)) => {
                    extra.retain(|task| !task.is_finished());
                    if extra.len() >= limits.connections {
                        extra.remove(0).abort();
                    }
                    let answer = answer(stream, probes.clone(), EXTRA_TIME, stopping.clone());
                    extra.push(tokio::spawn(answer));
                    // Its request is answered before a rush of others can push it out.
                    tokio::task::yield_now().await;
                }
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

async fn answer(
    mut stream: TcpStream,
    routes: Router,
    time: Duration,
    mut stopping: watch::Receiver<()>,
) {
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
    match timeout(time, exchange).await {
        Ok(Ok(())) => {}
        Ok(Err(error)) => tracing::debug!("a connection failed: {error}"),
        Err(_) => tracing::debug!("a connection took too long"),
    }
    close(stream).await;
}

fn busy(limit: usize) -> impl IntoResponse {
    let body = format!(
        r#"{{"error":"busy","message":"the limit of {limit} connections is reached; try again"}}"#
    );
    let headers = [(header::CONTENT_TYPE, "application/json"), (header::RETRY_AFTER, "1")];
    (StatusCode::SERVICE_UNAVAILABLE, headers, body)
}

async fn close(mut stream: TcpStream) {
    if stream.shutdown().await.is_ok() {
        let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    }
}
