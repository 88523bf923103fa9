//! What a poll saw, and the verdict that this gives on one of a job's slots.

use model::record::{Entry, Record};
use model::schedule::Due;
use model::time::Timestamp;
use model::verdict::{self, Evidence, Expected, Request, Run, Verdict};

use crate::answer::Failure;
use crate::job::{Guard, Job, Target};
use crate::slot::{SlotRow, Unsent};

pub type Source<T> = verdict::Source<T, Failure>;
pub type PollResult = Evidence<Failure>;

/// What a look at the workflow of a job with `yield_to_schedule` saw.
#[derive(Clone, Debug)]
pub struct ScheduleCheck {
    /// Whether the file on the default branch has a `schedule`, or why that is not known.
    pub has_schedule: Result<bool, String>,
    /// The workflow's recent runs, newest first.
    pub runs: Source<Vec<Run>>,
}

impl Job {
    /// On a slot that was sent. `None` when the sources that answered cannot tell.
    pub(crate) fn verdict(
        &self,
        row: &SlotRow,
        poll: &PollResult,
        now: Timestamp,
    ) -> Option<Verdict> {
        let request = Request {
            run_id: row.run().id,
            by_form: matches!(self.target, Target::Workflow { .. }),
            is_guarded: self.guard == Guard::Claim,
            asks_for_dry_run: self.target.asks_for_dry_run(),
            resent_at: row.earlier.and(row.sent_at()),
            has_waited: row.run().finished_at.is_some() && row.is_awake(now),
        };
        self.expecting(row, |slot| verdict::verdict(slot, &request, poll, now))
    }

    /// On any slot, whoever ran it. `None` if the record has no word of it.
    pub(crate) fn recorded_verdict(&self, row: &SlotRow, record: &Record) -> Option<Verdict> {
        self.expecting(row, |slot| verdict::by_record(slot, record, row.run().id))
    }

    /// On a slot that a person thinks of sending.
    pub fn verdict_on(&self, due: &Due, record: &Record) -> Option<Verdict> {
        self.recorded_verdict(&SlotRow::waiting(self.slot(due.at), due.date, due.at), record)
    }

    /// The slot's own claim, whoever made it. `row` is what the ledger has of the slot.
    pub fn claim_on<'a>(
        &self,
        due: &Due,
        row: Option<&SlotRow>,
        record: &'a Record,
    ) -> Option<&'a Entry> {
        self.claim_of(row.unwrap_or(&self.row_of_another(due)), record)
    }

    pub(crate) fn claim_of<'a>(&self, row: &SlotRow, record: &'a Record) -> Option<&'a Entry> {
        self.expecting(row, |slot| verdict::claim_of(slot, record, row.run().id))
    }

    /// The row of a slot that the ledger lacks, to take in what another sender made of it.
    pub(crate) fn row_of_another(&self, due: &Due) -> SlotRow {
        SlotRow::unsent(self.slot(due.at), due.date, Unsent::Missed, "")
    }

    fn expecting<T>(&self, row: &SlotRow, judge: impl FnOnce(&Expected) -> T) -> T {
        // A day off or a repeat has no work, so that of another slot cannot be its own.
        let was_meant = row.was_meant_to_run();
        let occurrences = self.schedule.occurrences(row.slot.at).filter(|_| was_meant);
        judge(&Expected {
            slot: &row.slot,
            date: row.date,
            is_only_of_date: was_meant && self.is_alone_on_its_dates,
            occurrence: occurrences.map(|it| it.last),
            params: &self.target.params(),
        })
    }
}
