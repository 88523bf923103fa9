//! Finding out beforehand whether the batches write more in an hour than GitHub allows.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use shared::batch::{Batch, RunnerFile, StateKeys};
use shared::time::{Timestamp, iso};

/// Waiting it out would hold a batch up for most of an hour, so `check` warns instead.
const WRITES_AN_HOUR: usize = 500;
const HOUR: TimeDelta = TimeDelta::hours(1);
/// Long enough to meet every monthly slot.
const HORIZON: TimeDelta = TimeDelta::days(32);

/// A warning, and the batch that writes most in the busiest hour.
pub(crate) fn warning(file: &RunnerFile, now: Timestamp) -> Option<(&Batch, String)> {
    if matches!(file.state, Some(StateKeys::File { .. } | StateKeys::None {})) {
        return None;
    }
    let mut writes = BTreeMap::<Timestamp, usize>::new();
    for batch in &file.batches {
        let each = writes_per_slot(batch);
        slots(batch, now, HORIZON).for_each(|at| *writes.entry(at).or_default() += each);
    }
    let in_hour = |from: Timestamp| writes.range(from..from + HOUR).map(|(_, count)| count).sum();
    let hours = writes.keys().rev().map(|from| (*from, in_hour(*from)));
    let (from, total): (_, usize) = hours.max_by_key(|(_, total)| *total)?;
    let share = |batch: &&Batch| slots(batch, from, HOUR).count() * writes_per_slot(batch);
    let batch = file.batches.iter().max_by_key(share).filter(|_| total > WRITES_AN_HOUR)?;
    let warning = format!(
        "the records take {total} writes in the hour from {}, over GitHub's limit of \
         {WRITES_AN_HOUR}, and a run that cannot write stops. `{}` writes {} times a slot: run it \
         less often, join tasks, or mark those that are safe to repeat `idempotent`",
        iso(from),
        batch.name,
        writes_per_slot(batch)
    );
    Some((batch, warning))
}

/// Those from `from` on, within `span`.
fn slots(batch: &Batch, from: Timestamp, span: TimeDelta) -> impl Iterator<Item = Timestamp> {
    let all = batch.schedule.iter().flat_map(move |it| it.after(from - TimeDelta::seconds(1)));
    let instants = all.map_while(Result::ok).map(|due| due.at);
    instants.take_while(move |at| *at < from + span)
}

/// The claim, the end, and one between two tasks unless both are idempotent.
fn writes_per_slot(batch: &Batch) -> usize {
    2 + batch.tasks.windows(2).filter(|pair| pair.iter().any(|task| !task.idempotent)).count()
}
