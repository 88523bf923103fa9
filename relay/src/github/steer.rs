//! Steering runs: the form, re-runs, cancelling, and logs.

use http::{Method, StatusCode};
use relay_core::{Answer, Call, CallAnswer, Cause, Failure, Form, Run};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shared::batch::RunnerFile;
use shared::config::Document;
use shared::github::{Contents, Reply, encode};
use shared::schedule::Rule;
use shared::text::sanitize;

use super::workflow::{self, Workflow};
use super::{Clients, runs};
use crate::config::{Job, Target, WorkflowFile};

/// Of one job's log. A longer one is for the browser.
const MAX_LOG_BYTES: usize = 64 * 1024 * 1024;
/// A run has at most 256 jobs for each matrix.
const MAX_JOB_PAGES: usize = 10;

/// One job of a run.
#[derive(Deserialize)]
pub(crate) struct RunJob {
    pub(crate) id: u64,
    pub(crate) name: String,
    /// `None` until it has ended.
    pub(crate) conclusion: Option<String>,
}

impl Clients {
    /// Makes the call, once.
    pub(crate) async fn repair(&self, job: &Job, call: &Call) -> CallAnswer {
        match call {
            Call::Form(form) => match self.dispatch_to(job, form, form.bare_body()).await {
                Answer::Accepted(run) => CallAnswer::Taken(run),
                Answer::Failed(failure) => CallAnswer::Failed(failure),
            },
            Call::Rerun { run, attempt, by_person } => {
                self.rerun(job, *run, *attempt, *by_person).await.unwrap_or_else(CallAnswer::Failed)
            }
        }
    }

    async fn rerun(
        &self,
        job: &Job,
        id: u64,
        attempt: u32,
        by_person: bool,
    ) -> Result<CallAnswer, Failure> {
        // GitHub has no idempotency key, so this look is all that keeps two relays to one re-run.
        let run = self.run(job, id).await.map_err(Failure::before_sending)?;
        if run.attempt > attempt {
            return Ok(CallAnswer::Taken(None));
        } else if !run.has_ended() {
            return Ok(CallAnswer::Unfinished);
        }
        if !by_person {
            // A matrix cancels its other legs when one fails, and GitHub would re-run those too.
            let jobs = self.jobs_of(job, id).await.map_err(Failure::before_sending)?;
            let was_stopped =
                |it: &&RunJob| matches!(it.conclusion.as_deref(), Some("cancelled" | "timed_out"));
            if let Some(stopped) = jobs.iter().find(was_stopped) {
                let what = format!("job `{}` was stopped midway", sanitize(&stopped.name));
                return Err(Failure { cause: Cause::Invalid, what, wait: None });
            }
        }
        let reply = self.post(job, &format!("runs/{id}/rerun-failed-jobs")).await?;
        match reply.status {
            StatusCode::CREATED => Ok(CallAnswer::Taken(None)),
            _ => match self.run(job, id).await {
                Ok(run) if run.attempt > attempt => Ok(CallAnswer::Taken(None)),
                _ => Err(self.refusal(&reply)),
            },
        }
    }

    /// False if the run has already ended.
    pub(crate) async fn cancel(&self, job: &Job, id: u64, force: bool) -> Result<bool, Failure> {
        let verb = if force { "force-cancel" } else { "cancel" };
        let reply = self.post(job, &format!("runs/{id}/{verb}")).await?;
        match reply.status {
            StatusCode::ACCEPTED => Ok(true),
            StatusCode::CONFLICT => Ok(false),
            _ => Err(self.refusal(&reply)),
        }
    }

    pub(crate) async fn run(&self, job: &Job, id: u64) -> Result<Run, Failure> {
        runs::one(&self.ok(job, &format!("/actions/runs/{id}")).await?).map_err(Failure::unreadable)
    }

    /// The job's workflow; if it names none, that of `run`.
    pub(crate) async fn workflow_file(
        &self,
        job: &Job,
        run: Option<u64>,
    ) -> Result<Option<WorkflowFile>, Failure> {
        #[derive(Deserialize)]
        struct Body {
            path: String,
        }
        let (None, Some(id)) = (job.workflow(), run) else { return Ok(job.workflow().cloned()) };
        let body = absent_if_not_found(self.json(job, &format!("/actions/runs/{id}")).await)?;
        Ok(body.and_then(|Body { path }| path.split('@').next()?.to_owned().try_into().ok()))
    }

    /// The workflow as the job runs it, and its form. `None` if there is no such file.
    pub(crate) async fn workflow(
        &self,
        job: &Job,
        file: &WorkflowFile,
    ) -> Result<Option<(Workflow, Form)>, Failure> {
        #[derive(Deserialize)]
        struct Repository {
            default_branch: String,
        }
        let git_ref = match &job.target {
            Target::Workflow { git_ref, .. } => git_ref.clone(),
            Target::Event { .. } => self.json::<Repository>(job, "").await?.default_branch,
        };
        let path = workflow::contents_path(&job.repo, file.as_str());
        let reply = self.get(job, &format!("{path}?ref={}", encode(&git_ref)), None).await?;
        let Some(reply) = absent_if_not_found(self.expect_ok(reply))? else { return Ok(None) };
        let workflow = Workflow::from_contents(&reply).map_err(Failure::unreadable)?;
        let fields = workflow.inputs().iter().map(|input| input.name.clone()).collect();
        Ok(Some((workflow, Form { file: file.clone(), git_ref, fields })))
    }

    /// The runner's configuration at `git_ref`.
    pub(crate) async fn runner_file(
        &self,
        job: &Job,
        path: &str,
        git_ref: &str,
    ) -> Result<RunnerFile<Rule>, Failure> {
        let parts = path.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
        let place: String = parts.map(|part| format!("/{}", encode(part))).collect();
        let contents: Contents =
            self.json(job, &format!("/contents{place}?ref={}", encode(git_ref))).await?;
        let bytes = contents.bytes().map_err(Failure::unreadable)?;
        let text = String::from_utf8_lossy(&bytes);
        RunnerFile::read_to_redo(&Document::new(path, text.trim_start_matches('\u{feff}')))
            .map_err(|problem| Failure::unreadable(sanitize(&problem.to_string())))
    }

    /// The jobs of the run's latest attempt.
    pub(crate) async fn jobs_of(&self, job: &Job, run: u64) -> Result<Vec<RunJob>, Failure> {
        #[derive(Deserialize)]
        struct Page {
            jobs: Vec<RunJob>,
        }
        let mut jobs = Vec::new();
        for page in 1..=MAX_JOB_PAGES {
            let path = format!("/actions/runs/{run}/jobs?per_page=100&page={page}");
            let reply = self.ok(job, &path).await?;
            jobs.extend(reply.json::<Page>().map_err(Failure::unreadable)?.jobs);
            if !reply.has_next_page() {
                break;
            }
        }
        Ok(jobs)
    }

    pub(crate) async fn log(&self, job: &Job, id: u64) -> Result<Vec<u8>, Failure> {
        let path = format!("/repos/{}/actions/jobs/{id}/logs", job.repo);
        let reply = self.get(job, &path, None).await?;
        let Some(url) = reply.header("location").filter(|_| reply.status == StatusCode::FOUND)
        else {
            return Err(Failure::of(&reply, self.clock.now()));
        };
        // The address is signed: it is never shown, and its host refuses GitHub's token.
        let response = shared::http::client()?.get(url).send().await;
        let response = response.map_err(shared::http::no_reply)?;
        match response.status() {
            StatusCode::OK => Ok(shared::http::body(response, MAX_LOG_BYTES).await?),
            status => Err(Failure::unreadable(format!("the log's host answered {status}"))),
        }
    }

    /// `tail` goes on from the repository's address.
    pub(crate) async fn json<T: DeserializeOwned>(
        &self,
        job: &Job,
        tail: &str,
    ) -> Result<T, Failure> {
        self.ok(job, tail).await?.json().map_err(Failure::unreadable)
    }

    async fn ok(&self, job: &Job, tail: &str) -> Result<Reply, Failure> {
        self.expect_ok(self.get(job, &format!("/repos/{}{tail}", job.repo), None).await?)
    }

    fn expect_ok(&self, reply: Reply) -> Result<Reply, Failure> {
        match reply.status {
            StatusCode::OK => Ok(reply),
            _ => Err(Failure::of(&reply, self.clock.now())),
        }
    }

    async fn post(&self, job: &Job, tail: &str) -> Result<Reply, Failure> {
        let _turn = self.dispatches.take(&job.repo).await;
        let (path, body): (_, Value) = (format!("/repos/{}/actions/{tail}", job.repo), json!({}));
        self.request(job, async |client| client.send(Method::POST, &path, &body).await).await
    }

    /// GitHub also answers 403 for a run that is unfinished or too old.
    fn refusal(&self, reply: &Reply) -> Failure {
        let (failure, message) = (Failure::of(reply, self.clock.now()), reply.message());
        let is_about_rights = ["not accessible", "rights"].iter().any(|it| message.contains(it));
        match failure.cause {
            Cause::Permission if !is_about_rights => {
                Failure { cause: Cause::Invalid, what: sanitize(&reply.to_string()), wait: None }
            }
            _ => failure,
        }
    }
}

fn absent_if_not_found<T>(read: Result<T, Failure>) -> Result<Option<T>, Failure> {
    match read {
        Err(Failure { cause: Cause::NotFound, .. }) => Ok(None),
        read => read.map(Some),
    }
}
