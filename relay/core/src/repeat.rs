//! A slot whose cron occurrence was sent on another day, before the calendar changed.

use model::payload::Envelope;
use model::schedule::Due;
use model::time::Timestamp;

use crate::job::Job;
use crate::slot::{SlotRow, Unsent};
use crate::state::JobState;

/// Two years of a monthly job, or a month of business days. Every pass reads them.
const KEPT: usize = 24;

impl JobState {
    pub(crate) fn note_occurrences(&mut self, sent: &Envelope) {
        let Some(occurrences) = sent.occurrences else { return };
        self.sent_occurrences.entry(sent.slot.at).or_insert(occurrences);
        if self.sent_occurrences.len() > KEPT {
            self.sent_occurrences.pop_first();
        }
    }

    /// The other slot that was sent for the latest occurrence of `due`.
    pub fn sent_as(&self, job: &Job, due: &Due) -> Option<Timestamp> {
        let by_date = job.schedule.has_one_time_of_day();
        let latest = job.schedule.occurrences(due.at)?.last;
        // Shifted lines may share a slot's date, yet each occurrence's date has one time of day.
        let by_own_date = !by_date && job.schedule.rule().line().has_one_time_of_day();
        let (at, _) = self.sent_occurrences.iter().find(|(at, sent)| {
            let is_moved = job.zone().date(**at) != due.date
                && (sent.contains(latest) || (by_date && sent.contains_date(latest.date())));
            is_moved || (by_own_date && **at != due.at && sent.last.date() == latest.date())
        })?;
        Some(*at)
    }
}

impl Job {
    /// The row of a slot that is skipped, since its occurrence has had a slot.
    pub fn repeat_row(&self, due: &Due) -> SlotRow {
        let date = self.zone().date(due.last_anchor);
        let note = format!("the occurrence of {date} had its slot before the calendar changed");
        let mut row = SlotRow::unsent(self.slot(due.at), due.date, Unsent::Skipped, note);
        row.repeats = true;
        row
    }
}
