//! The one HTTP client, and what can go wrong before there is a status.

use std::borrow::Borrow;
use std::sync::LazyLock;
use std::time::Duration;

pub use model::github::{NoReply, is_loopback};

use crate::text::sanitize;

const USER_AGENT: &str = concat!("relay-and-runner/", env!("CARGO_PKG_VERSION"));

/// GitHub gives up on a request after ten seconds; wait longer, to hear it say so.
const TIMEOUT: Duration = Duration::from_secs(15);
/// Shorter than [`TIMEOUT`], so that a host that never answers counts as certainly not reached.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// The process's client: the host's CA store, a proxy from the environment, and neither redirects
/// nor retries, since either can repeat a request or turn a POST into a GET that "succeeds".
///
/// Loading the CA store is most of a short run, so call this only when a request is due.
pub fn client() -> Result<reqwest::Client, NoReply> {
    static CLIENT: LazyLock<Result<reqwest::Client, NoReply>> = LazyLock::new(|| {
        reqwest::Client::builder()
            .user_agent(USER_AGENT)
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(TIMEOUT)
            .build()
            .map_err(|error| {
                NoReply::NotSent(format!("{}; is `ca-certificates` installed?", causes(&error)))
            })
    });
    CLIENT.clone()
}

/// Says whether the request can have left. The text never holds the URL.
pub fn no_reply(error: impl Borrow<reqwest::Error>) -> NoReply {
    let error = error.borrow();
    if error.is_connect() || error.is_builder() {
        NoReply::NotSent(causes(error))
    } else {
        NoReply::Lost(causes(error))
    }
}

/// The innermost cause. The error's own text is left out, as it quotes the URL.
fn causes(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(std::error::Error::source(error), |cause| cause.source());
    causes
        .last()
        .map_or_else(|| "the request failed".to_owned(), |cause| sanitize(&cause.to_string()))
}

/// Reads a body of at most `limit` bytes.
pub async fn body(mut response: reqwest::Response, limit: usize) -> Result<Vec<u8>, NoReply> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(no_reply)? {
        if body.len() + chunk.len() > limit {
            return Err(NoReply::Lost(format!("the body is over {limit} bytes")));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
