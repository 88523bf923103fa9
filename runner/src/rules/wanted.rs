//! Which slot a run is for.

use chrono::{NaiveDate, TimeDelta};
use shared::allowlist::{Mode, NamedSlot, Order, Refusal};
use shared::batch::{Batch, RelayCalendar};
use shared::record::Environment;
use shared::schedule::{Due, Occurrences, Schedule, Uncovered};
use shared::slot::Slot;
use shared::time::Timestamp;
use shared::zone::Zone;

use super::event::Event;

/// A slot further ahead than this comes from a wrong clock or a typo.
const MAX_AHEAD: TimeDelta = TimeDelta::hours(1);
/// How early a sender that names no slot may be; Apps Script's timers are off by this much.
const EARLY: TimeDelta = TimeDelta::minutes(15);

/// The slot that an event means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// This one. If it is taken, the run is a duplicate.
    Slot(RunSlot),
    /// The one that a person named by its date, and who must be told if it is taken.
    OfDate(RunSlot),
    /// The latest, for a person who named none, and who must be told if it is taken.
    Latest(RunSlot),
    /// One of its own, at this instant or the next that is free.
    OneOff(RunSlot),
    /// The one that an earlier attempt of this run claimed.
    OwnClaim,
    LatestClaimed,
    /// No slot is due.
    Nothing,
    /// There is no configuration to go by.
    Unknown,
}

/// A slot, and what a claim on it takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunSlot {
    pub slot: Slot,
    /// Absent only where there is no configuration, and the payload has no date either.
    pub date: Option<NaiveDate>,
    pub(super) takes_date: bool,
    /// When the slot after it is due, where the event says so.
    pub(super) next: Option<Timestamp>,
    /// What it stands for, where the event or the batch says that slots are moved.
    pub(super) occurrences: Option<Occurrences>,
}

impl Wanted {
    /// The slot, where it is known without the record.
    pub fn run_slot(&self) -> Option<&RunSlot> {
        match self {
            Self::Slot(it) | Self::OfDate(it) | Self::Latest(it) | Self::OneOff(it) => Some(it),
            Self::OwnClaim | Self::LatestClaimed | Self::Nothing | Self::Unknown => None,
        }
    }
}

impl RunSlot {
    fn new(batch: Option<&Batch>, slot: Slot) -> Self {
        let schedule = batch.and_then(|batch| batch.schedule.as_ref());
        Self {
            date: batch.map(|batch| batch.zone.date(slot.at)),
            // A shift can bring lines with different times to one date.
            takes_date: schedule.is_some_and(|it| match batch.is_some_and(is_shifted_by_relay) {
                true => it.sole_time_of_day().is_some(),
                false => it.has_one_time_of_day(),
            }),
            next: None,
            occurrences: schedule.and_then(|schedule| schedule.movable_occurrences(slot.at)),
            slot,
        }
    }

    pub(super) fn at(batch: &Batch, at: Timestamp) -> Self {
        Self::new(Some(batch), Slot::new(&batch.name, at))
    }

    pub(crate) fn one_off(batch: &Batch, at: Timestamp) -> Self {
        Self { takes_date: false, occurrences: None, ..Self::at(batch, at) }
    }

    pub(crate) fn date_in(&self, batch: &Batch) -> NaiveDate {
        self.date.unwrap_or_else(|| batch.zone.date(self.slot.at))
    }
}

pub(super) fn choose(
    batch: Option<&Batch>,
    event: &Event,
    order: &Order,
    attempt: u32,
    now: Timestamp,
) -> Result<Wanted, Refusal> {
    match (&order.slot, batch) {
        (Some(NamedSlot::Relay(envelope)), _) => {
            let run_slot = RunSlot::new(batch, envelope.slot.clone());
            let run_slot = RunSlot {
                date: envelope.date.or(run_slot.date),
                next: envelope.next,
                occurrences: envelope.occurrences.or(run_slot.occurrences),
                ..run_slot
            };
            not_ahead(run_slot, None, now).map(Wanted::Slot)
        }
        (Some(NamedSlot::Id(slot)), _) => {
            not_ahead(RunSlot::new(batch, slot.clone()), batch, now).map(Wanted::Slot)
        }
        (_, None) => Ok(Wanted::Unknown),
        (Some(NamedSlot::Date(date)), Some(batch)) => {
            not_ahead(of_date(batch, *date)?, Some(batch), now).map(Wanted::OfDate)
        }
        _ if attempt > 1 => Ok(Wanted::OwnClaim),
        _ if order.mode == Mode::Recovery => Ok(Wanted::LatestClaimed),
        (Some(NamedSlot::New), Some(batch)) => Ok(Wanted::OneOff(RunSlot::one_off(batch, now))),
        // It claims nothing, so it need not know the latest slot.
        (None, Some(batch)) if order.dry_run && batch.relay_calendar.is_some() => {
            Ok(Wanted::OneOff(RunSlot::one_off(batch, now)))
        }
        (None, Some(batch)) => by_the_clock(batch, event, order.environment, now),
    }
}

/// A person, for whom `today_of` is given, may also run a slot that is due later today.
fn not_ahead(
    run_slot: RunSlot,
    today_of: Option<&Batch>,
    now: Timestamp,
) -> Result<RunSlot, Refusal> {
    let is_today = today_of.is_some_and(|batch| run_slot.date == Some(batch.zone.date(now)));
    if is_today || run_slot.slot.at - now <= MAX_AHEAD {
        return Ok(run_slot);
    }
    let message = format!(
        "`slot`: {} is over an hour ahead; check the date, and the sender's clock",
        run_slot.slot
    );
    Err(Refusal::new("slot_ahead", message))
}

fn of_date(batch: &Batch, date: NaiveDate) -> Result<RunSlot, Refusal> {
    let midnight = batch.zone.start_of(date);
    let Some(schedule) = &batch.schedule else {
        return Ok(RunSlot { takes_date: true, ..RunSlot::at(batch, midnight) });
    };
    if is_shifted_by_relay(batch) {
        return of_shifted_date(batch, schedule, date);
    }
    let mut slots = schedule.after(midnight - TimeDelta::seconds(1));
    let first = slots.next().transpose().map_err(uncovered)?.filter(|due| due.date == date);
    let second = slots.flatten().next().filter(|due| due.date == date);
    let why = match (first.map(|due| RunSlot::at(batch, due.at)), second) {
        (Some(run_slot), None) => return Ok(run_slot),
        (Some(run_slot), Some(_)) => {
            format!("has several slots; give an id, such as {}", run_slot.slot)
        }
        (None, _) => "has no slot; check the date, or write `new` for a one-off".to_owned(),
    };
    Err(Refusal::new("no_slot", format!("`slot`: {date} {why}")))
}

fn is_shifted_by_relay(batch: &Batch) -> bool {
    batch.relay_calendar.as_ref().is_some_and(|calendar| calendar.shifts)
}

/// The relay's calendar may have moved a slot to any date, where it keeps its time of day.
fn of_shifted_date(batch: &Batch, line: &Schedule, date: NaiveDate) -> Result<RunSlot, Refusal> {
    let several = || {
        let message =
            format!("`slot`: {date} may have several slots; give an id from `relay history`");
        Refusal::new("no_slot", message)
    };
    Ok(RunSlot::at(batch, line.sole_time_on(date).ok_or_else(several)?))
}

fn by_the_clock(
    batch: &Batch,
    event: &Event,
    environment: Environment,
    now: Timestamp,
) -> Result<Wanted, Refusal> {
    let latest = |schedule: &Schedule, at| schedule.until(at).next().transpose().map_err(uncovered);
    let recent = |due: Option<Due>| due.filter(|due| now - due.at <= Batch::LATEST_START);
    let slot = |due: Due| Wanted::Slot(RunSlot::at(batch, due.at));
    let wanted = match (event, &batch.schedule) {
        // Today may be a holiday, or what the batch comes after may not be done.
        (Event::Schedule { .. }, _)
            if batch.relay_calendar.is_some() || !batch.after.is_empty() =>
        {
            None
        }
        _ if let Some(RelayCalendar { name, .. }) = &batch.relay_calendar
            && (event.is_automatic() || environment == Environment::Prod) =>
        {
            let message = format!(
                "`slot`: only the relay knows the days off of its calendar `{name}`, so the latest \
                 slot is not known here; give a date or a slot id"
            );
            return Err(Refusal::new("no_slot", message));
        }
        (Event::Schedule { .. }, Some(schedule)) => recent(latest(schedule, now)?).map(slot),
        (Event::Schedule { cron: Some(cron) }, None) => {
            let line = Schedule::every_day(cron.clone(), Zone::UTC);
            recent(latest(&line, now)?).map(|due| Wanted::Slot(of_line(batch, &line, due.at)))
        }
        (Event::Dispatch { .. }, Some(schedule)) => {
            let early = EARLY.min(schedule.shortest_gap() / 2);
            recent(latest(schedule, now + early)?).map(slot)
        }
        (Event::Manual { .. }, Some(schedule)) if environment == Environment::Prod => {
            latest(schedule, now)?.map(|due| Wanted::Latest(RunSlot::at(batch, due.at)))
        }
        _ => Some(Wanted::OneOff(RunSlot::one_off(batch, now))),
    };
    Ok(wanted.unwrap_or(Wanted::Nothing))
}

/// The workflow may have further lines, so this one can only lengthen `max_silence`.
fn of_line(batch: &Batch, line: &Schedule, at: Timestamp) -> RunSlot {
    let next = line.after(at).flatten().next().map(|due| due.at);
    RunSlot {
        takes_date: line.has_one_time_of_day(),
        next: next.filter(|next| *next + batch.grace >= at + batch.max_silence),
        ..RunSlot::at(batch, at)
    }
}

fn uncovered(why: Uncovered) -> Refusal {
    Refusal::new("calendar_ended", why.to_string())
}
