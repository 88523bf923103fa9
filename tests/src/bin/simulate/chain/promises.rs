//! No slot leaves before what it needs has succeeded, and none waits in silence. What a slot needs is
//! worked out afresh here, from lists of all slots.

use chrono::{SubsecRound, TimeDelta};
use relay::config::Job;
use relay_core::{SlotRow, Status};
use shared::slot::Slot;
use shared::time::Timestamp;

use super::Chain;
use super::batches::slots;
use crate::truth::Promise;

/// Every job here has a slot within this, whatever the holidays.
const LONGEST_GAP: TimeDelta = TimeDelta::days(30);

impl Chain<'_> {
    /// By the index of their job.
    fn needed(&self, job: &Job, at: Timestamp) -> Vec<(usize, Timestamp)> {
        let previous = slots(job, at - LONGEST_GAP, at - TimeDelta::seconds(1)).pop();
        let mut needed = Vec::new();
        for index in job.after.iter().map(|name| self.index(name)) {
            let all = slots(&self.config.jobs[index], at - LONGEST_GAP, at);
            let counts = |it: &&Timestamp| Some(**it) > previous || Some(*it) == all.last();
            needed.extend(all.iter().filter(counts).map(|at| (index, *at)));
        }
        needed
    }

    pub(super) fn check_needs_are_met(&mut self, job: &Job, at: Timestamp) {
        let is_undone = |(index, at): &(usize, Timestamp)| {
            let batch = &self.batches[*index];
            *at >= batch.remembers_from && !batch.has_succeeded(*at)
        };
        if let Some((index, need)) = self.needed(job, at).into_iter().find(is_undone) {
            let need = self.config.jobs[index].slot(need);
            self.broke(Promise::InOrder, format!("{} left before {need} succeeded", job.slot(at)));
        }
    }

    /// After each transaction, a slot that is still blocked says why, and has a reason.
    pub(super) fn check_blocked_slots(&mut self) {
        let wrong = self.config.jobs.iter().zip(&self.ledgers).find_map(|(job, ledger)| {
            let is_busy = ledger.open().any(|it| it.status() != Status::Blocked && it.is_active());
            let has_reason = |row: &SlotRow| {
                let is_done = |need: &relay_core::Need| {
                    let known =
                        need.at.and_then(|at| self.ledgers[self.index(&need.job)].rows.get(&at));
                    known.is_some_and(|row| row.status() == Status::Succeeded)
                };
                let needs = &row.needs().named;
                if needs.is_empty() { is_busy } else { !needs.iter().any(is_done) }
            };
            // A retry in the same pass moves the clock on by seconds.
            let is_late = |row: &SlotRow| {
                self.now.trunc_subsecs(0) > row.slot.at + job.wait + TimeDelta::minutes(5)
            };
            let mut blocked = ledger.open().filter(|row| row.status() == Status::Blocked);
            blocked.find(|row| row.note().is_empty() || is_late(row) || !has_reason(row))
        });
        if let Some(what) =
            wrong.map(|row| format!("{} is still blocked: {}", row.slot, row.note()))
        {
            self.broke(Promise::NoSilentWait, what);
        }
    }

    /// Each slot that fell due until `calm` has left, was run by a person, was paused, or is in an alert.
    pub(super) fn check_nothing_is_silent(&mut self, calm: Timestamp) {
        let is_told = |slot: &Slot| {
            let id = slot.to_string();
            self.alerts.iter().any(|alert| match alert.slots.as_slice() {
                [first, last] if alert.detail.en.contains("the slots from") => {
                    (first..=last).contains(&&id)
                }
                ids => ids.contains(&id),
            })
        };
        let silent = self.config.jobs.iter().enumerate().find_map(|(index, job)| {
            let is_paused = |at| {
                self.ledgers[index].rows.get(&at).is_some_and(|row| row.status() == Status::Paused)
            };
            let mut unsent = slots(job, self.start, calm).into_iter().map(|at| job.slot(at));
            unsent.find(|slot| {
                !(self.sent.contains(slot)
                    || self.batches[index].has_succeeded(slot.at)
                    || is_paused(slot.at)
                    || is_told(slot))
            })
        });
        if let Some(slot) = silent {
            self.broke(Promise::NoSilentWait, format!("{slot} never left, and no alert names it"));
        }
    }
}
