//! A won slot, from its first task to its finish.
//!
//! The record must show a task that is not idempotent as running before it starts, and how it
//! ended before anything else starts. Between two such tasks, one write does both.

use std::collections::{BTreeMap, BTreeSet};

use chrono::SubsecRound;
use shared::batch::{Batch, Task};
use shared::record::{Entry, EntryState, Failure, Jobs, Record, TaskRow, TaskState, Told};
use shared::time::Timestamp;

use super::change::Change;
use super::event::Run;
use super::outcome::Outcome;
use super::plan::{self, Started, Window};
use super::{health, retention, telling};

/// The right to run a slot's tasks. The only way to hold one is to find one's own claim in the
/// record, and it is not `Clone`.
#[derive(Debug)]
pub struct Claim {
    batch: Batch,
    /// The entry as it is to be saved.
    entry: Entry,
    current: Option<Started>,
    must_save: bool,
    is_ahead: bool,
    /// The newest revision of the record that this claim has seen.
    revision: u64,
    starts: BTreeMap<String, Timestamp>,
    watermarks: BTreeMap<String, Timestamp>,
    /// Each with the count of `writes` that first holds it.
    failures: Vec<(u32, String, Failure)>,
    told: Option<Told>,
}

/// What the holder does next.
#[derive(Debug)]
pub enum Next<'a> {
    /// Run this, then [`Claim::report`].
    Run(Assignment<'a>),
    /// Drive [`Claim::save`].
    Save,
    Done,
}

/// A task that may be run for real, now.
#[derive(Debug)]
#[non_exhaustive]
pub struct Assignment<'a> {
    pub task: &'a Task,
    pub window: Option<Window>,
    claim: &'a Claim,
}

impl Assignment<'_> {
    pub fn entry(&self) -> &Entry {
        &self.claim.entry
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saved {
    Kept,
    /// The claim expired and another run has dealt with it.
    Lost,
}

/// Why a run ends before its last task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Cancelled,
    /// The batch's time is up, or the record cannot be written.
    Failed,
}

impl Claim {
    /// `entry` is as the claiming write left it.
    pub(super) fn new(batch: &Batch, record: &Record, entry: &Entry, now: Timestamp) -> Self {
        let is_running = |task: &Task| entry.task(&task.name) == Some(TaskState::Running);
        // What the first task had come to before a takeover is no longer known: assume the worst.
        let is_fresh = entry.holder.attempt == 1 && entry.holder.target.is_none();
        let row = entry.tasks.values().find(|row| row.state == TaskState::Running);
        let before = row.filter(|_| !is_fresh).map(|row| TaskRow {
            state: TaskState::Interrupted,
            since: row.since.filter(|_| row.keeps_window),
            ..*row
        });
        let mut claim = Self {
            batch: batch.clone(),
            entry: entry.clone(),
            current: batch.tasks.iter().position(is_running).map(|index| Started { index, before }),
            must_save: false,
            is_ahead: health::is_ahead(record, entry),
            revision: record.revision,
            starts: plan::starts(batch, record, entry),
            watermarks: BTreeMap::new(),
            failures: Vec::new(),
            told: None,
        };
        if claim.current.is_none() {
            claim.entry.holder.writes += 1;
            claim.close(EntryState::Failed, now);
        }
        claim
    }

    /// The claim that `begin` won: by its `token` if that is known, else by run id and attempt.
    /// `batch` is [`Batch::as_steps`].
    pub fn resume(
        batch: &Batch,
        run: &Run,
        token: Option<&str>,
        record: &Record,
        now: Timestamp,
    ) -> Option<Self> {
        let steps = batch.tasks.first().filter(|_| batch.is_steps)?;
        let entry = record.claims.iter().find(|entry| {
            let holder = &entry.holder;
            let is_ours = match token {
                Some(token) => holder.token == token,
                None => holder.run_id == run.id && holder.attempt == run.attempt,
            };
            is_ours && entry.task(&steps.name) == Some(TaskState::Running)
        })?;
        Some(Self::new(batch, record, entry, now))
    }

    pub fn entry(&self) -> &Entry {
        &self.entry
    }

    pub fn next(&self) -> Next<'_> {
        match &self.current {
            _ if self.must_save => Next::Save,
            None => Next::Done,
            Some(Started { index, .. }) => {
                let task = &self.batch.tasks[*index];
                let window = task.incremental.then(|| Window {
                    since: self.entry.tasks.get(&task.name).and_then(|row| row.since),
                    until: plan::until(&self.entry),
                });
                Next::Run(Assignment { task, window, claim: self })
            }
        }
    }

    /// Notes how the task of the last [`Next::Run`] ended, after all its tries.
    pub fn report(&mut self, outcome: &Outcome, now: Timestamp) {
        let Some(Started { index, .. }) = self.current.take() else { return };
        let (task, entry) = (&self.batch.tasks[index], &mut self.entry);
        entry.holder.writes += 1;
        entry.tasks.entry(task.name.clone()).and_modify(|row| row.state = outcome.state());
        if let Some(trouble) = outcome.trouble() {
            let failure = Failure {
                slot: entry.slot.clone(),
                at: now.trunc_subsecs(0),
                reason: trouble.reason.clone(),
                exit_code: trouble.exit_code,
                run_id: entry.holder.run_id.clone(),
                output: trouble.output.clone(),
            };
            self.failures.push((entry.holder.writes, task.name.clone(), failure));
        } else if task.incremental {
            self.watermarks.insert(task.name.clone(), plan::until(entry));
        }
        self.current = plan::advance(&self.batch, entry, &self.starts, index + 1);
        match &self.current {
            Some(next) => {
                self.must_save = !task.idempotent || !self.batch.tasks[next.index].idempotent;
            }
            None => self.close(EntryState::Failed, now),
        }
    }

    /// Ends the run here. The task that is next has not been started, and will not be.
    pub fn stop(&mut self, why: Halt, now: Timestamp) {
        if let Some(Started { index, before }) = self.current.take() {
            let name = self.batch.tasks[index].name.clone();
            match before {
                Some(row) => self.entry.tasks.insert(name, row),
                None => self.entry.tasks.remove(&name),
            };
        } else if !self.must_save {
            return;
        }
        self.entry.holder.writes += 1;
        let state = if why == Halt::Cancelled { EntryState::Cancelled } else { EntryState::Failed };
        self.close(state, now);
    }

    /// Finishes the entry: as a success if every required task is done, else as `otherwise`.
    fn close(&mut self, otherwise: EntryState, now: Timestamp) {
        let entry = &mut self.entry;
        for task in self.batch.tasks.iter() {
            if entry.task(&task.name).is_none() {
                let due = task.is_due(entry.date);
                let state = if due { TaskState::Skipped } else { TaskState::NotDue };
                entry.tasks.insert(task.name.clone(), state.into());
            }
        }
        let mut required = self.batch.tasks.iter().filter(|task| !task.optional);
        let is_complete = required.all(|task| plan::is_done(entry, &task.name));
        entry.state = if is_complete { EntryState::Succeeded } else { otherwise };
        entry.finished_at = Some(now.trunc_subsecs(0));
        self.must_save = true;
    }

    /// Brings the record up to this claim. See [the module](super) for how to drive it.
    pub fn save(&mut self, record: Option<&Record>) -> Change<Saved> {
        let Some(record) = record.filter(|record| record.revision >= self.revision) else {
            return Change::Stale;
        };
        self.revision = record.revision;
        let holder = &self.entry.holder;
        let index = record.claims.iter().position(|entry| entry.holder.token == holder.token);
        let Some((index, stored)) = index.map(|index| (index, &record.claims[index])) else {
            return Change::Settled(Saved::Lost);
        };
        if stored.holder.writes == holder.writes && stored.state == self.entry.state {
            self.must_save = false;
            return Change::Settled(Saved::Kept);
        }
        // Only this holder finishes a claim, so one that is finished and has fewer writes is an
        // earlier try of this same save. One that is interrupted was closed by another run.
        if stored.holder.writes >= holder.writes || stored.state == EntryState::Interrupted {
            return Change::Settled(Saved::Lost);
        }
        let mut next = record.clone();
        next.claims[index] = self.entry.clone();
        for (_, task, failure) in self.failures.iter().filter(|it| it.0 > stored.holder.writes) {
            retention::note_failure(&mut next, task, failure.clone());
        }
        for (task, until) in &self.watermarks {
            let watermark = next.watermarks.entry(task.clone()).or_insert(*until);
            *watermark = (*watermark).max(*until);
        }
        if let Some(now) = self.entry.finished_at {
            health::note_end(&mut next, &self.batch, &self.entry, now);
            next.told = self.told.clone().or(next.told);
            telling::note_end(&mut next, &self.batch, &self.entry, now);
        }
        Change::write(next)
    }

    /// Notes which jobs of a guarded workflow have done work, once the outcome is reported.
    pub(crate) fn note_worked(&mut self, mut worked: BTreeSet<String>) {
        if self.entry.state == EntryState::Succeeded {
            worked.clear();
        }
        self.entry.jobs = Some(Jobs { worked, as_of_attempt: self.entry.holder.attempt });
    }

    /// Notes what people know of this run's failure, for the last save to hold.
    pub(crate) fn note_told(&mut self, told: Told) {
        self.entry.holder.heard = told.heard.clone();
        self.told = Some(told);
    }

    /// Whether completing this slot moves the switch. Only then do heartbeats hear of it.
    pub fn is_ahead(&self) -> bool {
        self.is_ahead
    }

    /// Whether the run did what was asked of it: the one task named, or else the whole slot.
    pub fn did_its_work(&self) -> bool {
        match plan::only(&self.batch, &self.entry.holder) {
            Some(name) => plan::is_done(&self.entry, name),
            None => self.entry.state == EntryState::Succeeded,
        }
    }

    /// The slots whose runs this claim found dead, and closed. A person must hear of them.
    pub fn abandoned<'a>(&self, record: &'a Record) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let claimed = Some(self.entry.holder.started_at);
        let entries = record.claims.iter();
        entries.filter(move |it| it.state == EntryState::Interrupted && it.finished_at == claimed)
    }

    /// The failure of `task` in this run.
    pub(crate) fn failure(&self, task: &str) -> Option<&Failure> {
        self.failures.iter().find(|(_, name, _)| name == task).map(|(.., failure)| failure)
    }
}
