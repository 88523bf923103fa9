//! Sending a repair's request, following it, and the job key `rerun`.

use model::alert::Alert;
use model::record::{Entry, EntryState, STEPS, TaskState};
use model::time::Timestamp;
use model::verdict::RunState;

use super::call::{Call, CallAnswer, Order};
use crate::alerts;
use crate::answer::{Cause, Failure};
use crate::decision::{Action, Decision};
use crate::poll::{PollResult, Source};
use crate::slot::{Purpose, Repair, SlotRow, Stage, Status};

impl Decision<'_> {
    /// `row` is the slot as the ledger has it, or else as the record does.
    pub(crate) fn repair_by_hand(&mut self, row: SlotRow, order: Order, purpose: Purpose) {
        self.state.open.retain(|old| old.slot.at != row.slot.at);
        self.state.open.push(row);
        self.start_repair(self.state.open.len() - 1, order, purpose);
    }

    /// The one place that starts a repair, always beside the row that admits to it.
    fn start_repair(&mut self, index: usize, order: Order, purpose: Purpose) {
        let row = &mut self.state.open[index];
        row.repairs.last = Some(order.repair(purpose, self.now));
        self.state.recheck.at = Some(self.now);
        self.step.actions.push(Action::Repair {
            at: row.slot.at,
            asked: self.now,
            call: order.call,
        });
    }

    pub(crate) fn repair_answered(&mut self, at: Timestamp, asked: Timestamp, answer: CallAnswer) {
        let awaited = |repair: &Repair| repair.at == asked && repair.stage == Stage::Unanswered;
        let Some(index) = self.state.open.iter().position(|row| row.slot.at == at) else { return };
        let Some(repair) = self.state.open[index].repairs.last.as_mut().filter(|it| awaited(it))
        else {
            return;
        };
        let failure = match answer {
            CallAnswer::Taken(link) => {
                repair.run = link.map(|link| link.workflow_run_id).or(repair.run);
                return repair.end(Stage::Taken, "");
            }
            CallAnswer::Unfinished => {
                let what = "its run has not ended".to_owned();
                Failure { cause: Cause::NoConnection, what, wait: None }
            }
            CallAnswer::Failed(failure) => failure,
        };
        let (is_automatic, why) = (repair.purpose == Purpose::Rerun, failure.on_steering());
        match failure.cause {
            cause if cause.may_have_landed() => repair.end(Stage::Unanswered, why),
            cause if is_automatic && !cause.is_refusal() => repair.end(Stage::Deferred, why),
            _ => repair.end(Stage::NotRun, why),
        }
        if !is_automatic {
            self.step.exit = Some(failure.cause.exit());
        } else if repair.stage == Stage::NotRun {
            self.tell_repair_failed(index, None);
        }
    }

    /// `alerted` says that this poll has just told of a change in the slot's status.
    pub(crate) fn follow_repair(&mut self, index: usize, poll: &PollResult, alerted: bool) {
        let row = &mut self.state.open[index];
        let (was_pending, status) = (row.repairs.pending().is_some(), row.status());
        self.job.advance_repair(row, poll, self.now);
        let (at, has_changed) = (row.slot.at, row.status() != status);
        let Some(repair) = row.repairs.last.as_mut().filter(|_| was_pending) else { return };
        match (repair.stage, repair.run) {
            (Stage::Deferred, Some(run)) => {
                repair.stage = Stage::Unanswered;
                let call = Call::Rerun { run, attempt: repair.attempt, by_person: false };
                self.step.actions.push(Action::Repair { at, asked: repair.at, call });
            }
            (Stage::Succeeded, _) if has_changed => {
                let follow = self.job.follow.clone().unwrap_or_default();
                self.tell_progress(index, &follow, Default::default());
            }
            (Stage::Failed | Stage::NotRun, _) if !alerted => {
                let goes_on = repair.purpose == Purpose::Rerun && self.start_rerun(index, poll);
                if !goes_on {
                    self.tell_repair_failed(index, Some(poll));
                }
            }
            _ => {}
        }
    }

    /// A job that has lost its `follow` can never see a repair end.
    pub(crate) fn abandon_repairs(&mut self) {
        for index in 0..self.state.open.len() {
            if self.state.open[index].repairs.abandon("the job is not followed") {
                self.tell_repair_failed(index, None);
            }
        }
    }

    fn tell_repair_failed(&mut self, index: usize, poll: Option<&PollResult>) {
        let (job, row) = (self.job, &self.state.open[index]);
        let Some(repair) = &row.repairs.last else { return };
        let record = poll.and_then(|poll| poll.record.seen()?.as_ref());
        let claim = record.and_then(|record| job.claim_of(row, record));
        let own = claim.filter(|claim| Some(&claim.holder.token) != repair.holder.as_ref());
        let heard = own.map(|claim| claim.holder.heard.clone()).unwrap_or_default();
        let alert = Alert { heard, ..alerts::repair_failed(job, row, repair) };
        match repair.purpose {
            // Somebody else has finished the slot.
            Purpose::Rerun if !row.status().is_trouble() => {}
            Purpose::Rerun => self.raise_from_nth(alert, ""),
            Purpose::Recover | Purpose::Redo => self.raise(alert, &repair.at.to_string()),
        }
    }

    /// Re-runs a slot that has just failed, if the job asks for that. The alert then waits.
    pub(crate) fn start_rerun(&mut self, index: usize, poll: &PollResult) -> bool {
        let order = self.rerun_order(&self.state.open[index], poll);
        order.map(|order| self.start_repair(index, order, Purpose::Rerun)).is_some()
    }

    fn rerun_order(&self, row: &SlotRow, poll: &PollResult) -> Option<Order> {
        let is_newest = self.state.newest.is_none_or(|(at, _)| at <= row.slot.at);
        let is_free = row.repairs.pending().is_none()
            && self.state.pause(self.now).is_none()
            && self.state.skips.covering(row.slot.at).is_none();
        if row.status() != Status::Failed || !is_newest || !is_free {
            return None;
        }
        let record = match &poll.record {
            Source::Failed(_) => return None,
            source => source.seen().and_then(Option::as_ref),
        };
        let claim = record.and_then(|record| self.job.claim_of(row, record));
        let run = row.run().id?;
        let listed = poll.runs.seen().and_then(|runs| runs.iter().find(|it| it.id == run));
        let attempt = match claim {
            Some(claim) => claim.last_attempt_of(run).filter(|_| may_rerun(claim))?,
            // A run that timed out may have stopped anywhere.
            None => listed.filter(|it| it.state == RunState::Failed("failure".to_owned()))?.attempt,
        };
        let attempt = attempt.max(listed.map_or(0, |it| it.attempt));
        // The run's own count bounds the re-runs of two relays together.
        let is_new = row.repairs.last.as_ref().is_none_or(|last| last.attempt < attempt);
        (is_new && attempt <= self.job.rerun)
            .then(|| Order::new(Call::Rerun { run, attempt, by_person: false }, record, claim))
    }
}

/// The runner itself passes over a task whose outcome is unknown, unless that is idempotent. A
/// workflow's own jobs have no such check, and a person's recovery is theirs to repeat.
fn may_rerun(claim: &Entry) -> bool {
    claim.state == EntryState::Failed
        && claim.holder.target.is_none()
        && !claim.task(STEPS).is_some_and(TaskState::is_in_doubt)
}
