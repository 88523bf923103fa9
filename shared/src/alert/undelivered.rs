//! A failed try, typed by what to do next.

use std::fmt;

use chrono::TimeDelta;

use crate::cli::Stop;
use crate::http::NoReply;
use crate::secret::redact_quoted;

/// Why a service did not take a request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Undelivered {
    /// The cause and, where one is known, the fix. It holds no secret.
    pub reason: String,
    /// Whether trying again is of no use until a person changes something.
    pub permanent: bool,
    /// How long the service asked to be left alone.
    pub retry_after: Option<TimeDelta>,
}

impl Undelivered {
    pub(super) fn permanent(reason: impl fmt::Display) -> Self {
        Self { permanent: true, ..Self::transient(reason) }
    }

    pub(super) fn transient(reason: impl fmt::Display) -> Self {
        Self { reason: redact_quoted(&reason.to_string()), permanent: false, retry_after: None }
    }

    #[must_use]
    pub(super) fn advise(self, advice: &str) -> Self {
        Self { reason: format!("{}; {advice}", self.reason), ..self }
    }
}

impl From<Stop> for Undelivered {
    fn from(stop: Stop) -> Self {
        Self::permanent(stop)
    }
}

impl From<NoReply> for Undelivered {
    fn from(no_reply: NoReply) -> Self {
        Self::transient(no_reply)
    }
}
