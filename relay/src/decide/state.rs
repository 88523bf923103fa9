//! What the ledger remembers of a job and of each slot.

use std::collections::BTreeSet;
use std::fmt;

use chrono::{NaiveDate, TimeDelta};
use serde::{Deserialize, Serialize};
use shared::slot::Slot;
use shared::time::Timestamp;

use super::Stories;
use super::roster::Identity;

/// No wait is longer, so a wake-up beyond it was set by a clock that has since been put back.
const LONGEST_WAIT: TimeDelta = TimeDelta::hours(25);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobState {
    /// The schedule as last seen, in JSON. It is parsed only after an edit.
    pub(super) rule: String,
    /// `None` while the job is not in the file.
    pub(super) identity: Option<Identity>,
    /// The names that its earlier slots are kept under.
    pub(crate) former_names: BTreeSet<String>,
    /// Every slot up to here has been handled. It never moves back by itself.
    pub(crate) mark: Option<Timestamp>,
    /// Slots past the mark that were sent all the same, and must not be sent when they fall due.
    pub(super) sent_ahead: BTreeSet<Timestamp>,
    /// The newest slot that was taken up for sending, with its date.
    pub(super) newest: Option<(Timestamp, NaiveDate)>,
    /// The newest cron occurrence that is accounted for. A change of calendar can move its slot.
    pub(super) anchor: Option<Timestamp>,
    /// The newest shifted slot that was held or missed, with its occurrence, which a change of
    /// calendar may yet give another slot.
    pub(super) stranded: Option<(Timestamp, Timestamp)>,
    /// Pauses that the mark has not yet passed.
    pub(crate) pauses: Vec<Pause>,
    /// Whether the last look found the workflow's `schedule` gone.
    pub(super) schedule_gone: bool,
    /// The latest `schedule` runs that have each been counted for a slot.
    pub(super) matched_runs: BTreeSet<u64>,
    /// Since when polls have told nothing.
    pub(crate) blind_since: Option<Timestamp>,
    pub(crate) stories: Stories,
    /// The slots that something is still to happen to. The ledger keeps them with the other slots.
    #[serde(skip)]
    pub open: Vec<SlotRow>,
}

impl JobState {
    /// The pause in force.
    pub(crate) fn pause(&self, now: Timestamp) -> Option<&Pause> {
        self.pauses.iter().find(|pause| pause.covers(now))
    }

    pub(crate) fn start_pause(&mut self, pause: Pause) {
        self.end_pause(pause.since);
        self.pauses.push(pause);
    }

    /// Whether there was a pause to end. It is kept, so that the slots inside it are never sent.
    pub(crate) fn end_pause(&mut self, now: Timestamp) -> bool {
        let running =
            self.pauses.iter_mut().filter(|pause| pause.until.is_none_or(|until| now < until));
        running.map(|pause| pause.until = Some(now)).count() > 0
    }

    /// Brings back a mark that a wrong clock pushed ahead. `sent` are the slots past `now` that went out.
    /// `taken` is the newest before it that was taken up, whose date must not get a second slot.
    pub(crate) fn rewind(
        &mut self,
        now: Timestamp,
        sent: impl IntoIterator<Item = Timestamp>,
        taken: Option<&SlotRow>,
    ) {
        let taken = taken.map(|row| (row.slot.at, row.date));
        self.mark = self.mark.min(Some(now));
        self.sent_ahead.extend(sent);
        self.newest = self.newest.filter(|(at, _)| *at <= now).max(taken);
        (self.anchor, self.stranded) = (None, None);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pause {
    pub(crate) since: Timestamp,
    pub(crate) until: Option<Timestamp>,
    pub(crate) reason: Option<String>,
}

impl Pause {
    pub(super) fn covers(&self, at: Timestamp) -> bool {
        self.since <= at && self.until.is_none_or(|until| at < until)
    }
}

/// Where a slot stands. The names are stored, and shown in JSON.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Status {
    /// Waiting for its turn, or for another try
    Waiting,
    /// The workflow is being read, to see whether `schedule` still has this slot
    Checking,
    /// The request may have left
    Sending,
    /// GitHub took the request
    Sent,
    /// The request may or may not have been taken
    Unknown,
    /// GitHub refused the request
    Refused,
    /// Every try certainly failed
    GaveUp,
    /// A run has started
    Running,
    /// The batch succeeded
    Succeeded,
    /// The batch failed
    Failed,
    /// The run was cancelled
    Cancelled,
    /// No run started in time
    NeverStarted,
    /// Still running past its deadline
    Overdue,
    /// The run succeeded without claiming the slot
    DryRun,
    /// The runner skipped it, since another slot was still running
    TurnedAway,
    /// Not to be sent, for the reason noted
    Skipped,
    /// Fell inside a pause
    Paused,
    /// Left to GitHub's `schedule`
    Yielded,
    /// Too late to send
    Missed,
    /// Not sent, since the relay could not tell whether it should be
    Held,
}

impl Status {
    /// Whether a person has been alerted and should look.
    pub fn is_trouble(self) -> bool {
        use Status::*;
        match self {
            Waiting | Checking | Sending | Sent | Running | Succeeded | Skipped | Paused
            | Yielded => false,
            Unknown | Refused | GaveUp | Failed | Cancelled | NeverStarted | Overdue | DryRun
            | TurnedAway | Missed | Held => true,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SlotRow {
    pub slot: Slot,
    pub date: NaiveDate,
    pub status: Status,
    /// Why it stands so.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// How many requests were made for it.
    #[serde(default)]
    pub attempts: u32,
    /// When the last request left that GitHub took, or may have taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_url: Option<String>,
    /// When it next needs attention; `None` once nothing more will happen to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wake_at: Option<Timestamp>,
    /// How it stood when a person sent it again, if it may have run by then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) earlier: Option<Status>,
    /// Whether it was skipped because its cron occurrence had a slot on another day.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) repeats: bool,
    /// Kept while the slot is being sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) tries: Option<Tries>,
}

/// One round of sending: a first request and its bounded retries.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Tries {
    pub(super) first_at: Timestamp,
    pub(super) last_at: Timestamp,
    pub(super) failed: u8,
}

impl SlotRow {
    /// A slot that is closed, until a wake-up is set.
    pub(super) fn new(
        slot: Slot,
        date: NaiveDate,
        status: Status,
        note: impl Into<String>,
    ) -> Self {
        Self {
            slot,
            date,
            status,
            note: note.into(),
            attempts: 0,
            sent_at: None,
            started_at: None,
            finished_at: None,
            run_id: None,
            run_url: None,
            wake_at: None,
            earlier: None,
            repeats: false,
            tries: None,
        }
    }

    pub fn is_open(&self) -> bool {
        self.wake_at.is_some()
    }

    /// Whether a request for it may have reached GitHub.
    pub fn may_have_left(&self) -> bool {
        self.sent_at.is_some() || self.status == Status::Sending || self.earlier.is_some()
    }

    /// Whether its batch may have run or is about to, by a request or by the workflow's `schedule`.
    pub(crate) fn is_taken(&self) -> bool {
        self.may_have_left() || self.is_open() || self.status == Status::Yielded
    }

    /// The status that tells whether it has run: a resend that GitHub never took undoes nothing.
    pub(crate) fn telling_status(&self) -> Status {
        let never_taken = matches!(self.status, Status::Refused | Status::GaveUp);
        self.earlier.filter(|_| never_taken).unwrap_or(self.status)
    }

    /// Whether it has been sent and its run is being looked for.
    pub fn is_followed(&self) -> bool {
        self.is_open() && self.tries.is_none() && self.sent_at.is_some()
    }

    /// How long after its instant it was sent; negative with `early`.
    pub(crate) fn lateness(&self) -> Option<TimeDelta> {
        self.sent_at.map(|sent| sent - self.slot.at)
    }

    pub(super) fn is_awake(&self, now: Timestamp) -> bool {
        self.wake_at.is_some_and(|at| at <= now || at > now + LONGEST_WAIT)
    }

    pub(super) fn close(&mut self, status: Status, note: impl Into<String>) {
        (self.status, self.note, self.wake_at, self.tries) = (status, note.into(), None, None);
    }
}
