//! What really became of one job's slots, and the record that says so.

use chrono::TimeDelta;
use relay::config::Job;
use serde_json::json;
use shared::record::{EntryState, Record};
use shared::schedule::Entry;
use shared::time::Timestamp;

use super::HISTORY;
use crate::dice::Dice;

pub(super) struct Batch {
    record: Record,
    /// Each run under way: its slot, when it ends, and how.
    running: Vec<(Timestamp, Timestamp, EntryState)>,
    /// The oldest slot that it had a claim for when the relay came. Nothing tells of those before.
    pub(super) remembers_from: Timestamp,
}

/// The slots in `(after, until]`.
pub(super) fn slots(job: &Job, after: Timestamp, until: Timestamp) -> Vec<Timestamp> {
    let entries = job.schedule.entries(after, until);
    entries.filter(|entry| matches!(entry, Entry::Due(_))).map(|entry| entry.at()).collect()
}

impl Batch {
    /// Some have never run. Of the others' slots, a few have failed or were left out.
    pub(super) fn with_history(job: &Job, start: Timestamp, dice: &mut Dice) -> Self {
        let record = json!({
            "version": 1, "batch": job.name, "environment": "prod", "revision": 0,
            "created_at": start - HISTORY, "last_success": null, "next_deadline": null, "claims": [],
        });
        let record = serde_json::from_value(record).expect("a valid record");
        let mut batch = Self { record, running: Vec::new(), remembers_from: start };
        let from = if dice.one_in(4) { start } else { start - HISTORY };
        for at in slots(job, from, start) {
            match dice.below(12) {
                0 => continue,
                1 => batch.put(job, at, EntryState::Failed, at),
                _ => batch.put(job, at, EntryState::Succeeded, at),
            }
            batch.remembers_from = batch.remembers_from.min(at);
        }
        batch
    }

    pub(super) fn record(&self) -> Option<Record> {
        (!self.record.claims.is_empty()).then(|| self.record.clone())
    }

    fn state(&self, at: Timestamp) -> Option<EntryState> {
        self.record.claims.iter().find(|claim| claim.slot.at == at).map(|claim| claim.state)
    }

    pub(super) fn has_succeeded(&self, at: Timestamp) -> bool {
        self.state(at) == Some(EntryState::Succeeded)
    }

    fn put(&mut self, job: &Job, at: Timestamp, state: EntryState, now: Timestamp) {
        let claim = json!({
            "slot": job.slot(at), "date": job.zone().date(at), "state": state, "claimed_at": now,
            "finished_at": (state != EntryState::Running).then_some(now),
            "holder": {
                "attempt": 1, "token": "t", "writes": 1, "started_at": now,
                "expires_at": now + TimeDelta::days(1),
            },
        });
        let claims = &mut self.record.claims;
        claims.retain(|claim| claim.slot.at != at);
        let place = claims.partition_point(|claim| claim.slot.at < at);
        claims.insert(place, serde_json::from_value(claim).expect("a valid claim"));
        self.record.revision += 1;
    }

    /// A run comes for the slot, and claims it if none has.
    pub(super) fn start(
        &mut self,
        job: &Job,
        at: Timestamp,
        now: Timestamp,
        end: (Timestamp, EntryState),
    ) {
        if self.state(at).is_none() {
            self.put(job, at, EntryState::Running, now);
            self.running.push((at, end.0, end.1));
        }
    }

    pub(super) fn end_runs(&mut self, now: Timestamp) {
        for (at, end, state) in self.running.extract_if(.., |(_, end, _)| *end <= now) {
            let claim = self.record.claims.iter_mut().find(|claim| claim.slot.at == at);
            let claim = claim.expect("a run keeps its claim");
            (claim.state, claim.finished_at) = (state, Some(end));
            self.record.revision += 1;
        }
    }

    /// A person runs, by the form, a slot that has failed or has not run for half a day.
    pub(super) fn repair_one(&mut self, job: &Job, now: Timestamp, dice: &mut Dice) {
        let mut undone = slots(job, self.remembers_from, now);
        undone.retain(|at| match self.state(*at) {
            None => *at < now - TimeDelta::hours(12),
            Some(state) => state == EntryState::Failed,
        });
        if !undone.is_empty() {
            self.put(job, dice.pick(&undone), EntryState::Succeeded, now);
        }
    }
}
