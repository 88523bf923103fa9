//! A batch that does the work of several: what one of them has done or skipped says nothing of the rest.

use model::time::Timestamp;

use crate::job::Job;
use crate::slot::{Problem, SlotRow};
use crate::state::JobState;

const NOTE: &str = "it may be half done: only some of the batches that it replaces had this date";

/// The problem for a date that some of the `formers` have had and others not. `job` is not sent for
/// that date, and must not count as done.
pub(crate) fn half_done(job: &Job, formers: &[&JobState], now: Timestamp) -> Option<SlotRow> {
    let (at, date) = formers.iter().filter_map(|it| it.newest).max()?;
    let is_behind = |it: &&JobState| {
        it.newest.is_none_or(|(_, own)| own < date) && it.skips.covering(at).is_none()
    };
    formers.iter().any(is_behind).then(|| {
        let mut row = SlotRow::waiting(job.slot(at), date, now);
        row.doubt(NOTE, false, now);
        row.problem = Some(Problem::Open);
        row
    })
}

impl JobState {
    /// Keeps one former batch's skip from closing another's problem.
    pub(crate) fn unskip_problems(&mut self) {
        for row in self.open.iter().filter(|row| row.is_problem()) {
            self.skips.remove(&(row.slot.at..=row.slot.at));
        }
    }
}
