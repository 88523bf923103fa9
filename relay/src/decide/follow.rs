//! Following a slot that was sent, to its end. A deadline is only ever called after a look.

use chrono::TimeDelta;
use shared::time::Timestamp;

use super::notice::{self, About, SlotList};
use super::sighting::{Finding, STALE_READ};
use super::{Action, Sighting, SlotRow, Status, Turn};
use crate::config::Follow;

/// Of the 5,000 requests that a token may make in an hour. The rest is for dispatches and for
/// whatever else uses the token; conditional requests make most polls free besides.
const POLLS_PER_HOUR: i32 = 2000;
/// Polls that fail for this long are alerted.
pub(crate) const BLIND_LIMIT: TimeDelta = TimeDelta::minutes(15);
/// A slot that went wrong is still looked at, in case a re-run mends it: this often, for this long.
const AFTERCARE_INTERVAL: TimeDelta = TimeDelta::minutes(1);
pub(super) const AFTERCARE: TimeDelta = TimeDelta::days(3);

/// The time to leave between rounds of polls, when a round takes this many requests.
pub(crate) fn poll_interval(requests: usize) -> TimeDelta {
    TimeDelta::hours(1) / POLLS_PER_HOUR
        * i32::try_from(requests).map_or(POLLS_PER_HOUR, |n| n.min(POLLS_PER_HOUR))
}

impl Turn<'_> {
    pub(super) fn ask_for_news(&mut self) {
        let now = self.now;
        let followed = self.rows_where(|row| row.is_followed() && row.is_awake(now));
        if self.job.follow.is_some() {
            self.step.actions.extend((!followed.is_empty()).then_some(Action::Poll));
        } else {
            followed.into_iter().for_each(|index| self.state.open[index].wake_at = None);
        }
        self.watch_yielded();
    }

    pub(super) fn polled(&mut self, sighting: &Sighting, interval: TimeDelta) {
        let Some(follow) = &self.job.follow else { return };
        let next_look = self.now
            + interval.max(sighting.failure().and_then(|failure| failure.wait).unwrap_or_default());
        let mut untold = SlotList::default();
        for index in self.rows_where(SlotRow::is_followed) {
            let row = &self.state.open[index];
            match sighting.finding(self.job, row, self.now) {
                Some(finding) => self.advance(index, follow, finding, next_look),
                None => {
                    untold.push(&row.slot);
                    let expired = self.now > sent_at(row) + follow.finish_within.0 + AFTERCARE;
                    let alerted =
                        self.state.blind_since.is_some_and(|since| self.now - since >= BLIND_LIMIT);
                    self.state.open[index].wake_at =
                        Some(next_look).filter(|_| !(expired && alerted));
                }
            }
        }
        self.close_superseded();
        self.report_blindness(sighting, &untold);
    }

    fn advance(&mut self, index: usize, follow: &Follow, finding: Finding, next_look: Timestamp) {
        let (job, now, row) = (self.job, self.now, &mut self.state.open[index]);
        let (start_by, finish_by) =
            (sent_at(row) + follow.start_within.0, sent_at(row) + follow.finish_within.0);
        let before = row.status;
        // A stale read may show less than an earlier one did; what has started has started.
        let found =
            finding
                .status
                .or((before == Status::Running || before == Status::Overdue)
                    .then_some(Status::Running));
        row.status = match found {
            None if now >= start_by && matches!(before, Status::Sent | Status::Unknown) => {
                Status::NeverStarted
            }
            None | Some(Status::Sent) => before,
            // A re-run of a slot that has ended gets no deadline: its failure stands until it is mended.
            Some(Status::Running)
                if matches!(before, Status::Failed | Status::Cancelled | Status::DryRun) =>
            {
                before
            }
            Some(Status::Running) if now >= finish_by && finding.finished_at.is_none() => {
                Status::Overdue
            }
            Some(status) => status,
        };
        if row.status != before {
            row.note = finding.note;
        }
        if finding.run_id.is_some() || finding.status.is_some() {
            (row.run_id, row.run_url) = (finding.run_id, finding.run_url);
            (row.started_at, row.finished_at) = (finding.started_at, finding.finished_at);
        }
        row.wake_at = match row.status {
            Status::Succeeded => None,
            // A job that asks for dry runs leaves no trace in the record.
            _ if found == Some(Status::Sent) => None,
            Status::Sent | Status::Unknown => Some(next_look.min(start_by)),
            // The run has ended, and the record or the list gets time to catch up.
            Status::Running if row.finished_at.is_some() => {
                row.wake_at.filter(|_| !row.is_awake(now)).or(Some(next_look.max(now + STALE_READ)))
            }
            Status::Running => {
                Some(if now < finish_by { next_look.min(finish_by) } else { next_look })
            }
            _ => Some(next_look.max(now + AFTERCARE_INTERVAL))
                .filter(|_| now < finish_by + AFTERCARE),
        };
        if row.status == before {
            return;
        }

        let row = row.clone();
        let newer_trouble = self
            .state
            .open
            .iter()
            .any(|other| other.slot.at > row.slot.at && other.status.is_trouble());
        // How the sending stands is for the newest slot to say.
        let is_newest = self.state.newest.is_none_or(|(at, _)| at <= row.slot.at);
        if before == Status::Unknown && found.is_some() && is_newest {
            self.resolve(About::Dispatch, || notice::dispatch_recovered(job, &row));
        }
        if let Some(alert) = notice::run_trouble(job, &row, follow) {
            self.raise(alert, "");
        } else if row.status == Status::Succeeded && !newer_trouble {
            self.resolve(About::Run, || notice::well_again(job, &row));
        }
    }

    /// A slot that ended badly has been alerted; once a newer one has ended, that one is the news.
    /// One that is still running is followed on, since how it ends is news too.
    fn close_superseded(&mut self) {
        let has_ended = |row: &SlotRow| {
            row.sent_at.is_some()
                && row.status != Status::Unknown
                && (row.status.is_trouble() || row.status == Status::Succeeded)
        };
        // An old slot that is sent by hand neither replaces a newer one nor gives way to it.
        let is_superseded = |row: &SlotRow| {
            self.state.open.iter().any(|other| {
                has_ended(other) && other.slot.at > row.slot.at && sent_at(other) > sent_at(row)
            })
        };
        let is_over = |row: &SlotRow| has_ended(row) && row.status != Status::Overdue;
        for index in self.rows_where(|row| is_over(row) && is_superseded(row)) {
            self.state.open[index].wake_at = None;
        }
    }

    fn report_blindness(&mut self, sighting: &Sighting, untold: &SlotList) {
        let (job, now) = (self.job, self.now);
        let Some(failure) = sighting.failure().filter(|_| !untold.is_empty()) else {
            self.state.blind_since = None;
            // While the record cannot be read, the runs can show a slot under way, but not done.
            if sighting.record.failure().is_none() {
                self.resolve(About::Sight, || notice::sight_recovered(job));
            }
            return;
        };
        let since = *self
            .state
            .blind_since
            .insert(self.state.blind_since.map_or(now, |since| since.min(now)));
        if now - since >= BLIND_LIMIT {
            self.raise(notice::blind(job, untold, since, failure), "");
        }
    }
}

fn sent_at(row: &SlotRow) -> Timestamp {
    row.sent_at.unwrap_or(row.slot.at)
}
