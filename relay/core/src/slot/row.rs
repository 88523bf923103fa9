//! One slot in the ledger, and every change of phase that it can make.

use chrono::{NaiveDate, TimeDelta};
use model::slot::Slot;
use model::time::Timestamp;
use model::verdict::{RunInfo, State, Verdict};
use serde::{Deserialize, Serialize};

use super::need::Needs;
use super::phase::{Phase, Tries};
use super::repairs::Repairs;
use super::status::{Progress, Status, Unsent};
use crate::answer::{Cause, Failure};

/// A request older than this has no living sender, even if other passes are at work.
const LEASE: TimeDelta = TimeDelta::minutes(5);
/// No wait is longer, so a wake-up beyond it was set by a clock that has since been put back.
const LONGEST_WAIT: TimeDelta = TimeDelta::hours(25);

#[derive(Clone, Debug, PartialEq)]
pub struct SlotRow {
    pub slot: Slot,
    pub date: NaiveDate,
    /// How many requests were made for it.
    pub attempts: u32,
    /// How it stood when a person sent it again, if it may have run by then.
    pub earlier: Option<Status>,
    /// Whether it was skipped because its cron occurrence had a slot on another day.
    pub repeats: bool,
    /// Whether a person sent it.
    pub by_hand: bool,
    /// When it stopped waiting for other jobs, if it had to wait. `catch_up` then counts from there.
    pub released_at: Option<Timestamp>,
    pub problem: Option<Problem>,
    pub repairs: Repairs,
    pub(super) phase: Phase,
}

/// Whether a slot that went wrong still asks for a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    Open,
    Acknowledged,
}

/// The transitions. One that does not apply to the present phase changes nothing.
impl SlotRow {
    fn new(slot: Slot, date: NaiveDate, phase: Phase) -> Self {
        Self {
            slot,
            date,
            attempts: 0,
            earlier: None,
            repeats: false,
            by_hand: false,
            released_at: None,
            problem: None,
            repairs: Repairs::default(),
            phase,
        }
    }

    pub(crate) fn waiting(slot: Slot, date: NaiveDate, until: Timestamp) -> Self {
        Self::new(slot, date, Phase::Waiting { until, tries: None })
    }

    pub(crate) fn unsent(
        slot: Slot,
        date: NaiveDate,
        why: Unsent,
        note: impl Into<String>,
    ) -> Self {
        Self::new(slot, date, Phase::Unsent { why, note: note.into() })
    }

    pub(crate) fn blocked(slot: Slot, date: NaiveDate, until: Timestamp) -> Self {
        Self::new(
            slot,
            date,
            Phase::Blocked { until, needs: Needs::default(), note: String::new() },
        )
    }

    /// Blocked → Blocked
    pub(crate) fn keep_blocked(&mut self, until: Timestamp, needs: Needs, note: String) {
        if let Phase::Blocked { .. } = self.phase {
            self.phase = Phase::Blocked { until, needs, note };
        }
    }

    /// Blocked → Waiting
    pub(crate) fn release(&mut self, turn: Timestamp, released_at: Option<Timestamp>) {
        if let Phase::Blocked { .. } = self.phase {
            (self.phase, self.released_at) =
                (Phase::Waiting { until: turn, tries: None }, released_at);
        }
    }

    /// Waiting → Checking
    pub(crate) fn start_check(&mut self, now: Timestamp) {
        if let Phase::Waiting { tries: None, .. } = self.phase {
            self.phase = Phase::Checking { until: now + LEASE };
        }
    }

    /// Checking → Waiting, when its reader has died.
    pub(crate) fn drop_check(&mut self, now: Timestamp) {
        if let Phase::Checking { .. } = self.phase {
            self.phase = Phase::Waiting { until: now, tries: None };
        }
    }

    /// Waiting, Checking → Sending. Says whether a request may now leave.
    #[must_use]
    pub(crate) fn start_request(&mut self, now: Timestamp) -> bool {
        let tries = match &self.phase {
            Phase::Waiting { tries: Some(tries), .. } => Tries { last_at: now, ..tries.clone() },
            Phase::Waiting { tries: None, .. } | Phase::Checking { .. } => {
                let error = String::new();
                Tries { first_at: now, last_at: now, failed: 0, maybe_taken_at: None, error }
            }
            _ => return false,
        };
        self.phase = Phase::Sending { until: now + LEASE, tries };
        self.attempts += 1;
        true
    }

    /// Sending → Sent
    pub(crate) fn request_taken(&mut self, run: RunInfo, followed: bool) {
        if let Phase::Sending { tries: Tries { last_at: at, .. }, .. } = self.phase {
            let (progress, note, poll_at) = (Progress::Sent, String::new(), followed.then_some(at));
            self.phase = Phase::Sent { at, progress, note, run, poll_at };
        }
    }

    /// Sending → Waiting. The caller then sets the time of the next try, or stops sending.
    pub(crate) fn request_failed(&mut self, failure: &Failure, now: Timestamp) {
        let Phase::Sending { tries, .. } = &self.phase else { return };
        let mut tries = Tries { error: failure.what.clone(), ..tries.clone() };
        if failure.cause == Cause::NoCredential {
            self.attempts = self.attempts.saturating_sub(1);
        } else {
            tries.failed += 1;
        }
        if failure.cause.may_have_landed() {
            tries.maybe_taken_at = Some(tries.last_at);
        }
        self.phase = Phase::Waiting { until: now, tries: Some(tries) };
    }

    /// Blocked, Waiting, Checking, Yielded → Unsent; or Sent, if a request may have been taken.
    pub(crate) fn stop_sending(&mut self, why: Unsent, note: impl Into<String>, followed: bool) {
        let note = note.into();
        self.phase = match self.phase {
            Phase::Waiting { tries: Some(Tries { maybe_taken_at: Some(at), .. }), .. } => {
                let (run, poll_at) = (RunInfo::default(), followed.then_some(at));
                Phase::Sent { at, progress: Progress::Unknown, note, run, poll_at }
            }
            Phase::Blocked { .. }
            | Phase::Waiting { .. }
            | Phase::Checking { .. }
            | Phase::Yielded { .. } => Phase::Unsent { why, note },
            _ => return,
        };
    }

    /// Blocked, Waiting, Checking → Sent, when nothing says whether it has left.
    pub(crate) fn doubt(&mut self, note: &str, followed: bool, now: Timestamp) {
        if let Phase::Blocked { .. } | Phase::Waiting { .. } | Phase::Checking { .. } = self.phase {
            let (at, note, run) = (self.slot.at.min(now), note.to_owned(), RunInfo::default());
            let poll_at = followed.then_some(now);
            self.phase = Phase::Sent { at, progress: Progress::Unknown, note, run, poll_at };
        }
    }

    /// Checking, Yielded → Yielded
    pub(crate) fn yield_to_schedule(&mut self, note: &str, run: RunInfo) {
        if let Phase::Checking { .. } | Phase::Yielded { .. } = self.phase {
            self.phase = Phase::Yielded { note: note.to_owned(), run, poll_at: None };
        }
    }

    /// Blocked, Unsent, Yielded → Claimed; and the progress of a slot that is Sent or Claimed.
    pub(crate) fn observe(&mut self, seen: Progress, verdict: Verdict) {
        if let Phase::Blocked { .. } | Phase::Unsent { .. } | Phase::Yielded { .. } = self.phase {
            let (progress, note, run) = (Progress::Sent, String::new(), RunInfo::default());
            self.phase = Phase::Claimed { progress, note, run };
        }
        let (Phase::Sent { progress, note, run, .. } | Phase::Claimed { progress, note, run }) =
            &mut self.phase
        else {
            return;
        };
        // A note stays with the end that it explains, while a re-run is under way too.
        let failed_again =
            verdict.state == State::Failed && verdict.run.finished_at != run.finished_at;
        if *progress != seen || failed_again {
            (*progress, *note) = (seen, verdict.explanation());
        }
        if verdict.run != RunInfo::default() {
            *run = verdict.run;
        }
    }

    /// Any phase but Sending → Skipped
    pub(crate) fn skip(&mut self, note: String) {
        const UNDONE: &str = "it fell due while it was skipped, and that was undone";
        if let Phase::Waiting { .. } | Phase::Checking { .. } = self.phase {
            self.stop_sending(Unsent::Missed, UNDONE, false);
        }
        let was = match self.phase.clone() {
            Phase::Sending { .. } => return,
            Phase::Skipped { was, .. } => was,
            // No pause held it back, but this very skip.
            Phase::Unsent { why: Unsent::Paused, note: own } if own == note => {
                Phase::Unsent { why: Unsent::Missed, note: UNDONE.to_owned() }.into()
            }
            other => other.into(),
        };
        (self.phase, self.problem) = (Phase::Skipped { note, was }, None);
    }

    /// Skipped → what it was
    pub(crate) fn unskip(&mut self) {
        if let Phase::Skipped { was, .. } = &self.phase {
            self.phase = (**was).clone();
        }
    }

    /// Sets when a slot that waits is tried, or one that has left is next looked at, if ever.
    pub(crate) fn wake(&mut self, at: Option<Timestamp>) {
        match &mut self.phase {
            Phase::Waiting { until, .. } => *until = at.unwrap_or(*until),
            Phase::Sent { poll_at, .. } | Phase::Yielded { poll_at, .. } => *poll_at = at,
            _ => {}
        }
    }

    /// Closes it, as its job has gone. Says whether nobody would hear of its end.
    pub(crate) fn abandon(&mut self, why: &str) -> bool {
        let is_untold =
            self.is_active() && !self.status().is_trouble() && self.status() != Status::Yielded;
        let may_have_left = self.may_have_left();
        match &mut self.phase {
            Phase::Waiting { tries: Some(tries), .. } | Phase::Sending { tries, .. }
                if may_have_left =>
            {
                let (at, run, note) = (tries.last_at, RunInfo::default(), why.to_owned());
                self.phase =
                    Phase::Sent { at, progress: Progress::Unknown, note, run, poll_at: None };
            }
            Phase::Blocked { .. } | Phase::Waiting { .. } | Phase::Checking { .. } => {
                self.stop_sending(Unsent::Missed, why, false);
            }
            Phase::Sent { note, .. } if is_untold => why.clone_into(note),
            _ => {}
        }
        self.wake(None);
        self.repairs.abandon(why) || is_untold
    }
}

impl SlotRow {
    pub fn phase(&self) -> &Phase {
        &self.phase
    }

    pub fn status(&self) -> Status {
        self.phase.status()
    }

    /// Unlike a day off or a repeat, which have the same status.
    pub fn is_skipped_by_person(&self) -> bool {
        matches!(self.phase, Phase::Skipped { .. })
    }

    /// Whether the schedule gave it work of its own.
    pub(crate) fn was_meant_to_run(&self) -> bool {
        self.status() != Status::Skipped || self.is_skipped_by_person()
    }

    /// The phase that tells what was sent, which a skip does not change.
    fn phase_before_skip(&self) -> &Phase {
        if let Phase::Skipped { was, .. } = &self.phase { was } else { &self.phase }
    }

    /// Why it stands so; often empty.
    pub fn note(&self) -> &str {
        match &self.phase {
            Phase::Blocked { note, .. }
            | Phase::Sent { note, .. }
            | Phase::Claimed { note, .. }
            | Phase::Yielded { note, .. }
            | Phase::Unsent { note, .. }
            | Phase::Skipped { note, .. } => note,
            _ => self.tries().map_or("", |tries| &tries.error),
        }
    }

    /// What it waited for at the last look, while it is blocked.
    pub fn needs(&self) -> &Needs {
        const NONE: &Needs = &Needs { named: Vec::new(), more: 0 };
        if let Phase::Blocked { needs, .. } = &self.phase { needs } else { NONE }
    }

    /// When the last request left that GitHub took, or may have taken.
    pub fn sent_at(&self) -> Option<Timestamp> {
        match *self.phase_before_skip() {
            Phase::Sent { at, .. } => Some(at),
            _ => self.tries()?.maybe_taken_at,
        }
    }

    pub fn run(&self) -> &RunInfo {
        const NONE: &RunInfo = &RunInfo {
            id: None,
            url: None,
            started_at: None,
            finished_at: None,
            is_unclaimed: false,
        };
        match self.phase_before_skip() {
            Phase::Sent { run, .. } | Phase::Claimed { run, .. } | Phase::Yielded { run, .. } => {
                run
            }
            _ => NONE,
        }
    }

    /// When it next needs attention; `None` once nothing more will happen to it.
    pub fn wake_at(&self) -> Option<Timestamp> {
        match self.phase {
            Phase::Blocked { until, .. }
            | Phase::Waiting { until, .. }
            | Phase::Checking { until }
            | Phase::Sending { until, .. } => Some(until),
            Phase::Sent { poll_at, .. } | Phase::Yielded { poll_at, .. } => poll_at,
            Phase::Claimed { .. } | Phase::Unsent { .. } | Phase::Skipped { .. } => None,
        }
    }

    pub(crate) fn tries(&self) -> Option<&Tries> {
        match &self.phase {
            Phase::Waiting { tries, .. } => tries.as_ref(),
            Phase::Sending { tries, .. } => Some(tries),
            _ => None,
        }
    }

    /// Whether the relay has something still to do for it.
    pub fn is_active(&self) -> bool {
        self.wake_at().is_some()
    }

    pub fn is_problem(&self) -> bool {
        self.problem == Some(Problem::Open)
    }

    /// Whether a claim for other work has its place. Only that leaves a note on a slot turned away.
    pub fn is_displaced(&self) -> bool {
        self.status() == Status::TurnedAway && !self.note().is_empty()
    }

    /// Whether every pass is to have it at hand.
    pub fn is_open(&self) -> bool {
        self.is_active()
            || self.is_problem()
            || self.repairs.pending().is_some()
            || matches!(self.phase, Phase::Claimed { progress: Progress::Running, .. })
    }

    /// Whether it has succeeded; or, where its run is not followed, has been handed over.
    pub fn ended_well(&self) -> bool {
        match self.status() {
            Status::Succeeded => true,
            Status::Sent => !self.is_active(),
            Status::Yielded => self.run().id.is_some(),
            _ => false,
        }
    }

    pub(crate) fn is_awake(&self, now: Timestamp) -> bool {
        self.wake_at().is_some_and(|at| at <= now || at > now + LONGEST_WAIT)
    }

    /// Whether it has been sent and its run is being looked for.
    pub fn is_followed(&self) -> bool {
        matches!(self.phase, Phase::Sent { poll_at: Some(_), .. })
    }

    /// Whether a request for it may have reached GitHub.
    pub fn may_have_left(&self) -> bool {
        self.sent_at().is_some() || self.status() == Status::Sending || self.earlier.is_some()
    }

    /// Whether its batch may have run or is about to, by a request or by the workflow's `schedule`.
    pub fn is_taken(&self) -> bool {
        self.may_have_left()
            || !matches!(self.phase_before_skip(), Phase::Unsent { .. } | Phase::Blocked { .. })
    }

    /// The status that tells whether it has run: a resend that GitHub never took undoes nothing.
    pub fn deciding_status(&self) -> Status {
        let never_taken = matches!(self.status(), Status::Refused | Status::GaveUp);
        self.earlier.filter(|_| never_taken).unwrap_or(self.status())
    }

    /// How long after its instant it was sent; negative with `early`.
    pub fn lateness(&self) -> Option<TimeDelta> {
        self.sent_at().map(|sent| sent - self.slot.at)
    }
}
