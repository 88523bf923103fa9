//! The stages of a slot's life, each with just the data that it has.
//!
//! ```text
//! Blocked  ─▶ Waiting, Unsent, Claimed
//! Waiting  ─▶ Sending, Checking, Unsent
//! Checking ─▶ Sending, Yielded, Unsent, Waiting
//! Sending  ─▶ Sent, Waiting (for another try)
//! Yielded  ─▶ Unsent, Claimed
//! Unsent   ─▶ Claimed
//! any but Sending ◀─▶ Skipped
//! ```

use model::time::Timestamp;
use model::verdict::RunInfo;

use super::need::Needs;
use super::status::{Progress, Status, Unsent};

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    /// Until then, it may wait for slots of other jobs. The note is empty while it has not had to.
    Blocked { until: Timestamp, needs: Needs, note: String },
    /// For its turn; or, with `tries`, for another try.
    Waiting { until: Timestamp, tries: Option<Tries> },
    /// The workflow is being read. Past `until`, its reader is taken for dead.
    Checking { until: Timestamp },
    /// A request may have left. Past `until`, its sender is taken for dead.
    Sending { until: Timestamp, tries: Tries },
    /// GitHub took a request, or may have.
    Sent {
        at: Timestamp,
        progress: Progress,
        note: String,
        run: RunInfo,
        poll_at: Option<Timestamp>,
    },
    /// The relay did not send it, but the record has its claim: by `schedule`, a person or another relay.
    Claimed { progress: Progress, note: String, run: RunInfo },
    /// Left to the workflow's own `schedule`.
    Yielded { note: String, run: RunInfo, poll_at: Option<Timestamp> },
    /// GitHub took no request.
    Unsent { why: Unsent, note: String },
    /// A person said that it is not to run. `was` is what it comes back to, if that is undone.
    Skipped { note: String, was: Box<Self> },
}

/// One round of sending: a first request and its bounded retries.
#[derive(Clone, Debug, PartialEq)]
pub struct Tries {
    pub(crate) first_at: Timestamp,
    pub(crate) last_at: Timestamp,
    pub(crate) failed: u8,
    /// When the last request left that failed and may have been taken all the same.
    pub(crate) maybe_taken_at: Option<Timestamp>,
    /// The last failure; empty until there is one.
    pub(crate) error: String,
}

impl Phase {
    pub(super) fn status(&self) -> Status {
        match self {
            Self::Blocked { .. } => Status::Blocked,
            Self::Waiting { .. } => Status::Waiting,
            Self::Checking { .. } => Status::Checking,
            Self::Sending { .. } => Status::Sending,
            Self::Sent { progress, .. } | Self::Claimed { progress, .. } => (*progress).into(),
            Self::Yielded { .. } => Status::Yielded,
            Self::Unsent { why, .. } => (*why).into(),
            Self::Skipped { .. } => Status::Skipped,
        }
    }
}
