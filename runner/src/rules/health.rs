//! The dead man's switch: how it moves, and how it is read.

use serde::Serialize;
use shared::record::{Entry, Record, Success};
use shared::time::Timestamp;

use super::Batch;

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

/// Whether no later slot has succeeded, so that this one still speaks for the batch.
pub(super) fn is_current(record: &Record, entry: &Entry) -> bool {
    record.last_success.as_ref().is_none_or(|last| entry.slot.at >= last.slot.at)
}

/// Moves the switch for a slot that has just been completed.
pub(super) fn note_success(record: &mut Record, batch: &Batch, entry: &Entry, now: Timestamp) {
    let next = entry.next.or_else(|| {
        let mut later = batch.schedule.as_ref()?.after(entry.slot.at).map_while(Result::ok);
        later.find(|due| !entry.takes_date || due.date > entry.date).map(|due| due.at)
    });
    record.next_deadline = match next {
        Some(next) => Some(next + batch.grace),
        // A guess must not cut short what the relay said about a long weekend.
        None => record.next_deadline.max(Some(now + batch.max_silence)),
    };
    record.failing_since = None;
    record.last_success = Some(Success {
        slot: entry.slot.clone(),
        finished_at: now,
        run_id: entry.holder.run_id.clone(),
        run_url: entry.holder.run_url.clone(),
    });
}
