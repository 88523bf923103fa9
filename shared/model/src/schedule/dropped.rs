//! A warning for the default that suits a daily job and harms a monthly one.

use chrono::NaiveDate;

use super::{OnDayOff, Plan, Schedule};
use crate::text::sanitize;
use crate::time::Timestamp;

/// In six years, even a yearly slot has met a weekend.
const DAYS_AHEAD: usize = 6 * 366;
/// Three days of a weekly line span this many. Three are looked at, since `1,L` has two in a row.
const TWO_WEEKS: i64 = 14;

impl Schedule {
    /// Names the next slot that a day off drops, if slots come weekly or more rarely.
    pub fn dropped_slot_warning(&self, now: Timestamp) -> Option<String> {
        self.calendar().filter(|_| self.rule.on_day_off == OnDayOff::Skip)?;
        let mut days: Vec<NaiveDate> = Vec::new();
        let ahead = self.rule.zone.date(now).iter_days().take(DAYS_AHEAD);
        for day in ahead.filter(|day| self.rule.names(*day)) {
            if days.iter().nth_back(1).is_some_and(|before| (day - *before).num_days() < TWO_WEEKS)
            {
                return None;
            }
            days.push(day);
        }
        days.into_iter().find_map(|day| {
            let Plan::Skipped(reason) = self.plan(day)? else { return None };
            Some(format!(
                "the slot of {day} falls on a day off ({}) and never runs; add on_day_off = \
                 \"previous\" or \"next\" to move it, or \"skip\" if that is meant",
                sanitize(&reason.to_string())
            ))
        })
    }
}
