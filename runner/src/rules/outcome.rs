//! How one try of a task ended, and whether to try again.

use chrono::TimeDelta;
use shared::batch::Task;
use shared::record::TaskState;

const DEFAULT_BACKOFF: TimeDelta = TimeDelta::seconds(10);
/// Doubling stops here, unless the first wait is longer already.
const MAX_BACKOFF: TimeDelta = TimeDelta::minutes(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    Empty,
    Failed(Trouble),
    TimedOut(Trouble),
    Interrupted(Trouble),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trouble {
    pub reason: String,
    pub exit_code: Option<i32>,
    /// The end of the task's output, if it may be kept.
    pub output: Option<String>,
}

impl Trouble {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), ..Self::default() }
    }
}

impl Outcome {
    pub fn state(&self) -> TaskState {
        match self {
            Self::Succeeded => TaskState::Succeeded,
            Self::Empty => TaskState::Empty,
            Self::Failed(_) => TaskState::Failed,
            Self::TimedOut(_) => TaskState::TimedOut,
            Self::Interrupted(_) => TaskState::Interrupted,
        }
    }

    pub(crate) fn trouble(&self) -> Option<&Trouble> {
        match self {
            Self::Succeeded | Self::Empty => None,
            Self::Failed(it) | Self::TimedOut(it) | Self::Interrupted(it) => Some(it),
        }
    }

    /// How long to wait before trying `task` again, after `tries` tries; `None` to give up.
    pub fn retry_after(&self, task: &Task, tries: u32) -> Option<TimeDelta> {
        let may_repeat = match self {
            Self::Failed(_) => true,
            Self::TimedOut(_) | Self::Interrupted(_) => task.idempotent,
            Self::Succeeded | Self::Empty => false,
        };
        (may_repeat && (1..=task.retries).contains(&tries)).then(|| {
            let first = task.backoff.map_or(DEFAULT_BACKOFF, |span| span.0);
            (first * (1 << (tries - 1))).min(MAX_BACKOFF.max(first))
        })
    }
}
