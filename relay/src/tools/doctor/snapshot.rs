//! What GitHub says about one repository, as one credential sees it.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta};
use futures_util::future::join_all;
use relay_core::{Cause, Failure};
use serde::Deserialize;
use shared::github::{Reply, WorkflowPage};
use shared::text::sanitize;
use shared::time::{Clock, Timestamp};

use super::branch_rules::{self, BranchRule};
use super::reader::{Depth, Reader};
use super::rules::steering;
use super::runner_file::RemoteFile;
use crate::config::{Job, Target};
use crate::github::Clients;
use crate::github::workflow::{self, Workflow};

const FOLDER: &str = ".github/workflows";
/// Each file costs a request. The self-check leaves a larger repository to `relay doctor`.
const DAILY_FILES: usize = 20;
const MAX_FILES: usize = 300;
const PER_PAGE: usize = 100;

pub(super) struct Snapshot<'a> {
    /// Never empty.
    pub(super) jobs: Vec<&'a Job>,
    pub(super) repository: Result<Repository, Failure>,
    /// How far this host's clock is ahead of GitHub's, at the least.
    pub(super) clock_ahead: Option<TimeDelta>,
}

pub(super) struct Repository {
    pub(super) metadata: Metadata,
    /// As GitHub wrote it.
    pub(super) token_expiry: Option<String>,
    /// Only a classic token has these.
    pub(super) scopes: Option<Vec<String>>,
    /// Each workflow's `state`, by file name. This needs Actions: read.
    pub(super) states: Result<BTreeMap<String, String>, Failure>,
    /// This needs Contents: read.
    pub(super) workflows: Result<Workflows, Failure>,
    /// The runner's configurations, by path.
    pub(super) runner_files: BTreeMap<String, Result<Option<RemoteFile>, String>>,
    /// On the state branch. Only a full check reads them, and only if records are kept there.
    pub(super) branch_rules: Option<Result<Vec<BranchRule>, Failure>>,
    /// Whether runs may be steered. Only a full check asks.
    pub(super) steering: Option<Result<(), Failure>>,
}

/// octocrab's `Repository` makes each of these optional, and is strict about URLs we never read.
#[derive(Deserialize)]
pub(super) struct Metadata {
    pub(super) private: bool,
    #[serde(default)]
    pub(super) archived: bool,
    pub(super) default_branch: String,
}

/// The workflow files on the default branch.
#[derive(Default)]
pub(super) struct Workflows {
    pub(super) read: BTreeMap<String, Workflow>,
    /// Those that are there and were not read or understood, and why.
    pub(super) unread: BTreeMap<String, String>,
}

impl Workflows {
    /// The workflows that the job's dispatch starts.
    pub(super) fn listeners(&self, job: &Job) -> impl Iterator<Item = (&str, &Workflow)> {
        let all = self.read.iter().map(|(name, workflow)| (name.as_str(), workflow));
        all.filter(move |(name, workflow)| match &job.target {
            Target::Event { event_type, .. } => workflow.listens_for(event_type),
            Target::Workflow { file, .. } => {
                *name == file.as_str() && workflow.has_workflow_dispatch()
            }
        })
    }

    /// The listener that runs the batch: the one that the job names, else the likeliest.
    pub(super) fn main(&self, job: &Job) -> Option<(&str, &Workflow)> {
        self.listeners(job).max_by_key(|(name, workflow)| {
            let is_named = job.workflow().is_some_and(|file| file.as_str() == *name);
            let is_choosy = workflow.listener().is_some_and(|it| !it.types.is_empty());
            (is_named, workflow.runner_use(), is_choosy)
        })
    }
}

impl<'a> Snapshot<'a> {
    pub(super) async fn take(
        clients: &Clients,
        jobs: &[&'a Job],
        clock: Clock,
        depth: Depth,
    ) -> Self {
        let reader = Reader { clients, job: jobs[0], clock };
        let asked = clock.now();
        let reply = clients.get(reader.job, &format!("/repos/{}", reader.job.repo), None).await;
        let clock_ahead = reply.as_ref().ok().and_then(|reply| {
            let theirs = DateTime::parse_from_rfc2822(reply.header("date")?).ok()?.to_utc();
            Some(least_lead(asked, clock.now(), theirs))
        });
        let repository = match reply.and_then(|reply| reader.accept(reply)) {
            Ok(reply) => reader.repository(&reply, jobs, depth).await,
            Err(failure) => Err(failure),
        };
        Self { jobs: jobs.to_vec(), repository, clock_ahead }
    }

    /// One that stands for the repository and the credential.
    pub(super) fn job(&self) -> &'a Job {
        self.jobs[0]
    }
}

/// GitHub read its clock at some time during the request, and dropped the fraction of a second.
fn least_lead(asked: Timestamp, answered: Timestamp, theirs: Timestamp) -> TimeDelta {
    (asked - theirs - TimeDelta::seconds(1)).max(TimeDelta::zero())
        + (answered - theirs).min(TimeDelta::zero())
}

impl Reader<'_> {
    async fn repository(
        &self,
        reply: &Reply,
        jobs: &[&Job],
        depth: Depth,
    ) -> Result<Repository, Failure> {
        let metadata = reply.json().map_err(Failure::unreadable)?;
        let (states, workflows) = tokio::join!(self.states(), self.workflows(jobs, depth));
        let workflows = match workflows {
            // A 404 alone may be a refusal in disguise. With Actions agreeing, there is no folder.
            Err(Failure { cause: Cause::NotFound, .. })
                if states.as_ref().is_ok_and(|it| it.values().all(|state| state == "deleted")) =>
            {
                Ok(Workflows::default())
            }
            other => other,
        };
        let mut runner_files = BTreeMap::new();
        if let Ok(workflows) = &workflows {
            for call in jobs.iter().filter_map(|job| workflows.main(job)?.1.runner_call()) {
                let path = call.config_or_default();
                if !runner_files.contains_key(path) {
                    runner_files
                        .insert(path.to_owned(), RemoteFile::fetch(self, path, depth).await);
                }
            }
        }
        let keeps_records = |it: &RemoteFile| it.file.keeps_records_in(Some(&self.job.repo));
        let branch_rules = match depth {
            Depth::Full if runner_files.values().flatten().flatten().any(keeps_records) => {
                Some(branch_rules::fetch(self).await)
            }
            _ => None,
        };
        let steering = match depth {
            Depth::Full => Some(steering::probe(self.clients, self.job).await),
            Depth::Daily => None,
        };
        let scopes = |list: &str| list.split(',').map(|scope| scope.trim().to_owned()).collect();
        Ok(Repository {
            metadata,
            token_expiry: reply.header("github-authentication-token-expiration").map(sanitize),
            scopes: reply.header("x-oauth-scopes").map(scopes),
            states,
            workflows,
            runner_files,
            branch_rules,
            steering,
        })
    }

    async fn states(&self) -> Result<BTreeMap<String, String>, Failure> {
        let mut states = BTreeMap::new();
        for page in 1..=MAX_FILES / PER_PAGE {
            let path = format!("actions/workflows?per_page={PER_PAGE}&page={page}");
            let WorkflowPage { workflows } = self.json(&path).await?;
            states.extend(workflows.iter().filter_map(|listed| {
                Some((listed.file_name()?.to_owned(), sanitize(&listed.state)))
            }));
            if workflows.len() < PER_PAGE {
                break;
            }
        }
        Ok(states)
    }

    /// The files that jobs name come first, and for the self-check they are usually enough.
    async fn workflows(&self, jobs: &[&Job], depth: Depth) -> Result<Workflows, Failure> {
        #[derive(Deserialize)]
        struct Entry {
            name: String,
        }
        let entries: Vec<Entry> = self.json(&format!("contents/{FOLDER}")).await?;
        let is_named = |name: &String| {
            jobs.iter().filter_map(|job| job.workflow()).any(|file| file.as_str() == name)
        };
        let (named, others): (Vec<_>, Vec<_>) = entries
            .into_iter()
            .map(|entry| entry.name)
            .filter(|name| name.ends_with(".yml") || name.ends_with(".yaml"))
            .partition(is_named);

        let mut workflows = Workflows::default();
        self.read_into(&mut workflows, &named).await;
        let is_settled = |job: &&Job| {
            matches!(job.target, Target::Workflow { .. }) || workflows.main(job).is_some()
        };
        let limit = match depth {
            Depth::Daily if jobs.iter().all(is_settled) => 0,
            Depth::Daily => DAILY_FILES,
            Depth::Full => MAX_FILES,
        };
        let (wanted, left) = others.split_at(limit.min(others.len()));
        self.read_into(&mut workflows, wanted).await;
        let why = || format!("no more than {limit} workflows are read");
        workflows.unread.extend(left.iter().map(|name| (name.clone(), why())));
        Ok(workflows)
    }

    async fn read_into(&self, workflows: &mut Workflows, names: &[String]) {
        let read = async |name: &String| {
            let reply = self.get(&workflow::contents_path(&self.job.repo, name)).await;
            Workflow::from_contents(&reply.map_err(|failure| failure.what)?)
        };
        for (name, outcome) in names.iter().zip(join_all(names.iter().map(read)).await) {
            match outcome {
                Ok(workflow) => drop(workflows.read.insert(name.clone(), workflow)),
                Err(why) => drop(workflows.unread.insert(name.clone(), why)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_answer_is_not_taken_for_a_wrong_clock() {
        let at = |seconds| Timestamp::UNIX_EPOCH + TimeDelta::seconds(seconds);
        let lead = |theirs| least_lead(at(100), at(160), at(theirs)).num_seconds();
        assert_eq!([59, 99, 130, 160, 200].map(lead), [40, 0, 0, 0, -40]);
    }
}
