//! Reading the record, the runs and the workflow, as cheaply as GitHub allows.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use http::StatusCode;
use relay_core::{
    Cause, Failure, JobState, PollResult, RUNS_PER_PAGE, Run, RunSearch, RunSource, ScheduleCheck,
    SlotRow, Source,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use shared::github::{Reply, encode};
use shared::record::{self, Record};
use shared::skips::{self, Skips};
use shared::time::Timestamp;
use tokio::sync::OnceCell;

use super::{Clients, runs};
use crate::config::{Credential, Job, WorkflowFile};
use crate::github::workflow::{self, Workflow};
use crate::ledger::Ledger;

/// A slot that cannot be checked is not sent, so that one read is worth repeating.
const SCHEDULE_RETRIES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3)];

type Shared<T> = RefCell<HashMap<(Credential, String), Rc<OnceCell<Result<T, Failure>>>>>;

/// One look at GitHub. Jobs that share a workflow or a record share the request.
pub(crate) struct Observer<'a> {
    clients: &'a Clients,
    /// Where ETags are kept.
    ledger: Option<&'a Ledger>,
    records: Shared<Record>,
    pages: Shared<runs::Page>,
}

impl<'a> Observer<'a> {
    pub(crate) fn new(clients: &'a Clients, ledger: Option<&'a Ledger>) -> Self {
        Self { clients, ledger, records: Shared::default(), pages: Shared::default() }
    }

    /// Reads both of the job's sources, far enough back for `rows`.
    pub(crate) async fn poll(&self, job: &Job, rows: &[SlotRow]) -> PollResult {
        // Runs first: the record, read after, then knows at least as much as a finished run shows.
        let file = job.follow.as_ref().and_then(|follow| follow.workflow.as_ref());
        let runs = match file.zip(RunSearch::for_slots(job, rows, self.clients.clock.now())) {
            Some((file, search)) => {
                source(search.read(&WorkflowRuns { observer: self, job, file }).await)
            }
            None => Source::Unused,
        };
        PollResult { runs, record: self.record(job).await }
    }

    pub(crate) async fn record(&self, job: &Job) -> Source<Option<Record>> {
        let Some(batch) = job.follow.as_ref().and_then(|follow| follow.batch.as_ref()) else {
            return Source::Unused;
        };
        let file = record::path(batch, job.target.environment());
        let path = format!("/repos/{}/contents/{file}?ref={}", job.repo, record::BRANCH);
        match self
            .shared(&self.records, job, path, |reply| Ok(Record::from_contents(reply)?.0))
            .await
        {
            Err(Failure { cause: Cause::NotFound, .. }) => Source::Seen(None),
            read => source(read.map(Some)),
        }
    }

    /// The skips beside the job's record; `None` if there is no such file.
    pub(crate) async fn skips(&self, job: &Job) -> Result<Option<Skips>, Failure> {
        let Some(batch) = job.recorded_batch() else { return Ok(None) };
        let file = skips::path(batch, job.target.environment());
        let path = format!("/repos/{}/contents/{file}?ref={}", job.repo, record::BRANCH);
        match self.read(job, &path, |reply| Ok(Skips::from_contents(reply)?.0)).await {
            Err(Failure { cause: Cause::NotFound, .. }) => Ok(None),
            read => read.map(Some),
        }
    }

    /// The skips, if `poll` shows that `state` may lack some. Without them the record would mislead,
    /// so a failure counts as the record's.
    pub(crate) async fn new_skips(
        &self,
        job: &Job,
        state: &JobState,
        poll: &mut PollResult,
    ) -> Option<Skips> {
        if !state.may_lack_skips(poll) {
            return None;
        }
        self.skips(job).await.map_err(|failure| poll.record = Source::Failed(failure)).ok()?
    }

    /// The workflow's runs since about `since`, newest first, and those with the ids `known`.
    pub(crate) async fn runs(
        &self,
        job: &Job,
        file: &WorkflowFile,
        since: Timestamp,
        known: &[u64],
    ) -> Result<Vec<Run>, Failure> {
        let search = RunSearch { since, known: known.to_vec() };
        search.read(&WorkflowRuns { observer: self, job, file }).await
    }

    pub(crate) async fn schedule(
        &self,
        job: &Job,
        file: &WorkflowFile,
        slot: Timestamp,
    ) -> ScheduleCheck {
        let path = workflow::contents_path(&job.repo, file.as_str());
        let read =
            || self.read(job, &path, |reply| Ok(Workflow::from_contents(reply)?.has_schedule()));
        let mut has_schedule = read().await;
        for wait in SCHEDULE_RETRIES {
            if matches!(
                has_schedule,
                Err(Failure { cause: Cause::NoConnection | Cause::Lost | Cause::Unexpected, .. })
            ) {
                tokio::time::sleep(wait).await;
                has_schedule = read().await;
            }
        }
        ScheduleCheck {
            has_schedule: has_schedule
                .map_err(|failure| format!("cannot read {file}: {}", failure.what)),
            runs: source(self.runs(job, file, slot, &[]).await),
        }
    }

    async fn shared<T: Clone + Serialize + DeserializeOwned>(
        &self,
        shared: &Shared<T>,
        job: &Job,
        path: String,
        parse: fn(&Reply) -> Result<T, String>,
    ) -> Result<T, Failure> {
        let cell = Rc::clone(
            shared.borrow_mut().entry((job.credential.clone(), path.clone())).or_default(),
        );
        cell.get_or_init(|| self.read(job, &path, parse)).await.clone()
    }

    /// A conditional GET. The ETags only save requests, so trouble in keeping them is passed over.
    async fn read<T: Serialize + DeserializeOwned>(
        &self,
        job: &Job,
        path: &str,
        parse: fn(&Reply) -> Result<T, String>,
    ) -> Result<T, Failure> {
        let (etag, last) = self.ledger.and_then(|ledger| ledger.last_poll::<T>(path).ok()?).unzip();
        let reply = self.clients.get(job, path, etag.as_deref()).await?;
        let now = self.clients.clock.now();
        let value = match (reply.status, last) {
            (StatusCode::NOT_MODIFIED, Some(last)) => return Ok(last),
            (StatusCode::OK, _) => parse(&reply).map_err(Failure::unreadable)?,
            _ => return Err(Failure::of(&reply, now)),
        };
        if let (Some(ledger), Some(etag)) = (self.ledger, reply.header("etag"))
            && let Err(error) = ledger.put_poll(path, etag, &value, now)
        {
            tracing::debug!("cannot keep an ETag: {error}");
        }
        Ok(value)
    }
}

struct WorkflowRuns<'a> {
    observer: &'a Observer<'a>,
    job: &'a Job,
    file: &'a WorkflowFile,
}

impl RunSource for WorkflowRuns<'_> {
    async fn page(&self, number: usize) -> Result<(Vec<Run>, bool), Failure> {
        let (Self { observer, job, .. }, file) = (self, encode(self.file.as_str()));
        // No filter: with one, GitHub answers from a search index that can lag by days.
        let query = format!("per_page={RUNS_PER_PAGE}&page={number}");
        let path = format!("/repos/{}/actions/workflows/{file}/runs?{query}", job.repo);
        let page = observer.shared(&observer.pages, job, path, runs::page).await?;
        Ok((page.runs, page.has_next))
    }

    async fn run(&self, id: u64) -> Result<Option<Run>, Failure> {
        let path = format!("/repos/{}/actions/runs/{id}", self.job.repo);
        match self.observer.read(self.job, &path, runs::one).await {
            Err(Failure { cause: Cause::NotFound, .. }) => Ok(None),
            run => run.map(Some),
        }
    }
}

fn source<T>(read: Result<T, Failure>) -> Source<T> {
    read.map_or_else(Source::Failed, Source::Seen)
}
