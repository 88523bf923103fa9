//! Following a slot that was sent, to its end. A deadline is only ever called after a look.

use chrono::TimeDelta;
use model::alert::{Alert, Heard};
use model::time::Timestamp;
use model::verdict::{STALE_READ, State, Verdict};

use crate::alerts::{self, About, SlotList};
use crate::decision::{Action, Decision};
use crate::job::Follow;
use crate::poll::PollResult;
use crate::recheck::{RECHECK_FOR, RECHECK_INTERVAL};
use crate::slot::{Phase, Progress, SlotRow, Status};

/// Of the 5,000 requests that a token may make in an hour. The rest is for dispatches and for
/// whatever else uses the token; conditional requests make most polls free besides.
const POLLS_PER_HOUR: i32 = 2000;
/// Polls that fail for this long are alerted.
pub const POLL_FAILURE_LIMIT: TimeDelta = TimeDelta::minutes(15);

/// The time to leave between rounds of polls, when a round takes this many requests.
pub fn poll_interval(requests: usize) -> TimeDelta {
    TimeDelta::hours(1) / POLLS_PER_HOUR
        * i32::try_from(requests).map_or(POLLS_PER_HOUR, |n| n.min(POLLS_PER_HOUR))
}

impl Decision<'_> {
    pub(crate) fn request_polls(&mut self) {
        let now = self.now;
        let followed = self.rows_where(|row| row.is_followed() && row.is_awake(now));
        if self.job.follow.is_none() {
            followed.into_iter().for_each(|index| self.state.open[index].wake(None));
            self.abandon_repairs();
        } else if !followed.is_empty() || self.recheck_is_due() {
            self.step.actions.push(Action::Poll);
        }
        self.watch_yielded();
    }

    pub(crate) fn polled(&mut self, poll: &PollResult, interval: TimeDelta) {
        let Some(follow) = &self.job.follow else { return };
        let next_look = self.now
            + interval.max(poll.failure().and_then(|failure| failure.wait).unwrap_or_default());
        let (mut unknown, gives_way) = (SlotList::default(), self.gives_way_to_backfill());
        for index in 0..self.state.open.len() {
            let (row, told) = (&self.state.open[index], self.step.alerts.len());
            if !row.is_followed() {
                self.reopen_if_run(index, poll);
                self.recheck(index, follow, poll);
            } else if let Some(verdict) = self.job.verdict(row, poll, self.now) {
                if !self.close_if_skipped(index, &verdict) {
                    self.advance(index, follow, poll, verdict, next_look);
                }
            } else {
                unknown.push(&row.slot);
                let expired = self.now > sent_at(row) + follow.finish_within.0 + RECHECK_FOR;
                let since = self.state.polls_failing_since;
                let alerted = since.is_some_and(|since| self.now - since >= POLL_FAILURE_LIMIT);
                self.state.open[index].wake(Some(next_look).filter(|_| !(expired && alerted)));
            }
            self.follow_repair(index, poll, self.step.alerts.len() > told);
        }
        self.take_earlier_slots(follow, poll);
        self.plan_recheck(poll, next_look);
        self.close_superseded();
        self.report_failed_polls(poll, &unknown);
        if gives_way && !self.gives_way_to_backfill() {
            self.send_what_gave_way();
        }
    }

    fn advance(
        &mut self,
        index: usize,
        follow: &Follow,
        poll: &PollResult,
        verdict: Verdict,
        next_look: Timestamp,
    ) {
        let (now, row) = (self.now, &mut self.state.open[index]);
        let Phase::Sent { at, progress: before, .. } = *row.phase() else { return };
        let (start_by, finish_by) = (at + follow.start_within.0, at + follow.finish_within.0);
        let is_late = now >= finish_by && verdict.run.finished_at.is_none();
        // A stale read may show less than an earlier one did; what has started has started.
        let found = match (verdict.state, before) {
            (State::NotStarted, Progress::Running | Progress::Overdue) => State::Running,
            (state, _) => state,
        };
        let progress = match (found, before) {
            (State::NotStarted, Progress::Sent | Progress::Unknown) if now >= start_by => {
                Progress::NeverStarted
            }
            _ => before.after(found, is_late),
        };
        let heard = verdict.heard.clone();
        row.observe(progress, verdict);
        let poll_at = match progress {
            Progress::Succeeded => None,
            _ if matches!(found, State::Untraceable | State::Displaced) => None,
            Progress::Sent | Progress::Unknown => Some(next_look.min(start_by)),
            // The run has ended, and the record or the list gets time to catch up.
            Progress::Running if row.run().finished_at.is_some() => {
                let waiting = row.wake_at().filter(|_| !row.is_awake(now));
                waiting.or(Some(next_look.max(now + STALE_READ)))
            }
            Progress::Running => {
                Some(next_look.min(finish_by)).filter(|_| now < finish_by).or(Some(next_look))
            }
            _ => Some(next_look.max(now + RECHECK_INTERVAL))
                .filter(|_| now < finish_by + RECHECK_FOR),
        };
        row.wake(poll_at);
        if progress == before {
            return;
        }
        // How the sending stands is for the newest slot to say.
        let is_newest = self.state.newest.is_none_or(|(at, _)| at <= row.slot.at);
        if before == Progress::Unknown && found != State::NotStarted && is_newest {
            let (job, row) = (self.job, row.clone());
            self.resolve(About::Dispatch, || alerts::dispatch_recovered(job, &row));
        }
        if !self.start_rerun(index, poll) {
            self.tell_progress(index, follow, heard);
        }
    }

    /// Alerts what a slot has just come to, if that is bad, or the end of a trouble.
    pub(crate) fn tell_progress(&mut self, index: usize, follow: &Follow, heard: Heard) {
        let (job, row) = (self.job, self.state.open[index].clone());
        if row.status().is_trouble() && row.repairs.pending().is_some() {
            // The repair's end is told, with the right next step.
            return;
        }
        if let Some(alert) = alerts::run_trouble(job, &row, follow) {
            return self.raise_from_nth(Alert { heard, ..alert }, "");
        }
        let is_bad = |other: &&SlotRow| other.is_open() && other.status().is_trouble();
        let bad: Vec<&SlotRow> = self.state.open.iter().filter(is_bad).collect();
        if row.status() == Status::Succeeded && bad.iter().all(|it| it.slot.at < row.slot.at) {
            let mut still_open = SlotList::default();
            let kept = bad.into_iter().filter(|it| job.keep_open && it.is_problem());
            kept.for_each(|it| still_open.push(&it.slot));
            self.resolve(About::Run, || alerts::run_recovered(job, &row, &still_open));
        }
    }

    /// Once a newer slot has ended, one that ended badly is left to [`Self::recheck`], which reads no
    /// pages of runs. One that is still running is followed on.
    fn close_superseded(&mut self) {
        let has_ended = |row: &SlotRow| {
            row.sent_at().is_some()
                && row.status() != Status::Unknown
                && (row.status().is_trouble() || row.status() == Status::Succeeded)
        };
        // An old slot that is sent by hand neither replaces a newer one nor gives way to it.
        let is_superseded = |row: &SlotRow| {
            self.state.open.iter().any(|other| {
                has_ended(other) && other.slot.at > row.slot.at && sent_at(other) > sent_at(row)
            })
        };
        let is_over = |row: &SlotRow| has_ended(row) && row.status() != Status::Overdue;
        for index in self.rows_where(|row| is_over(row) && is_superseded(row)) {
            self.state.open[index].wake(None);
        }
    }

    fn report_failed_polls(&mut self, poll: &PollResult, unknown: &SlotList) {
        let (job, now) = (self.job, self.now);
        let Some(failure) = poll.failure().filter(|_| !unknown.is_empty()) else {
            self.state.polls_failing_since = None;
            // While the record cannot be read, the runs can show a slot under way, but not done.
            if poll.record.failure().is_none() {
                self.resolve(About::Polls, || alerts::polls_recovered(job));
            }
            return;
        };
        let since = *self
            .state
            .polls_failing_since
            .insert(self.state.polls_failing_since.map_or(now, |since| since.min(now)));
        if now - since >= POLL_FAILURE_LIMIT {
            self.raise(alerts::polls_failed(job, unknown, since, failure), "");
        }
    }
}

fn sent_at(row: &SlotRow) -> Timestamp {
    row.sent_at().unwrap_or(row.slot.at)
}
