//! The cutover without claims: a slot is GitHub's for as long as the workflow has a `schedule`.

use chrono::TimeDelta;
use model::exit::Exit;
use model::time::Timestamp;
use model::verdict::{Run, RunInfo};

use crate::alerts;
use crate::decision::{Action, Decision};
use crate::poll::ScheduleCheck;
use crate::recheck::RECHECK_FOR;
use crate::slot::{SlotRow, Status, Unsent};

/// A slot taken up later than this may have been run by a `schedule` that has gone since.
const PROMPT: TimeDelta = TimeDelta::minutes(2);
/// A slot is watched until the next is due, and at least for as long as `schedule` tends to be late.
const LATEST_RUN: TimeDelta = TimeDelta::hours(6);
/// More than the shortest `schedule`, five minutes, can start within [`LATEST_RUN`].
const KEPT_MATCHES: usize = 100;

impl Decision<'_> {
    pub(crate) fn check_schedule(&mut self, index: usize) {
        let row = &mut self.state.open[index];
        row.start_check(self.now);
        self.step.actions.push(Action::ReadSchedule(row.slot.at));
    }

    /// A slot left to GitHub is watched until it has run: the cutover could come in between.
    pub(crate) fn watch_yielded(&mut self) {
        let now = self.now;
        for index in self.rows_where(|row| row.status() == Status::Yielded && row.is_awake(now)) {
            let row = &mut self.state.open[index];
            if self.job.yield_to_schedule.is_some() {
                self.step.actions.push(Action::ReadSchedule(row.slot.at));
            } else {
                row.wake(None);
            }
        }
    }

    pub(crate) fn schedule_read(
        &mut self,
        at: Timestamp,
        poll: &ScheduleCheck,
        interval: TimeDelta,
    ) {
        let asked = self.rows_where(|row| {
            row.slot.at == at && matches!(row.status(), Status::Checking | Status::Yielded)
        });
        let Some(&index) = asked.first() else { return };
        let next = self.job.schedule.after(at).next().and_then(Result::ok);
        let until = next.map_or(at + RECHECK_FOR, |next| next.at.max(at + LATEST_RUN));
        let runs = poll.runs.seen().map_or(&[][..], Vec::as_slice);
        let run = self.run_of(at, runs);
        let (now, row) = (self.now, &mut self.state.open[index]);
        // A run that went to an earlier slot may be this one's all the same, so it is not sent.
        let in_doubt =
            row.status() == Status::Checking && runs.iter().any(|run| could_be_of(at, run));
        let has_schedule = if in_doubt { &Ok(true) } else { &poll.has_schedule };
        match (row.status(), has_schedule, run) {
            (.., Some(run)) => {
                let (id, url, started_at) =
                    (Some(run.id), Some(run.url.clone()), Some(run.created_at));
                let found = RunInfo { id, url, started_at, ..RunInfo::default() };
                row.yield_to_schedule("run by the workflow's own `schedule`", found);
                self.state.schedule_gone = false;
                self.state.matched_runs.insert(run.id);
                if self.state.matched_runs.len() > KEPT_MATCHES {
                    self.state.matched_runs.pop_first();
                }
            }
            (_, Ok(true), None) => {
                row.yield_to_schedule("left to the workflow's own `schedule`", RunInfo::default());
                row.wake(Some(now + interval).filter(|_| now < until));
                self.state.schedule_gone = false;
            }
            (Status::Checking, Ok(false), None) => {
                let unsure = !self.state.schedule_gone && now - at > PROMPT;
                self.state.schedule_gone = true;
                match poll.runs.failure().filter(|_| unsure) {
                    Some(failure) => self.hold(
                        index,
                        &format!("`schedule` may have run it first: {}", failure.what),
                    ),
                    None => self.dispatch(index),
                }
            }
            (Status::Checking, Err(why), None) => self.hold(index, why),
            (_, Ok(false), None) => {
                let unread = poll.runs.failure();
                match unread {
                    None => row.stop_sending(
                        Unsent::Missed,
                        "left to `schedule`, which was removed before it ran",
                        false,
                    ),
                    Some(_) => row.yield_to_schedule(
                        "left to `schedule`, which has since been removed",
                        RunInfo::default(),
                    ),
                }
                let alert = alerts::left_behind(self.job, row, unread);
                self.raise(alert, "");
            }
            (_, Err(_), None) => {
                row.wake(Some(now + interval).filter(|_| now < until + RECHECK_FOR))
            }
        }
    }

    /// A `schedule` run does not say which slot it is for, so each counts for one, oldest first.
    fn run_of<'r>(&self, at: Timestamp, runs: &'r [Run]) -> Option<&'r Run> {
        let is_earlier =
            |row: &&SlotRow| row.is_active() && row.status() == Status::Yielded && row.slot.at < at;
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
        row.stop_sending(Unsent::Held, why, false);
        let alert = alerts::schedule_unknown(self.job, row);
        self.step.exit = Some(Exit::Failed);
        self.raise(alert, "");
    }
}

fn could_be_of(slot: Timestamp, run: &Run) -> bool {
    run.scheduled && run.created_at >= slot
}
