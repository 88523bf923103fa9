//! `relay ping`

use std::collections::HashSet;

use futures_util::future::join_all;
use http::StatusCode;
use serde::Serialize;
use shared::cli::{Exit, print_json};
use shared::github::Repo;
use shared::say;
use shared::time::Clock;

use super::Global;
use crate::config::{Config, Job};
use crate::github::Hub;
use relay_core::alerts::likely_cause;
use relay_core::{Cause, Failure};

const CAVEAT: &str =
    "This reads only metadata, so it does not prove write access; `relay send JOB` does.";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The default is every job
    job: Option<String>,
}

#[derive(Serialize)]
struct Reach<'a> {
    repo: &'a Repo,
    ok: bool,
    error: Option<String>,
    hint: String,
    #[serde(skip)]
    exit: Exit,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    // Calendars play no part, so one that is still to be downloaded is no obstacle.
    let config = Config::for_checking(&global.config)?;
    config.problems.check()?;
    let (hub, mut seen) = (Hub::new(&config, Clock::System), HashSet::new());
    let jobs = config
        .select(args.job.as_deref())?
        .iter()
        .filter(|job| seen.insert((&job.repo, &job.credential)));
    let reached = join_all(jobs.map(|job| reach(&hub, job))).await;
    if global.json {
        print_json(&reached)?;
    } else {
        for Reach { repo, error, hint, .. } in &reached {
            match error {
                None => say!("{repo}  reached"),
                Some(error) => say!("{repo}  {error}\n  {hint}"),
            }
        }
        say!("{CAVEAT}");
    }
    Ok(reached.iter().map(|reach| reach.exit).max().unwrap_or_default())
}

async fn reach<'a>(hub: &Hub, job: &'a Job) -> Reach<'a> {
    let repo = &job.repo;
    let failure = match hub.get(job, &format!("/repos/{repo}"), None).await {
        Ok(reply) if reply.status == StatusCode::OK => {
            return Reach {
                repo,
                ok: true,
                error: None,
                hint: CAVEAT.to_owned(),
                exit: Exit::Done,
            };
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
