//! Reading the record, the runs and the workflow, as cheaply as GitHub allows.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use chrono::TimeDelta;
use http::StatusCode;
use serde::Serialize;
use serde::de::DeserializeOwned;
use shared::github::{Reply, encode};
use shared::record::{self, Record};
use shared::time::Timestamp;
use tokio::sync::OnceCell;

use super::{Hub, runs};
use crate::config::{Credential, Job, WorkflowFile};
use crate::decide::{Cause, Failure, Run, ScheduleSighting, Sighting, SlotRow, Source};
use crate::github::workflow::{self, Workflow};
use crate::ledger::Ledger;

/// A workflow with more than a thousand runs since a slot is not one that can be followed by its runs.
const MAX_PAGES: u32 = 10;
/// Runs are read from this long before a slot was sent: another relay's may have come first.
const RUNS_MARGIN: TimeDelta = TimeDelta::hours(2);
/// A slot that cannot be checked is not sent, so that one read is worth repeating.
const SCHEDULE_RETRIES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3)];

type Shared<T> = RefCell<HashMap<(Credential, String), Rc<OnceCell<Result<T, Failure>>>>>;

/// One look at GitHub. Jobs that share a workflow or a record share the request.
pub(crate) struct Observer<'a> {
    hub: &'a Hub,
    /// Where ETags are kept.
    ledger: Option<&'a Ledger>,
    records: Shared<Record>,
    pages: Shared<runs::Page>,
}

impl<'a> Observer<'a> {
    pub(crate) fn new(hub: &'a Hub, ledger: Option<&'a Ledger>) -> Self {
        Self { hub, ledger, records: Shared::default(), pages: Shared::default() }
    }

    /// Reads both of the job's sources, far enough back for `rows`.
    pub(crate) async fn sighting(&self, job: &Job, rows: &[SlotRow]) -> Sighting {
        // Runs first: the record, read after, then knows at least as much as a finished run shows.
        let runs = match job.follow.as_ref().and_then(|follow| follow.workflow.as_ref()) {
            Some(file) => {
                let since = rows
                    .iter()
                    .filter_map(|row| row.sent_at)
                    .min()
                    .unwrap_or_else(|| self.hub.clock.now());
                let known: Vec<u64> = rows.iter().filter_map(|row| row.run_id).collect();
                source(self.runs(job, file, since, &known).await)
            }
            None => Source::Unused,
        };
        Sighting { runs, record: self.record(job).await }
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

    /// The workflow's runs since about `since`, newest first, and those with the ids `known`.
    pub(crate) async fn runs(
        &self,
        job: &Job,
        file: &WorkflowFile,
        since: Timestamp,
        known: &[u64],
    ) -> Result<Vec<Run>, Failure> {
        let mut found: Vec<Run> = Vec::new();
        for number in 1.. {
            if number > MAX_PAGES {
                return Err(Failure::unreadable(format!(
                    "{file} has over {MAX_PAGES}00 runs since the slot"
                )));
            }
            // No filter: with one, GitHub answers from a search index that can lag by days.
            let path = format!(
                "/repos/{}/actions/workflows/{}/runs?per_page=100&page={number}",
                job.repo,
                encode(file.as_str())
            );
            let page = self.shared(&self.pages, job, path, runs::page).await?;
            found.extend(page.runs);
            if !page.has_next
                || found.last().is_some_and(|run| run.created_at < since - RUNS_MARGIN)
            {
                break;
            }
        }
        for id in known {
            if found.iter().all(|run| run.id != *id) {
                match self
                    .read(job, &format!("/repos/{}/actions/runs/{id}", job.repo), runs::one)
                    .await
                {
                    Err(Failure { cause: Cause::NotFound, .. }) => {}
                    run => found.push(run?),
                }
            }
        }
        Ok(found)
    }

    pub(crate) async fn schedule(
        &self,
        job: &Job,
        file: &WorkflowFile,
        slot: Timestamp,
    ) -> ScheduleSighting {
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
        ScheduleSighting {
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
        let reply = self.hub.get(job, path, etag.as_deref()).await?;
        let now = self.hub.clock.now();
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

fn source<T>(read: Result<T, Failure>) -> Source<T> {
    read.map_or_else(Source::Failed, Source::Seen)
}
