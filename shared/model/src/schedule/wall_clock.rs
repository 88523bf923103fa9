//! From times of day to instants, with Debian cron's rules where the clocks change.
//!
//! A line whose minute and hour are both fixed runs once: at the end of a gap that skips its time,
//! and on the first pass of a repeated one. Any other line follows the wall clock as it is.

use chrono::{MappedLocalTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone};

use super::cron::Cron;
use crate::time::Timestamp;
use crate::zone::Zone;

/// One firing within a day.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Firing {
    /// Seconds since the epoch.
    pub(super) second: i64,
    /// The time of day that the line names, in minutes from midnight.
    pub(super) time: u16,
}

/// When the lines' times of day come on `date`: ascending, each instant once.
pub(super) fn firings<'a>(
    lines: impl Iterator<Item = &'a Cron>,
    zone: &Zone,
    date: NaiveDate,
) -> Vec<Firing> {
    let mut firings = Vec::new();
    let midnight = steady_midnight(zone, date);
    for cron in lines {
        firings.reserve(cron.times_a_day());
        if let Some(midnight) = midnight {
            let firing = |time| Firing { second: midnight + i64::from(time) * 60, time };
            cron.times().for_each(|time| firings.push(firing(time)));
        } else {
            add_around_change(&mut firings, cron, zone, date);
        }
    }
    firings.sort_unstable();
    firings.dedup_by_key(|firing| firing.second);
    firings
}

fn add_around_change(firings: &mut Vec<Firing>, cron: &Cron, zone: &Zone, date: NaiveDate) {
    for time in cron.times() {
        let passes = if cron.is_fixed_time() {
            [Some(once(zone, date, time)), None]
        } else {
            let passes = passes(zone, wall(date, time));
            [passes.earliest(), passes.latest()]
        };
        firings.extend(passes.iter().flatten().map(|at| Firing { second: at.timestamp(), time }));
    }
}

/// The first instant at which the wall clock shows `time` on `date`, or has passed it.
pub(super) fn once(zone: &Zone, date: NaiveDate, time: u16) -> Timestamp {
    let mut wall = wall(date, time);
    loop {
        match passes(zone, wall).earliest() {
            Some(at) => return at,
            None => wall += TimeDelta::minutes(1),
        }
    }
}

/// The day's first second, if the clocks do not change on or beside it.
fn steady_midnight(zone: &Zone, date: NaiveDate) -> Option<i64> {
    let midnight = wall(date, 0).and_utc();
    let offset = |days| zone.local(midnight + TimeDelta::days(days)).offset().local_minus_utc();
    let before = offset(-1);
    (before == offset(2)).then(|| midnight.timestamp() - i64::from(before))
}

fn wall(date: NaiveDate, time: u16) -> NaiveDateTime {
    date.and_time(NaiveTime::MIN) + TimeDelta::minutes(time.into())
}

fn passes(zone: &Zone, wall: NaiveDateTime) -> MappedLocalTime<Timestamp> {
    zone.from_local_datetime(&wall).map(|at| at.to_utc())
}
