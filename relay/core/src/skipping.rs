//! Slots that a person has skipped: they are not sent, are no problem, and no deadline waits for them.

use std::ops::RangeInclusive;

use chrono::TimeDelta;
use model::record::Record;
use model::skips::{KEPT_FOR, MAX_SKIPS, Skip, Skips};
use model::time::Timestamp;
use model::verdict::{State, Verdict};

use crate::alerts::{self, SlotList};
use crate::decision::Decision;
use crate::job::Job;
use crate::poll::PollResult;
use crate::slot::{SlotRow, Status};
use crate::state::JobState;

/// What a person asks of a batch's skips.
#[derive(Clone, Debug)]
pub struct SkipChange {
    pub span: RangeInclusive<Timestamp>,
    /// `None` undoes whatever is skipped in the span.
    pub reason: Option<String>,
    pub by: Option<String>,
    pub at: Timestamp,
}

impl SkipChange {
    /// The next revision of `skips`. Making a change twice is the same as making it once.
    pub fn apply(&self, job: &Job, mut skips: Skips) -> Result<Skips, String> {
        let Self { span, reason, by, at } = self.clone();
        skips.revision = skips.revision.saturating_add(1);
        skips.skips.retain(|skip| skip.to >= at - KEPT_FOR);
        let (from, to) = (*span.start(), *span.end());
        match reason {
            Some(reason) => skips.add(Skip { from, to, next: None, reason, by, at }),
            None => skips.remove(&span),
        }
        skips.skips.iter_mut().for_each(|skip| skip.next = job.slot_after(skip.to));
        if skips.skips.len() > MAX_SKIPS {
            return Err(format!(
                "{} would have over {MAX_SKIPS} skips; undo some, or skip a range that covers several",
                job.name
            ));
        }
        Ok(skips)
    }

    /// The record that goes with the changed `skips`, if it needs to change. It tells other relays
    /// to read them, and its deadline waits for the first slot that is to run: that is all that an
    /// older watchdog reads.
    pub fn amend(&self, job: &Job, skips: &Skips, record: &Record) -> Option<Record> {
        let mut new = record.clone();
        new.skips_revision = new.skips_revision.max(skips.revision);
        self.move_deadline(job, skips, &mut new);
        (new != *record).then(|| Record { revision: record.revision + 1, ..new })
    }

    fn move_deadline(&self, job: &Job, skips: &Skips, record: &mut Record) -> Option<()> {
        let last = record.last_success.as_ref()?.slot.at;
        let claim = record.claims.iter_mut().find(|claim| claim.slot.at == last)?;
        let following = job.slot_after(last)?;
        let (awaited, wanted) =
            (claim.next.unwrap_or(following), job.first_to_run(skips, following)?);
        // A difference that lies outside the span has another cause, such as an edit.
        let is_ours = |at| self.span.contains(&at);
        let has_moved = match self.reason {
            Some(_) => wanted > awaited && is_ours(awaited),
            None => wanted < awaited && is_ours(wanted),
        };
        let grace = (record.next_deadline? - awaited).max(TimeDelta::zero());
        if has_moved {
            (claim.next, record.next_deadline) = (Some(wanted), Some(wanted + grace));
        }
        Some(())
    }
}

impl Job {
    fn slot_after(&self, at: Timestamp) -> Option<Timestamp> {
        Some(self.schedule.after(at).next()?.ok()?.at)
    }

    fn first_to_run(&self, skips: &Skips, at: Timestamp) -> Option<Timestamp> {
        skips.first_to_run(at, |skip| self.slot_after(skip.to))
    }

    /// The first slot after `at` that is not skipped.
    pub fn next_to_run(&self, skips: &Skips, at: Timestamp) -> Option<Timestamp> {
        self.first_to_run(skips, self.slot_after(at)?)
    }
}

impl JobState {
    /// Whether the skips beside the record may be newer than this copy of them. The record says
    /// when they are, which saves each poll a request.
    pub fn may_lack_skips(&self, poll: &PollResult) -> bool {
        match poll.record.seen() {
            Some(Some(record)) => record.skips_revision > self.skips.revision,
            Some(None) => !self.open.is_empty(),
            None => false,
        }
    }

    /// The instant from which closed slots are needed, if `skips` bring news.
    pub fn first_changed_by(&self, skips: &Skips) -> Option<Timestamp> {
        let (old, new) = (&self.skips.skips, &skips.skips);
        let changed = old.iter().chain(new).filter(|it| old.contains(it) != new.contains(it));
        changed.map(|skip| skip.from).min().filter(|_| skips.revision > self.skips.revision)
    }
}

impl SlotRow {
    /// Whether a skip that is made now closes it: it is neither done, nor under way, nor a day off.
    pub fn can_be_skipped(&self) -> bool {
        use Status::*;
        !self.ended_well()
            && !matches!(self.status(), Sending | Sent | Running | Skipped)
            && self.repairs.pending().is_none()
    }
}

impl Decision<'_> {
    /// Takes up a newer revision, and reopens the slots whose skip it has undone. Gives those
    /// that are a problem again.
    pub(crate) fn take_skips(&mut self, skips: Skips) -> SlotList {
        let mut reopened = SlotList::default();
        if skips.revision <= self.state.skips.revision {
            return reopened;
        }
        for row in self.state.open.iter_mut().filter(|row| row.is_skipped_by_person()) {
            match skips.covering(row.slot.at) {
                Some(skip) => row.skip(skip.note()),
                None if row.slot.at < self.now - KEPT_FOR => {}
                None => row.unskip(),
            }
            if row.status().is_trouble() {
                reopened.push(&row.slot);
            }
        }
        self.state.skips = skips;
        reopened
    }

    /// Whoever undid a skip at another relay has not told this one's people.
    pub(crate) fn take_polled_skips(&mut self, skips: Option<Skips>) {
        let reopened = self.take_skips(skips.unwrap_or_default());
        if !reopened.is_empty() {
            self.step.alerts.push(alerts::skip_undone(self.job, &reopened));
        }
    }

    pub(crate) fn close_skipped(&mut self) {
        for row in self.state.open.iter_mut().filter(|row| row.can_be_skipped()) {
            let skip = self.state.skips.covering(row.slot.at);
            if let Some(skip) = skip.filter(|skip| !row.run().began_after(skip)) {
                row.skip(skip.note());
            }
        }
    }

    /// Closes a slot that was sent, if the runner is to send it away or has. Only a record would
    /// show that it ran all the same.
    pub(crate) fn close_if_skipped(&mut self, index: usize, verdict: &Verdict) -> bool {
        let row = &mut self.state.open[index];
        let is_under_way = verdict.state == State::Running || row.repairs.pending().is_some();
        let skip = self.state.skips.covering(row.slot.at);
        let skip =
            skip.filter(|it| self.job.reads_record() && !is_under_way && verdict.gives_way_to(it));
        skip.map(|skip| row.skip(skip.note())).is_some()
    }

    /// Reopens a skipped slot that the record shows to have run all the same.
    pub(crate) fn reopen_if_run(&mut self, index: usize, poll: &PollResult) {
        let row = &self.state.open[index];
        let Some(skip) = self.state.skips.covering(row.slot.at).cloned() else { return };
        let Some(verdict) = self.verdict_on_closed(row, poll) else { return };
        if row.is_skipped_by_person() && !verdict.gives_way_to(&skip) {
            if verdict.run.began_after(&skip) {
                self.step.alerts.push(alerts::skip_ignored(self.job, row, &skip, verdict.run.url));
            }
            self.state.open[index].unskip();
        }
    }
}
