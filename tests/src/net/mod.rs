//! What every test server is made of. All of it stays on loopback.

mod fault;
mod listener;
mod message;
mod proxy;
mod server;
mod tls;

pub use fault::Fault;
pub(crate) use listener::Listener;
pub use listener::{block_on, refused_address, refused_url};
pub use message::{Request, Response};
pub use proxy::Proxy;
pub(crate) use server::Service;
pub use server::{Options, Server};
pub(crate) use tls::acceptor;
pub use tls::{PROXIED_HOST, ca_pem};
