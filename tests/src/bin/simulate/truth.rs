//! What really happened, which neither program can see, and the promises that must hold throughout.

use std::collections::BTreeMap;
use std::fmt;

use chrono::{NaiveDate, NaiveTime};
use relay::config::Job;
use runner::rules::Outcome;
use shared::batch::{ALL_FAILED, Batch, Redo, Task};
use shared::payload::Envelope;
use shared::record::{Entry, EntryState, Record, TaskState};
use shared::schedule::{Occurrences, Schedule};
use shared::time::Timestamp;

use crate::runner_shell::{Process, Try};
use crate::scenario::region_of;
use crate::windows::Windows;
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
    /// A claim says what ran, and in the end so does each ledger.
    TrueVerdict,
    /// A bad slot is an open problem for as long as `keep_open` says, and no longer.
    ProblemsInSight,
    WholeWindows,
    PausesHold,
    /// No slot leaves before what it comes `after` has succeeded.
    InOrder,
    /// A slot that waits for others says so, leaves once it can, and is alerted if it never does.
    NoSilentWait,
    /// No relay that knows of a skip sends its slot, and no run claims it.
    SkipsHold,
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
    /// The slot that each cron occurrence has run as, by its date, wherever a calendar moved it.
    pub(crate) occurrences: BTreeMap<NaiveDate, Timestamp>,
    pub(crate) windows: Windows,
    pub(crate) newest_success: Option<Timestamp>,
}

/// What must be done once.
#[derive(Default)]
pub(crate) struct Work {
    /// GitHub took a dispatch for it, or started it by `schedule`.
    pub(crate) taken: bool,
    /// At some time, it was all done.
    succeeded: bool,
    /// What its tasks were given, where there is a claim.
    region: Option<String>,
    /// When its claim last changed.
    pub(crate) written_at: Timestamp,
    /// The end of the window that it has taken in.
    until: Option<Timestamp>,
    /// The record has said that it came while another slot was running.
    pub(crate) turned_away: bool,
    /// Redos that people have asked for, and that have not begun.
    pub(crate) redos_owed: u32,
    is_redone: bool,
    /// How each task's latest start went.
    tasks: BTreeMap<String, Effect>,
}

impl Work {
    pub(crate) fn reopen(&mut self, tasks: &[&Task]) {
        self.tasks.retain(|name, _| tasks.iter().all(|task| task.name != *name));
        self.is_redone = true;
    }

    fn is_done(&self, batch: &Batch) -> bool {
        let mut required = batch.tasks.iter().filter(|task| !task.optional);
        required.all(|it| {
            matches!(self.tasks.get(&it.name), Some(Effect::Succeeded | Effect::Recorded))
        })
    }
}

/// What a slot stands for, where a calendar can move it.
pub(crate) fn occurrences(schedule: &Schedule, slot: Timestamp) -> Option<Occurrences> {
    schedule.is_shifted().then(|| schedule.occurrences(slot))?
}

/// The task that a recovery asks for, done or not. The re-run button repeats a recovery's form, but
/// confirms nothing.
fn named_task<'a>(batch: &'a Batch, target: Option<&'a str>, attempt: u32) -> Option<&'a str> {
    let named =
        target.filter(|it| *it != ALL_FAILED && attempt == 1 && Redo::parse(it).is_none())?;
    Some(if batch.is_steps { &batch.tasks[0].name } else { named })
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

    pub(crate) fn work_mut(&mut self, slot: Timestamp) -> &mut Work {
        self.truth.work.entry(self.work_of(slot)).or_default()
    }

    /// Whether what ran for `slot`, if anything, is what `job` asks for.
    pub(crate) fn is_own(&self, job: &Job, slot: Timestamp) -> bool {
        self.work(slot).and_then(|it| it.region.as_ref()).is_none_or(|it| *it == region_of(job))
    }

    pub(crate) fn has_succeeded(&self, job: &Job, slot: Timestamp) -> bool {
        self.work(slot).is_some_and(|work| work.succeeded) && self.is_own(job, slot)
    }

    /// The slot as which the latest occurrence of `slot` has run.
    pub(crate) fn slot_of_occurrence(&self, job: &Job, slot: Timestamp) -> Option<Timestamp> {
        self.truth.occurrences.get(&occurrences(&job.schedule, slot)?.last.date()).copied()
    }

    pub(crate) fn check_request(&mut self, relay: usize, envelope: &Envelope) {
        let slot = &envelope.slot;
        let count = self.relays[relay].account.requested(slot.at, envelope.attempt.unwrap_or(1));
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

    /// A change of calendar can give an occurrence that has had its slot another.
    pub(crate) fn check_occurrences(&mut self, slot: Timestamp, stands_for: Option<Occurrences>) {
        let Some(Occurrences { first, last }) = stands_for else { return };
        let date = last.date();
        if let Some(before) = self.truth.occurrences.get(&date).filter(|it| **it != slot) {
            let what = format!("the occurrence of {date} went at {before}, and again at {slot}");
            self.broke(Promise::NeverTwice, what);
        }
        for day in first.date().iter_days().take_while(|day| *day <= date) {
            self.truth.occurrences.entry(day).or_insert(slot);
        }
    }

    pub(crate) fn check_start(&mut self, process: &Process, this: &Try) {
        let Try { slot, task, number, .. } = this;
        let (name, target) = (&task.name, process.request.target.as_deref());
        self.note(format_args!("task {name} of {slot} starts"));
        let is_named = named_task(&self.edition.batch, target, process.run.attempt) == Some(name);
        if let Some((since, _)) = this.window {
            self.check_window(since, is_named || self.work(*slot).is_some_and(|it| it.is_redone));
        }
        let Some(before) = self.work_mut(*slot).tasks.insert(name.clone(), Effect::Unknown) else {
            return;
        };
        let is_allowed = match before {
            _ if *number > 1 => {
                *number <= task.retries + 1
                    && (before == Effect::Failed || (before == Effect::Unknown && task.idempotent))
            }
            _ if is_named => true,
            Effect::Recorded => false,
            Effect::Failed => process.is_asked(),
            Effect::Unknown | Effect::Succeeded => {
                (target == Some(ALL_FAILED) && process.run.attempt == 1)
                    || (task.idempotent && process.is_asked())
            }
        };
        if !is_allowed {
            let what = format!("`{name}` of {slot} started again unasked, after {before:?}");
            self.broke(Promise::NeverTwice, what);
        }
    }

    pub(crate) fn task_ended(&mut self, Try { slot, task, window, outcome, .. }: &Try) {
        self.note(format_args!("task {} of {slot}: {}", task.name, outcome.state()));
        let effect = match outcome {
            Outcome::Succeeded | Outcome::Empty => Effect::Succeeded,
            Outcome::Failed(_) => Effect::Failed,
            Outcome::TimedOut(_) | Outcome::Interrupted(_) => Effect::Unknown,
        };
        if let Some((_, until)) = window.filter(|_| effect == Effect::Succeeded) {
            self.truth.windows.taken_in(until);
            self.work_mut(*slot).until = Some(until);
        }
        self.set_effect(*slot, &task.name, effect);
    }

    fn set_effect(&mut self, slot: Timestamp, task: &str, effect: Effect) {
        self.work_mut(slot).tasks.insert(task.to_owned(), effect);
        if self.work(slot).is_some_and(|work| work.is_done(&self.edition.batch)) {
            self.slot_succeeded(slot);
        }
    }

    pub(crate) fn slot_succeeded(&mut self, slot: Timestamp) {
        self.work_mut(slot).succeeded = true;
        self.truth.newest_success = self.truth.newest_success.max(Some(slot));
    }

    pub(crate) fn progress_saved(&mut self, entry: &Entry) {
        let work = self.work_mut(entry.slot.at);
        for (name, effect) in &mut work.tasks {
            if *effect == Effect::Succeeded && entry.task(name).is_some_and(|it| it.is_done()) {
                *effect = Effect::Recorded;
            }
        }
        let until = work.until;
        let mut incremental = self.edition.batch.tasks.iter().filter(|task| task.incremental);
        if incremental.any(|task| entry.task(&task.name) == Some(TaskState::Succeeded)) {
            self.truth.windows.saved(until);
        }
    }

    pub(crate) fn check_write(
        &mut self,
        old: Option<&Record>,
        new: &Record,
        stands_for: Option<Occurrences>,
    ) {
        if let Some(skipped) = new.skipped.last() {
            self.work_mut(skipped.slot.at).turned_away = true;
        }
        if let Err(why) = new.check_consistency() {
            self.broke(Promise::TrueVerdict, why);
        }
        self.check_skips_in_record(old, new);
        let before = old.map_or(&[][..], |old| &old.claims);
        for claim in &new.claims {
            let was =
                before.binary_search_by_key(&claim.slot.at, |it| it.slot.at).map(|it| &before[it]);
            if was.is_err() && !claim.revived {
                self.check_occurrences(claim.slot.at, stands_for);
            }
            if was.is_ok_and(|was| was.redone != claim.redone) {
                self.check_redo(claim);
            }
            if !was.is_ok_and(|was| was.state == claim.state && was.holder == claim.holder) {
                self.check_claim(claim);
            }
        }
        let first = new.claims.first().map(|claim| claim.slot.at);
        for dropped in before.iter().take_while(|claim| Some(claim.slot.at) < first) {
            self.check_dropped_claim(dropped);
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

    /// A claim that has just changed must say what ran, unless it says that it does not know.
    fn check_claim(&mut self, claim: &Entry) {
        let (edition, slot, now) = (self.edition.clone(), claim.slot.at, self.now);
        for (name, _) in claim.tasks.iter().filter(|(_, row)| row.state == TaskState::Covered) {
            self.check_covered(claim);
            self.set_effect(slot, name, Effect::Recorded);
        }
        let work = self.work_mut(slot);
        (work.region, work.written_at) = (claim.params.get("region").cloned(), now);
        // A recovery that names a task asks for it again, even if it dies before starting it.
        let named =
            named_task(&edition.batch, claim.holder.target.as_deref(), claim.holder.attempt);
        let effect = named.and_then(|name| work.tasks.get_mut(name));
        if let (EntryState::Running, Some(effect @ Effect::Recorded)) = (claim.state, effect) {
            *effect = Effect::Succeeded;
        }
        let is_in_doubt = claim.revived || claim.tasks.values().any(|it| it.state.is_in_doubt());
        let promise = match (claim.state, work.is_done(&edition.batch)) {
            (EntryState::Succeeded, false) => Promise::TrueSuccess,
            (EntryState::Failed | EntryState::Cancelled, true) if !is_in_doubt => {
                Promise::TrueVerdict
            }
            _ => return,
        };
        let what =
            format!("the claim of {} is {}, after {:?}", claim.slot, claim.state, work.tasks);
        self.broke(promise, what);
    }
}
