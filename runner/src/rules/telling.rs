//! Keeping repeats from drowning the first alert.
//!
//! News goes out at once. Only a later run can tell what is held back, so nothing is held unless
//! another slot is due soon.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use shared::alert::Heard;
use shared::batch::Batch;
use shared::record::{Entry, EntryState, Record, TaskState, Told};
use shared::time::Timestamp;

/// The silence after the first alert, and after each reminder.
const QUIET: [TimeDelta; 3] = [TimeDelta::hours(1), TimeDelta::hours(4), TimeDelta::hours(12)];
/// A trouble that is back within this never really left.
const CALM: TimeDelta = TimeDelta::hours(1);
/// A trouble that is back within this goes into the Issue that it had.
const SAME_ISSUE: TimeDelta = TimeDelta::days(7);
/// For how long the alert of a failure also explains why the batch is overdue.
const EXPLAINS_FOR: TimeDelta = TimeDelta::days(1);

/// How to tell of a failure.
pub(crate) struct Telling {
    /// What the record is to hold. Its `heard` are those who know enough already.
    pub(crate) told: Told,
    pub(crate) is_repeat: bool,
    pub(crate) reopens_issue: bool,
}

/// `before` is what was last told. A person who is watching a run always hears of its failure.
pub(crate) fn of_failure(
    before: Option<&Told>,
    batch: &Batch,
    entry: &Entry,
    is_watched: bool,
    now: Timestamp,
) -> Telling {
    let salt = before.map_or(&entry.holder.token, |it| &it.heard.salt).clone();
    let heard = Heard { salt, by: BTreeSet::new() };
    let mut told = Told { at: now, causes: causes(entry), heard, ..Told::default() };
    let reopens_issue =
        before.is_some_and(|it| !it.is_of_trouble() && within(it.at, SAME_ISSUE, now));
    match before {
        Some(before) if before.is_of_trouble() => {
            if told.causes.is_subset(&before.causes) {
                let quiet = QUIET[usize::from(before.reminders).min(QUIET.len() - 1)];
                if !is_watched
                    && within(before.at, quiet, now)
                    && is_due_by(batch, entry, now + quiet)
                {
                    return Telling { told: before.clone(), is_repeat: true, reopens_issue };
                }
                told.reminders = before.reminders.saturating_add(1);
            }
            told.causes.extend(before.causes.iter().cloned());
            told.flapping = before.flapping;
        }
        Some(before) => told.flapping = within(before.at, CALM, now),
        None => {}
    }
    Telling { told, is_repeat: false, reopens_issue }
}

/// Ends the trouble at a success. A batch that flaps must first have been well for a while.
pub(super) fn note_end(record: &mut Record, batch: &Batch, entry: &Entry, now: Timestamp) {
    let has_just_failed = failed(record).any(|(at, _)| within(at, CALM, now));
    let is_well = entry.state == EntryState::Succeeded && record.failing_since.is_none();
    if let Some(told) = record.told.as_mut().filter(|told| is_well && told.is_of_trouble())
        && !(told.flapping && has_just_failed && is_due_by(batch, entry, now + CALM))
    {
        let heard = Heard { salt: told.heard.salt.clone(), by: BTreeSet::new() };
        *told = Told { at: now, heard, ..Told::default() };
    }
}

/// The slots that have failed since that message, or with it, and are still not done.
pub(crate) fn failed_since<'a>(record: &'a Record, told: &Told) -> Vec<&'a Entry> {
    let first = record.claims.iter().rfind(|it| it.holder.started_at <= told.at);
    let from = first.map_or(told.at, |it| it.holder.started_at);
    failed(record).filter(|(at, _)| told.is_of_trouble() && *at >= from).map(|(_, it)| it).collect()
}

/// The failure that explains why the batch is overdue, until the next slot is overdue as well.
pub(crate) fn explaining_failure<'a>(
    record: &'a Record,
    batch: &Batch,
    now: Timestamp,
) -> Option<&'a Entry> {
    let entry = record.claims.iter().rfind(|it| !it.is_running(now))?;
    let is_recent = within(entry.finished_at?, EXPLAINS_FOR, now);
    (entry.state != EntryState::Succeeded
        && is_recent
        && !is_due_by(batch, entry, now - batch.grace))
    .then_some(entry)
}

fn failed(record: &Record) -> impl Iterator<Item = (Timestamp, &Entry)> {
    let entries = record.claims.iter().filter(|entry| entry.state != EntryState::Succeeded);
    entries.filter_map(|entry| Some((entry.finished_at?, entry)))
}

fn causes(entry: &Entry) -> BTreeSet<String> {
    let tasks = entry.tasks.iter();
    let tasks = tasks.filter(|(_, row)| !row.state.is_done() && row.state != TaskState::Skipped);
    tasks
        .map(|(name, row)| format!("{name}: {}", row.state))
        .chain([entry.state.to_string()])
        .collect()
}

/// Whether the slot after this one is known to be due by then.
fn is_due_by(batch: &Batch, entry: &Entry, limit: Timestamp) -> bool {
    let scheduled = || Some(batch.schedule.as_ref()?.after(entry.slot.at).next()?.ok()?.at);
    entry.next.or_else(scheduled).is_some_and(|at| at <= limit)
}

/// A clock that was put back ends a silence rather than stretching it.
fn within(since: Timestamp, length: TimeDelta, now: Timestamp) -> bool {
    since <= now && now < since + length
}
