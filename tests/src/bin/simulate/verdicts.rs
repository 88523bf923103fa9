//! "Green means done": what a ledger shows of a slot, held against what really ran.
//!
//! `truth` holds each claim against what ran, as the claim is written. So where there is a record, it
//! is enough to hold the ledger against the claims.

use chrono::TimeDelta;
use relay::config::Job;
use relay_core::{RunState, SlotRow, Status};
use shared::record::{Entry, EntryState};
use shared::time::Timestamp;

use crate::relay_shell::Relay;
use crate::truth::Promise;
use crate::world::World;

/// With runs alone, a re-run is looked for among this many of the newest problems.
const PROBLEMS_RECHECKED: usize = 5;

impl World {
    /// A row has just come to its status.
    pub(crate) fn check_status(&mut self, job: &Job, row: &SlotRow) {
        let at = row.slot.at;
        let has_run = || {
            let mut slots = [at].into_iter().chain(self.slot_of_occurrence(job, at));
            // A run that was turned away concludes `success`; runs alone cannot show more.
            slots.any(|slot| self.has_succeeded(job, slot))
                || (!job.reads_record() && self.work(at).is_some_and(|work| work.turned_away))
        };
        if row.status() == Status::Succeeded && !has_run() {
            self.broke(Promise::TrueSuccess, format!("the relay calls {} a success", row.slot));
        }
    }

    /// After each commit, of which `changed` are the slots.
    pub(crate) fn check_problems(&mut self, index: usize, job: &Job, changed: &[Timestamp]) {
        let ledger = &self.relays[index].ledger;
        let is_hidden = |row: &&SlotRow| row.status().is_trouble() && row.problem.is_none();
        let hidden = if job.keep_open {
            changed.iter().map(|at| &*ledger.rows[at]).find(is_hidden)
        } else {
            // Only the newest bad slot is marked. Once that is skipped, `status` finds the one
            // before it by itself, as the last to have ended.
            let unsettled =
                ledger.since(ledger.last_good.max(ledger.last_closed).unwrap_or_default());
            let newest_bad = unsettled.rev().find(|row| row.status().is_trouble());
            newest_bad.filter(|row| is_hidden(row) && !ledger.open().any(SlotRow::is_problem))
        };
        let is_over = |row: &SlotRow| {
            row.ended_well() || (!job.keep_open && Some(row.slot.at) < ledger.last_good)
        };
        let stale = ledger.open().find(|row| row.is_problem() && is_over(row));
        if let Some(row) = hidden.or(stale) {
            let what = format!("{} is {}, with problem {:?}", row.slot, row.status(), row.problem);
            self.broke(Promise::ProblemsInSight, format!("relay {index}: {what}"));
        }
    }

    /// The last chance to check a claim, for each relay that has read the record since it changed.
    pub(crate) fn check_dropped_claim(&mut self, claim: &Entry) {
        let written_at = self.work(claim.slot.at).map(|work| work.written_at);
        let wrong = self.relays.iter().enumerate().find_map(|(index, relay)| {
            let has_read = |row: &&SlotRow| {
                relay.ledger.read_at > written_at.max(relay.account.changed_at(row.slot.at))
            };
            let row = self.rows_against(relay, claim).find(has_read)?;
            Some(format!("relay {index}: {}", disagreement(row, claim)))
        });
        if let Some(what) = wrong {
            self.broke(Promise::TrueVerdict, what);
        }
    }

    /// A slot up to `calm` that is shown otherwise than the job's sources can tell.
    pub(crate) fn first_wrong_verdict(&self, relay: &Relay, calm: Timestamp) -> Option<String> {
        if self.scenario.reads_record() {
            let mut claims = self.store.newest()?.claims.iter().filter(|it| it.slot.at <= calm);
            return claims
                .find_map(|it| Some(disagreement(self.rows_against(relay, it).next()?, it)));
        }
        // Under a claim, a run's conclusion may be a duplicate's, or another slot's.
        if !self.scenario.reads_runs() || self.scenario.claims() {
            return None;
        }
        let run_of = |row: &SlotRow| self.github.runs.get(&row.run().id?);
        let mut problems = relay.ledger.open().rev().filter(|row| row.is_problem());
        let repaired = (problems.by_ref().filter(|row| row.run().id.is_some()))
            .take(PROBLEMS_RECHECKED)
            .find(|row| run_of(row).is_some_and(|run| run.listed.state == RunState::Succeeded));
        let is_misread = |row: &&SlotRow| {
            let run = run_of(row).filter(|run| run.listed.attempt == 1 && row.slot.at <= calm);
            run.is_some_and(|run| match row.status() {
                Status::Succeeded => run.listed.state != RunState::Succeeded,
                Status::Failed => !matches!(run.listed.state, RunState::Failed(_)),
                Status::Cancelled => run.listed.state != RunState::Cancelled,
                _ => false,
            })
        };
        let row = repaired.or_else(|| relay.ledger.since(Timestamp::MIN_UTC).find(is_misread))?;
        Some(format!("{} is {}, which its run is not", row.slot, row.status()))
    }

    /// The rows that `claim` is the work of, and that show another end than it has.
    fn rows_against<'a>(
        &'a self,
        relay: &'a Relay,
        claim: &'a Entry,
    ) -> impl Iterator<Item = &'a SlotRow> {
        let (job, at) = (self.edition.job(relay.job), claim.slot.at);
        let reach = TimeDelta::days(self.scenario.daily.into());
        let near = relay.ledger.since(at - reach).take_while(move |row| row.slot.at <= at + reach);
        let differs = |row: &&SlotRow| match (row.status(), claim.state) {
            (Status::Waiting | Status::Checking | Status::Sending | Status::Skipped, _)
            | (_, EntryState::Running) => false,
            (status, EntryState::Succeeded) => status != Status::Succeeded,
            (status, _) => !status.is_trouble(),
        };
        near.filter(differs).filter(move |row| {
            self.work_of(row.slot.at) == self.work_of(at) && self.is_own(job, at)
        })
    }
}

fn disagreement(row: &SlotRow, claim: &Entry) -> String {
    format!("{} is {}, but the claim of {} is {}", row.slot, row.status(), claim.slot, claim.state)
}
