//! An answer from GitHub, whatever its status, or the lack of one.

use std::fmt;

use chrono::{DateTime, TimeDelta};
use http::{HeaderMap, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::text::sanitize;
use crate::time::Timestamp;

/// GitHub's advice for a secondary limit that names no time.
const DEFAULT_WAIT: TimeDelta = TimeDelta::seconds(60);
/// No limit lasts this long, so a greater number is garbage.
const LONGEST_WAIT: TimeDelta = TimeDelta::days(1);

/// How the refusal of a ruleset begins, and those of a classic branch protection.
const RULE_LEADS: [&str; 3] =
    ["Repository rule violations found", "Could not update file:", "Could not create file:"];
/// These come with a 409 or a 403, and may be worded as a violation.
const RULE_TIME_OUTS: [&str; 2] = ["Timed out validating rule", "unable to be completed"];

#[derive(Deserialize)]
struct Refusal {
    message: String,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, String> {
        serde_json::from_slice(&self.body).map_err(|error| {
            format!("GitHub's {} cannot be read: {}", self.status, sanitize(&error.to_string()))
        })
    }

    /// GitHub's own words, safe to quote. From a proxy, the start of whatever it sent.
    pub fn message(&self) -> String {
        match self.json::<Refusal>() {
            Ok(body) => sanitize(&body.message),
            Err(_) => sanitize(&String::from_utf8_lossy(&self.body)),
        }
    }

    /// Whether GitHub refused a write only because it ran out of time to check the rules.
    pub fn is_rule_time_out(&self) -> bool {
        let message = self.message();
        RULE_TIME_OUTS.iter().any(|words| message.contains(words))
    }

    /// What a ruleset or a branch protection demands, if one refused this write.
    pub fn violated_rule(&self) -> Option<String> {
        let Refusal { message } = self.json().ok().filter(|_| self.status.is_client_error())?;
        let rules = RULE_LEADS.iter().find_map(|lead| message.strip_prefix(lead))?;
        if self.is_rule_time_out() {
            return None;
        }
        let rules = rules.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(sanitize(if rules.is_empty() { &message } else { rules.trim_end_matches('.') }))
    }

    /// Whether a `Link` header promises another page.
    pub fn has_next_page(&self) -> bool {
        self.header("link").is_some_and(|link| link.contains(r#"rel="next""#))
    }

    /// If this is a rate limit, which may come as 403 or 429, how long to wait.
    pub fn rate_limited(&self, now: Timestamp) -> Option<TimeDelta> {
        if !matches!(self.status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
            return None;
        }
        if let Some(wait) = self.retry_after() {
            return Some(wait);
        }
        if self.header("x-ratelimit-remaining") == Some("0") {
            let reset = self
                .header("x-ratelimit-reset")
                .and_then(|epoch| DateTime::from_timestamp(epoch.parse().ok()?, 0));
            return Some(reset.map_or(DEFAULT_WAIT, |reset| {
                (reset - now).clamp(TimeDelta::zero(), LONGEST_WAIT)
            }));
        }
        let limited = self.status == StatusCode::TOO_MANY_REQUESTS
            || self.message().to_lowercase().contains("rate limit");
        limited.then_some(DEFAULT_WAIT)
    }

    pub fn retry_after(&self) -> Option<TimeDelta> {
        let seconds: u32 = self.header("retry-after")?.trim().parse().ok()?;
        Some(TimeDelta::seconds(seconds.into()).min(LONGEST_WAIT))
    }
}

/// The status and GitHub's message: `401 Unauthorized: Bad credentials`.
impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.message().as_str() {
            "" => write!(f, "{}", self.status),
            message => write!(f, "{}: {message}", self.status),
        }
    }
}

/// A request that got no status. The text never holds the URL.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoReply {
    /// Nothing left this host.
    #[error("no connection ({0})")]
    NotSent(String),
    /// The request may have been acted on.
    #[error("no answer ({0})")]
    Lost(String),
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, headers: &[(&'static str, &str)], message: &str) -> Option<i64> {
        let reply = Reply {
            status: status.try_into().unwrap(),
            headers: headers
                .iter()
                .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                .collect(),
            body: serde_json::json!({ "message": message }).to_string().into(),
        };
        reply
            .rate_limited(DateTime::from_timestamp(1000, 0).unwrap())
            .map(|wait| wait.num_seconds())
    }

    #[test]
    fn a_rate_limit_is_told_from_a_refusal() {
        assert_eq!(wait(403, &[("retry-after", "7")], ""), Some(7));
        assert_eq!(
            wait(403, &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1300")], ""),
            Some(300)
        );
        assert_eq!(wait(403, &[], "You have exceeded a secondary rate limit"), Some(60));
        assert_eq!(wait(429, &[], ""), Some(60));
        assert_eq!(wait(403, &[("x-ratelimit-remaining", "12")], "Resource not accessible"), None);
        assert_eq!(wait(503, &[("retry-after", "7")], ""), None);
    }
}
