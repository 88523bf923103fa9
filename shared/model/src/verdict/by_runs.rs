//! Of the runs for a slot, the one to go by.

use super::evidence::{Evidence, Expected, Request, Source};
use super::run::{Run, RunState};

pub(super) fn deciding_run<'a, E>(
    slot: &Expected,
    request: &Request,
    evidence: &'a Evidence<E>,
) -> Option<&'a Run> {
    // With no record to say otherwise, a run of any age may hold the claim.
    let all_count = request.is_guarded && matches!(evidence.record, Source::Unused);
    let is_outdated = |run: &Run| run.has_ended() && request.follows(run.updated_at);
    let runs = evidence.runs.seen()?.iter().filter(|run| all_count || !is_outdated(run));
    let id = slot.slot.to_string();
    let ours = |run: &&Run| run.names(&id) || Some(run.id) == request.run_id;
    // A person's run may be a dry run, or in `dev`, so it cannot stand in for the dispatch's.
    let is_persons = |run: &Run| run.by_form && !request.by_form;
    let newest = runs.clone().find(|run| ours(run) && !is_persons(run))?;
    // A duplicate that lost the claim concludes `success`, whatever `guard` says, so a success
    // counts only when every run that could hold the claim has one. Those are ours, and a
    // `schedule` run that was made before ours ended. It takes its slot as it leaves the queue,
    // so it may be older than the slot.
    let rival = |run: &&Run| {
        run.scheduled && run.created_at <= newest.updated_at && run.updated_at >= slot.slot.at
    };
    runs.filter(|run| ours(run) || rival(run)).min_by_key(|run| match run.state {
        RunState::InProgress => 0,
        RunState::Failed(_) => 1,
        RunState::Queued => 2,
        RunState::Cancelled => 3,
        RunState::Succeeded => 4,
    })
}
