//! Slots that a person sends: what is known of one, and waiting for its end.

mod standing;
mod watch;

use std::ops::RangeInclusive;

use chrono::TimeDelta;
use shared::cli::{Exit, Stop};
use shared::record::Record;
use shared::schedule::Due;
use shared::time::Timestamp;
pub(crate) use standing::{Known, Standing};
pub(crate) use watch::{await_end, await_run};

use crate::config::Job;
use crate::decide::{SlotRow, Source};
use crate::ledger::{Ledger, SlotFilter, Steering};
use crate::pass::Relay;

/// The schedule's slots inside `range`, oldest first.
pub(crate) fn slots_in(
    job: &Job,
    range: RangeInclusive<Timestamp>,
) -> impl Iterator<Item = Result<Due, Stop>> {
    let end = *range.end();
    // `entries` rather than `after`, which would fail on a slot beyond both the range and the calendar.
    job.schedule.entries(*range.start() - TimeDelta::nanoseconds(1), end).filter_map(|entry| {
        match entry {
            shared::schedule::Entry::Due(due) => Some(Ok(due)),
            shared::schedule::Entry::Held { why, .. } => Some(Err(Stop::bad_input(why))),
            shared::schedule::Entry::DayOff { .. } => None,
        }
    })
}

/// A slot that the ledger has, though the schedule no longer does: held, skipped, or from before an edit.
pub(crate) fn due_of(row: &SlotRow) -> Due {
    let at = row.slot.at;
    Due { at, date: row.date, first_anchor: at, last_anchor: at, estimated: false }
}

/// What the ledger and the record say of a slot.
pub(crate) fn look_up(
    ledger: &Ledger,
    job: &Job,
    due: Due,
    record: &Source<Option<Record>>,
) -> anyhow::Result<Known> {
    let mut row = ledger.slot(&job.slot(due.at))?;
    if job.schedule.has_one_time_of_day() && !row.as_ref().is_some_and(SlotRow::may_have_left) {
        // Before an edit, the day's batch may have gone out at another time.
        let (from, to) = (Some(due.at - TimeDelta::days(2)), Some(due.at + TimeDelta::days(2)));
        let near = ledger.slots(&SlotFilter {
            job: Some(&job.name),
            from,
            to,
            ..SlotFilter::default()
        })?;
        row =
            near.into_iter().find(|other| other.date == due.date && other.may_have_left()).or(row);
    }
    Ok(Known::new(job, due, row, record))
}

/// Sends the slot, unless a pass has taken it up since it was looked at.
pub(crate) async fn send(
    relay: &Relay,
    job: &Job,
    known: &Known,
    command: &str,
) -> anyhow::Result<Exit> {
    let slot = job.slot(known.due.at);
    let seen = known.row.as_ref().filter(|row| row.slot == slot).map_or(0, |row| row.attempts);
    let report = relay.send_by_hand(job, known.due, |row| {
        if row.map_or(0, |row| row.attempts) != seen {
            Err(Stop::failed(format!("{slot} was sent by a pass just now; look again")))?;
        }
        Ok(relay.ledger.put_steering(&Steering::new(
            command,
            &job.name,
            slot.to_string(),
            relay.clock.now(),
        ))?)
    });
    Ok(report.await?.exit())
}
