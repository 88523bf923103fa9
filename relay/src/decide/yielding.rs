//! The cutover without claims: a slot is GitHub's for as long as the workflow has a `schedule`.

use chrono::TimeDelta;
use shared::cli::Exit;
use shared::time::Timestamp;

use super::follow::AFTERCARE;
use super::send::LEASE;
use super::{Action, Run, SlotRow, Source, Status, Turn, notice};

/// A slot taken up later than this may have been run by a `schedule` that has gone since.
const PROMPT: TimeDelta = TimeDelta::minutes(2);
/// A slot is watched until the next is due, and at least for as long as `schedule` tends to be late.
const LATEST_RUN: TimeDelta = TimeDelta::hours(6);
/// More than the shortest `schedule`, five minutes, can start within [`LATEST_RUN`].
const KEPT_MATCHES: usize = 100;

#[derive(Clone, Debug)]
pub struct ScheduleSighting {
    /// Whether the file on the default branch has a `schedule`, or why that is not known.
    pub has_schedule: Result<bool, String>,
    /// The workflow's recent runs, newest first.
    pub runs: Source<Vec<Run>>,
}

impl Turn<'_> {
    pub(super) fn check_schedule(&mut self, index: usize) {
        let row = &mut self.state.open[index];
        (row.status, row.wake_at) = (Status::Checking, Some(self.now + LEASE));
        self.step.actions.push(Action::ReadSchedule(row.slot.at));
    }

    /// A slot left to GitHub is watched until it has run: the cutover could come in between.
    pub(super) fn watch_yielded(&mut self) {
        let now = self.now;
        for index in self.rows_where(|row| row.status == Status::Yielded && row.is_awake(now)) {
            let row = &mut self.state.open[index];
            if self.job.yield_to_schedule.is_some() {
                self.step.actions.push(Action::ReadSchedule(row.slot.at));
            } else {
                row.wake_at = None;
            }
        }
    }

    pub(super) fn schedule_read(
        &mut self,
        at: Timestamp,
        sighting: &ScheduleSighting,
        interval: TimeDelta,
    ) {
        let asked = self.rows_where(|row| {
            row.slot.at == at && matches!(row.status, Status::Checking | Status::Yielded)
        });
        let Some(&index) = asked.first() else { return };
        let next = self.job.schedule.after(at).next().and_then(Result::ok);
        let until = next.map_or(at + AFTERCARE, |next| next.at.max(at + LATEST_RUN));
        let runs = sighting.runs.seen().map_or(&[][..], Vec::as_slice);
        let run = self.run_of(at, runs);
        let (now, row) = (self.now, &mut self.state.open[index]);
        // A run that went to an earlier slot may be this one's all the same, so it is not sent.
        let in_doubt =
            row.status == Status::Checking && runs.iter().any(|run| could_be_of(at, run));
        let has_schedule = if in_doubt { &Ok(true) } else { &sighting.has_schedule };
        match (row.status, has_schedule, run) {
            (.., Some(run)) => {
                row.close(Status::Yielded, "run by the workflow's own `schedule`");
                (row.run_id, row.run_url, row.started_at) =
                    (Some(run.id), Some(run.url.clone()), Some(run.created_at));
                self.state.schedule_gone = false;
                self.state.matched_runs.insert(run.id);
                if self.state.matched_runs.len() > KEPT_MATCHES {
                    self.state.matched_runs.pop_first();
                }
            }
            (_, Ok(true), None) => {
                row.close(Status::Yielded, "left to the workflow's own `schedule`");
                row.wake_at = Some(now + interval).filter(|_| now < until);
                self.state.schedule_gone = false;
            }
            (Status::Checking, Ok(false), None) => {
                let unsure = !self.state.schedule_gone && now - at > PROMPT;
                self.state.schedule_gone = true;
                match sighting.runs.failure().filter(|_| unsure) {
                    Some(failure) => self.hold(
                        index,
                        &format!("`schedule` may have run it first: {}", failure.what),
                    ),
                    None => self.depart(index),
                }
            }
            (Status::Checking, Err(why), None) => self.hold(index, why),
            (_, Ok(false), None) => {
                let unread = sighting.runs.failure();
                match unread {
                    None => row.close(
                        Status::Missed,
                        "left to `schedule`, which was removed before it ran",
                    ),
                    Some(_) => row
                        .close(Status::Yielded, "left to `schedule`, which has since been removed"),
                }
                let alert = notice::left_behind(self.job, row, unread);
                self.raise(alert, "");
            }
            (_, Err(_), None) => {
                row.wake_at = Some(now + interval).filter(|_| now < until + AFTERCARE)
            }
        }
    }

    /// A `schedule` run does not say which slot it is for, so each counts for one, oldest first.
    fn run_of<'r>(&self, at: Timestamp, runs: &'r [Run]) -> Option<&'r Run> {
        let is_earlier =
            |row: &&SlotRow| row.is_open() && row.status == Status::Yielded && row.slot.at < at;
        let mut earlier: Vec<Timestamp> =
            self.state.open.iter().filter(is_earlier).map(|row| row.slot.at).collect();
        earlier.sort_unstable();
        let mut free = runs.iter().rev().filter(|run| !self.state.matched_runs.contains(&run.id));
        for slot in earlier {
            // One that has waited this long was dropped, and takes no later slot's run.
            let mut rest = free.clone();
            if rest
                .find(|run| could_be_of(slot, run))
                .is_some_and(|run| run.created_at < at.max(slot + LATEST_RUN))
            {
                free = rest;
            }
        }
        free.find(|run| could_be_of(at, run))
    }

    fn hold(&mut self, index: usize, why: &str) {
        let row = &mut self.state.open[index];
        row.close(Status::Held, why);
        let alert = notice::schedule_unknown(self.job, row);
        self.step.exit = Some(Exit::Failed);
        self.raise(alert, "");
    }
}

fn could_be_of(slot: Timestamp, run: &Run) -> bool {
    run.scheduled && run.created_at >= slot
}
