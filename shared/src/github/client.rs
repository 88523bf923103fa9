//! octocrab over our own transport, with its retries and redirects left out.
//!
//! Its typed routes are not used: they drop the status and the rate-limit headers of a refusal.

use http::header::{ACCEPT, HeaderValue, IF_NONE_MATCH};
use http::{Method, Request, request};
use http_body_util::{BodyExt, Limited};
use octocrab::Octocrab;
use serde::Serialize;

use super::{ApiUrl, Reply};
use crate::cli::Stop;
use crate::http::NoReply;
use crate::secret::Secret;
use crate::text::sanitize;

/// A full page of workflow runs is under 2 MB.
const MAX_BODY_BYTES: usize = 16 * 1024 * 1024;

/// One credential at one API. Build it inside a Tokio runtime, and only when a request is due.
#[derive(Clone)]
pub struct Client {
    octocrab: Octocrab,
}

impl Client {
    /// Without a token, only public repositories can be read.
    pub fn new(api: &ApiUrl, token: Option<&Secret>) -> Result<Self, Stop> {
        let mut builder = Octocrab::builder();
        if let Some(token) = token {
            Self::check_token(token)?;
            builder = builder.personal_token(token.expose());
        }
        let transport = crate::http::client().map_err(Stop::failed)?;
        let octocrab = builder
            .add_header(ACCEPT, "application/vnd.github+json".to_owned())
            .base_uri(api.to_string())
            .and_then(|builder| builder.build_with_reqwest(transport))
            .map_err(|error| {
                Stop::failed(format!("cannot set up a client for {api}: {}", innermost(&error)))
            })?;
        Ok(Self { octocrab })
    }

    /// octocrab would panic on a value that cannot be a header.
    pub fn check_token(token: &Secret) -> Result<(), Stop> {
        if token.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Ok(());
        }
        Err(Stop::credential(
            "the GitHub token holds a space, a line break or a character that is not ASCII; give the token alone",
        ))
    }

    /// `path` starts with `/`, and its variable parts are [encoded](super::encode).
    pub async fn get(&self, path: &str) -> Result<Reply, NoReply> {
        self.get_if_changed(path, None).await
    }

    /// A conditional GET. Its 304 costs nothing of the rate limit.
    pub async fn get_if_changed(&self, path: &str, etag: Option<&str>) -> Result<Reply, NoReply> {
        let mut request = Request::get(path);
        if let Some(etag) = etag.and_then(|etag| HeaderValue::from_str(etag).ok()) {
            request = request.header(IF_NONE_MATCH, etag);
        }
        self.execute(request, None::<&()>).await
    }

    /// Sends `body` as JSON, exactly once.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Result<Reply, NoReply> {
        self.execute(Request::builder().method(method).uri(path), Some(body)).await
    }

    async fn execute(
        &self,
        request: request::Builder,
        body: Option<&impl Serialize>,
    ) -> Result<Reply, NoReply> {
        let request = self
            .octocrab
            .build_request(request, body)
            .map_err(|error| NoReply::NotSent(innermost(&error)))?;
        let (head, body) =
            self.octocrab.execute(request).await.map_err(|error| no_reply(&error))?.into_parts();
        // The status alone says what became of a write. A cut body fails later, when it is parsed.
        let body =
            Limited::new(body, MAX_BODY_BYTES).collect().await.map(|body| body.to_bytes().into());
        tracing::trace!(status = head.status.as_u16(), "GitHub answered");
        Ok(Reply { status: head.status, headers: head.headers, body: body.unwrap_or_default() })
    }
}

fn chain(error: &octocrab::Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(Some::<&(dyn std::error::Error + 'static)>(error), |cause| cause.source())
}

fn innermost(error: &octocrab::Error) -> String {
    chain(error).last().map(|cause| sanitize(&cause.to_string())).unwrap_or_default()
}

/// A request counts as possibly sent unless the transport knows that it was not.
fn no_reply(error: &octocrab::Error) -> NoReply {
    let transport = chain(error).find_map(|cause| cause.downcast_ref::<reqwest::Error>());
    transport.map_or_else(|| NoReply::Lost(innermost(error)), crate::http::no_reply)
}
