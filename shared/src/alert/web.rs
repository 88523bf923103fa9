//! What the kinds that speak HTTP have in common.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use chrono::{DateTime, TimeDelta};
use http::header::{AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use serde::de::DeserializeOwned;
use url::{Position, Url};

use super::Undelivered;
use super::message::Message;
use crate::cli::Stop;
use crate::http::NoReply;
use crate::secret::{ReadSecret, SecretSource, UrlSource, redact_quoted};
use crate::text::sanitize;
use crate::time::Timestamp;

/// The longest true reply is Google Chat's, which repeats a message of 32 KB three times.
const MAX_REPLY_BYTES: usize = 256 * 1024;
/// A shorter piece of a URL is a word such as `v1` or `hooks`.
const MIN_SECRET_BYTES: usize = 6;
/// Slack and Google Chat take one message a second.
const PAUSE: Duration = Duration::from_millis(1100);
/// No limit lasts this long, so a greater number is garbage.
const LONGEST_WAIT: TimeDelta = TimeDelta::days(1);

/// A kind of channel that speaks HTTP.
pub(super) trait Service: Sync {
    /// The requests that carry `message`. Reads the secrets, from `base`, and nothing else.
    fn requests(
        &self,
        base: &Path,
        message: &Message,
        now: Timestamp,
    ) -> Result<Vec<Request>, Stop>;

    /// Whether a 2xx comes from the service, and not, say, from the front page of a wrong address.
    fn is_accepted(&self, reply: &Reply) -> bool;

    /// How long a refusal asks us to wait, where the service has its own way to say so.
    fn wait(&self, _reply: &Reply, _now: Timestamp) -> Option<TimeDelta> {
        None
    }
}

pub(super) async fn deliver(
    service: &dyn Service,
    base: &Path,
    message: &Message,
    now: Timestamp,
) -> Result<(), Undelivered> {
    for (index, request) in service.requests(base, message, now)?.into_iter().enumerate() {
        if index > 0 {
            tokio::time::sleep(PAUSE).await;
        }
        check_reply(service, &request.send().await?, now)?;
    }
    Ok(())
}

fn check_reply(service: &dyn Service, reply: &Reply, now: Timestamp) -> Result<(), Undelivered> {
    if reply.status.is_success() && service.is_accepted(reply) {
        return Ok(());
    }
    let mut refusal = reply.refusal();
    if !refusal.permanent {
        let wait = service
            .wait(reply, now)
            .or(refusal.retry_after)
            .or_else(|| Some(reply.retry_at()? - now));
        refusal.retry_after = wait.map(|wait| wait.clamp(TimeDelta::zero(), LONGEST_WAIT));
    }
    Err(refusal)
}

/// Reads a URL that must be `https` or `http`.
pub(super) fn address(source: &UrlSource, base: &Path) -> Result<Url, Stop> {
    let url = source.read(base)?;
    match url.scheme() {
        "https" | "http" => Ok(url),
        _ => Err(Stop::bad_input(format!("{source} must start with https:// or http://"))),
    }
}

/// Like [`address`], for a service that is usually in one place.
pub(super) fn address_or(
    source: Option<&UrlSource>,
    base: &Path,
    usual: &str,
) -> Result<Url, Stop> {
    source.map_or_else(|| Url::parse(usual).map_err(Stop::bad_input), |url| address(url, base))
}

/// Reads a token into a header's value, after `prefix`.
pub(super) fn token(prefix: &str, source: &SecretSource, base: &Path) -> Result<HeaderValue, Stop> {
    let value = format!("{prefix}{}", source.read(base)?.expose());
    let mut value = HeaderValue::try_from(value).map_err(|_| {
        Stop::credential(format!("{source} holds more than one line; put only the token there"))
    })?;
    value.set_sensitive(true);
    Ok(value)
}

/// The `Authorization` header for a token, if there is one.
pub(super) fn bearer(source: Option<&SecretSource>, base: &Path) -> Result<HeaderMap, Stop> {
    source.iter().map(|source| Ok((AUTHORIZATION, token("Bearer ", source, base)?))).collect()
}

/// Not `Debug`: the URL and the headers are secrets.
pub(super) struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: String,
}

impl Request {
    pub(super) fn post(url: &Url, content_type: &'static str, body: String) -> Self {
        let headers =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(content_type))]);
        Self { method: Method::POST, url: url.clone(), headers, body }
    }

    pub(super) fn json(url: &Url, body: String) -> Self {
        Self::post(url, "application/json", body)
    }

    pub(super) fn with(mut self, headers: &HeaderMap) -> Self {
        self.headers.extend(headers.clone());
        self
    }

    pub(super) async fn send(self) -> Result<Reply, NoReply> {
        let request = crate::http::client()?.request(self.method, self.url.clone());
        let response = request
            .headers(self.headers)
            .body(self.body)
            .send()
            .await
            .map_err(crate::http::no_reply)?;
        let (status, headers) = (response.status(), response.headers().clone());
        // The status is an answer by itself, however long or broken the rest.
        let body = crate::http::body(response, MAX_REPLY_BYTES).await.unwrap_or_default();
        Ok(Reply {
            url: self.url,
            status,
            headers,
            body: String::from_utf8_lossy(&body).into_owned(),
        })
    }
}

pub(super) fn header(name: &'static str, value: HeaderValue) -> HeaderMap {
    HeaderMap::from_iter([(HeaderName::from_static(name), value)])
}

/// Not `Debug`: the URL is a secret.
pub(super) struct Reply {
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn json<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.body).ok()
    }

    /// Whether the body is a JSON object with `key`.
    pub(super) fn has(&self, key: &str) -> bool {
        self.json::<serde_json::Value>().is_some_and(|body| body.get(key).is_some())
    }

    /// This reply as a failure, going by its status.
    pub(super) fn refusal(&self) -> Undelivered {
        let said = match self.quoted() {
            body if body.is_empty() || self.status.is_redirection() => self.status.to_string(),
            body => format!("{}: {body}", self.status),
        };
        match self.status.as_u16() {
            // With no body, the acknowledgement may only have been cut off.
            200..=299 => {
                Undelivered { permanent: !self.body.is_empty(), ..Undelivered::transient(said) }
                    .advise("that is not how this service says yes, so check `url` and `kind`")
            }
            300..=399 => Undelivered::permanent(said)
                .advise("redirects are not followed, so set `url` to the final address"),
            401 | 403 => Undelivered::permanent(said).advise("check the channel's credentials"),
            404 | 410 => Undelivered::permanent(said).advise("the address is wrong or was removed"),
            408 | 425 | 429 | 500.. => {
                Undelivered { retry_after: self.retry_after(), ..Undelivered::transient(said) }
            }
            _ => Undelivered::permanent(said),
        }
    }

    /// The body, fit to quote. An error page may echo any piece of the URL, in its own spelling.
    fn quoted(&self) -> String {
        let written = self.url[Position::BeforePath..].split(['/', '?', '&', '=']).map(Cow::from);
        let pieces = written.chain(self.url.query_pairs().map(|(_, value)| value));
        let secrets = pieces.filter(|piece| piece.len() >= MIN_SECRET_BYTES);
        sanitize(
            &secrets.fold(redact_quoted(&self.body), |body, secret| body.replace(&*secret, "***")),
        )
    }

    fn retry_at(&self) -> Option<Timestamp> {
        Some(DateTime::parse_from_rfc2822(self.header(RETRY_AFTER.as_str())?).ok()?.to_utc())
    }

    fn retry_after(&self) -> Option<TimeDelta> {
        seconds(self.header(RETRY_AFTER.as_str())?.trim().parse().ok()?)
    }
}

/// A wait in seconds, which may have a fraction.
pub(super) fn seconds(seconds: f64) -> Option<TimeDelta> {
    let wait = TimeDelta::from_std(Duration::try_from_secs_f64(seconds).ok()?).ok()?;
    Some(wait.min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::{now, reply};

    struct SaysOk;

    impl Service for SaysOk {
        fn requests(&self, _: &Path, _: &Message, _: Timestamp) -> Result<Vec<Request>, Stop> {
            Ok(Vec::new())
        }

        fn is_accepted(&self, reply: &Reply) -> bool {
            reply.body == "ok"
        }
    }

    fn failure(status: u16, headers: &[(&str, &str)], body: &str) -> Undelivered {
        check_reply(&SaysOk, &reply(status, headers, body), now()).unwrap_err()
    }

    #[test]
    fn only_what_may_pass_is_worth_another_try() {
        for status in [301, 307, 400, 401, 403, 404, 410, 413] {
            assert!(failure(status, &[], "ok").permanent, "{status}");
        }
        for status in [200, 408, 429, 500, 503, 520] {
            assert!(!failure(status, &[], "").permanent, "{status}");
        }
        assert!(failure(200, &[], "<html>").permanent);
    }

    #[test]
    fn a_wait_is_read_in_either_form_and_bounded() {
        for (header, seconds) in [
            ("7", Some(7)),
            ("Thu, 25 Feb 2021 15:03:10 GMT", Some(60)),
            ("Wed, 24 Feb 2021 15:03:10 GMT", Some(0)),
            ("99999999999", Some(86_400)),
            ("-1", None),
            ("NaN", None),
        ] {
            let wait = failure(429, &[("retry-after", header)], "").retry_after;
            assert_eq!(wait, seconds.map(TimeDelta::seconds), "{header}");
        }
    }

    #[test]
    fn no_piece_of_the_url_is_quoted_back() {
        let failure = failure(400, &[], r"no \/hooks\/pathsecret for querysecret");
        assert_eq!(failure.reason, r"400 Bad Request: no \/hooks\/*** for ***");
    }
}
