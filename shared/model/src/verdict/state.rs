//! The verdict itself.

use std::fmt;

use super::run::{Run, RunInfo, RunState};
use crate::alert::Heard;
use crate::record::{Entry, EntryState, Environment, TaskState};
use crate::slot::Slot;

/// A note names this many tasks, and counts the rest.
const MAX_TASKS_NAMED: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub state: State,
    /// Why, where the state does not say it all.
    pub note: String,
    pub run: RunInfo,
    /// The tasks that were started and are not done.
    pub unfinished: Vec<(String, TaskState)>,
    /// Who has heard of this failure from the runner.
    pub heard: Heard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    NotStarted,
    Running,
    Succeeded,
    Failed,
    Cancelled,
    /// Another slot was running. It can be sent again.
    TurnedAway,
    /// A claim for other work has its instant or its date, so the runner will never run it.
    Displaced,
    /// Its run succeeded without claiming it.
    Unclaimed,
    /// It asked for a dry run, which leaves no trace in the record.
    Untraceable,
}

impl From<State> for Verdict {
    fn from(state: State) -> Self {
        let (note, run, unfinished, heard) = Default::default();
        Self { state, note, run, unfinished, heard }
    }
}

impl Verdict {
    pub fn of_claim(claim: &Entry) -> Self {
        let (state, started_at) = match claim.state {
            EntryState::Running => (State::Running, claim.holder.started_at),
            EntryState::Succeeded => (State::Succeeded, claim.claimed_at),
            EntryState::Failed | EntryState::Interrupted => (State::Failed, claim.claimed_at),
            EntryState::Cancelled => (State::Cancelled, claim.claimed_at),
        };
        let run = RunInfo {
            id: claim.holder.run_id(),
            url: claim.holder.run_url.clone(),
            started_at: Some(started_at),
            finished_at: claim.finished_at,
            is_unclaimed: false,
        };
        let tasks = claim.tasks.iter().filter(|_| state != State::Succeeded);
        let unfinished = tasks
            .filter(|(_, row)| row.state == TaskState::Failed || row.state.is_in_doubt())
            .map(|(name, row)| (crate::text::sanitize(name), row.state));
        let heard = claim.holder.heard.clone();
        Self { state, note: String::new(), run, unfinished: unfinished.collect(), heard }
    }

    pub fn of_run(run: &Run) -> Self {
        let (state, note) = match &run.state {
            RunState::Queued => (State::NotStarted, "the run is still queued".to_owned()),
            RunState::InProgress => (State::Running, String::new()),
            RunState::Succeeded => (State::Succeeded, String::new()),
            RunState::Cancelled => (State::Cancelled, String::new()),
            RunState::Failed(word) => (State::Failed, format!("the run concluded `{word}`")),
        };
        let info = RunInfo {
            id: Some(run.id),
            url: Some(run.url.clone()),
            started_at: (state != State::NotStarted).then_some(run.created_at),
            finished_at: run.has_ended().then_some(run.updated_at),
            is_unclaimed: false,
        };
        Self { note, run: info, ..state.into() }
    }

    /// The note, after the tasks that went wrong: ``task `load` failed``.
    pub fn explanation(&self) -> String {
        let tasks = self.unfinished.iter().filter(|_| self.state != State::Running);
        let mut parts: Vec<String> = (tasks.clone().take(MAX_TASKS_NAMED))
            .map(|(name, state)| match state {
                TaskState::Failed | TaskState::TimedOut => format!("task `{name}` {state}"),
                _ => format!("task `{name}` was interrupted"),
            })
            .collect();
        if let more @ 1.. = tasks.count() - parts.len() {
            parts.push(format!("{more} more"));
        }
        parts.extend((!self.note.is_empty()).then(|| self.note.clone()));
        parts.join("; ")
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotStarted => "not started",
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::TurnedAway | Self::Displaced => "turned away",
            Self::Unclaimed => "not claimed",
            Self::Untraceable => "a dry run",
        })
    }
}

/// What to enter in the workflow's form to finish a slot that failed or was cancelled.
pub fn recovery_form(slot: &Slot, environment: Environment) -> String {
    task_recovery_form(crate::batch::ALL_FAILED, slot, environment)
}

/// What to enter in the workflow's form to run one task of a slot.
pub fn task_recovery_form(task: &str, slot: &Slot, environment: Environment) -> String {
    format!(
        "mode = recovery, target = {task}, slot = {slot}, environment = {environment}, confirm_dml = true"
    )
}
