//! The dead man's switch: how it moves, and how it is read.

use chrono::TimeDelta;
use serde::Serialize;
use shared::batch::Batch;
use shared::record::{Entry, EntryState, Record, Success};
use shared::schedule::Due;
use shared::skips::Skips;
use shared::time::Timestamp;
use shared::verdict::{Expected, State, by_record};

use super::wanted::RunSlot;
use super::{moved, skip};

/// Allowed for days off that only the relay knows, after a run that it did not send. It covers a
/// week of holidays between two weekends.
const LONGEST_BREAK: TimeDelta = TimeDelta::days(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    InTime,
    Overdue,
    NoSuccess,
    /// The slot of the last success has been taken up again, and is not done any more.
    Failed,
}

pub fn health(batch: &Batch, record: Option<&Record>, skips: &Skips, now: Timestamp) -> Health {
    let Some((record, last)) = record.and_then(|it| Some((it, it.last_success.as_ref()?))) else {
        return Health::NoSuccess;
    };
    if deadline(batch, record, skips).is_none_or(|at| now > at) {
        return Health::Overdue;
    }
    let is_undone = |claim: &Entry| {
        let verdict = by_record(&Expected::from(claim), record, None);
        verdict.is_none_or(|it| it.state != State::Succeeded)
            && !claim.is_running(now)
            && skips.covering(claim.slot.at).is_none()
    };
    match record.claims.iter().find(|claim| claim.slot.at == last.slot.at) {
        Some(claim) if is_undone(claim) => Health::Failed,
        _ => Health::InTime,
    }
}

/// The stored deadline, unless the slot that it waits for has since become a duplicate, or been skipped.
pub fn deadline(batch: &Batch, record: &Record, skips: &Skips) -> Option<Timestamp> {
    let awaited = record.next_deadline? - batch.grace;
    let later = || {
        let schedule = batch.schedule.as_ref().filter(|_| batch.relay_calendar.is_none())?;
        let due = schedule.until(awaited).next()?.ok()?;
        let claim = moved::earlier_claim(batch, record, &RunSlot::at(batch, awaited))?;
        (due.at == awaited && claim.state == EntryState::Succeeded)
            .then(|| slots_to_run(batch, record, awaited).next())?
    };
    let awaited = later().map_or(awaited, |due| due.at);
    Some(skip::first_to_run(batch, skips, awaited).unwrap_or(awaited) + batch.grace)
}

/// The batch's slots after `at`, but for those whose work a claim of another day has.
fn slots_to_run(batch: &Batch, record: &Record, at: Timestamp) -> impl Iterator<Item = Due> {
    let later = batch.schedule.iter().flat_map(move |it| it.after(at).map_while(Result::ok));
    later.filter(|due| moved::earlier_claim(batch, record, &RunSlot::at(batch, due.at)).is_none())
}

/// Whether the switch has yet to reach this slot. Repeating part of a slot that has succeeded
/// says nothing of whether the batch is alive.
pub(super) fn is_ahead(record: &Record, entry: &Entry) -> bool {
    record.last_success.as_ref().is_none_or(|last| entry.slot.at > last.slot.at)
}

/// Notes what the end of `entry` means for the batch as a whole.
pub(super) fn note_end(record: &mut Record, batch: &Batch, entry: &Entry, now: Timestamp) {
    if record.last_success.as_ref().is_some_and(|last| entry.slot.at < last.slot.at) {
        return;
    }
    if entry.state != EntryState::Succeeded {
        record.failing_since.get_or_insert(now);
        return;
    }
    if is_ahead(record, entry) {
        note_success(record, batch, entry, now);
    }
    let mut later = record.claims.iter().filter(|other| other.slot.at > entry.slot.at);
    if later.all(|other| other.state == EntryState::Succeeded) {
        record.failing_since = None;
    }
}

fn note_success(record: &mut Record, batch: &Batch, entry: &Entry, now: Timestamp) {
    let next = entry.next.or_else(|| {
        let mut later = slots_to_run(batch, record, entry.slot.at);
        let next = later.find(|due| !entry.takes_date || due.date > entry.date)?.at;
        Some(if batch.relay_calendar.is_some() { next + LONGEST_BREAK } else { next })
    });
    record.next_deadline = match next {
        Some(next) => Some(next + batch.grace),
        // A guess must not cut short what the relay said about a long weekend.
        None => record.next_deadline.max(Some(now + batch.max_silence)),
    };
    record.last_success = Some(Success {
        slot: entry.slot.clone(),
        finished_at: now,
        run_id: entry.holder.run_id.clone(),
        run_url: entry.holder.run_url.clone(),
    });
}
