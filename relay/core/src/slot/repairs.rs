//! What a slot's row remembers of the requests to run it again.

use model::batch::ALL_FAILED;
use model::time::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Repairs {
    pub last: Option<Repair>,
}

/// One request: the workflow's form, or a re-run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub at: Timestamp,
    pub purpose: Purpose,
    /// The form's `target`; `None` for a re-run.
    pub(crate) target: Option<String>,
    /// Its run, once that is known.
    pub run: Option<u64>,
    /// The run's last attempt before this request; 0 for a new run.
    pub(crate) attempt: u32,
    /// The edition of the record that it was decided on.
    pub(crate) edition: Option<(Timestamp, u64)>,
    /// The token of the claim's holder in that edition.
    pub(crate) holder: Option<String>,
    /// Optional tasks that had failed before a redo, and that it does not run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) spared: Vec<String>,
    pub stage: Stage,
    /// Why it went wrong.
    pub note: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Recover,
    Redo,
    /// The job's `rerun` key.
    Rerun,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// GitHub certainly did not take it, and the next poll asks again.
    Deferred,
    /// It may have left, and is never sent again.
    Unanswered,
    Taken,
    Running,
    Succeeded,
    Failed,
    /// GitHub refused it, or nothing came of it in time.
    NotRun,
}

impl Repairs {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The request whose end is not yet known.
    pub fn pending(&self) -> Option<&Repair> {
        self.last.as_ref().filter(|repair| repair.is_pending())
    }

    /// Stops waiting for it. Says whether there was one.
    pub(crate) fn abandon(&mut self, why: &str) -> bool {
        let pending = self.last.as_mut().filter(|repair| repair.is_pending());
        pending.map(|repair| repair.end(Stage::NotRun, why)).is_some()
    }
}

impl Repair {
    pub fn is_pending(&self) -> bool {
        matches!(self.stage, Stage::Deferred | Stage::Unanswered | Stage::Taken | Stage::Running)
    }

    pub(crate) fn is_answered(&self) -> bool {
        self.stage != Stage::Unanswered || self.note.is_empty()
    }

    /// The one task that it asks for.
    pub fn task(&self) -> Option<&str> {
        self.target
            .as_deref()
            .filter(|target| *target != ALL_FAILED && self.purpose != Purpose::Redo)
    }

    pub(crate) fn end(&mut self, stage: Stage, note: impl Into<String>) {
        (self.stage, self.note) = (stage, note.into());
    }
}
