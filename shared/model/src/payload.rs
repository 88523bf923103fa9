//! The one key that the relay adds to a dispatch's `client_payload`.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::schedule::Occurrences;
use crate::slot::Slot;
use crate::time::Timestamp;

pub const RELAY_KEY: &str = "relay";

/// What stands under [`RELAY_KEY`]. Only `slot` is required, and unknown keys are ignored, so
/// that a newer relay can talk to an older runner.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    pub slot: Slot,
    /// The slot's local date, in the job's zone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date: Option<NaiveDate>,
    /// When the job's next slot is due, holidays applied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<Timestamp>,
    /// 1 for the first sending of this slot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<u32>,
    /// On a later attempt: false if none of the earlier ones can have run anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resent: Option<bool>,
    /// Given where a calendar can move slots.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub occurrences: Option<Occurrences>,
}

impl From<Slot> for Envelope {
    fn from(slot: Slot) -> Self {
        Self { slot, date: None, next: None, attempt: Some(1), resent: None, occurrences: None }
    }
}
