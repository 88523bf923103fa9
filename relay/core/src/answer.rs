//! What became of a dispatch, typed by what to do next.

use chrono::TimeDelta;
use http::StatusCode;
use model::exit::{Exit, Stop};
use model::github::NoReply;
use model::github::Reply;
use model::text::sanitize;
use model::time::Timestamp;
use serde::Deserialize;

use crate::job::Target;

pub const STEERING_FIX: &str = "Give the credential the permission Actions: write on this repository (a classic token: the scope `repo`).";

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// GitHub took the request, which does not prove that anything ran.
    Accepted(Option<RunLink>),
    Failed(Failure),
}

/// The run that a `workflow_dispatch` started.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct RunLink {
    pub workflow_run_id: u64,
    pub html_url: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub cause: Cause,
    /// The status and GitHub's message, or the error.
    pub what: String,
    /// How long GitHub asked to be left alone.
    pub wait: Option<TimeDelta>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The token or key could not be read, so nothing was sent.
    NoCredential,
    NoConnection,
    RateLimit,
    /// A redirect.
    Moved,
    /// 401
    BadToken,
    /// 403
    Permission,
    /// 404
    NotFound,
    /// 422
    Invalid,
    /// The request left, and no status came back.
    Lost,
    /// The relay died with the request under way.
    Crash,
    /// 5xx, or any status not named above.
    Unexpected,
}

impl Cause {
    /// Whether a run may have started all the same.
    pub fn may_have_landed(self) -> bool {
        matches!(self, Self::Lost | Self::Crash | Self::Unexpected)
    }

    /// Whether the same request would get the same answer.
    pub fn is_refusal(self) -> bool {
        matches!(
            self,
            Self::Moved | Self::BadToken | Self::Permission | Self::NotFound | Self::Invalid
        )
    }

    pub fn exit(self) -> Exit {
        match self {
            Self::NoCredential | Self::BadToken | Self::Permission => Exit::Credential,
            _ => Exit::Failed,
        }
    }
}

impl Answer {
    pub fn read(target: &Target, reply: &Reply, now: Timestamp) -> Self {
        match (reply.status, target) {
            (StatusCode::NO_CONTENT, _) => Self::Accepted(None),
            (StatusCode::OK, Target::Workflow { .. }) if let Ok(run) = reply.json() => {
                Self::Accepted(Some(run))
            }
            _ => Self::Failed(Failure::of(reply, now)),
        }
    }
}

impl Failure {
    /// An answer came, and made no sense.
    pub fn unreadable(what: String) -> Self {
        Self { cause: Cause::Unexpected, what, wait: None }
    }

    /// Of a step before a write: however it ended, the write itself has not left.
    #[must_use]
    pub fn before_sending(self) -> Self {
        Self {
            cause: if self.cause.may_have_landed() { Cause::NoConnection } else { self.cause },
            ..self
        }
    }

    /// What went wrong with the form, a re-run or a cancellation, and the fix if it is known.
    pub fn on_steering(&self) -> String {
        match self.cause {
            Cause::Permission => format!("{}. {STEERING_FIX}", self.what),
            _ => self.what.clone(),
        }
    }

    /// Reads a reply that is not the one hoped for.
    pub fn of(reply: &Reply, now: Timestamp) -> Self {
        let limited = reply.rate_limited(now);
        let cause = match reply.status.as_u16() {
            _ if limited.is_some() => Cause::RateLimit,
            301 | 302 | 303 | 307 | 308 => Cause::Moved,
            401 => Cause::BadToken,
            403 => Cause::Permission,
            404 => Cause::NotFound,
            422 => Cause::Invalid,
            _ => Cause::Unexpected,
        };
        let what = match reply
            .header("x-accepted-github-permissions")
            .filter(|_| cause == Cause::Permission)
        {
            Some(needed) => format!("{reply} (needs {})", sanitize(needed)),
            None => reply.to_string(),
        };
        Self { cause, what, wait: limited.or_else(|| reply.retry_after()) }
    }
}

impl From<NoReply> for Failure {
    fn from(no_reply: NoReply) -> Self {
        let cause = match no_reply {
            NoReply::NotSent(_) => Cause::NoConnection,
            NoReply::Lost(_) => Cause::Lost,
        };
        Self { cause, what: no_reply.to_string(), wait: None }
    }
}

/// A client that could not be built.
impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        let cause =
            if stop.exit == Exit::Credential { Cause::NoCredential } else { Cause::NoConnection };
        Self { cause, what: stop.message, wait: None }
    }
}
