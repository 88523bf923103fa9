//! The note that `begin` leaves for `finish`, in the job's own temporary folder.
//!
//! The jobs of a matrix share a run id and an attempt, so those alone cannot tell the job that
//! won the claim from one that lost it.

use std::path::PathBuf;

use shared::cli::Stop;
use shared::github::encode;

use super::start::BatchRun;
use crate::actions::variable;

pub(super) enum Receipt {
    Won {
        token: String,
    },
    Lost,
    /// `begin` ran in another job, or outside GitHub Actions.
    Absent,
}

fn path(BatchRun { batch, request, run, .. }: &BatchRun) -> Option<PathBuf> {
    let id = encode(run.id.as_deref().unwrap_or_default());
    let name = format!("runner-claim-{}-{}-{id}-{}", batch.name, request.environment, run.attempt);
    Some(PathBuf::from(variable("RUNNER_TEMP")?).join(name))
}

/// Notes that this job has no claim, unless it has one; with a `token`, that it has that one.
pub(super) fn write(batch_run: &BatchRun, token: Option<&str>) -> Result<(), Stop> {
    let Some(path) = path(batch_run).filter(|path| token.is_some() || !path.exists()) else {
        return Ok(());
    };
    std::fs::write(&path, token.unwrap_or_default()).map_err(|error| {
        Stop::failed(format!("cannot write {}: {error}; check RUNNER_TEMP", path.display()))
    })
}

pub(super) fn read(batch_run: &BatchRun) -> Receipt {
    match path(batch_run).and_then(|path| std::fs::read_to_string(path).ok()) {
        Some(token) if token.is_empty() => Receipt::Lost,
        Some(token) => Receipt::Won { token },
        None => Receipt::Absent,
    }
}
