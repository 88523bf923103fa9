//! What the ledger remembers of a job.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use model::schedule::{Occurrences, Rule};
use model::skips::Skips;
use model::time::Timestamp;
use serde::{Deserialize, Serialize};

use crate::job::Job;
use crate::renamed_batch::Work;
use crate::slot::{SlotRow, Status};
use crate::throttle::AlertThrottle;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobState {
    /// The schedule as last seen, in JSON. It is parsed only after an edit.
    pub(crate) rule: String,
    /// `None` while the job is not in the file.
    pub(crate) identity: Option<Identity>,
    /// Of a found job: its [`Origin::id`](crate::Origin::id), which outlasts its removal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) origin: Option<String>,
    /// Of a found job, less what others have taken over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) work: Option<Work>,
    /// When a job with `work` left its source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) left_at: Option<Timestamp>,
    /// The batch whose record it follows, or last did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) batch: Option<String>,
    /// Slots up to here were claimed in another batch's record, which stops no second run now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) other_record_until: Option<Timestamp>,
    /// The names that its earlier slots are kept under.
    pub former_names: BTreeSet<String>,
    /// Every slot up to here has been handled. It never moves back by itself.
    pub mark: Option<Timestamp>,
    /// Slots past the mark that were sent all the same, and must not be sent when they fall due.
    pub(crate) sent_ahead: BTreeSet<Timestamp>,
    /// The newest slot that was taken up for sending, with its date.
    pub(crate) newest: Option<(Timestamp, NaiveDate)>,
    /// The newest cron occurrence that is accounted for. A change of calendar can move its slot.
    pub(crate) anchor: Option<Timestamp>,
    /// The newest shifted slot that was held or missed, with its occurrence, which a change of
    /// calendar may yet give another slot.
    #[serde(rename = "stranded")]
    pub(crate) unsent_shifted: Option<(Timestamp, Timestamp)>,
    /// What the latest slots that were sent stood for, if the schedule moves slots.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) sent_occurrences: BTreeMap<Timestamp, Occurrences>,
    /// Pauses that the mark has not yet passed.
    pub pauses: Vec<Pause>,
    /// The newest skips seen beside the record; for a job with no record, the only copy.
    #[serde(skip_serializing_if = "Skips::is_unused")]
    pub skips: Skips,
    /// Whether the last look found the workflow's `schedule` gone.
    pub(crate) schedule_gone: bool,
    /// The latest `schedule` runs that have each been counted for a slot.
    pub(crate) matched_runs: BTreeSet<u64>,
    /// Since when polls have told nothing.
    #[serde(rename = "blind_since")]
    pub polls_failing_since: Option<Timestamp>,
    #[serde(rename = "stories")]
    pub throttle: AlertThrottle,
    /// The newest slot that ended well.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) last_good: Option<Timestamp>,
    #[serde(skip_serializing_if = "Recheck::is_unused")]
    pub(crate) recheck: Recheck,
    /// Until when a lost ledger was in use, so that slots may have left that this one knows nothing of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) forgotten_until: Option<Timestamp>,
    /// Of a job that others come after: every slot between this and the mark has a row, or counts as done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rows_since: Option<Timestamp>,
    /// What other jobs wait to learn from its record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) to_read: Option<EarlierSlots>,
    /// The slots that are active or an open problem, oldest first. The ledger keeps them with the other slots.
    #[serde(skip)]
    pub open: Vec<SlotRow>,
}

/// A job's slots after `since` that the ledger has no row for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlierSlots {
    pub(crate) since: Timestamp,
    pub(crate) slots: BTreeSet<Timestamp>,
}

/// Reading the record for the slots that are not being followed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Recheck {
    pub(crate) at: Option<Timestamp>,
    pub(crate) often_until: Option<Timestamp>,
    /// The newest record that the closed slots were held against: when it was made, and its revision.
    pub(crate) seen: Option<(Timestamp, u64)>,
    /// Whether it was looked for, and no look has ever found one.
    pub(crate) has_found_no_record: bool,
    /// Whether a slot has closed since.
    pub(crate) has_new_slots: bool,
}

impl Recheck {
    fn is_unused(&self) -> bool {
        self.at.is_none()
    }
}

/// What a job is known by, apart from its name and schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// Two files in one folder share a ledger by default, and neither has lost the other's jobs.
    pub(crate) file: String,
    /// A hash of what it sends, and where. A release that hashes otherwise just stores it anew.
    pub(crate) request: u64,
}

/// The schedule as [`JobState::rule`] holds it.
pub(crate) fn written_rule(job: &Job) -> String {
    serde_json::to_string(job.schedule.rule()).unwrap_or_default()
}

impl JobState {
    /// The rule that the job had at the last pass, if it has been edited since.
    pub fn rule_before_edit(&self, job: &Job) -> Option<Rule> {
        (self.rule != written_rule(job)).then(|| serde_json::from_str(&self.rule).ok())?
    }

    /// Whether a claim for the slot `at` would be in the record of a batch that the job no longer follows.
    pub fn had_other_record(&self, job: &Job, at: Timestamp) -> bool {
        let batches = self.batch.as_deref().zip(job.recorded_batch());
        Some(at) <= self.other_record_until || batches.is_some_and(|(old, new)| old != new)
    }

    /// Whether a recovery, a redo or a re-run is under way.
    pub fn is_repairing(&self) -> bool {
        self.open.iter().any(|row| row.repairs.pending().is_some())
    }

    /// The slots that wait for other jobs, oldest first.
    pub fn blocked(&self) -> impl Iterator<Item = &SlotRow> {
        self.open.iter().filter(|row| row.status() == Status::Blocked)
    }

    /// The pause in force.
    pub fn pause(&self, now: Timestamp) -> Option<&Pause> {
        self.pauses.iter().find(|pause| pause.covers(now))
    }

    pub fn start_pause(&mut self, pause: Pause) {
        self.end_pause(pause.since);
        self.pauses.push(pause);
    }

    /// Whether there was a pause to end. It is kept, so that the slots inside it are never sent.
    pub fn end_pause(&mut self, now: Timestamp) -> bool {
        let running =
            self.pauses.iter_mut().filter(|pause| pause.until.is_none_or(|until| now < until));
        running.map(|pause| pause.until = Some(now)).count() > 0
    }

    /// Brings back a mark that a wrong clock pushed ahead. `sent` are the slots past `now` that went out.
    /// `taken` is the newest before it that was taken up, whose date must not get a second slot.
    pub fn rewind(
        &mut self,
        now: Timestamp,
        sent: impl IntoIterator<Item = Timestamp>,
        taken: Option<&SlotRow>,
    ) {
        let taken = taken.map(|row| (row.slot.at, row.date));
        self.mark = self.mark.min(Some(now));
        self.sent_ahead.extend(sent);
        self.newest = self.newest.filter(|(at, _)| *at <= now).max(taken);
        (self.anchor, self.unsent_shifted) = (None, None);
        self.last_good = self.last_good.min(Some(now));
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    pub since: Timestamp,
    pub until: Option<Timestamp>,
    pub reason: Option<String>,
}

impl Pause {
    pub fn covers(&self, at: Timestamp) -> bool {
        self.since <= at && self.until.is_none_or(|until| at < until)
    }
}
