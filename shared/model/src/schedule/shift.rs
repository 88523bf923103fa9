//! What a calendar makes of the days that a cron line names.
//!
//! The question is always asked backwards, "which occurrences land on this day?", so a day's answer
//! does not depend on where a walk began or which way it goes.

use chrono::{NaiveDate, TimeDelta};

use super::rule::{OnDayOff, Rule};
use crate::calendar::{Calendar, Day, Reason, Uncovered};

/// An occurrence is carried over at most this many days off in a row, so that every search ends.
const LONGEST_CLOSURE: usize = 2 * 366;

/// What a day holds for a schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Plan {
    /// The occurrences of the days from `first` to `last` land here.
    Runs { first: NaiveDate, last: NaiveDate, estimated: bool },
    /// The line names this day, and `skip` drops it.
    Skipped(Reason),
    /// It would run here if the days beyond the calendar's data held no holiday.
    Held(Uncovered),
}

pub(super) fn plan(rule: &Rule, calendar: &Calendar, date: NaiveDate) -> Option<Plan> {
    if !rule.moves() && !rule.names(date) {
        return None;
    }
    let mut uncovered = None;
    match calendar.day(date) {
        Day::Off(reason) => {
            let skipped = rule.on_day_off == OnDayOff::Skip && rule.names(date);
            return skipped.then_some(Plan::Skipped(reason));
        }
        Day::Uncovered => uncovered = Some(date),
        Day::Open(_) => {}
    }
    let mut origin = date;
    for _ in 0..rule.offset.unsigned_abs() {
        origin = business_day_beside(calendar, origin, -rule.offset.signum())?;
        // A line that names every day lands on every business day, whichever day it comes from.
        if !rule.names_every_day() && calendar.day(origin) == Day::Uncovered {
            uncovered.get_or_insert(origin);
        }
    }
    let mut anchors = anchors_at(rule, calendar, origin);
    let nearest = anchors.next()?;
    if let Some(day) = uncovered {
        return Some(Plan::Held(calendar.uncovered(day)));
    }
    let farthest = anchors.last().unwrap_or(nearest);
    let (first, last) = (nearest.min(farthest), nearest.max(farthest));
    let estimated = calendar.has_estimate_near(first.min(date), last.max(date));
    Some(Plan::Runs { first, last, estimated })
}

/// The days whose occurrences land on `date`. On a day off, that is its own, which is dropped.
pub(super) fn anchors(rule: &Rule, calendar: &Calendar, date: NaiveDate) -> Vec<NaiveDate> {
    if matches!(calendar.day(date), Day::Off(_)) {
        return vec![date];
    }
    let origin = business_days_from(calendar, date, -rule.offset);
    origin.into_iter().flat_map(|origin| anchors_at(rule, calendar, origin)).collect()
}

/// The occurrences that are on the business day `origin` before the offset is added, nearest first.
fn anchors_at(
    rule: &Rule,
    calendar: &Calendar,
    origin: NaiveDate,
) -> impl Iterator<Item = NaiveDate> {
    let rolled = days_from(origin, -rule.on_day_off.direction())
        .take_while(|day| matches!(calendar.day(*day), Day::Off(_)));
    std::iter::once(origin).chain(rolled).filter(|day| rule.names(*day))
}

/// No occurrence from `anchor` on lands before this day.
pub(super) fn earliest_landing(
    rule: &Rule,
    calendar: &Calendar,
    anchor: NaiveDate,
) -> Option<NaiveDate> {
    business_days_from(calendar, anchor, rule.offset.min(0) - 1)
}

/// Where the occurrence of `anchor` lands, counting days beyond the data as business days.
pub(super) fn landing(rule: &Rule, calendar: &Calendar, anchor: NaiveDate) -> Option<NaiveDate> {
    let rolled = match calendar.day(anchor) {
        Day::Off(_) => business_day_beside(calendar, anchor, rule.on_day_off.direction())?,
        Day::Open(_) | Day::Uncovered => anchor,
    };
    business_days_from(calendar, rolled, rule.offset)
}

fn business_days_from(calendar: &Calendar, date: NaiveDate, count: i32) -> Option<NaiveDate> {
    (0..count.unsigned_abs())
        .try_fold(date, |day, _| business_day_beside(calendar, day, count.signum()))
}

fn business_day_beside(calendar: &Calendar, date: NaiveDate, direction: i32) -> Option<NaiveDate> {
    days_from(date, direction).find(|day| !matches!(calendar.day(*day), Day::Off(_)))
}

/// The days after `date` (1), before it (-1), or none (0).
fn days_from(date: NaiveDate, direction: i32) -> impl Iterator<Item = NaiveDate> {
    let step = move |day: &NaiveDate| day.checked_add_signed(TimeDelta::days(direction.into()));
    std::iter::successors(step(&date), step).take(if direction == 0 { 0 } else { LONGEST_CLOSURE })
}
