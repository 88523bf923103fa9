//! A fresh look at one slot: the ledger, the record and the runs.

use relay_core::{
    Cause, Facts, Failure, Form, JobState, Obstacle, PollResult, Run, SlotRow, Source,
};
use shared::cli::Stop;
use shared::record::Entry;
use shared::schedule::Due;
use shared::slot::Slot;
use shared::time::Timestamp;

use super::known::{Eligibility, KnownSlot};
use super::{Control, slots};
use crate::config::{Job, WorkflowFile};
use crate::github::{Clients, Observer};
use crate::ledger::Ledger;

pub(super) struct Look<'a> {
    job: &'a Job,
    pub(super) known: KnownSlot,
    state: JobState,
    pub(super) poll: PollResult,
    pub(super) workflow: Option<WorkflowFile>,
    now: Timestamp,
}

impl Look<'_> {
    pub(super) fn slot(&self) -> Slot {
        self.job.slot(self.known.due.at)
    }

    pub(super) fn facts<'a>(&'a self, form: Option<&'a Form>) -> Facts<'a> {
        let cannot_send = match self.known.eligibility {
            Eligibility::Sendable => None,
            // Without a claim, the plan has seen that its run is over.
            Eligibility::UnderWay | Eligibility::NeedsRecovery if self.job.reads_record() => None,
            Eligibility::UnderWay => Some(Obstacle::UnderWay { url: None }),
            Eligibility::Succeeded => Some(Obstacle::Succeeded),
            Eligibility::Displaced => Some(Obstacle::Displaced),
            Eligibility::Skipped => Some(Obstacle::Skipped),
            Eligibility::Blocked => Some(self.known.blocked()),
            Eligibility::TooOld => Some(Obstacle::TooOld),
            Eligibility::Doubtful | Eligibility::AlreadySent | Eligibility::NeedsRecovery => {
                Some(Obstacle::CouldRunTwice)
            }
        };
        let Self { job, known, state, poll, now, .. } = self;
        let (due, row) = (&known.due, known.row.as_ref());
        Facts { job, state, due, row, poll, form, cannot_send, now: *now }
    }

    pub(super) fn no_run(&self) -> Stop {
        let fix = match self.workflow {
            Some(_) => format!("see {}", self.job.runs_page()),
            None => "name the job's workflow with `follow = { workflow = \"FILE\" }`".to_owned(),
        };
        Stop::failed(format!("no run of {} is known; {fix}", self.slot()))
    }

    pub(super) fn require_record(&self) -> Result<(), Stop> {
        self.poll.record.failure().map_or(Ok(()), |it| Err(unread("the record", "Contents", it)))
    }

    pub(super) fn require_runs(&self) -> Result<(), Stop> {
        self.poll.runs.failure().map_or(Ok(()), |it| Err(unread("the runs", "Actions", it)))
    }
}

/// A read that failed, with the `permission` that it takes if that is why.
pub(super) fn unread(what: &str, permission: &str, failure: &Failure) -> Stop {
    let fix = match failure.cause {
        Cause::Permission => format!("; give the credential the permission {permission}: read"),
        _ => String::new(),
    };
    let message = format!("cannot read {what}: {}{fix}", failure.what);
    Stop { exit: failure.cause.exit(), message }
}

impl<'a> Control<'a> {
    /// At the slot that `date` gives, or else the latest.
    pub(super) async fn look(
        &self,
        clients: &Clients,
        date: Option<&str>,
    ) -> anyhow::Result<Look<'a>> {
        let ledger = Ledger::open_to_read(&self.config.ledger)?;
        let due = slots::choose(date, self.job, &ledger, self.clock.now())?;
        self.look_at(clients, &ledger, due).await
    }

    pub(super) async fn look_at(
        &self,
        clients: &Clients,
        ledger: &Ledger,
        due: Due,
    ) -> anyhow::Result<Look<'a>> {
        let job = self.job;
        // The ledger first, so that whatever is asked for during the reads shows as a change.
        let (state, row) = (ledger.job_state(&job.name)?, slots::deciding_row(ledger, job, due)?);
        let now = self.clock.now();
        let record = Observer::new(clients, None).record(job).await;
        let known = KnownSlot::new(job, &state, due, row, &record);
        let known = self.with_needs(known, &self.upstreams(clients, ledger).await)?;
        let claims = record.seen().and_then(Option::as_ref);
        let claim = claims.and_then(|record| job.claim_on(&due, known.row.as_ref(), record));
        let ids = run_ids(claim, known.row.as_ref(), &state);
        let (workflow, runs) = match read_runs(clients, job, &ids, now).await {
            Ok((workflow, Some(runs))) => (workflow, Source::Seen(runs)),
            Ok((workflow, None)) => (workflow, Source::Unused),
            Err(failure) => (job.workflow().cloned(), Source::Failed(failure)),
        };
        Ok(Look { job, known, state, poll: PollResult { record, runs }, workflow, now })
    }
}

/// The runs that bear on the slot, that of its claim first.
fn run_ids(claim: Option<&Entry>, row: Option<&SlotRow>, state: &JobState) -> Vec<u64> {
    let rows = row.into_iter().chain(state.open.iter().filter(|it| it.repairs.pending().is_some()));
    let repairs = rows.filter_map(|row| row.repairs.last.as_ref()?.run);
    let own = [claim.and_then(|claim| claim.holder.run_id()), row.and_then(|row| row.run().id)];
    own.into_iter().flatten().chain(repairs).collect()
}

async fn read_runs(
    clients: &Clients,
    job: &Job,
    ids: &[u64],
    now: Timestamp,
) -> Result<(Option<WorkflowFile>, Option<Vec<Run>>), Failure> {
    let Some(file) = clients.workflow_file(job, ids.first().copied()).await? else {
        return Ok((None, None));
    };
    let runs = Observer::new(clients, None).runs(job, &file, now, ids).await?;
    Ok((Some(file), Some(runs)))
}
