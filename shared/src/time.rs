//! The one place that reads the clock.

use std::time::Instant;

use chrono::Utc;
pub use model::time::*;

/// The shell's source of time. Decisions never hold one: they are handed its reading.
#[derive(Clone, Copy, Debug)]
pub enum Clock {
    System,
    /// Set by `--now`. It runs on from there, so that waits and time-outs still end.
    Set {
        to: Timestamp,
        at: Instant,
    },
}

impl Clock {
    pub fn new(now: Option<Timestamp>) -> Self {
        now.map_or(Self::System, |to| Self::Set { to, at: Instant::now() })
    }

    #[expect(clippy::disallowed_methods, reason = "this is the replacement")]
    pub fn now(&self) -> Timestamp {
        match self {
            Self::System => Utc::now(),
            Self::Set { to, at } => *to + at.elapsed(),
        }
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Self::Set { .. })
    }
}
