//! What became of a slot. Everything that shows a slot as done or not done asks [`verdict`].
//!
//! Where there is a record, only a claim for the slot, with its params, proves that the batch ran,
//! whoever made the claim. The runs tell what the record cannot: why nothing claimed the slot, and
//! that a claim's run has died.

mod by_record;
mod by_runs;
mod by_skip;
mod evidence;
mod run;
mod state;

pub use by_record::{by_record, claim_of};
use by_runs::deciding_run;
pub use evidence::{Evidence, Expected, Request, STALE_READ, Source};
pub use run::{Run, RunInfo, RunState};
pub use state::{State, Verdict, recovery_form, task_recovery_form};

use crate::time::Timestamp;

/// `None` when the sources that answered cannot tell. Deadlines play no part.
pub fn verdict<E>(
    slot: &Expected,
    request: &Request,
    evidence: &Evidence<E>,
    now: Timestamp,
) -> Option<Verdict> {
    let record = evidence.record.seen().filter(|_| !request.asks_for_dry_run);
    let runs = evidence.runs.seen().map_or(&[][..], Vec::as_slice);
    let is_outdated = |found: &Verdict| {
        found.state == State::TurnedAway
            && found.run.started_at.is_some_and(|at| request.follows(at))
    };
    let recorded = record.and_then(|record| by_record(slot, record.as_ref()?, request.run_id));
    if let Some(found) = recorded.filter(|found| !is_outdated(found)) {
        return Some(beside_runs(found, runs, now));
    }
    let Some(run) = deciding_run(slot, request, evidence) else {
        if request.asks_for_dry_run && matches!(evidence.runs, Source::Unused) {
            return Some(State::Untraceable.into());
        }
        return (record.is_some() || evidence.runs.seen().is_some())
            .then(|| State::NotStarted.into());
    };
    let mut found = Verdict::of_run(run);
    found.run.is_unclaimed = record.is_some();
    // A `schedule` run may go on to claim the slot with other params, so it is not the slot's own.
    if run.scheduled && !matches!(evidence.record, Source::Unused) {
        found.run.id = None;
    }
    if run.state == RunState::Succeeded && request.asks_for_dry_run {
        found.note = "a dry run, as the job asks".to_owned();
    } else if run.state == RunState::Succeeded {
        let is_settled = request.has_waited || now - run.updated_at >= STALE_READ;
        found.state = match evidence.record {
            // The list may not yet show another sender's run, which took the claim from this one.
            Source::Unused if request.is_guarded && !is_settled => State::Running,
            Source::Unused => State::Succeeded,
            Source::Failed(_) => return None,
            Source::Seen(_) if is_settled => State::Unclaimed,
            Source::Seen(_) => State::Running,
        };
    }
    Some(found)
}

/// A run that was killed outright leaves its claim standing.
fn beside_runs(found: Verdict, runs: &[Run], now: Timestamp) -> Verdict {
    let has_died = |run: &&Run| {
        Some(run.id) == found.run.id
            && matches!(run.state, RunState::Cancelled | RunState::Failed(_))
            && now - run.updated_at >= STALE_READ
    };
    match runs.iter().find(has_died).filter(|_| found.state == State::Running) {
        Some(run) => Verdict { unfinished: found.unfinished, ..Verdict::of_run(run) },
        None => found,
    }
}
