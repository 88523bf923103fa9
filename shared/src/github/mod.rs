//! GitHub's REST API, one request at a time. Callers own every retry.

mod client;
mod names;
mod reply;

pub use client::Client;
pub use names::{ApiUrl, Repo, encode};
pub use reply::Reply;
