//! Slots that are not being followed still change: `schedule` or a person runs them, a recovery fixes
//! them, or one fails. So the record is read now and then, and the ledger brought in line with it.

use std::collections::HashMap;

use chrono::TimeDelta;
use model::record::Record;
use model::same_date;
use model::skips::Skips;
use model::time::Timestamp;
use model::verdict::{RunState, State, Verdict};

use crate::alerts::{self, About};
use crate::decision::{Action, Decision};
use crate::job::{Follow, Guard, Job};
use crate::poll::PollResult;
use crate::slot::{Phase, Progress, SlotRow, Status};
use crate::state::JobState;

/// While a slot is in trouble, and for a while after one was not sent.
pub(crate) const RECHECK_INTERVAL: TimeDelta = TimeDelta::minutes(1);
/// How long the runs of a slot that went wrong are read, and how long that while lasts.
pub(crate) const RECHECK_FOR: TimeDelta = TimeDelta::days(3);
/// With no record, each problem's run costs a request of its own, so only the newest are read.
const MAX_RUNS_RECHECKED: usize = 5;

impl JobState {
    /// The instant from which a poll needs the job's closed slots, if it may have news of them.
    pub fn closed_slots_from(&self, poll: &PollResult, skips: Option<&Skips>) -> Option<Timestamp> {
        let by_skips = skips.and_then(|skips| self.first_changed_by(skips));
        by_skips.into_iter().chain(self.first_in_new_record(poll)).min()
    }

    fn first_in_new_record(&self, poll: &PollResult) -> Option<Timestamp> {
        let record = poll.record.seen()?.as_ref()?;
        let edition = Some(record.edition());
        let is_news = edition > self.recheck.seen
            || self.to_read.is_some()
            || (edition == self.recheck.seen && self.recheck.has_new_slots);
        Some(record.claims.first().filter(|_| is_news)?.slot.at - same_date::REACH)
    }
}

/// The runs that a re-run could turn into the repair of an open problem. Under a claim, a re-run
/// that succeeds may be a mere duplicate.
pub(crate) fn runs_to_recheck<'a>(
    job: &Job,
    open: &'a [SlotRow],
) -> impl Iterator<Item = u64> + use<'a> {
    let has_record = job.follow.as_ref().is_none_or(|follow| follow.batch.is_some());
    let problems = open.iter().rev().filter(|row| row.is_problem() && !row.is_active());
    let most = if has_record || job.guard == Guard::Claim { 0 } else { MAX_RUNS_RECHECKED };
    problems.filter_map(|row| row.run().id).take(most)
}

impl Decision<'_> {
    pub(crate) fn recheck_is_due(&self) -> bool {
        let has_source = self.job.reads_record()
            || self.state.is_repairing()
            || runs_to_recheck(self.job, &self.state.open).next().is_some();
        // A time further off than any wait was set by a clock that has since been put back.
        let waits = self.now..self.now + RECHECK_FOR;
        // It can wait for the next pass, and a dispatch is to have the connection to itself.
        let is_sending = self.step.actions.iter().any(|it| matches!(it, Action::Dispatch(_)));
        has_source
            && !is_sending
            && self.state.recheck.at.is_some_and(|at| at == self.now || !waits.contains(&at))
    }

    /// Another sender may have run a slot that has just ended unsent, or may yet run it.
    pub(crate) fn note_unsent(&mut self, before: &HashMap<Timestamp, SlotRow>) {
        let is_new = |row: &SlotRow| {
            matches!(
                row.phase(),
                Phase::Unsent { .. } | Phase::Yielded { poll_at: None, .. } | Phase::Skipped { .. }
            ) && row.was_meant_to_run()
                && before.get(&row.slot.at).is_none_or(|old| old.phase() != row.phase())
        };
        if self.job.reads_record() && self.state.open.iter().any(is_new) {
            let recheck = &mut self.state.recheck;
            (recheck.at, recheck.has_new_slots) = (Some(self.now), true);
            recheck.often_until = Some(self.now + RECHECK_FOR);
        }
    }

    pub(crate) fn plan_recheck(&mut self, poll: &PollResult, next_look: Timestamp) {
        let is_troubled = |row: &SlotRow| row.is_problem() || row.status().is_trouble();
        let is_often = Some(self.now) < self.state.recheck.often_until
            || self.state.is_repairing()
            || self.state.to_read.is_some()
            || self.state.open.iter().any(|row| row.is_open() && is_troubled(row));
        let wait = if is_often { RECHECK_INTERVAL } else { self.job.idle_poll };
        let recheck = &mut self.state.recheck;
        recheck.at = Some(next_look.max(self.now + wait));
        if let Some(record) = poll.record.seen() {
            recheck.has_found_no_record = record.is_none() && recheck.seen.is_none();
        }
        if let Some(Some(record)) = poll.record.seen() {
            let edition = Some(record.edition());
            recheck.has_new_slots &= edition < recheck.seen;
            recheck.seen = recheck.seen.max(edition);
        }
    }

    /// Judges a slot that is not being followed.
    pub(crate) fn recheck(&mut self, index: usize, follow: &Follow, poll: &PollResult) {
        let (job, row) = (self.job, &self.state.open[index]);
        let before = match *row.phase() {
            // That is final. After an edit of the job, the other claim might pass for its own.
            _ if row.is_displaced() => return,
            Phase::Sent { progress, .. } | Phase::Claimed { progress, .. } => progress,
            Phase::Unsent { .. } | Phase::Yielded { poll_at: None, .. } => Progress::Sent,
            Phase::Blocked { .. } => Progress::Sent,
            _ => return,
        };
        let Some(verdict) = self.verdict_on_closed(row, poll) else { return };
        let is_late =
            verdict.run.started_at.is_some_and(|at| self.now >= at + follow.finish_within.0);
        let (progress, status) = (before.after(verdict.state, is_late), row.status());
        let was_given_up = status.is_trouble() && !row.is_problem();
        let row = &mut self.state.open[index];
        let heard = verdict.heard.clone();
        row.observe(progress, verdict);
        if row.status() == status || (was_given_up && row.status().is_trouble()) {
            return;
        }
        let is_unsent =
            |it: &SlotRow| it.is_problem() && matches!(it.status(), Status::Missed | Status::Held);
        let row = row.clone();
        if matches!(row.phase(), Phase::Claimed { progress: Progress::Succeeded, .. })
            && !self.state.open.iter().any(is_unsent)
        {
            self.resolve(About::Unsent, || alerts::run_by_another(job, &row));
        }
        self.tell_progress(index, follow, heard);
    }

    pub(crate) fn verdict_on_closed(&self, row: &SlotRow, poll: &PollResult) -> Option<Verdict> {
        let Some(record) = poll.record.seen() else {
            let id =
                runs_to_recheck(self.job, &self.state.open).find(|id| Some(*id) == row.run().id)?;
            let run = poll.runs.seen()?.iter().find(|run| run.id == id)?;
            return (run.state == RunState::Succeeded).then(|| Verdict::of_run(run));
        };
        // A stale read must not undo what a fresher one showed.
        let is_fresh = |it: &&Record| Some(it.edition()) >= self.state.recheck.seen;
        let record = record.as_ref().filter(is_fresh).filter(|_| self.job.reads_record())?;
        let verdict = self.job.recorded_verdict(row, record)?;
        // A slot that was well stays so: the job may have been edited since it was due.
        let counts = match verdict.state {
            State::Displaced => row.is_problem() && matches!(row.phase(), Phase::Unsent { .. }),
            state => state != State::TurnedAway,
        };
        counts.then_some(verdict)
    }
}
