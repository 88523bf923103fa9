//! Waiting for a run to end.

use std::time::Duration;

use relay_core::{Cause, Run, RunState, SlotRow, Status};
use shared::slot::Slot;
use shared::time::Timestamp;
use tokio::time::sleep;

use crate::config::Job;
use crate::engine::Relay;
use crate::github::{Clients, Observer};

/// Polls start quick, for a short run, and slow down to this.
const SLOWEST_POLL: Duration = Duration::from_secs(15);

pub(super) fn delays() -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(Duration::from_millis(500)), |delay| {
        Some((*delay * 3 / 2).min(SLOWEST_POLL))
    })
}

/// Follows a slot, and any repair of it, until it has ended or passed a deadline, and gives its row.
pub(crate) async fn await_end(
    relay: &Relay,
    job: &Job,
    slot: &Slot,
) -> anyhow::Result<Option<SlotRow>> {
    let finish_within = job.follow.clone().unwrap_or_default().finish_within.0;
    for delay in delays() {
        let is_pending = |row: &SlotRow| {
            row.is_followed()
                && matches!(row.status(), Status::Sent | Status::Unknown | Status::Running)
                && row
                    .sent_at()
                    .is_some_and(|sent| relay.clock.now() < sent + finish_within + SLOWEST_POLL * 4)
        };
        let row = relay.ledger.slot(slot)?;
        let is_repaired = |row: &SlotRow| job.follow.is_some() && row.repairs.pending().is_some();
        if !row.is_some_and(|row| is_pending(&row) || is_repaired(&row)) {
            break;
        }
        sleep(delay).await;
        relay.follow(job).await?;
    }
    Ok(relay.ledger.slot(slot)?)
}

/// Waits for the job's other slots that are under way, since the runner takes one at a time.
pub(crate) async fn await_others(relay: &Relay, job: &Job, slot: &Slot) -> anyhow::Result<()> {
    for row in relay.ledger.job_state(&job.name)?.open.iter().filter(|row| row.slot != *slot) {
        await_end(relay, job, &row.slot).await?;
    }
    Ok(())
}

/// Waits for the run of a dispatch that the ledger does not follow. Gives it as it stood at its end
/// or at a deadline, `None` if none came, and an error if the runs cannot be read.
pub(crate) async fn await_run(
    clients: &Clients,
    job: &Job,
    slot: &Slot,
    run_id: Option<u64>,
    now: impl Fn() -> Timestamp,
) -> Result<Option<Run>, String> {
    let file = job
        .workflow()
        .ok_or("the job names no workflow; add `follow = { workflow = \"FILE\" }`")?;
    let (follow, id, sent) = (job.follow.clone().unwrap_or_default(), slot.to_string(), now());
    let mut run = None;
    for delay in delays() {
        sleep(delay).await;
        match Observer::new(clients, None).runs(job, file, sent, run_id.as_slice()).await {
            Ok(runs) => {
                run = runs.into_iter().find(|run| run.names(&id) || Some(run.id) == run_id).or(run)
            }
            Err(failure) if failure.cause == Cause::Permission => {
                return Err("the token lacks Actions: read".to_owned());
            }
            Err(failure) if failure.cause.is_refusal() || now() > sent + follow.start_within.0 => {
                return Err(failure.what);
            }
            Err(failure) => tracing::warn!("cannot read the runs: {}", failure.what),
        }
        let limit = match run.as_ref().map(|run| &run.state) {
            None | Some(RunState::Queued) => follow.start_within,
            Some(RunState::InProgress) => follow.finish_within,
            Some(_) => break,
        };
        if now() > sent + limit.0 {
            break;
        }
    }
    Ok(run)
}
