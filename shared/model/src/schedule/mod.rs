//! When a job is due: cron lines in a zone, moved by a business calendar.
//!
//! Each day that a line names, and `every` keeps, is an *occurrence*. One on a day off is dropped or
//! rolled to a business day, then `offset` business days are added. Its line's time of day is kept,
//! and occurrences that land on one instant are one slot.

mod cron;
mod dropped;
mod every;
mod fallback;
mod invalid;
mod lines;
mod occurrences;
mod rule;
mod shift;
mod walk;
mod wall_clock;

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::{NaiveDate, TimeDelta, Timelike};

pub use self::cron::Cron;
use self::cron::MINUTES_A_DAY;
pub use self::every::{Every, Interval, StartDate};
pub use self::invalid::Invalid;
pub use self::lines::CronLines;
pub use self::occurrences::Occurrences;
pub use self::rule::{OnDayOff, Rule};
pub use self::shift::Plan;
pub use crate::calendar::Uncovered;
use crate::calendar::{Calendar, Day};
use crate::time::Timestamp;
use crate::zone::Zone;

/// Over a quarter's business days. A larger offset is more likely a slip, and costs time each day.
const MAX_OFFSET: u32 = 100;

/// One slot's instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Due {
    pub at: Timestamp,
    /// The local date, after any shift.
    pub date: NaiveDate,
    /// This time of day, on the earliest date from which an occurrence came to this slot's date. It
    /// may be another line's occurrence: so anchors rise as slots do.
    pub first_anchor: Timestamp,
    /// On the latest such date.
    pub last_anchor: Timestamp,
    /// It could change with a holiday whose date the source only estimates.
    pub estimated: bool,
}

/// What a schedule has at one instant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Due(Due),
    /// An occurrence dropped by `skip`.
    DayOff {
        at: Timestamp,
        date: NaiveDate,
        reason: String,
    },
    /// A slot that depends on a day beyond the calendar's data. It stands where it would be due if
    /// no such day were a holiday, so that a person hears of it in time.
    Held {
        at: Timestamp,
        date: NaiveDate,
        why: Uncovered,
    },
}

impl Entry {
    pub fn at(&self) -> Timestamp {
        match *self {
            Self::Due(Due { at, .. }) | Self::DayOff { at, .. } | Self::Held { at, .. } => at,
        }
    }

    pub fn date(&self) -> NaiveDate {
        match *self {
            Self::Due(Due { date, .. }) | Self::DayOff { date, .. } | Self::Held { date, .. } => {
                date
            }
        }
    }
}

/// A [`Rule`] joined to its calendar.
#[derive(Clone, Debug)]
pub struct Schedule {
    rule: Rule,
    calendar: Option<Arc<Calendar>>,
}

impl Rule {
    /// Its occurrences, with no calendar and no shift.
    pub fn line(&self) -> Schedule {
        let mut line = Schedule::every_day(self.cron.clone(), self.zone.clone());
        line.rule.every = self.every;
        line
    }
}

impl Schedule {
    /// A schedule with no calendar: every day is a business day.
    pub fn every_day(cron: impl Into<CronLines>, zone: Zone) -> Self {
        let cron = cron.into();
        let rule =
            Rule { cron, every: None, zone, calendar: None, on_day_off: OnDayOff::Skip, offset: 0 };
        Self { rule, calendar: None }
    }

    pub fn new(rule: Rule, calendar: Option<Arc<Calendar>>) -> Result<Self, Invalid> {
        if rule.offset.unsigned_abs() > MAX_OFFSET {
            let message = format!("write from -{MAX_OFFSET} to {MAX_OFFSET} business days");
            return Err(Invalid { key: "offset", message });
        }
        if rule.every.is_some() && rule.sample_days().next().is_none() {
            let message = "this keeps no day that `schedule` names, so it would never run; make \
                           `starting` the date of a slot";
            return Err(Invalid { key: "every", message: message.to_owned() });
        }
        if let Some(calendar) = &calendar
            && rule.on_day_off == OnDayOff::Skip
            && rule.sample_days().all(|date| calendar.is_always_off(date))
        {
            let message = format!(
                "every day that this line names is a day off in calendar `{}`, so it would never \
                 run; change the line or the calendar, or set `on_day_off`",
                calendar.name()
            );
            return Err(Invalid { key: "schedule", message });
        }
        // With no calendar every day is a business day, and an offset counts plain days.
        let calendar = calendar.or_else(|| (rule.offset != 0).then(Arc::default));
        Ok(Self { rule, calendar })
    }

    pub fn rule(&self) -> &Rule {
        &self.rule
    }

    pub fn calendar(&self) -> Option<&Calendar> {
        self.calendar.as_deref().filter(|_| self.rule.calendar.is_some())
    }

    /// With no calendar, every day is a business day.
    pub fn day(&self, date: NaiveDate) -> Day {
        self.calendar().map_or(Day::Open(None), |calendar| calendar.day(date))
    }

    /// What a local date holds, if anything.
    pub fn plan(&self, date: NaiveDate) -> Option<Plan> {
        match &self.calendar {
            Some(calendar) => shift::plan(&self.rule, calendar, date),
            None => {
                let runs = Plan::Runs { first: date, last: date, estimated: false };
                self.rule.names(date).then_some(runs)
            }
        }
    }

    /// The lines that give `date` its times, where [`Self::plan`] says that it holds anything.
    fn lines_on(&self, date: NaiveDate) -> impl Iterator<Item = &Cron> {
        let anchors = (!self.rule.cron.is_one_line()).then(|| self.anchors(date));
        self.rule.cron.iter().filter(move |line| {
            anchors.as_ref().is_none_or(|days| days.iter().any(|day| line.names(*day)))
        })
    }

    fn anchors(&self, date: NaiveDate) -> Vec<NaiveDate> {
        let shifted = |calendar| shift::anchors(&self.rule, calendar, date);
        self.calendar.as_deref().map_or_else(|| vec![date], shifted)
    }

    /// No slot comes before this day, so a walk need not search there.
    fn first_day(&self) -> Option<NaiveDate> {
        let starting = self.rule.every?.starting;
        let Some(calendar) = &self.calendar else { return Some(starting) };
        shift::earliest_landing(&self.rule, calendar, starting)
    }

    /// The day to which the occurrence of `date` goes; none if there is none, or it is dropped.
    pub fn landing(&self, date: NaiveDate) -> Option<NaiveDate> {
        let anchor = self.rule.names(date).then_some(date)?;
        let Some(calendar) = &self.calendar else { return Some(anchor) };
        shift::landing(&self.rule, calendar, anchor)
    }

    /// The latest occurrence that lands at `at`, counting days beyond the data as business days.
    /// It gives a held slot what [`Due::last_anchor`] gives the others.
    pub fn last_anchor(&self, at: Timestamp) -> Option<Timestamp> {
        const REACH_DAYS: i64 = 366;
        let local = self.rule.zone.local(at);
        let (date, time) = (local.date_naive(), local.num_seconds_from_midnight() / 60);
        let mut days = (-REACH_DAYS..=REACH_DAYS).rev().map(|days| date + TimeDelta::days(days));
        let anchor = days.find(|day| self.landing(*day) == Some(date))?;
        Some(wall_clock::once(&self.rule.zone, anchor, time.try_into().ok()?))
    }

    /// What the slot at `at` stands for; `None` if there is no such slot.
    pub fn occurrences(&self, at: Timestamp) -> Option<Occurrences> {
        let local = self.rule.zone.local(at).naive_local();
        let Plan::Runs { .. } = self.plan(local.date())? else { return None };
        let is_at = |time| u32::from(time) * 60 == local.num_seconds_from_midnight();
        let lines = Vec::from_iter(self.rule.cron.iter().filter(|line| line.times().any(is_at)));
        let mut days = self.anchors(local.date());
        days.retain(|day| lines.iter().any(|line| line.names(*day)));
        Some(Occurrences {
            first: days.iter().min()?.and_time(local.time()),
            last: days.iter().max()?.and_time(local.time()),
        })
    }

    /// The same, but only if a slot can stand for another day. Otherwise its instant says it all.
    pub fn movable_occurrences(&self, at: Timestamp) -> Option<Occurrences> {
        self.rule.moves().then(|| self.occurrences(at))?
    }

    /// In minutes from midnight, if there is just one.
    pub fn sole_time_of_day(&self) -> Option<u16> {
        self.rule.cron.sole_time()
    }

    /// Its one time of day on `date`, whether or not that date has a slot.
    pub fn sole_time_on(&self, date: NaiveDate) -> Option<Timestamp> {
        Some(wall_clock::once(&self.rule.zone, date, self.sole_time_of_day()?))
    }

    pub fn has_one_time_of_day(&self) -> bool {
        self.rule.has_one_time_of_day()
    }

    /// The least time between two slots by the wall clock, taking it that any two days in a row
    /// may both have slots. So it is never over a day.
    pub fn shortest_gap(&self) -> TimeDelta {
        let times = self.rule.cron.times();
        let span = times.last().zip(times.first()).map_or(0, |(last, first)| last - first);
        let within_a_day = times.windows(2).filter(|_| !self.has_one_time_of_day());
        let gap = within_a_day.map(|pair| pair[1] - pair[0]).fold(MINUTES_A_DAY - span, u16::min);
        TimeDelta::minutes(gap.into())
    }

    /// No date has more slots.
    pub fn most_slots_a_day(&self) -> usize {
        if self.has_one_time_of_day() { 1 } else { self.rule.cron.times().len() }
    }

    /// Another rule, on the same calendar.
    pub fn with_rule(&self, rule: Rule) -> Result<Self, Invalid> {
        Self::new(rule, self.calendar.clone().filter(|_| self.rule.calendar.is_some()))
    }

    /// Whether a change to the calendar can move its slots to other days.
    pub fn is_shifted(&self) -> bool {
        self.calendar().is_some() && self.rule.moves()
    }

    /// The last day that the calendar has data for; none if it has no end.
    pub fn covered_until(&self) -> Option<NaiveDate> {
        self.calendar()?.covered_until()
    }
}

impl AsRef<Rule> for Schedule {
    fn as_ref(&self) -> &Rule {
        &self.rule
    }
}

/// The earliest instant that only one of two schedules has. Two lines that read differently can
/// mean the same, so schedules are compared by this, never as text.
pub fn first_difference(ours: &[Timestamp], theirs: &[Timestamp]) -> Option<Timestamp> {
    let [ours, theirs] = [ours, theirs].map(BTreeSet::from_iter);
    ours.symmetric_difference(&theirs).next().map(|at| **at)
}
