//! May the credential repair a slot? That takes Actions: write, which no read shows.

use relay_core::{Cause, Failure, STEERING_FIX};
use shared::cli::Exit;

use crate::config::Job;
use crate::github::Clients;
use crate::tools::doctor::finding::{Check, Finding};
use crate::tools::doctor::snapshot::Repository;

/// Far past every run's id, so that cancelling it changes nothing.
const NO_SUCH_RUN: u64 = (1 << 53) - 1;

/// GitHub checks the permission before it looks for the run, so "not found" is the good answer.
pub(in crate::tools::doctor) async fn probe(clients: &Clients, job: &Job) -> Result<(), Failure> {
    match clients.cancel(job, NO_SUCH_RUN, false).await {
        Err(failure) if failure.cause != Cause::NotFound => Err(failure),
        _ => Ok(()),
    }
}

pub(super) fn judge(job: &Job, repository: &Repository) -> Option<Finding> {
    let check = Check::new("token.repair", &job.name);
    let Failure { cause, what, .. } = match repository.steering.as_ref()? {
        Ok(()) => return Some(check.ok("GitHub does not refuse it Actions: write")),
        Err(failure) => failure,
    };
    Some(match cause {
        Cause::Permission if job.rerun > 0 => check
            .failed(format!("`rerun` cannot re-run anything: {what}"), STEERING_FIX)
            .exits(Exit::Credential),
        Cause::Permission => check.warning(
            format!("`recover`, `cancel` and `backfill --redo` would be refused: {what}"),
            STEERING_FIX,
        ),
        _ => check.not_made(what.as_str(), ""),
    })
}
