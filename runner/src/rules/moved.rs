//! A change of calendar gives a cron occurrence another slot, but it is still the same work.

use shared::batch::Batch;
use shared::record::{Entry, Record};

use super::wanted::RunSlot;

/// The claim that had this slot's latest occurrence when that fell on another day.
///
/// A slot of which only earlier occurrences are claimed still has work of its own.
pub(super) fn earlier_claim<'a>(
    batch: &Batch,
    record: &'a Record,
    run_slot: &RunSlot,
) -> Option<&'a Entry> {
    let (at, date) = (run_slot.slot.at, run_slot.date_in(batch));
    let own_time = || date.and_time(batch.zone.local(at).time());
    let latest = run_slot.occurrences.map_or_else(own_time, |it| it.last);
    let has_it = |claim: &&Entry| {
        let by_date = claim.takes_date || run_slot.takes_date;
        claim.has_occurrence(latest, at) || (by_date && claim.has_occurrence_on(latest.date()))
    };
    // That a slot stands for its own time is only a guess. Under `offset = -1` Monday's claim has
    // Tuesday's occurrence, yet its sender named Tuesday as the next day with a slot.
    let was_announced = |claim: &Entry| {
        let of_its_day = record.claims.iter().filter(|other| other.date == claim.date);
        let next = of_its_day.filter_map(|other| other.next).max();
        claim.date < date && next.is_some_and(|next| batch.zone.date(next) == date)
    };
    let mut claims = record.claims.iter().filter(has_it);
    claims.find(|claim| run_slot.occurrences.is_some() || !was_announced(claim))
}
