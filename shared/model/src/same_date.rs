//! When two slots at different instants count as one, because they have the same date.
//!
//! A schedule with one time of day has one slot a date. So changing that time does not run a day twice.

use chrono::{NaiveDate, TimeDelta};

use crate::schedule::Schedule;
use crate::time::Timestamp;

/// Two instants of one date, in any two zones, are no further apart.
pub const REACH: TimeDelta = TimeDelta::hours(50);

/// The date of a slot that has been sent or claimed.
#[derive(Clone, Copy, Debug)]
pub struct UsedDate {
    pub date: NaiveDate,
    /// Whether the slot was to be the only one of its date.
    pub takes_date: bool,
    /// Whether it was an extra run, outside the schedule.
    pub one_off: bool,
}

impl UsedDate {
    /// Whether this slot stands for another on `date`, which may itself take that date whole.
    pub fn covers(self, date: NaiveDate, takes_date: bool) -> bool {
        self.date == date && (self.takes_date || (takes_date && !self.one_off))
    }
}

/// Whether a slot that was sent stands for the slot of `schedule` on `date`. The zone may have
/// changed since, so both its stored date and its date in the present zone count.
pub fn sent_covers(
    schedule: &Schedule,
    (at, stored): (Timestamp, NaiveDate),
    date: NaiveDate,
) -> bool {
    let used = |date| UsedDate { date, takes_date: false, one_off: false };
    [stored, schedule.rule().zone.date(at)]
        .into_iter()
        .any(|sent| used(sent).covers(date, schedule.has_one_time_of_day()))
}
