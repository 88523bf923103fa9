//! GitHub's REST API, one request at a time. Callers own every retry.

mod client;

pub use client::Client;
pub use model::github::*;
