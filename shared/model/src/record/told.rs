//! What the runner has last told people of a batch.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::alert::Heard;
use crate::time::Timestamp;

/// Without it, every failure is told. So a runner that drops it does no harm.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Told {
    /// When the last message left.
    pub at: Timestamp,
    /// What has gone wrong in the present trouble. Empty once its end has been told.
    pub causes: BTreeSet<String>,
    pub reminders: u8,
    /// Whether the trouble came back soon after its end was told.
    pub flapping: bool,
    /// Who has the latest alert.
    pub heard: Heard,
}

impl Told {
    pub fn is_of_trouble(&self) -> bool {
        !self.causes.is_empty()
    }
}
