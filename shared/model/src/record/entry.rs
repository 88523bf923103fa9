//! One claimed slot, as the record keeps it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Not;

use chrono::{NaiveDate, NaiveDateTime, TimeDelta};
use serde::{Deserialize, Serialize};

use super::jobs::Jobs;
use crate::alert::Heard;
use crate::batch::{Redo, Task};
use crate::same_date::UsedDate;
use crate::schedule::Occurrences;
use crate::slot::Slot;
use crate::time::Timestamp;

/// The one task of a claim that `runner begin` made, which stands for the workflow's own work.
pub const STEPS: &str = "steps";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub slot: Slot,
    pub date: NaiveDate,
    /// No other slot of this date may run, one-offs aside.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub takes_date: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub one_off: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, String>,
    /// The params whose value is not the batch's default, for a reader that lacks `runner.toml`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub custom_params: BTreeSet<String>,
    /// The cron occurrences that it stands for, if its schedule moves slots.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub occurrences: Option<Occurrences>,
    /// When the slot after this one is due, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<Timestamp>,
    pub state: EntryState,
    pub claimed_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    /// The run that holds the claim, or held it last.
    pub holder: Holder,
    /// The runs that held it before, each with the last attempt that did.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub earlier_runs: BTreeMap<String, u32>,
    /// A task that is not here has not been started, unless the entry is `trimmed` or `revived`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tasks: BTreeMap<String, TaskRow>,
    /// The tasks that simply succeeded have been left out, to save space.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub trimmed: bool,
    /// Claimed after the record had forgotten the slot, so `tasks` tells only of what ran since.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub revived: bool,
    /// Present where the claim covers every job of a guarded workflow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jobs: Option<Jobs>,
    /// The latest redo that took it up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub redone: Option<Redone>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redone {
    pub at: Timestamp,
    #[serde(flatten)]
    pub redo: Redo,
    /// When the last redo from each other task began, so that an interrupted one can still go on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<(Option<String>, Timestamp)>,
}

impl Redone {
    pub fn new(redo: Redo, at: Timestamp, last: Option<&Self>) -> Self {
        let others = last.into_iter().flat_map(Self::all);
        let others = others.filter(|(from_task, _)| *from_task != redo.from_task.as_deref());
        let earlier = others.map(|(from_task, at)| (from_task.map(str::to_owned), at)).collect();
        Self { at, redo, earlier }
    }

    /// Each redo's first task, and when it began.
    pub fn all(&self) -> impl Iterator<Item = (Option<&str>, Timestamp)> {
        let earlier = self.earlier.iter().map(|(from_task, at)| (from_task.as_deref(), *at));
        earlier.chain([(self.redo.from_task.as_deref(), self.at)])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EntryState {
    Running,
    /// Every required task is done.
    Succeeded,
    Failed,
    Cancelled,
    /// Its run never reported back, and a later one found the claim expired.
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    pub run_id: Option<String>,
    pub attempt: u32,
    pub run_url: Option<String>,
    /// Random for each process, since one attempt of one run can start the runner twice.
    pub token: String,
    /// Counts this holder's updates, so that a re-read shows whether one landed.
    pub writes: u32,
    pub started_at: Timestamp,
    /// An unfinished claim counts as running until then.
    pub expires_at: Timestamp,
    /// What a recovery was asked to repeat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Who knows from the runner that this run failed, and need not be told by anyone else.
    #[serde(default, skip_serializing_if = "Heard::is_empty")]
    pub heard: Heard,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskRow {
    pub state: TaskState,
    /// Where an incremental task's window began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// A redo has opened it, so every try takes in that window again, wherever the watermark is.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub keeps_window: bool,
}

impl From<TaskState> for TaskRow {
    fn from(state: TaskState) -> Self {
        Self { state, since: None, keeps_window: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Running,
    Succeeded,
    /// It checked, and there was nothing to do.
    Empty,
    /// The slot is outside the task's months.
    NotDue,
    /// A later slot has already taken in this one's window.
    Covered,
    Failed,
    TimedOut,
    /// It was stopped, or its run died: how far it got is unknown.
    Interrupted,
    /// Never started, because of a failure before it.
    Skipped,
}

impl TaskState {
    /// Whether the slot owes this task nothing more.
    pub fn is_done(self) -> bool {
        matches!(self, Self::Succeeded | Self::Empty | Self::NotDue | Self::Covered)
    }

    /// Whether it may have done its work, or part of it, without saying so.
    pub fn is_in_doubt(self) -> bool {
        matches!(self, Self::Running | Self::TimedOut | Self::Interrupted)
    }
}

impl Entry {
    pub fn used_date(&self) -> UsedDate {
        UsedDate { date: self.date, takes_date: self.takes_date, one_off: self.one_off }
    }

    /// `None` for a task that has not been started.
    pub fn task(&self, name: &str) -> Option<TaskState> {
        self.tasks.get(name).map(|row| row.state).or(self.trimmed.then_some(TaskState::Succeeded))
    }

    /// The tasks that it lists as not done.
    pub fn undone(&self) -> impl Iterator<Item = (&String, TaskState)> {
        self.tasks.iter().map(|(name, row)| (name, row.state)).filter(|(_, it)| !it.is_done())
    }

    /// What `redo` runs. A task that had no work in this slot gets none now.
    pub fn redone_tasks<'a>(&self, redo: &Redo, tasks: &'a [Task]) -> Vec<&'a Task> {
        let had_work = |task: &&Task| {
            task.is_due(self.date)
                && !matches!(self.task(&task.name), Some(TaskState::Covered | TaskState::NotDue))
        };
        redo.tasks(tasks).into_iter().filter(had_work).collect()
    }

    /// The last attempt of this run that held it.
    pub fn last_attempt_of(&self, run: u64) -> Option<u32> {
        let as_holder = (self.holder.run_id() == Some(run)).then_some(self.holder.attempt);
        as_holder.or_else(|| self.earlier_runs.get(&run.to_string()).copied())
    }

    pub fn is_running(&self, now: Timestamp) -> bool {
        self.state == EntryState::Running && now < self.holder.expires_at
    }

    /// Whether it has the cron occurrence `local`, whose slot is at `at` on another day.
    ///
    /// The two slots must be whole days apart, give or take summer time. A local time also comes
    /// twice when the clocks go back, and once in every zone, and each of those is other work.
    pub fn has_occurrence(&self, local: NaiveDateTime, at: Timestamp) -> bool {
        let apart = (at - self.slot.at).abs();
        let days = TimeDelta::days((apart + TimeDelta::hours(12)).num_days());
        !days.is_zero()
            && (apart - days).abs() <= TimeDelta::hours(1)
            && self.occurrences.is_some_and(|occurrences| occurrences.contains(local))
    }

    /// Whether it has a cron occurrence of this date, at whatever time.
    pub fn has_occurrence_on(&self, date: NaiveDate) -> bool {
        self.occurrences.is_some_and(|occurrences| occurrences.contains_date(date))
    }
}

impl Holder {
    /// `None` for a run outside GitHub Actions.
    pub fn run_id(&self) -> Option<u64> {
        self.run_id.as_deref()?.parse().ok()
    }
}

impl fmt::Display for EntryState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Interrupted => "interrupted",
        })
    }
}

impl fmt::Display for TaskState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Empty => "empty",
            Self::NotDue => "not due",
            Self::Covered => "covered",
            Self::Failed => "failed",
            Self::TimedOut => "timed out",
            Self::Interrupted => "interrupted",
            Self::Skipped => "skipped",
        })
    }
}

/// `run 77 (https://…)`
impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.run_id, &self.run_url) {
            (Some(id), Some(url)) => write!(f, "run {id} ({url})"),
            (Some(id), None) => write!(f, "run {id}"),
            (None, _) => f.write_str("a run outside GitHub Actions"),
        }
    }
}
