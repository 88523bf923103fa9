//! `finish` takes its run's claim up again, where `begin` did not run in this attempt.
//!
//! It starts no work, so it neither waits for another slot nor closes one.

use chrono::{SubsecRound, TimeDelta};
use shared::alert::Heard;
use shared::record::{Entry, EntryState, Holder, Record, TaskState};
use shared::time::Timestamp;

use super::change::Change;
use super::event::Run;

/// The outcome is saved next. If that fails, the claim must not hold later slots up for long.
const TIME_TO_SAVE: TimeDelta = TimeDelta::minutes(10);

/// The slot that this run holds from an earlier attempt, or whose jobs outlasted their claim.
pub(crate) fn left_behind<'a>(run: &Run, record: &'a Record) -> Option<&'a Entry> {
    record.claims.iter().find(|Entry { holder, state, jobs, .. }| {
        let has_expired = *state == EntryState::Interrupted && jobs.is_some();
        (run.id.is_some() && holder.run_id == run.id)
            && *state != EntryState::Succeeded
            && (holder.attempt < run.attempt || (has_expired && holder.attempt == run.attempt))
    })
}

/// Makes [`left_behind`] a running claim of this attempt, which [`super::Claim::resume`] finds.
pub(crate) fn take_up(run: &Run, record: Option<&Record>, now: Timestamp) -> Change<()> {
    let Some(record) = record else { return Change::Stale };
    let Some(left) = left_behind(run, record) else { return Change::Settled(()) };
    let (mut next, now) = (record.clone(), now.trunc_subsecs(0));
    for entry in next.claims.iter_mut().filter(|entry| entry.slot == left.slot) {
        (entry.state, entry.finished_at) = (EntryState::Running, None);
        entry.tasks.values_mut().for_each(|row| row.state = TaskState::Running);
        entry.holder = Holder {
            attempt: run.attempt,
            token: run.token.clone(),
            writes: 0,
            started_at: now,
            expires_at: now + TIME_TO_SAVE,
            heard: Heard::default(),
            ..left.holder.clone()
        };
    }
    Change::write(next)
}
