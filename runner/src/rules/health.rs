//! The dead man's switch: how it moves, and how it is read.

use serde::Serialize;
use shared::batch::Batch;
use shared::record::{Entry, EntryState, Record, Success};
use shared::time::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    InTime,
    Overdue,
    NoSuccess,
}

pub fn health(record: Option<&Record>, now: Timestamp) -> Health {
    match record.filter(|record| record.last_success.is_some()) {
        None => Health::NoSuccess,
        Some(record) if record.next_deadline.is_some_and(|at| now <= at) => Health::InTime,
        Some(_) => Health::Overdue,
    }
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
        let mut later = batch.schedule.as_ref()?.after(entry.slot.at).map_while(Result::ok);
        later.find(|due| !entry.takes_date || due.date > entry.date).map(|due| due.at)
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
