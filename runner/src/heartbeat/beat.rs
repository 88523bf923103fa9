//! What a heartbeat tells, whatever the service.

use shared::alert::Undelivered;
use shared::record::{Entry, Environment};
use shared::time::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pulse {
    Start,
    Success,
    Failure,
}

/// What there is to tell.
#[derive(Debug)]
pub(crate) struct Beat<'a> {
    pub(crate) pulse: Pulse,
    pub(crate) batch: &'a str,
    pub(crate) environment: Environment,
    pub(crate) entry: &'a Entry,
    pub(crate) next_deadline: Option<Timestamp>,
}

pub(super) fn refused(reason: String, permanent: bool) -> Undelivered {
    Undelivered { reason, permanent, retry_after: None }
}
