//! Finding the slots that a person names, and sending one.

use std::ops::RangeInclusive;

use chrono::TimeDelta;
use relay_core::{SlotRow, Source};
use shared::cli::{Exit, Stop};
use shared::record::Record;
use shared::same_date;
use shared::schedule::Due;
use shared::slot::Slot;
use shared::time::Timestamp;

use super::Control;
use super::known::{Eligibility, KnownSlot};
use crate::config::{Job, MAX_EARLY};
use crate::engine::{Relay, When};
use crate::github::credential;
use crate::ledger::{Ledger, SlotFilter};

/// The schedule's slots inside `range`, oldest first.
pub(super) fn slots_in(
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
fn due_of(row: &SlotRow) -> Due {
    let at = row.slot.at;
    Due { at, date: row.date, first_anchor: at, last_anchor: at, estimated: false }
}

/// Reads a slot id, an instant or a local date.
pub(super) fn parse_when(named: &str, job: &Job) -> Result<When, String> {
    match named.contains('@').then(|| named.parse::<Slot>()).transpose()? {
        Some(slot) if slot.job != job.name => Err(format!("{slot} is not a slot of {}", job.name)),
        Some(slot) => Ok(When::Instant(slot.at)),
        None => named.parse(),
    }
}

/// The slot that `named` gives by id, instant or date, or else the latest.
pub(super) fn choose(
    named: Option<&str>,
    job: &Job,
    ledger: &Ledger,
    now: Timestamp,
) -> anyhow::Result<Due> {
    let name = &job.name;
    let Some(named) = named else {
        let latest = job
            .schedule
            .until(now)
            .next()
            .ok_or_else(|| Stop::bad_input(format!("{name} has had no slot yet")))?;
        return Ok(latest.map_err(Stop::bad_input)?);
    };
    let refuse = |why: String| Stop::bad_input(why);
    let when = parse_when(named, job).map_err(refuse)?;
    let (start, end) = (when.start(job.zone()), when.end(job.zone()));
    let mut found = match ledger.slot(&job.slot(start))?.filter(|_| start == end) {
        Some(row) => vec![due_of(&row)],
        None => slots_in(job, start..=end).take(2).collect::<Result<_, _>>()?,
    };
    match (found.pop(), found.pop()) {
        (Some(due), None) if due.at <= now + MAX_EARLY => Ok(due),
        (Some(due), None) => Err(refuse(format!("{} is not due yet", job.slot(due.at))))?,
        (Some(_), Some(_)) => Err(refuse(format!(
            "{name} has several slots that day; give one's id, from `relay history {name}`"
        )))?,
        (None, _) => Err(refuse(format!(
            "{name} has no slot then; see `relay explain {name} {}`",
            job.zone().date(start)
        )))?,
    }
}

/// What the ledger and the record say of a slot.
pub(super) fn look_up(
    ledger: &Ledger,
    job: &Job,
    due: Due,
    record: &Source<Option<Record>>,
) -> anyhow::Result<KnownSlot> {
    let state = ledger.job_state(&job.name)?;
    let mut known = KnownSlot::new(job, &state, due, deciding_row(ledger, job, due)?, record);
    if !matches!(known.eligibility, Eligibility::Succeeded | Eligibility::UnderWay)
        && state.skips.covering(due.at).is_some()
    {
        known.eligibility = Eligibility::Skipped;
    }
    Ok(known)
}

/// The slot's own row, unless its batch went out under a former name, at another time that day, or
/// on the day that an earlier calendar gave it.
pub(super) fn deciding_row(
    ledger: &Ledger,
    job: &Job,
    due: Due,
) -> anyhow::Result<Option<SlotRow>> {
    let own = ledger.slot(&job.slot(due.at))?;
    if own.as_ref().is_some_and(SlotRow::is_taken) {
        return Ok(own);
    }
    let same_date =
        |row: &SlotRow| same_date::sent_covers(&job.schedule, (row.slot.at, row.date), due.date);
    let reach =
        if job.schedule.has_one_time_of_day() { same_date::REACH } else { TimeDelta::seconds(1) };
    let (from, to) = (Some(due.at - reach), Some(due.at + reach));
    let state = ledger.job_state(&job.name)?;
    let moved_from = state.sent_as(job, &due);
    for name in [&job.name].into_iter().chain(&state.former_names) {
        let near = ledger.slots(&SlotFilter { from, to, ..SlotFilter::job(name) })?;
        let found = near
            .into_iter()
            .find(|row| row.is_taken() && (row.slot.at == due.at || same_date(row)));
        if found.is_some() {
            return Ok(found);
        }
        let moved = moved_from.map(|at| ledger.slot(&Slot::new(name, at))).transpose()?;
        if moved.flatten().is_some_and(|row| row.is_taken()) {
            return Ok(Some(job.repeat_row(&due)));
        }
    }
    Ok(own)
}

impl Control<'_> {
    /// Sends the slot, unless a pass has taken it up since it was looked at.
    pub(super) async fn dispatch(
        &self,
        relay: &Relay,
        known: &KnownSlot,
        command: &str,
    ) -> anyhow::Result<Exit> {
        self.dispatch_noting(relay, known, command, self.job.slot(known.due.at).to_string()).await
    }

    /// The same, with this line for the history.
    pub(super) async fn dispatch_noting(
        &self,
        relay: &Relay,
        known: &KnownSlot,
        command: &str,
        line: String,
    ) -> anyhow::Result<Exit> {
        let job = self.job;
        // Otherwise the slot would wait for a token, and a pass would send it after this had failed.
        credential::check(&job.credential, &relay.config.base)?;
        let slot = job.slot(known.due.at);
        let line = match known.needs.is_empty() {
            true => line,
            false => format!("{line}, forced without {}", known.needs.describe().en),
        };
        let taken = |row: &Option<SlotRow>| {
            row.as_ref().filter(|row| row.is_taken()).map(|row| (row.slot.at, row.attempts))
        };
        let report = relay.send_by_hand(job, known.due, || {
            if taken(&deciding_row(&relay.ledger, job, known.due)?) != taken(&known.row) {
                Err(Stop::failed(format!("{slot} was taken up by a pass just now; look again")))?;
            }
            self.log(&relay.ledger, command, line, self.clock.now())
        });
        Ok(report.await?.exit())
    }
}
