//! The checks: pure functions from what was seen to findings, a family a file.

mod chain;
pub(super) mod channel;
pub(super) mod clock;
mod fallback;
mod follow;
pub(super) mod host;
pub(super) mod repository;
mod route;
mod runner;
pub(super) mod sharing;
pub(super) mod state;
pub(super) mod steering;
pub(super) mod timer;
pub(super) mod token;
mod workflow;

use shared::github::ApiUrl;
use shared::time::Timestamp;

use self::route::Route;
use super::finding::{Check, Finding};
use super::snapshot::Snapshot;
use crate::config::Job;

/// Follows one job's path as far as it can be seen.
pub(super) fn job(job: &Job, snapshot: &Snapshot, api: &ApiUrl, now: Timestamp) -> Vec<Finding> {
    let Ok(repository) = &snapshot.repository else {
        let why = format!("{} was not reached, so nothing in it was checked", job.repo);
        return vec![Check::new("workflow.listens", &job.name).not_made(why, "")];
    };
    let mut findings = vec![token::write(job, repository), workflow::listens(job, repository)];
    findings.extend(steering::judge(job, repository));
    let Some(route) = Route::of(job, repository) else { return findings };
    findings.extend([workflow::enabled(route), workflow::schedule(route), workflow::guard(route)]);
    findings.extend(chain::judge(route));
    findings.extend(workflow::gate(route));
    findings.extend(workflow::platform(route));
    findings.extend(workflow::others(route));
    findings.extend(workflow::inputs(route));
    findings.extend(runner::judge(route, now));
    findings.extend(follow::judge(route, api));
    findings
}
