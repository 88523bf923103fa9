//! The cutover without claims: a slot is GitHub's for as long as the workflow has a `schedule`.

use chrono::TimeDelta;
use shared::cli::Exit;
use shared::time::Timestamp;

use super::follow::AFTERCARE;
use super::send::LEASE;
use super::{Action, Run, Source, Status, Turn, notice};

/// A slot taken up later than this may have been run by a `schedule` that has gone since.
const PROMPT: TimeDelta = TimeDelta::minutes(2);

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
        let until = self
            .job
            .schedule
            .after(at)
            .next()
            .and_then(Result::ok)
            .map_or(at + AFTERCARE, |next| next.at);
        let run = sighting
            .runs
            .seen()
            .into_iter()
            .flatten()
            .rfind(|run| run.scheduled && run.created_at >= at);
        let (now, row) = (self.now, &mut self.state.open[index]);
        match (row.status, &sighting.has_schedule, run) {
            (.., Some(run)) => {
                row.close(Status::Yielded, "run by the workflow's own `schedule`");
                (row.run_id, row.run_url, row.started_at) =
                    (Some(run.id), Some(run.url.clone()), Some(run.created_at));
                self.state.schedule_gone = false;
            }
            (_, Ok(true), None) => {
                row.close(Status::Yielded, "the workflow still has a `schedule`");
                // The next slot takes over the watch.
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

    fn hold(&mut self, index: usize, why: &str) {
        let row = &mut self.state.open[index];
        row.close(Status::Held, why);
        let alert = notice::schedule_unknown(self.job, row);
        self.step.exit = Some(Exit::Failed);
        self.raise(alert, "");
    }
}
