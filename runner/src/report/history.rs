//! `runner history`: the slots that the record still holds, newest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;
use shared::batch::Batch;
use shared::cli::Stop;
use shared::record::{Entry, EntryState, Environment, Record, Skipped, TaskState};
use shared::slot::Slot;
use shared::time::{Clock, Span, Timestamp};
use shared::verdict::{Expected, State, by_record};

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
        lines.extend(record.claims.iter().map(|entry| claimed(batch, record, entry, clock.now())));
        lines.extend(record.skipped.iter().map(|slot| skipped(batch, record, slot)));
    }
    lines.sort_by_key(|line| Reverse(line.slot.at));
    Ok(lines)
}

fn claimed<'a>(batch: &'a Batch, record: &Record, entry: &Entry, now: Timestamp) -> Line<'a> {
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
    let state = match by_record(&Expected::from(entry), record, None) {
        // Of the ways to fail, this is the one in which nobody knows how far it got.
        Some(verdict) if !is_dead && entry.state != EntryState::Interrupted => {
            verdict.state.to_string()
        }
        _ => EntryState::Interrupted.to_string(),
    };
    Line {
        batch: &batch.name,
        slot: entry.slot.clone(),
        date: entry.date,
        state,
        started_at: entry.holder.started_at,
        finished_at: entry.finished_at.filter(|_| entry.state != EntryState::Interrupted),
        run_id: entry.holder.run_id.clone(),
        run_url: entry.holder.run_url.clone(),
        note: note.join(", "),
        tasks,
    }
}

fn skipped<'a>(batch: &'a Batch, record: &Record, skipped: &Skipped) -> Line<'a> {
    let Skipped { slot, date, takes_date, behind, .. } = skipped;
    let params = &BTreeMap::new();
    let expected =
        Expected { slot, date: *date, is_only_of_date: *takes_date, occurrence: None, params };
    let (state, note) = match by_record(&expected, record, None).map(|verdict| verdict.state) {
        None | Some(State::TurnedAway | State::Displaced) => {
            ("skipped".to_owned(), format!("{behind} was running"))
        }
        Some(state) => (state.to_string(), "another run has since taken its date".to_owned()),
    };
    Line {
        batch: &batch.name,
        slot: skipped.slot.clone(),
        date: skipped.date,
        state,
        started_at: skipped.at,
        finished_at: None,
        run_id: skipped.run_id.clone(),
        run_url: skipped.run_url.clone(),
        tasks: BTreeMap::new(),
        note,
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
