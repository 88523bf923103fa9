//! Keeping the record small, and its account of failures true.

use std::collections::BTreeMap;

use shared::record::{Entry, EntryState, Failure, KEPT_CLAIMS, Pruned, Record, Skipped, TaskState};
use shared::time::Timestamp;

use super::change::Change;

/// Over all claims. It binds only where a long batch keeps failing, and holds the size in check.
const KEPT_TASK_ROWS: usize = 2000;
/// The newest claims list every task; an older success lists only what was not plain success.
const KEPT_WHOLE: usize = 3;
const KEPT_SKIPPED: usize = 60;
const KEPT_FAILURES: usize = 5;

/// Drops the oldest claims, but never that of `current`, and notes how far.
pub(super) fn prune(record: &mut Record, current: Timestamp) {
    let Record { claims, watermarks, .. } = record;
    for entry in claims.iter_mut().rev().skip(KEPT_WHOLE) {
        if entry.state == EntryState::Succeeded && !entry.trimmed {
            let Entry { tasks, trimmed, .. } = entry;
            tasks.retain(|name, row| {
                row.state != TaskState::Succeeded || watermarks.contains_key(name)
            });
            *trimmed = true;
        }
    }
    let rows = |claims: &[Entry]| claims.iter().map(|entry| entry.tasks.len()).sum::<usize>();
    while record.claims.len() > KEPT_CLAIMS || rows(&record.claims) > KEPT_TASK_ROWS {
        let Some(oldest) = record.claims.iter().position(|entry| entry.slot.at != current) else {
            return;
        };
        let Entry { slot, date, one_off, takes_date, .. } = record.claims.remove(oldest);
        let pruned =
            record.pruned.get_or_insert(Pruned { through: slot.at, date: None, taken_date: None });
        pruned.through = pruned.through.max(slot.at);
        pruned.date = pruned.date.max((!one_off).then_some(date));
        pruned.taken_date = pruned.taken_date.max(takes_date.then_some(date));
    }
}

pub(super) fn note_skipped(record: &mut Record, skipped: Skipped) {
    push_bounded(&mut record.skipped, skipped, KEPT_SKIPPED);
}

pub(super) fn note_failure(record: &mut Record, task: &str, failure: Failure) {
    let failures = record.failures.entry(task.to_owned()).or_default();
    failures.count += 1;
    // Output is the bulk of a failure, so only the latest keeps it.
    failures.recent.iter_mut().for_each(|earlier| earlier.output = None);
    push_bounded(&mut failures.recent, failure, KEPT_FAILURES);
}

/// Closes every unfinished claim. Call it only when their runs are known to be over.
pub(super) fn close_abandoned(record: &mut Record, now: Timestamp) {
    let mut failures = Vec::new();
    for entry in record.claims.iter_mut().filter(|entry| entry.state == EntryState::Running) {
        (entry.state, entry.finished_at) = (EntryState::Interrupted, Some(now));
        record.failing_since.get_or_insert(now);
        for (name, row) in entry.tasks.iter_mut().filter(|(_, it)| it.state == TaskState::Running) {
            row.state = TaskState::Interrupted;
            let failure = Failure {
                slot: entry.slot.clone(),
                at: now,
                reason: "its run ended without reporting".to_owned(),
                exit_code: None,
                run_id: entry.holder.run_id.clone(),
                output: None,
            };
            failures.push((name.clone(), failure));
        }
    }
    failures.into_iter().for_each(|(name, failure)| note_failure(record, &name, failure));
}

/// Notes that each task's failures have been told, up to the count in `told`.
pub(crate) fn mark_digested(record: Option<&Record>, told: &BTreeMap<String, u64>) -> Change<()> {
    let Some(record) = record else { return Change::Stale };
    let mut next = record.clone();
    for (task, count) in told {
        match next.failures.get_mut(task).filter(|failures| failures.count >= *count) {
            Some(failures) => failures.digested = failures.digested.max(*count),
            None => return Change::Stale,
        }
    }
    if next == *record { Change::Settled(()) } else { Change::write(next) }
}

fn push_bounded<T>(list: &mut Vec<T>, item: T, limit: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(limit));
}
