//! A loopback port, served by a background runtime.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, LazyLock, Mutex};

use futures_util::future::BoxFuture;
use tokio::net::{TcpSocket, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::task::{JoinHandle, JoinSet};

use crate::wait_for;

/// Room for a thousand dispatches that connect at once.
const BACKLOG: u32 = 4096;

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap());

/// Runs async code from a plain test.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    RUNTIME.block_on(future)
}

/// An address that refuses connections. The port is held, so that no other test can take it.
pub fn refused_address() -> SocketAddr {
    static HELD: LazyLock<TcpSocket> = LazyLock::new(|| bind(0).unwrap());
    HELD.local_addr().unwrap()
}

pub fn refused_url() -> String {
    format!("http://{}", refused_address())
}

fn bind(port: u16) -> io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    Ok(socket)
}

type Serve = Arc<dyn Fn(TcpStream) -> BoxFuture<'static, ()> + Send + Sync>;

pub(crate) struct Listener {
    pub(crate) address: SocketAddr,
    serve: Serve,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    accepting: Option<JoinHandle<()>>,
    /// Bound but not listening.
    held: Option<TcpSocket>,
}

impl Listener {
    pub(crate) fn start<F: Future<Output = ()> + Send + 'static>(
        port: u16,
        serve: impl Fn(TcpStream) -> F + Send + Sync + 'static,
    ) -> Self {
        let socket = bind(port).unwrap_or_else(|error| panic!("port {port}: {error}"));
        let listener = Self {
            address: socket.local_addr().unwrap(),
            serve: Arc::new(move |stream| Box::pin(serve(stream))),
            state: Mutex::new(State { accepting: None, held: Some(socket) }),
        };
        listener.come_up();
        listener
    }

    pub(crate) fn come_up(&self) {
        let mut state = self.state.lock().unwrap();
        let Some(socket) = state.held.take() else { return };
        let _runtime = RUNTIME.enter();
        let (listener, serve) = (socket.listen(BACKLOG).unwrap(), self.serve.clone());
        state.accepting = Some(tokio::spawn(async move {
            // Dropped with this task, which ends every connection.
            let mut connections = JoinSet::new();
            loop {
                let Ok((stream, _)) = listener.accept().await else { continue };
                let _ = stream.set_nodelay(true);
                connections.spawn(serve(stream));
                while connections.try_join_next().is_some() {}
            }
        }));
    }

    pub(crate) fn go_down(&self) {
        let mut state = self.state.lock().unwrap();
        let Some(task) = state.accepting.take() else { return };
        task.abort();
        state.held = Some(wait_for("the port to close", || bind(self.address.port()).ok()));
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Ok(State { accepting: Some(task), .. }) = self.state.get_mut() {
            task.abort();
        }
    }
}
