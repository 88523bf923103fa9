//! `runner history`: the slots that the record still holds, newest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;
use shared::batch::Batch;
use shared::cli::Stop;
use shared::record::{Entry, EntryState, Environment, Skipped, TaskState};
use shared::slot::Slot;
use shared::time::{Clock, Span, Timestamp};

use crate::config::Config;
use crate::store::Store;

#[derive(Serialize)]
pub(crate) struct Line<'a> {
    batch: &'a str,
    slot: Slot,
    date: NaiveDate,
    state: String,
    started_at: Timestamp,
    finished_at: Option<Timestamp>,
    run_id: Option<String>,
    run_url: Option<String>,
    tasks: BTreeMap<String, TaskState>,
    /// Whatever was not plain success.
    note: String,
}

pub(crate) async fn lines<'a>(
    config: &'a Config,
    batch: Option<&str>,
    environment: Environment,
    clock: Clock,
) -> Result<Vec<Line<'a>>, Stop> {
    let mut lines = Vec::new();
    for batch in config.select(batch)? {
        let mut store = Store::open(config, &batch.name, environment, clock)?;
        let Some(record) = store.read().await? else { continue };
        lines.extend(record.claims.iter().map(|entry| claimed(batch, entry, clock.now())));
        lines.extend(record.skipped.iter().map(|slot| skipped(batch, slot)));
    }
    lines.sort_by_key(|line| Reverse(line.slot.at));
    Ok(lines)
}

fn claimed<'a>(batch: &'a Batch, entry: &Entry, now: Timestamp) -> Line<'a> {
    // No run has come since to close it, but a claim that has expired is not running.
    let is_dead = entry.state == EntryState::Running && !entry.is_running(now);
    let names = entry.tasks.keys().chain(batch.tasks.iter().map(|task| &task.name));
    let state_of = |name: &String| match entry.task(name)? {
        TaskState::Running if is_dead => Some((name.clone(), TaskState::Interrupted)),
        state => Some((name.clone(), state)),
    };
    let tasks: BTreeMap<_, _> = names.filter_map(state_of).collect();
    let notable =
        tasks.iter().filter(|(_, it)| !matches!(it, TaskState::Succeeded | TaskState::NotDue));
    let note: Vec<String> = notable.map(|(name, state)| format!("{name}: {state}")).collect();
    Line {
        batch: &batch.name,
        slot: entry.slot.clone(),
        date: entry.date,
        state: if is_dead { EntryState::Interrupted } else { entry.state }.to_string(),
        started_at: entry.holder.started_at,
        finished_at: entry.finished_at.filter(|_| entry.state != EntryState::Interrupted),
        run_id: entry.holder.run_id.clone(),
        run_url: entry.holder.run_url.clone(),
        note: note.join(", "),
        tasks,
    }
}

fn skipped<'a>(batch: &'a Batch, skipped: &Skipped) -> Line<'a> {
    Line {
        batch: &batch.name,
        slot: skipped.slot.clone(),
        date: skipped.date,
        state: "skipped".to_owned(),
        started_at: skipped.at,
        finished_at: None,
        run_id: skipped.run_id.clone(),
        run_url: skipped.run_url.clone(),
        tasks: BTreeMap::new(),
        note: format!("{} was running", skipped.behind),
    }
}

impl Line<'_> {
    pub(crate) fn row(self) -> [String; 7] {
        let took = self.finished_at.map(|at| Span(at - self.started_at).to_string());
        [
            self.batch.to_owned(),
            self.slot.to_string(),
            self.date.to_string(),
            self.state,
            took.unwrap_or_default(),
            self.run_id.unwrap_or_default(),
            self.note,
        ]
    }
}
