//! Going on after the ledger was lost. A slot that fell due while the lost one was in use may have
//! been sent, so it is `unknown`, and only one that a claim guards is sent again.

use std::collections::HashMap;

use chrono::TimeDelta;
use model::schedule::Due;
use model::time::Timestamp;

use crate::decision::Decision;
use crate::job::Guard;
use crate::reconcile::JobList;
use crate::slot::{SlotRow, Status};
use crate::state::JobState;

const NOTE: &str = "the ledger was lost, and it may have been sent";

/// Notes in each job's state that the lost ledger was in use `until` then. Gives their names.
pub fn doubt_after_loss<'a>(
    list: &JobList<'a>,
    states: &mut HashMap<String, JobState>,
    until: Timestamp,
) -> Vec<&'a String> {
    let names = Vec::from_iter(list.jobs.iter().map(|job| &job.name).chain(list.broken));
    for name in &names {
        states.entry((*name).clone()).or_default().forgotten_until = Some(until);
    }
    names
}

impl Decision<'_> {
    /// Where a job with no mark starts: before any slot that may still have been waiting or running.
    pub(crate) fn mark_after_loss(&self) -> Option<Timestamp> {
        let followed = self.job.follow.as_ref().map_or(TimeDelta::zero(), |it| it.finish_within.0);
        let until = self.state.forgotten_until?.min(self.now);
        let blocked = if self.job.after.is_empty() { TimeDelta::zero() } else { self.job.wait };
        Some(until - self.job.catch_up - blocked - followed - TimeDelta::seconds(1))
    }

    fn is_forgotten(&self, at: Timestamp) -> bool {
        self.state.forgotten_until.is_some_and(|until| at <= until + self.job.early)
    }

    /// Records `due` as unknown, if it may have been sent and is not to be sent again.
    pub(crate) fn take_as_unknown(&mut self, due: &Due, can_be_sent: bool) -> bool {
        if !self.is_forgotten(due.at) || (can_be_sent && self.job.guard == Guard::Claim) {
            return false;
        }
        let mut row = SlotRow::waiting(self.job.slot(due.at), due.date, self.now);
        row.doubt(NOTE, self.job.follow.is_some(), self.now);
        self.state.newest = self.state.newest.max(Some((due.at, due.date)));
        self.put(row);
        true
    }

    /// A slot that waits in a backup may have been sent since.
    pub(crate) fn doubt_waiting_slots(&mut self) {
        let waits = |row: &SlotRow| {
            matches!(row.status(), Status::Blocked | Status::Waiting | Status::Checking)
                && self.job.guard != Guard::Claim
                && self.is_forgotten(row.slot.at)
        };
        for index in self.rows_where(waits) {
            self.state.open[index].doubt(NOTE, self.job.follow.is_some(), self.now);
        }
    }

    pub(crate) fn end_doubt(&mut self) {
        self.state.forgotten_until.take_if(|until| *until + self.job.early <= self.now);
    }
}
