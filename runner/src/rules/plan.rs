//! Which of a slot's tasks a holder runs, and over what window.

use std::collections::BTreeMap;

use shared::batch::{ALL_FAILED, Batch, Redo, Since, Task};
use shared::record::{Entry, Holder, Record, TaskRow, TaskState};
use shared::time::Timestamp;

/// The span of time that an incremental task is to take in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// `None` for everything so far.
    pub since: Option<Timestamp>,
    pub until: Timestamp,
}

/// The one task that a recovery names. A workflow's own steps are told it, and are one task here.
pub(super) fn only<'a>(batch: &Batch, holder: &'a Holder) -> Option<&'a str> {
    named(holder).filter(|_| !batch.is_steps)
}

/// The holder's `target`, unless that stands for whatever is not done.
pub(super) fn named(holder: &Holder) -> Option<&str> {
    holder.target.as_deref().filter(|it| *it != ALL_FAILED && Redo::parse(it).is_none())
}

/// Whether `holder` is to run a task that has got as far as `state`.
pub(super) fn selects(
    batch: &Batch,
    holder: &Holder,
    task: &Task,
    state: Option<TaskState>,
) -> bool {
    if only(batch, holder).is_some_and(|only| only != task.name) {
        return false;
    }
    let redo = holder.target.as_deref().and_then(Redo::parse);
    if redo.is_some_and(|redo| !redo.tasks(&batch.tasks).iter().any(|it| it.name == task.name)) {
        return false;
    }
    // The re-run button replays a recovery's form, but nobody has confirmed anything anew.
    let is_confirmed = holder.target.is_some() && holder.attempt == 1;
    match state {
        Some(state) if state.is_done() => is_confirmed && named(holder).is_some(),
        Some(state) if state.is_in_doubt() => task.idempotent || is_confirmed,
        _ => true,
    }
}

pub(super) fn is_done(entry: &Entry, name: &str) -> bool {
    entry.task(name).is_some_and(TaskState::is_done)
}

/// A task that has been marked as running.
#[derive(Clone, Debug)]
pub(super) struct Started {
    pub(super) index: usize,
    /// Its row before that, to be put back if it is not started after all.
    pub(super) before: Option<TaskRow>,
}

/// Marks the first task from `from` on that is to run, and those passed over with their reason.
pub(super) fn advance(
    batch: &Batch,
    entry: &mut Entry,
    starts: &BTreeMap<String, Timestamp>,
    from: usize,
) -> Option<Started> {
    for (index, task) in batch.tasks.iter().enumerate().skip(from) {
        let previous = entry.task(&task.name);
        if !selects(batch, &entry.holder, task, previous) {
            continue;
        }
        let before = entry.tasks.get(&task.name).cloned();
        let keeps_window = before.as_ref().is_some_and(|row| row.keeps_window);
        let since = match &before {
            // A task that is asked for again gets the window that it had.
            Some(TaskRow { state: TaskState::Succeeded | TaskState::Empty, since, .. }) => *since,
            Some(row) if keeps_window => row.since,
            _ => starts.get(&task.name).copied(),
        };
        let state = if !task.is_due(entry.date) {
            TaskState::NotDue
        } else if !task.needs.iter().all(|need| is_done(entry, need)) {
            // `Skipped` says that it never started, which would invite a repeat.
            if previous.is_some() {
                continue;
            }
            TaskState::Skipped
        } else if since.is_some_and(|since| since >= until(entry)) {
            TaskState::Covered
        } else {
            let row = TaskRow { state: TaskState::Running, since, keeps_window };
            entry.tasks.insert(task.name.clone(), row);
            return Some(Started { index, before });
        };
        entry.tasks.insert(task.name.clone(), state.into());
    }
    None
}

/// A run that starts ahead of its slot cannot take in what has not happened yet.
pub(super) fn until(entry: &Entry) -> Timestamp {
    entry.slot.at.min(entry.claimed_at)
}

/// Where each incremental task's next window begins.
pub(super) fn starts(batch: &Batch, record: &Record, entry: &Entry) -> BTreeMap<String, Timestamp> {
    let start = |task: &Task| {
        let since = window(batch, task, Some(record), until(entry))?.since?;
        Some((task.name.clone(), since))
    };
    batch.tasks.iter().filter_map(start).collect()
}

/// The next window of `task`, if it is incremental.
pub(crate) fn window(
    batch: &Batch,
    task: &Task,
    record: Option<&Record>,
    until: Timestamp,
) -> Option<Window> {
    let watermark = || record?.watermarks.get(&task.name).copied();
    let first = || match task.since? {
        Since::Instant(at) => Some(at),
        Since::Date(date) => Some(batch.zone.start_of(date)),
        Since::Before(span) => {
            // Until the first success, the window keeps the start of the first try.
            let entries = record.into_iter().flat_map(|record| &record.claims);
            let tried = entries.filter_map(|entry| entry.tasks.get(&task.name)?.since);
            tried.chain([until - span.0]).min()
        }
    };
    task.incremental.then(|| Window { since: watermark().or_else(first), until })
}
