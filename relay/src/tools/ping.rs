//! Reaching each job's repository.

use std::collections::HashSet;

use futures_util::future::join_all;
use http::StatusCode;
use relay_core::alerts::likely_cause;
use relay_core::{Cause, Failure};
use serde::Serialize;
use shared::cli::{Exit, Stop};
use shared::github::Repo;
use shared::time::Clock;

use crate::config::{Config, Job};
use crate::github::Clients;

pub(crate) const CAVEAT: &str =
    "This reads only metadata, so it does not prove write access; `relay send JOB` does.";

#[derive(Serialize)]
pub(crate) struct Reach<'a> {
    pub(crate) repo: &'a Repo,
    pub(crate) ok: bool,
    pub(crate) error: Option<String>,
    pub(crate) hint: String,
    #[serde(skip)]
    pub(crate) exit: Exit,
}

/// Tries each pair of repository and credential once, for one job or all.
pub(crate) async fn ping<'a>(
    config: &'a Config,
    job: Option<&str>,
) -> Result<Vec<Reach<'a>>, Stop> {
    config.problems.check()?;
    let (clients, mut seen) = (Clients::new(config, Clock::System), HashSet::new());
    let jobs = config
        .pick_or_all(job)?
        .into_iter()
        .filter(|job| seen.insert((&job.repo, &job.credential)));
    Ok(join_all(jobs.map(|job| reach(&clients, job))).await)
}

async fn reach<'a>(clients: &Clients, job: &'a Job) -> Reach<'a> {
    let repo = &job.repo;
    let failure = match clients.get(job, &format!("/repos/{repo}"), None).await {
        Ok(reply) if reply.status == StatusCode::OK => {
            return Reach { repo, ok: true, error: None, hint: CAVEAT.into(), exit: Exit::Done };
        }
        Ok(reply) => Failure::of(&reply, Clock::System.now()),
        Err(failure) => failure,
    };
    let hint = match failure.cause {
        Cause::Permission => {
            format!("Give the credential access to {repo}; an organisation may have to approve it.")
        }
        cause => likely_cause(job, cause).en,
    };
    Reach { repo, ok: false, error: Some(failure.what), hint, exit: failure.cause.exit() }
}
