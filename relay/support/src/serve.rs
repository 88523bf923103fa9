//! The accept loop of both servers: one request a connection, each bounded in time, and a clean end.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

/// Ours are a few hundred bytes; a proxy and a browser add cookies.
const MAX_HEADER_BYTES: usize = 32 * 1024;
const HEADER_TIME: Duration = Duration::from_secs(10);
/// Closing on unread data resets the connection, which can cost the client its answer.
const LINGER: Duration = Duration::from_secs(2);
/// Under the ten seconds that Docker allows after SIGTERM.
const SHUTDOWN_TIME: Duration = Duration::from_secs(8);
/// After a failed accept, such as for want of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Served at once. As many again are told to come back, and any more are dropped.
    pub connections: usize,
    /// From accepting a connection to the end of its answer.
    pub time: Duration,
}

/// Serves until `end`, then lets the requests under way finish.
pub async fn serve(
    listener: TcpListener,
    routes: Router,
    limits: Limits,
    end: impl Future<Output = ()>,
) {
    let (stop, stopping) = watch::channel(());
    let (mut connections, mut end) = (JoinSet::new(), pin!(end));
    loop {
        tokio::select! {
            () = &mut end => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) if connections.len() < limits.connections => {
                    connections.spawn(answer(stream, routes.clone(), limits.time, stopping.clone()));
                }
                Ok((stream, _)) if connections.len() < 2 * limits.connections => {
                    connections.spawn(turn_away(stream, limits.connections));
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

/// Answers without waiting for the request, which a slow client might never finish.
async fn turn_away(mut stream: TcpStream, limit: usize) {
    let body = format!(
        r#"{{"error":"busy","message":"the limit of {limit} connections is reached; try again"}}"#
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
