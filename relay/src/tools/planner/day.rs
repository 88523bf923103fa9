//! One day of a job: what its rule gives, and what the ledger has.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use relay_core::{JobState, SlotRow};
use shared::schedule::Entry;
use shared::time::Timestamp;

use super::why::Why;
use crate::config::Job;
use crate::engine::view;
use crate::ledger::{Ledger, SlotFilter};

pub(crate) struct Day {
    pub(crate) why: Why,
    /// The slots that the rule and calendar give the day as they are now.
    pub(crate) planned: Vec<Timestamp>,
    /// What the ledger has for the day, oldest first.
    pub(crate) recorded: Vec<SlotRow>,
    /// What became of each slot of either kind, in words.
    pub(crate) outcomes: BTreeMap<Timestamp, String>,
}

pub(crate) fn read(
    ledger: &Ledger,
    job: &Job,
    date: NaiveDate,
    now: Timestamp,
) -> anyhow::Result<Day> {
    // Wide enough for every slot of `date`, even those recorded under another `timezone`.
    let start = job.zone().start_of(date);
    let (from, to) = (start - chrono::Days::new(2), start + chrono::Days::new(3));
    let is_due = |entry: &Entry| matches!(entry, Entry::Due(due) if due.date == date);
    let planned: Vec<_> = job.schedule.entries(from, to).filter(is_due).map(|it| it.at()).collect();
    let filter = SlotFilter { from: Some(from), to: Some(to), ..SlotFilter::job(&job.name) };
    let recorded: Vec<_> =
        ledger.slots(&filter)?.into_iter().rev().filter(|row| row.date == date).collect();

    let state = ledger.job_state(&job.name)?;
    let expected = planned.iter().map(|at| (*at, unrecorded(*at, &state, now).to_owned()));
    let known = recorded.iter().map(|row| (row.slot.at, view::outcome(row)));
    let outcomes = expected.chain(known).collect();
    Ok(Day { why: Why::of(&job.schedule, date), planned, recorded, outcomes })
}

/// Why the ledger has nothing for a slot.
fn unrecorded(at: Timestamp, state: &JobState, now: Timestamp) -> &'static str {
    match state.mark {
        _ if at > now && state.pause(at).is_some() => "still to come, inside a pause",
        _ if at > now => "still to come",
        Some(mark) if at <= mark => {
            "no record: it is older than this schedule, or than the ledger's memory"
        }
        _ => "no record: no pass has come since it was due",
    }
}
