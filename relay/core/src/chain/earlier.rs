//! Slots from before the relay knew a job. When another job needs them, they get the rows that the
//! record gives them, and are from then on repaired, skipped and watched like any other.

use model::alert::Heard;
use model::record::Record;
use model::time::Timestamp;

use crate::alerts::{self, SlotList};
use crate::decision::{Action, Decision};
use crate::job::{Follow, Job};
use crate::poll::PollResult;
use crate::slot::{Progress, SlotRow, Status, Unsent};
use crate::state::EarlierSlots;

const UNCLAIMED: &str =
    "it was due before the relay knew the job, and the record has no claim for it";

impl Job {
    /// `None` if the record does not reach back to the slot, which then counts as done.
    pub(super) fn row_by_record(&self, at: Timestamp, record: &Record) -> Option<(SlotRow, Heard)> {
        let date = self.zone().date(at);
        let mut row = SlotRow::unsent(self.slot(at), date, Unsent::Missed, UNCLAIMED);
        let Some(verdict) = self.recorded_verdict(&row, record) else {
            let was_kept = record.claims.iter().any(|claim| claim.slot.at < at)
                && !record.has_forgotten(at, date, self.schedule.has_one_time_of_day());
            return was_kept.then_some((row, Heard::default()));
        };
        let heard = verdict.heard.clone();
        row.observe(Progress::Sent.after(verdict.state, false), verdict);
        Some((row, heard))
    }
}

impl Decision<'_> {
    pub(crate) fn ask_record(&mut self, mut wanted: EarlierSlots) {
        match self.state.to_read.take() {
            Some(before) => {
                wanted.since = wanted.since.min(before.since);
                wanted.slots.extend(before.slots);
            }
            None => self.step.actions.push(Action::Poll),
        }
        self.state.recheck.at.get_or_insert(self.now);
        self.state.to_read = Some(wanted);
    }

    pub(crate) fn take_earlier_slots(&mut self, follow: &Follow, poll: &PollResult) {
        let Some(record) = poll.record.seen() else { return };
        let Some(EarlierSlots { since, slots }) = self.state.to_read.take() else { return };
        self.state.rows_since = Some(self.state.rows_since.map_or(since, |known| known.min(since)));
        self.step.concerns_downstream = true;
        let Some(record) = record else { return };
        let (mut missed, mut bad) = (SlotList::default(), Vec::new());
        for at in slots {
            let is_new = self.state.open.iter().all(|row| row.slot.at != at);
            let Some((row, heard)) = self.job.row_by_record(at, record).filter(|_| is_new) else {
                continue;
            };
            match row.status() {
                _ if self.state.skips.covering(at).is_some() => {}
                Status::Missed => missed.push(&row.slot),
                status if status.is_trouble() => bad.push((self.state.open.len(), heard)),
                _ => {}
            }
            self.state.open.push(row);
        }
        bad.into_iter().for_each(|(index, heard)| self.tell_progress(index, follow, heard));
        if !missed.is_empty() {
            self.raise(alerts::never_run(self.job, &missed), "earlier");
        }
    }
}
