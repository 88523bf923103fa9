//! Slots that a person sends: what is known of one, and waiting for its end.

mod standing;
mod watch;

use std::ops::RangeInclusive;

use chrono::TimeDelta;
use shared::cli::{Exit, Stop};
use shared::record::Record;
use shared::schedule::Due;
use shared::secret::ReadSecret;
use shared::time::Timestamp;
pub(crate) use standing::{Known, Standing};
pub(crate) use watch::{await_end, await_run};

use crate::config::Job;
use crate::engine::pass::Relay;
use crate::ledger::{Ledger, SlotFilter, Steering};
use relay_core::{SlotRow, Source};

/// Two instants of one date, in any two zones, are no further apart.
const SAME_DATE: TimeDelta = TimeDelta::hours(50);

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
    Ok(Known::new(job, due, telling_row(ledger, job, due)?, record))
}

/// The slot's own row, unless its batch went out under a former name, or at another time that day.
fn telling_row(ledger: &Ledger, job: &Job, due: Due) -> anyhow::Result<Option<SlotRow>> {
    let own = ledger.slot(&job.slot(due.at))?;
    if own.as_ref().is_some_and(SlotRow::is_taken) {
        return Ok(own);
    }
    let same_date = |row: &SlotRow| {
        job.schedule.has_one_time_of_day()
            && (row.date == due.date || job.zone().date(row.slot.at) == due.date)
    };
    let reach = if job.schedule.has_one_time_of_day() { SAME_DATE } else { TimeDelta::seconds(1) };
    let (from, to) = (Some(due.at - reach), Some(due.at + reach));
    for name in [&job.name].into_iter().chain(&ledger.job_state(&job.name)?.former_names) {
        let near =
            ledger.slots(&SlotFilter { job: Some(name), from, to, ..SlotFilter::default() })?;
        let found = near
            .into_iter()
            .find(|row| row.is_taken() && (row.slot.at == due.at || same_date(row)));
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(own)
}

/// Sends the slot, unless a pass has taken it up since it was looked at.
pub(crate) async fn send(
    relay: &Relay,
    job: &Job,
    known: &Known,
    command: &str,
) -> anyhow::Result<Exit> {
    // Otherwise the slot would wait for a token, and a pass would send it after this had failed.
    job.credential.source().read(&relay.config.base)?;
    let slot = job.slot(known.due.at);
    let taken = |row: &Option<SlotRow>| {
        row.as_ref().filter(|row| row.is_taken()).map(|row| (row.slot.at, row.attempts))
    };
    let report = relay.send_by_hand(job, known.due, || {
        if taken(&telling_row(&relay.ledger, job, known.due)?) != taken(&known.row) {
            Err(Stop::failed(format!("{slot} was taken up by a pass just now; look again")))?;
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
