//! What the record says of a slot.

use super::evidence::Expected;
use super::run::RunInfo;
use super::state::{State, Verdict};
use crate::record::{Entry, Record};
use crate::same_date::UsedDate;
use crate::text::sanitize;

/// `None` if the record has no word of it. `own_run` is the run that is known to be the slot's.
pub fn by_record(slot: &Expected, record: &Record, own_run: Option<u64>) -> Option<Verdict> {
    match find_claim(slot, record, own_run) {
        None => turned_away(slot, record),
        Some(Ok(claim)) => Some(Verdict::of_claim(claim)),
        Some(Err(note)) => Some(Verdict { note, ..State::Displaced.into() }),
    }
}

/// The claim that [`by_record`] goes by, if that is the slot's own work.
pub fn claim_of<'a>(
    slot: &Expected,
    record: &'a Record,
    own_run: Option<u64>,
) -> Option<&'a Entry> {
    find_claim(slot, record, own_run)?.ok()
}

/// The error says which other work has the slot's place.
fn find_claim<'a>(
    slot: &Expected,
    record: &'a Record,
    own_run: Option<u64>,
) -> Option<Result<&'a Entry, String>> {
    let find = |test: &dyn Fn(&Entry) -> bool| record.claims.iter().find(|claim| test(claim));
    let same_work = find(&|claim| claim.slot.at == slot.slot.at).or_else(|| {
        let local = slot.occurrence?;
        find(&|claim| claim.has_occurrence(local, slot.slot.at))
    });
    let same_date = || {
        find(&|claim| claim.used_date().covers(slot.date, false)).or_else(|| {
            let date = slot.occurrence?.date();
            find(&|claim| claim.takes_date && claim.has_occurrence_on(date))
        })
    };
    let claim = same_work.or_else(same_date)?;
    // The job may have been edited since it sent that run. Another job's run can be known as the
    // slot's too, if it was turned away at the same instant.
    if own_run.is_some() && claim.holder.run_id() == own_run && claim.slot == *slot.slot {
        return Some(Ok(claim));
    }
    // `schedule` and the form name a slot after the batch. Any other name is another job's slot.
    let is_its_date =
        slot.is_only_of_date && [&slot.slot.job, &record.batch].contains(&&claim.slot.job);
    let note = match differing_param(slot, claim) {
        _ if same_work.is_none() && !is_its_date => {
            format!("the batch runs once a date, and {} went to {}", slot.date, claim.slot)
        }
        Some((name, value)) => {
            let param = sanitize(&format!("{name} = {value}"));
            format!("the batch runs once a slot, and {} has run it with `{param}`", claim.slot)
        }
        None => return Some(Ok(claim)),
    };
    Some(Err(note))
}

fn differing_param<'a>(slot: &Expected, claim: &'a Entry) -> Option<(&'a String, &'a String)> {
    claim.params.iter().find(|(name, claimed)| match slot.params.get(*name) {
        Some(given) => given != *claimed,
        None => claim.custom_params.contains(*name),
    })
}

fn turned_away(slot: &Expected, record: &Record) -> Option<Verdict> {
    let skipped = record.skipped.iter().rfind(|skipped| {
        let used = UsedDate { date: skipped.date, takes_date: skipped.takes_date, one_off: false };
        skipped.slot.at == slot.slot.at || (slot.is_only_of_date && used.covers(slot.date, false))
    })?;
    let run = RunInfo {
        id: skipped.run_id.as_deref().and_then(|id| id.parse().ok()),
        url: skipped.run_url.clone(),
        started_at: Some(skipped.at),
        finished_at: Some(skipped.at),
        is_unclaimed: true,
    };
    Some(Verdict { run, ..State::TurnedAway.into() })
}
