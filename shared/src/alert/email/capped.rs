//! A connection that reads only so much: lettre would keep an endless line in memory.

#![expect(deprecated, reason = "the only way to have lettre's TLS underneath the cap")]

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::{AsyncRead as _, AsyncWrite as _};
use lettre::transport::smtp::Error;
use lettre::transport::smtp::client::{AsyncNetworkStream, AsyncTokioStream, TlsParameters};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// A whole conversation, with a certificate chain, is a few kilobytes.
const MAX_BYTES: usize = 256 * 1024;

#[derive(Debug)]
pub(super) struct Capped {
    stream: AsyncNetworkStream,
    read: usize,
}

impl Capped {
    pub(super) async fn connect(
        address: (&str, u16),
        tls: Option<TlsParameters>,
    ) -> Result<Self, Error> {
        Ok(Self {
            stream: AsyncNetworkStream::connect_tokio1(address, None, tls, None).await?,
            read: 0,
        })
    }
}

impl AsyncTokioStream for Capped {
    fn peer_addr(&self) -> io::Result<SocketAddr> {
        self.stream.peer_addr()
    }
}

impl AsyncRead for Capped {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.read > MAX_BYTES {
            return Poll::Ready(Err(io::Error::other(format!(
                "the server said over {MAX_BYTES} bytes"
            ))));
        }
        let count = ready!(Pin::new(&mut self.stream).poll_read(cx, buffer.initialize_unfilled()))?;
        buffer.advance(count);
        self.read += count;
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Capped {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_close(cx)
    }
}
