//! What a poll saw, and what that says about one slot.

use chrono::TimeDelta;
use model::record::{Fate, FateState, Record};
use model::time::Timestamp;
use serde::{Deserialize, Serialize};

use crate::answer::Failure;
use crate::job::{Guard, Job, Target};
use crate::slot::{Progress, RunInfo, SlotRow};

/// A read of the record can trail the write by ten seconds or more. The list of runs, whose lag is not
/// documented, gets the same allowance.
pub(crate) const STALE_READ: TimeDelta = TimeDelta::seconds(30);
/// How far this host's clock may be ahead of GitHub's before the self-check says so.
const CLOCK_LEAD: TimeDelta = TimeDelta::seconds(30);

#[derive(Clone, Debug)]
pub enum Source<T> {
    /// The job does not name this source.
    Unused,
    /// Unknown, which is never taken for missing.
    Failed(Failure),
    Seen(T),
}

impl<T> Source<T> {
    pub fn seen(&self) -> Option<&T> {
        if let Self::Seen(value) = self { Some(value) } else { None }
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Self::Failed(failure) = self { Some(failure) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct PollResult {
    /// `Seen(None)` when there is no record yet.
    pub record: Source<Option<Record>>,
    /// The workflow's recent runs, newest first.
    pub runs: Source<Vec<Run>>,
}

/// What a look at the workflow of a job with `yield_to_schedule` saw.
#[derive(Clone, Debug)]
pub struct ScheduleCheck {
    /// Whether the file on the default branch has a `schedule`, or why that is not known.
    pub has_schedule: Result<bool, String>,
    /// The workflow's recent runs, newest first.
    pub runs: Source<Vec<Run>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: u64,
    pub title: String,
    /// Whether GitHub's own `schedule` started it.
    pub scheduled: bool,
    /// Whether it came through `workflow_dispatch`, as the manual form does.
    pub by_form: bool,
    pub state: RunState,
    pub url: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunState {
    Queued,
    InProgress,
    Succeeded,
    Cancelled,
    /// Any other conclusion, in GitHub's word for it.
    Failed(String),
}

/// Where a slot stands, by the evidence alone: deadlines play no part.
#[derive(Debug, Default)]
pub(crate) struct Finding {
    /// `None` while nothing has started.
    pub(crate) status: Option<Progress>,
    pub(crate) note: String,
    pub(crate) run: RunInfo,
}

impl Run {
    /// Whether its name holds this slot id, and not that of a job whose name merely ends alike.
    pub fn names(&self, id: &str) -> bool {
        let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
        self.title.match_indices(id).any(|(at, _)| !self.title[..at].ends_with(in_name))
    }

    fn has_ended(&self) -> bool {
        !matches!(self.state, RunState::Queued | RunState::InProgress)
    }

    fn finding(&self) -> Finding {
        let (status, note) = match &self.state {
            RunState::Queued => (None, "the run is still queued".to_owned()),
            RunState::InProgress => (Some(Progress::Running), String::new()),
            RunState::Succeeded => (Some(Progress::Succeeded), String::new()),
            RunState::Cancelled => (Some(Progress::Cancelled), String::new()),
            RunState::Failed(conclusion) => {
                (Some(Progress::Failed), format!("the run concluded `{conclusion}`"))
            }
        };
        let run = RunInfo {
            id: Some(self.id),
            url: Some(self.url.clone()),
            started_at: status.map(|_| self.created_at),
            finished_at: status.filter(|it| *it != Progress::Running).map(|_| self.updated_at),
        };
        Finding { status, note, run }
    }
}

impl PollResult {
    pub(crate) fn failure(&self) -> Option<&Failure> {
        self.record.failure().or(self.runs.failure())
    }

    /// `None` when the sources that answered cannot tell.
    pub(crate) fn finding(&self, job: &Job, row: &SlotRow, now: Timestamp) -> Option<Finding> {
        let record = self.record.seen().filter(|_| !job.target.asks_for_dry_run());
        let fate = record.and_then(|record| record.as_ref()?.fate(row.slot.at, row.date));
        let is_past = |fate: &Fate| {
            fate.state == FateState::TurnedAway && precedes_resending(fate.started_at, row)
        };
        if let Some(fate) = fate.filter(|fate| !is_past(fate)) {
            return Some(self.by_record(fate, now));
        }
        let Some(run) = self.deciding_run(job, row) else {
            if job.target.asks_for_dry_run() && matches!(self.runs, Source::Unused) {
                return Some(Finding { status: Some(Progress::Sent), ..Finding::default() });
            }
            return (record.is_some() || self.runs.seen().is_some()).then(Finding::default);
        };
        let mut finding = run.finding();
        if run.state == RunState::Succeeded && job.target.asks_for_dry_run() {
            finding.note = "a dry run, as the job asks".to_owned();
        } else if run.state == RunState::Succeeded {
            // The second test is for a clock that is behind GitHub's.
            let settled = now - run.updated_at >= STALE_READ
                || (row.run().finished_at.is_some() && row.is_awake(now));
            finding.status = match self.record {
                // The list may not yet show another sender's run, which took the claim from this one.
                Source::Unused if job.guard == Guard::Claim && !settled => Some(Progress::Running),
                Source::Unused => finding.status,
                // Where there is a record, only the record proves that the batch ran.
                Source::Failed(_) => return None,
                Source::Seen(_) => Some(if settled { Progress::DryRun } else { Progress::Running }),
            };
        }
        Some(finding)
    }

    fn by_record(&self, fate: Fate, now: Timestamp) -> Finding {
        let run_id = fate.run_id.as_deref().and_then(|id| id.parse().ok());
        let status = match fate.state {
            FateState::Running => Progress::Running,
            FateState::Succeeded => Progress::Succeeded,
            FateState::Failed => Progress::Failed,
            FateState::Cancelled => Progress::Cancelled,
            FateState::TurnedAway => Progress::TurnedAway,
        };
        // A run that was killed outright leaves its claim standing.
        let holder = self.runs.seen().into_iter().flatten().find(|run| Some(run.id) == run_id);
        if let Some(run) =
            holder.filter(|run| status == Progress::Running && now - run.updated_at >= STALE_READ)
            && matches!(run.state, RunState::Cancelled | RunState::Failed(_))
        {
            return run.finding();
        }
        let Fate { run_url: url, started_at, finished_at, .. } = fate;
        let run = RunInfo { id: run_id, url, started_at: Some(started_at), finished_at };
        Finding { status: Some(status), note: String::new(), run }
    }

    /// Of the runs for this slot, the one to go by.
    fn deciding_run(&self, job: &Job, row: &SlotRow) -> Option<&Run> {
        // With no record to say otherwise, a run of any age may hold the claim.
        let all_count = job.guard == Guard::Claim && matches!(self.record, Source::Unused);
        let is_past = |run: &Run| run.has_ended() && precedes_resending(run.updated_at, row);
        let runs = self.runs.seen()?.iter().filter(|run| all_count || !is_past(run));
        let id = row.slot.to_string();
        let ours = |run: &&Run| run.names(&id) || Some(run.id) == row.run().id;
        // A person's run may be a dry run, or in `dev`, so it cannot stand in for the dispatch's.
        let is_persons = |run: &Run| run.by_form && matches!(job.target, Target::Event { .. });
        let newest = runs.clone().find(|run| ours(run) && !is_persons(run))?;
        // A duplicate that lost the claim concludes `success`, whatever `guard` says, so a success
        // counts only when every run that could hold the claim has one. Those are ours, and a
        // `schedule` run that was made before ours ended. It takes its slot as it leaves the queue,
        // so it may be older than the slot.
        let rival = |run: &&Run| {
            run.scheduled && run.created_at <= newest.updated_at && run.updated_at >= row.slot.at
        };
        runs.filter(|run| ours(run) || rival(run)).min_by_key(|run| match run.state {
            RunState::InProgress => 0,
            RunState::Failed(_) => 1,
            RunState::Queued => 2,
            RunState::Cancelled => 3,
            RunState::Succeeded => 4,
        })
    }
}

/// What ended before a slot was sent again by hand says nothing of the new request.
fn precedes_resending(ended: Timestamp, row: &SlotRow) -> bool {
    row.earlier.is_some() && row.sent_at().is_some_and(|sent| ended + CLOCK_LEAD < sent)
}
