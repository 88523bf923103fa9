//! A workflow run.

use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: u64,
    pub title: String,
    /// Whether GitHub's own `schedule` started it.
    pub scheduled: bool,
    /// Whether it came through `workflow_dispatch`, as the manual form does.
    pub by_form: bool,
    pub state: RunState,
    /// 1 until it is re-run. A poll that an older release kept has 0.
    #[serde(default)]
    pub attempt: u32,
    pub url: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunState {
    Queued,
    InProgress,
    Succeeded,
    Cancelled,
    /// Any other conclusion, in GitHub's word for it.
    Failed(String),
}

/// What is known of a slot's run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunInfo {
    pub id: Option<u64>,
    pub url: Option<String>,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    /// Whether the record was read, and has no claim by it. Then there is nothing to recover.
    pub is_unclaimed: bool,
}

impl Run {
    /// Whether its name holds this slot id, and not that of a job whose name merely ends alike.
    pub fn names(&self, id: &str) -> bool {
        let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
        self.title.match_indices(id).any(|(at, _)| !self.title[..at].ends_with(in_name))
    }

    pub fn has_ended(&self) -> bool {
        !matches!(self.state, RunState::Queued | RunState::InProgress)
    }
}
