//! What really happened, which neither program can see, and the promises that must hold throughout.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use chrono::{NaiveDate, NaiveTime};
use relay::config::Job;
use relay_core::{SlotRow, Status};
use runner::rules::{Outcome, Task};
use shared::payload::Envelope;
use shared::record::{Entry, EntryState, Record};
use shared::time::Timestamp;

use crate::runner_shell::Process;
use crate::world::World;

/// A first request and three more.
const MAX_REQUESTS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Promise {
    NeverTwice,
    BoundedRequests,
    NeverSilent,
    /// Once the faults stop, nothing stays open and the job works again.
    Settles,
    /// The switch moves only forwards, and nothing is called a success that was not one.
    TrueSuccess,
    NoPanic,
}

#[derive(Debug)]
pub(crate) struct Violation {
    pub(crate) promise: Promise,
    pub(crate) what: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.promise, self.what)
    }
}

#[derive(Default)]
pub(crate) struct Truth {
    /// By [`World::work_of`].
    work: BTreeMap<Timestamp, Work>,
    /// The dates of the cron occurrences that have had a slot sent, wherever a calendar moved it.
    occurrences: BTreeSet<NaiveDate>,
    pub(crate) newest_success: Option<Timestamp>,
}

/// What must be done once.
#[derive(Default)]
pub(crate) struct Work {
    /// GitHub took a dispatch for it, or started it by `schedule`.
    pub(crate) taken: bool,
    pub(crate) succeeded: bool,
    /// The record has said that it came while another slot was running.
    pub(crate) turned_away: bool,
    /// How each task's latest start went.
    tasks: BTreeMap<String, Effect>,
    ever_succeeded: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Effect {
    /// Under way, or cut off.
    Unknown,
    Failed,
    Succeeded,
    /// Succeeded, and the record has said so.
    Recorded,
}

impl World {
    /// With one time of day, all slots of a date are the same work, whatever the edits.
    pub(crate) fn work_of(&self, slot: Timestamp) -> Timestamp {
        let zone = &self.edition.batch.zone;
        if self.scenario.daily { zone.date(slot).and_time(NaiveTime::MIN).and_utc() } else { slot }
    }

    pub(crate) fn work(&self, slot: Timestamp) -> Option<&Work> {
        self.truth.work.get(&self.work_of(slot))
    }

    fn work_mut(&mut self, slot: Timestamp) -> &mut Work {
        self.truth.work.entry(self.work_of(slot)).or_default()
    }

    pub(crate) fn check_request(&mut self, relay: usize, envelope: &Envelope) {
        let slot = &envelope.slot;
        let count = self.relays[relay].account.requested(slot.at);
        self.note(format_args!("relay {relay}: request {count} for {slot}"));
        if count > MAX_REQUESTS {
            self.broke(Promise::BoundedRequests, format!("{count} requests for {slot}"));
        }
    }

    pub(crate) fn check_taken(&mut self, slot: Timestamp) {
        if std::mem::replace(&mut self.work_mut(slot).taken, true) && !self.scenario.claims() {
            self.broke(Promise::NeverTwice, format!("GitHub took {slot} twice, with no claim"));
        }
    }

    /// A new holiday can move an occurrence that has had its slot to a day that is yet to come.
    pub(crate) fn check_occurrence(&mut self, job: &Job, slot: Timestamp) {
        if self.scenario.claims() || !job.schedule.is_shifted() {
            return;
        }
        let due = job.schedule.until(slot).flatten().next().filter(|due| due.at == slot);
        let date = due.map(|due| job.schedule.rule().zone.date(due.last_anchor));
        if let Some(date) = date.filter(|date| !self.truth.occurrences.insert(*date)) {
            self.broke(
                Promise::NeverTwice,
                format!("the occurrence of {date} went again at {slot}"),
            );
        }
    }

    pub(crate) fn check_start(&mut self, process: &Process, slot: Timestamp, task: &Task) {
        let name = &task.name;
        self.note(format_args!("task {name} of {slot} starts"));
        let Some(before) = self.work_mut(slot).tasks.insert(name.clone(), Effect::Unknown) else {
            return;
        };
        // The re-run button repeats a recovery's form, but confirms nothing.
        let confirmed = process.request.target.as_deref().filter(|_| process.run.attempt == 1);
        let is_allowed = match before {
            _ if confirmed == Some(name) => true,
            Effect::Recorded => false,
            Effect::Failed => process.is_asked(),
            Effect::Unknown | Effect::Succeeded => {
                confirmed == Some("failed") || (task.idempotent && process.is_asked())
            }
        };
        if !is_allowed {
            let what = format!("`{name}` of {slot} started again unasked, after {before:?}");
            self.broke(Promise::NeverTwice, what);
        }
    }

    pub(crate) fn task_ended(&mut self, slot: Timestamp, task: &Task, outcome: &Outcome) {
        self.note(format_args!("task {} of {slot}: {}", task.name, outcome.state()));
        let tasks = self.edition.batch.tasks.clone();
        let work = self.work_mut(slot);
        let effect = match outcome {
            Outcome::Succeeded | Outcome::Empty => Effect::Succeeded,
            Outcome::Failed(_) => Effect::Failed,
            Outcome::TimedOut(_) | Outcome::Interrupted(_) => Effect::Unknown,
        };
        work.tasks.insert(task.name.clone(), effect);
        if effect == Effect::Succeeded {
            work.ever_succeeded.insert(task.name.clone());
        }
        if tasks.iter().all(|task| task.optional || work.ever_succeeded.contains(&task.name)) {
            self.slot_succeeded(slot);
        }
    }

    pub(crate) fn slot_succeeded(&mut self, slot: Timestamp) {
        self.work_mut(slot).succeeded = true;
        self.truth.newest_success = self.truth.newest_success.max(Some(slot));
    }

    pub(crate) fn progress_saved(&mut self, entry: &Entry) {
        for (name, effect) in &mut self.work_mut(entry.slot.at).tasks {
            if *effect == Effect::Succeeded && entry.task(name).is_some_and(|it| it.is_done()) {
                *effect = Effect::Recorded;
            }
        }
    }

    pub(crate) fn check_write(&mut self, old: Option<&Record>, new: &Record) {
        if let Some(skipped) = new.skipped.last() {
            self.work_mut(skipped.slot.at).turned_away = true;
        }
        // A recovery that names a task asks for it again, even if it dies before starting it.
        for entry in new.claims.iter().filter(|entry| entry.state == EntryState::Running) {
            let named = entry.holder.target.as_ref().filter(|_| entry.holder.attempt == 1);
            let effect = named.and_then(|name| self.work_mut(entry.slot.at).tasks.get_mut(name));
            if let Some(effect @ Effect::Recorded) = effect {
                *effect = Effect::Succeeded;
            }
        }
        let switch = |record: &Record| record.last_success.as_ref().map(|it| it.slot.at);
        let (from, to) = (old.and_then(switch), switch(new));
        let moved = old.and_then(|old| old.last_success.as_ref()) != new.last_success.as_ref();
        if moved && to <= from {
            self.broke(Promise::TrueSuccess, format!("the switch went from {from:?} to {to:?}"));
        }
        if !moved && old.and_then(|old| old.next_deadline) != new.next_deadline {
            self.broke(Promise::TrueSuccess, "the deadline moved with no success".to_owned());
        }
        if let Some(slot) = to.filter(|slot| moved && !self.work_mut(*slot).succeeded) {
            self.broke(
                Promise::TrueSuccess,
                format!("the switch moved to {slot}, which is not done"),
            );
        }
    }

    pub(crate) fn check_status(&mut self, row: &SlotRow) {
        if row.status() != Status::Succeeded {
            return;
        }
        // A run that was turned away concludes `success`; runs alone cannot show more.
        let by_runs_alone = !self.scenario.reads_record();
        let work = self.work_mut(row.slot.at);
        if !(work.succeeded || (by_runs_alone && work.turned_away)) {
            self.broke(Promise::TrueSuccess, format!("the relay calls {} a success", row.slot));
        }
    }
}
