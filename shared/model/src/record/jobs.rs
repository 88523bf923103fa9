//! A claim that covers every job of a guarded workflow.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The job that claims the slot. Every other job waits for it.
pub const BEGIN_JOB: &str = "runner-begin";
/// The job that runs only after a cancellation, which a step cannot otherwise learn of.
pub const CANCELLED_JOB: &str = "runner-cancelled";
/// The job that records how the others ended.
pub const FINISH_JOB: &str = "runner-finish";
/// In what `finish` is told, this follows the name of a job with a matrix or a called workflow.
/// When such a job fails, parts of it may have succeeded.
pub const IN_PARTS: &str = "/*";

/// What decides whether "Re-run all jobs" would repeat any work.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Jobs {
    /// The jobs that have done some of their work, or may have. Empty once the slot has succeeded.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub worked: BTreeSet<String>,
    /// The attempt up to which `worked` is complete; 0 until `finish` has reported.
    pub as_of_attempt: u32,
}
