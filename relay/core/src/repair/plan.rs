//! What would finish a slot, or why nothing can.

use chrono::TimeDelta;
use model::batch::ALL_FAILED;
use model::record::{Entry, EntryState, Record, STEPS, TaskState};
use model::schedule::Due;
use model::slot::Slot;
use model::time::Timestamp;
use model::verdict::{Run, RunState};
use serde::Serialize;

use super::call::{Call, Form, Order};
use super::progress::is_settled;
use crate::job::{Guard, Job};
use crate::poll::{PollResult, Source};
use crate::slot::{Needs, SlotRow, Status};
use crate::state::JobState;

/// GitHub re-runs no older run.
const RERUN_WITHIN: TimeDelta = TimeDelta::days(30);

/// What is known of a slot, as a person asks.
pub struct Facts<'a> {
    pub job: &'a Job,
    pub state: &'a JobState,
    pub due: &'a Due,
    /// The ledger's row.
    pub row: Option<&'a SlotRow>,
    /// Its runs include the claim's, and those of the job's repairs.
    pub poll: &'a PollResult,
    pub form: Option<&'a Form>,
    /// Why a plain dispatch would not do, if the slot has no claim.
    pub cannot_send: Option<Obstacle>,
    pub now: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Plan {
    pub method: Method,
    /// What is to run. Empty where the record does not tell.
    pub tasks: Vec<PlannedTask>,
    /// What may have done its work, and runs only if it is idempotent.
    pub passed_over: Vec<String>,
    /// `None` for [`Method::Send`].
    #[serde(skip)]
    pub order: Option<Order>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Nothing has claimed the slot, so it gets a plain dispatch.
    Send,
    /// The workflow's form, with `mode = recovery`.
    Form,
    /// GitHub's "Re-run failed jobs".
    Rerun,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PlannedTask {
    pub name: String,
    /// How it stands; `None` if it has not been started.
    pub state: Option<TaskState>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Obstacle {
    /// There is nothing left to do.
    Succeeded,
    UnderWay {
        url: Option<String>,
    },
    /// An earlier request has not ended.
    Requested {
        at: Timestamp,
        is_answered: bool,
    },
    /// The runner takes one slot at a time.
    OtherSlot {
        slot: Slot,
    },
    /// GitHub gave an older record than it has given before.
    StaleRecord,
    /// It has run or may have, and no claim would stop a second run.
    CouldRunTwice,
    /// A person has said that it is not to run.
    Skipped,
    /// Slots of the jobs in `after` are not done.
    Blocked {
        #[serde(skip)]
        needs: Needs,
    },
    Displaced,
    TooOld,
    /// A task was named, and there is no claim to look it up in.
    NoClaim,
    UnknownTask {
        name: String,
        known: Vec<String>,
    },
    /// The task that was named needs this one first.
    NeedsTask {
        name: String,
    },
    NoForm,
    /// GitHub has no failed run of the slot that it would re-run.
    NoRun,
    /// Its run died, and until then only a re-run of that can take the claim.
    ClaimHeld {
        until: Timestamp,
    },
}

impl<'a> Facts<'a> {
    /// The slot's row, brought up to date.
    pub fn row(&self) -> Option<SlotRow> {
        self.job.row_after(self.due, self.row, self.poll, self.now)
    }

    pub fn claim(&self) -> Option<&'a Entry> {
        self.job.claim_on(self.due, self.row, self.record()?)
    }

    /// The runs that may yet work on the slot.
    pub fn unfinished_runs(&self) -> Vec<&'a Run> {
        let (row, claim) = (self.row(), self.claim());
        let own = self.job.slot(self.due.at);
        let ids = [Some(&own), row.as_ref().map(|it| &it.slot), claim.map(|it| &it.slot)];
        let ids: Vec<String> = ids.into_iter().flatten().map(Slot::to_string).collect();
        let known = [
            claim.and_then(|claim| claim.holder.run_id()),
            row.as_ref().and_then(|row| row.run().id),
            row.as_ref().and_then(|row| row.repairs.last.as_ref()?.run),
        ];
        let is_ours =
            |run: &Run| known.contains(&Some(run.id)) || ids.iter().any(|id| run.names(id));
        self.runs().iter().filter(|run| !run.has_ended() && is_ours(run)).collect()
    }

    /// What finishes the slot, or with `task`, what runs that one task whatever its state.
    pub fn plan(&self, task: Option<&str>) -> Result<Plan, Obstacle> {
        if self.record().is_some_and(|it| Some(it.edition()) < self.state.recheck.seen) {
            return Err(Obstacle::StaleRecord);
        }
        let row = self.row();
        if let Some(repair) = row.as_ref().and_then(|row| row.repairs.pending()) {
            return Err(Obstacle::Requested { at: repair.at, is_answered: repair.is_answered() });
        }
        let has_succeeded = row.as_ref().is_some_and(|row| row.status() == Status::Succeeded);
        if self.state.skips.covering(self.due.at).is_some() && !has_succeeded {
            return Err(Obstacle::Skipped);
        }
        let plan = match self.record().zip(self.claim()) {
            Some((record, claim)) => self.with_claim(record, claim, task),
            None => self.without_claim(row.as_ref(), task),
        }?;
        self.other_slot().map_or(Ok(plan), |slot| Err(Obstacle::OtherSlot { slot }))
    }

    pub(super) fn record(&self) -> Option<&'a Record> {
        self.poll.record.seen()?.as_ref()
    }

    fn runs(&self) -> &'a [Run] {
        self.poll.runs.seen().map_or(&[], Vec::as_slice)
    }

    fn run(&self, id: Option<u64>) -> Option<&'a Run> {
        self.runs().iter().find(|run| Some(run.id) == id)
    }

    /// Another slot that has the runner, or is about to.
    pub(super) fn other_slot(&self) -> Option<Slot> {
        let own = self.claim().map(|claim| &claim.slot);
        let mut claims = self.record().into_iter().flat_map(|record| &record.claims);
        let running = claims.find(|it| it.is_running(self.now) && Some(&it.slot) != own);
        let is_coming = |row: &&SlotRow| {
            let row = self.job.row_after(self.due, Some(row), self.poll, self.now);
            row.is_some_and(|row| row.repairs.pending().is_some() || is_on_its_way(&row))
        };
        let own_at = self.row.map_or(self.due.at, |row| row.slot.at);
        let mut others = self.state.open.iter().filter(|row| row.slot.at != own_at);
        let coming = others.find(is_coming).filter(|_| self.job.guard == Guard::Claim);
        running.map(|claim| claim.slot.clone()).or(coming.map(|row| row.slot.clone()))
    }

    fn without_claim(&self, row: Option<&SlotRow>, task: Option<&str>) -> Result<Plan, Obstacle> {
        let url = row.and_then(|row| row.run().url.clone());
        if let Some(run) = self.unfinished_runs().first() {
            return Err(Obstacle::UnderWay { url: Some(run.url.clone()) });
        }
        let has_record = !matches!(self.poll.record, Source::Unused);
        match row.map(|row| (row, row.status())) {
            Some((row, _)) if is_on_its_way(row) => Err(Obstacle::UnderWay { url }),
            _ if task.is_some() => Err(Obstacle::NoClaim),
            Some((_, Status::Succeeded)) => Err(Obstacle::Succeeded),
            Some((row, Status::Failed | Status::Cancelled)) if !has_record => {
                let call = self.rerun(row.run().id)?;
                Ok(Plan::new(Method::Rerun, Some(Order::new(call, None, None))))
            }
            _ => self.cannot_send.clone().map_or(Ok(Plan::new(Method::Send, None)), Err),
        }
    }

    fn with_claim(
        &self,
        record: &Record,
        claim: &Entry,
        task: Option<&str>,
    ) -> Result<Plan, Obstacle> {
        let is_held = claim.is_running(self.now);
        let has_died = self
            .run(claim.holder.run_id())
            .is_some_and(|run| run.attempt >= claim.holder.attempt && is_settled(run, self.now));
        if is_held && !has_died {
            return Err(Obstacle::UnderWay { url: claim.holder.run_url.clone() });
        }
        // The run that ended the claim may still be tidying up, and a mere duplicate does no work.
        let may_claim = |run: &&Run| match claim.last_attempt_of(run.id) {
            Some(attempt) => attempt < run.attempt,
            None => run.by_form,
        };
        if let Some(run) = self.unfinished_runs().into_iter().find(may_claim) {
            return Err(Obstacle::UnderWay { url: Some(run.url.clone()) });
        }
        let (target, tasks) = choose_tasks(claim, task)?;
        let is_in_doubt = |task: &PlannedTask| task.state.is_some_and(TaskState::is_in_doubt);
        let is_steps = claim.tasks.contains_key(STEPS);
        // A guarded workflow lets a manual run through with no claim.
        let form = self.form.filter(|it| it.offers_recovery() && !is_held && claim.jobs.is_none());
        // The form would run a workflow's own jobs from the first, those that succeeded too.
        let rerun = self.rerun(claim.holder.run_id());
        let prefers_rerun = is_steps && task.is_none() && !tasks.iter().any(is_in_doubt);
        let order = |call| Some(Order::new(call, Some(record), Some(claim)));
        match (form, rerun) {
            (_, Err(under_way @ Obstacle::UnderWay { .. })) if prefers_rerun => Err(under_way),
            (Some(form), rerun) if !(prefers_rerun && rerun.is_ok()) => {
                let call = form.fill(self.job, record, claim, target);
                Ok(Plan { tasks, ..Plan::new(Method::Form, order(call)) })
            }
            (_, Ok(call)) if task.is_none() => {
                let (left, tasks): (Vec<_>, _) =
                    tasks.into_iter().partition(|task| !is_steps && is_in_doubt(task));
                let passed_over = left.into_iter().map(|task| task.name).collect();
                Ok(Plan { tasks, passed_over, ..Plan::new(Method::Rerun, order(call)) })
            }
            _ if is_held => Err(Obstacle::ClaimHeld { until: claim.holder.expires_at }),
            (_, Err(why)) if task.is_none() && (is_steps || why != Obstacle::NoRun) => Err(why),
            _ => Err(Obstacle::NoForm),
        }
    }

    fn rerun(&self, id: Option<u64>) -> Result<Call, Obstacle> {
        let run = self.run(id).filter(|run| self.now - run.created_at < RERUN_WITHIN);
        match run.map(|run| (run, &run.state)) {
            Some((run, RunState::Failed(_) | RunState::Cancelled)) => {
                Ok(Call::Rerun { run: run.id, attempt: run.attempt, by_person: true })
            }
            Some((run, RunState::Queued | RunState::InProgress)) => {
                Err(Obstacle::UnderWay { url: Some(run.url.clone()) })
            }
            Some((_, RunState::Succeeded)) | None => Err(Obstacle::NoRun),
        }
    }
}

impl Plan {
    fn new(method: Method, order: Option<Order>) -> Self {
        Self { method, tasks: Vec::new(), passed_over: Vec::new(), order }
    }
}

fn is_on_its_way(row: &SlotRow) -> bool {
    use Status::*;
    row.is_active() && matches!(row.status(), Waiting | Checking | Sending | Sent | Running)
}

/// The form's `target`, and the tasks that this runs.
fn choose_tasks<'a>(
    claim: &Entry,
    task: Option<&'a str>,
) -> Result<(&'a str, Vec<PlannedTask>), Obstacle> {
    let planned = |name: &str| PlannedTask { name: name.to_owned(), state: claim.task(name) };
    let undone: Vec<PlannedTask> = claim.undone().map(|(name, _)| planned(name)).collect();
    let is_whole = claim.state != EntryState::Running && claim.state != EntryState::Interrupted;
    let lists_all = is_whole && !claim.revived && !claim.tasks.contains_key(STEPS);
    match task {
        None if claim.revived => Err(Obstacle::TooOld),
        None if claim.state == EntryState::Succeeded && undone.is_empty() => {
            Err(Obstacle::Succeeded)
        }
        None => Ok((ALL_FAILED, undone)),
        Some(name) if lists_all && claim.task(name).is_none() => {
            let known = claim.tasks.keys().cloned().collect();
            Err(Obstacle::UnknownTask { name: name.to_owned(), known })
        }
        // Asked for twice, `failed` runs it once, while its name would run it each time.
        Some(name) if lists_all && undone == [planned(name)] => Ok((ALL_FAILED, undone)),
        Some(name) => Ok((name, vec![planned(name)])),
    }
}
