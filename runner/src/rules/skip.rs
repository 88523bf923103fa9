//! A slot that a person has skipped is not claimed, whoever sends it.

use shared::allowlist::{Mode, Refusal};
use shared::batch::Batch;
use shared::record::Record;
use shared::skips::{Skip, Skips};
use shared::slot::Slot;
use shared::time::Timestamp;

use super::acquire::ClaimResult;
use super::change::Change;
use super::derive::Request;
use super::event::Run;
use super::wanted::Wanted;

/// What [`super::acquire`] decided, once the batch's skips have had their say.
pub fn heed_skips(
    decided: Change<ClaimResult>,
    skips: &Skips,
    batch: &Batch,
    request: &Request,
    run: &Run,
) -> Change<ClaimResult> {
    let wanted = request.wanted.run_slot().map(|it| &it.slot);
    let claimed = match &decided {
        Change::Write(record) => record.claims.iter().find(|it| it.holder.token == run.token),
        Change::Settled(ClaimResult::NotFound(_)) => None,
        _ => return decided,
    };
    let slot = claimed.map(|entry| &entry.slot).or(wanted);
    if let Some((slot, skip)) = slot.and_then(|slot| Some((slot, skips.covering(slot.at)?))) {
        return Change::Settled(send_away(slot, skip, request, run));
    }
    let Change::Write(mut record) = decided else { return decided };
    note_skips(&mut record, skips, batch, run);
    Change::Write(record)
}

/// A timer's run ends green, like a duplicate. A person goes by the run's colour, so theirs does not.
fn send_away(slot: &Slot, skip: &Skip, request: &Request, run: &Run) -> ClaimResult {
    let is_timers = request.automatic || matches!(request.wanted, Wanted::Slot(_));
    if is_timers && request.mode != Mode::Recovery && !run.is_rerun() {
        return ClaimResult::Skipped(slot.clone(), skip.note());
    }
    let message = format!(
        "{slot} is skipped: {}; to run it, first undo that with `relay skip --undo`",
        skip.note()
    );
    ClaimResult::Refused(Refusal::new("slot_skipped", message))
}

/// The deadline that a success sets goes by the claim's `next`, so that passes over skipped slots.
fn note_skips(record: &mut Record, skips: &Skips, batch: &Batch, run: &Run) {
    record.heeds_skips = true;
    record.skips_revision = record.skips_revision.max(skips.revision);
    let Some(claim) = record.claims.iter_mut().find(|it| it.holder.token == run.token) else {
        return;
    };
    let next = claim.next.or_else(|| slot_after(batch, claim.slot.at));
    if let Some(skipped) = next.filter(|next| skips.covering(*next).is_some()) {
        claim.next = first_to_run(batch, skips, skipped).or(claim.next);
    }
}

/// The slot `at` if it is to run, or else the first after it that is.
pub(super) fn first_to_run(batch: &Batch, skips: &Skips, at: Timestamp) -> Option<Timestamp> {
    // The relay may know of more days off, and the schedule may have been edited since.
    skips.first_to_run(at, |skip| skip.next.max(slot_after(batch, skip.to)))
}

fn slot_after(batch: &Batch, at: Timestamp) -> Option<Timestamp> {
    Some(batch.schedule.as_ref()?.after(at).next()?.ok()?.at)
}
