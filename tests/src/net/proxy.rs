//! A CONNECT proxy with one destination.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::TcpStream;

use super::{Listener, Server};

/// Every tunnel leads to the same test server, whichever host is asked for.
pub struct Proxy {
    listener: Listener,
    tunnels: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    pub fn to(server: &Server) -> Self {
        let tunnels = Arc::<Mutex<Vec<String>>>::default();
        let (log, upstream) = (tunnels.clone(), server.address());
        let listener = Listener::start(0, move |client| {
            let log = log.clone();
            async move {
                let _ = tunnel(client, upstream, &log).await;
            }
        });
        Self { listener, tunnels }
    }

    /// For `HTTPS_PROXY`.
    pub fn url(&self) -> String {
        format!("http://{}", self.listener.address)
    }

    /// The `host:port` that each tunnel asked for.
    pub fn tunnels(&self) -> Vec<String> {
        self.tunnels.lock().unwrap().clone()
    }
}

async fn tunnel(client: TcpStream, to: SocketAddr, log: &Mutex<Vec<String>>) -> io::Result<()> {
    let mut client = BufReader::new(client);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && client.read_line(&mut head).await? > 0 {}
    let Some((host, _)) = head.strip_prefix("CONNECT ").and_then(|rest| rest.split_once(' '))
    else {
        return client.write_all(b"HTTP/1.1 405 Method Not Allowed\r\n\r\n").await;
    };
    log.lock().unwrap().push(host.to_owned());
    let mut server = TcpStream::connect(to).await?;
    client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?;
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}
