//! What `finish` is told: how a job's steps ended, or how each job of a guarded workflow did.

use std::collections::BTreeSet;
use std::str::FromStr;

use clap::ValueEnum;
use shared::record::{BEGIN_JOB, CANCELLED_JOB, IN_PARTS};
use shared::text::sanitize;

use crate::rules::{Outcome, Trouble};

/// GitHub's four words for how something ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Status {
    Success,
    Failure,
    Cancelled,
    Skipped,
}

#[derive(Clone, Debug)]
pub(crate) enum Results {
    Steps(Status),
    Jobs(JobResults),
}

/// `NAME=STATUS` for each job, with white space between them.
#[derive(Clone, Debug)]
pub(crate) struct JobResults {
    jobs: Vec<Job>,
    began: bool,
    was_cancelled: bool,
}

#[derive(Clone, Debug)]
struct Job {
    name: String,
    in_parts: bool,
    status: Status,
}

impl FromStr for JobResults {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut results = Self { jobs: Vec::new(), began: true, was_cancelled: false };
        for word in text.split_whitespace() {
            let pair = word.split_once('=');
            let pair = pair.and_then(|(name, it)| Some((name, Status::from_str(it, false).ok()?)));
            let Some((name, status)) = pair else {
                return Err(format!(
                    "`{}` is not a job's name, `=` and its result; see that the job is in `needs`",
                    sanitize(word)
                ));
            };
            match name {
                BEGIN_JOB => results.began = status == Status::Success,
                CANCELLED_JOB => results.was_cancelled = status != Status::Skipped,
                _ => results.jobs.push(Job {
                    name: sanitize(name.trim_end_matches(IN_PARTS)),
                    in_parts: name.ends_with(IN_PARTS),
                    status,
                }),
            }
        }
        if results.jobs.is_empty() { Err("name at least one job".to_owned()) } else { Ok(results) }
    }
}

impl JobResults {
    fn with(&self, status: Status) -> Vec<&str> {
        self.jobs.iter().filter(|job| job.status == status).map(|job| &*job.name).collect()
    }

    /// A job that its own condition skips is not owed. After a cancellation, any skipped job may be.
    fn status(&self) -> Status {
        let any = |status| !self.with(status).is_empty();
        if any(Status::Failure) {
            Status::Failure
        } else if any(Status::Cancelled) || (self.was_cancelled && any(Status::Skipped)) {
            Status::Cancelled
        } else if any(Status::Success) {
            Status::Success
        } else {
            Status::Skipped
        }
    }

    fn outcome(&self) -> Outcome {
        let named = [(Status::Failure, "failed"), (Status::Cancelled, "cancelled")];
        let parts = named.into_iter().filter_map(|(status, word)| {
            let names = self.with(status);
            (!names.is_empty()).then(|| format!("{word}: `{}`", names.join("`, `")))
        });
        let trouble = Trouble::new(parts.collect::<Vec<_>>().join("; "));
        match self.status() {
            _ if !self.with(Status::Cancelled).is_empty() => Outcome::Interrupted(trouble),
            Status::Failure => Outcome::Failed(trouble),
            other => Results::Steps(other).outcome(),
        }
    }

    /// The jobs whose work, or part of it, a whole run would repeat.
    pub(super) fn worked(&self) -> BTreeSet<String> {
        let has_worked = |job: &&Job| match job.status {
            Status::Success | Status::Cancelled => true,
            Status::Failure => job.in_parts,
            Status::Skipped => false,
        };
        self.jobs.iter().filter(has_worked).map(|job| job.name.clone()).collect()
    }
}

impl Results {
    pub(super) fn status(&self) -> Status {
        match self {
            Self::Steps(status) => *status,
            Self::Jobs(jobs) => jobs.status(),
        }
    }

    /// Whether they can be the results of work that an earlier attempt's `begin` let through.
    pub(super) fn follow_a_claim(&self) -> bool {
        match self {
            Self::Steps(status) => *status != Status::Skipped,
            Self::Jobs(jobs) => jobs.began,
        }
    }

    pub(super) fn outcome(&self) -> Outcome {
        match self {
            Self::Jobs(jobs) => jobs.outcome(),
            Self::Steps(Status::Success) => Outcome::Succeeded,
            Self::Steps(Status::Failure) => {
                Outcome::Failed(Trouble::new("a step of the workflow failed"))
            }
            Self::Steps(Status::Cancelled) => {
                Outcome::Interrupted(Trouble::new("the run was cancelled"))
            }
            Self::Steps(Status::Skipped) => {
                Outcome::Failed(Trouble::new("all of the work was skipped"))
            }
        }
    }
}
