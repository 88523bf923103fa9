//! Following a slot that was sent, to its end. A deadline is only ever called after a look.

use chrono::TimeDelta;
use model::time::Timestamp;

use crate::alerts::{self, About, SlotList};
use crate::decision::{Action, Decision};
use crate::job::Follow;
use crate::poll::{Finding, PollResult, STALE_READ};
use crate::slot::{Phase, Progress, SlotRow, Status};

/// Of the 5,000 requests that a token may make in an hour. The rest is for dispatches and for
/// whatever else uses the token; conditional requests make most polls free besides.
const POLLS_PER_HOUR: i32 = 2000;
/// Polls that fail for this long are alerted.
pub const POLL_FAILURE_LIMIT: TimeDelta = TimeDelta::minutes(15);
/// A slot that went wrong is still looked at, in case a re-run fixes it: this often, for this long.
const RECHECK_INTERVAL: TimeDelta = TimeDelta::minutes(1);
pub(crate) const RECHECK_FOR: TimeDelta = TimeDelta::days(3);

/// The time to leave between rounds of polls, when a round takes this many requests.
pub fn poll_interval(requests: usize) -> TimeDelta {
    TimeDelta::hours(1) / POLLS_PER_HOUR
        * i32::try_from(requests).map_or(POLLS_PER_HOUR, |n| n.min(POLLS_PER_HOUR))
}

impl Decision<'_> {
    pub(crate) fn request_polls(&mut self) {
        let now = self.now;
        let followed = self.rows_where(|row| row.is_followed() && row.is_awake(now));
        if self.job.follow.is_some() {
            self.step.actions.extend((!followed.is_empty()).then_some(Action::Poll));
        } else {
            followed.into_iter().for_each(|index| self.state.open[index].wake(None));
        }
        self.watch_yielded();
    }

    pub(crate) fn polled(&mut self, poll: &PollResult, interval: TimeDelta) {
        let Some(follow) = &self.job.follow else { return };
        let next_look = self.now
            + interval.max(poll.failure().and_then(|failure| failure.wait).unwrap_or_default());
        let mut unknown = SlotList::default();
        for index in self.rows_where(SlotRow::is_followed) {
            let row = &self.state.open[index];
            match poll.finding(self.job, row, self.now) {
                Some(finding) => self.advance(index, follow, finding, next_look),
                None => {
                    unknown.push(&row.slot);
                    let expired = self.now > sent_at(row) + follow.finish_within.0 + RECHECK_FOR;
                    let alerted = self
                        .state
                        .polls_failing_since
                        .is_some_and(|since| self.now - since >= POLL_FAILURE_LIMIT);
                    self.state.open[index].wake(Some(next_look).filter(|_| !(expired && alerted)));
                }
            }
        }
        self.close_superseded();
        self.report_failed_polls(poll, &unknown);
    }

    fn advance(&mut self, index: usize, follow: &Follow, finding: Finding, next_look: Timestamp) {
        let (job, now, row) = (self.job, self.now, &mut self.state.open[index]);
        let Phase::Sent { at, progress: before, .. } = *row.phase() else { return };
        let (start_by, finish_by) = (at + follow.start_within.0, at + follow.finish_within.0);
        // A stale read may show less than an earlier one did; what has started has started.
        let found = finding.status.or((before == Progress::Running || before == Progress::Overdue)
            .then_some(Progress::Running));
        let progress = match found {
            None if now >= start_by && matches!(before, Progress::Sent | Progress::Unknown) => {
                Progress::NeverStarted
            }
            None | Some(Progress::Sent) => before,
            // A re-run of a slot that has ended gets no deadline: its failure stands until it is fixed.
            Some(Progress::Running)
                if matches!(before, Progress::Failed | Progress::Cancelled | Progress::DryRun) =>
            {
                before
            }
            Some(Progress::Running) if now >= finish_by && finding.run.finished_at.is_none() => {
                Progress::Overdue
            }
            Some(status) => status,
        };
        let has_run = finding.run.id.is_some() || finding.status.is_some();
        row.observe(progress, finding.note, has_run.then_some(finding.run));
        let poll_at = match progress {
            Progress::Succeeded => None,
            // A job that asks for dry runs leaves no trace in the record.
            _ if found == Some(Progress::Sent) => None,
            Progress::Sent | Progress::Unknown => Some(next_look.min(start_by)),
            // The run has ended, and the record or the list gets time to catch up.
            Progress::Running if row.run().finished_at.is_some() => row
                .wake_at()
                .filter(|_| !row.is_awake(now))
                .or(Some(next_look.max(now + STALE_READ))),
            Progress::Running => {
                Some(if now < finish_by { next_look.min(finish_by) } else { next_look })
            }
            _ => Some(next_look.max(now + RECHECK_INTERVAL))
                .filter(|_| now < finish_by + RECHECK_FOR),
        };
        row.wake(poll_at);
        if progress == before {
            return;
        }

        let row = row.clone();
        let newer_trouble = self
            .state
            .open
            .iter()
            .any(|other| other.slot.at > row.slot.at && other.status().is_trouble());
        // How the sending stands is for the newest slot to say.
        let is_newest = self.state.newest.is_none_or(|(at, _)| at <= row.slot.at);
        if before == Progress::Unknown && found.is_some() && is_newest {
            self.resolve(About::Dispatch, || alerts::dispatch_recovered(job, &row));
        }
        if let Some(alert) = alerts::run_trouble(job, &row, follow) {
            self.raise(alert, "");
        } else if row.status() == Status::Succeeded && !newer_trouble {
            self.resolve(About::Run, || alerts::run_recovered(job, &row));
        }
    }

    /// A slot that ended badly has been alerted; once a newer one has ended, that one is the news.
    /// One that is still running is followed on, since how it ends is news too.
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
