//! The coming month, with its holidays.

use chrono::{Datelike, Days, NaiveDate, TimeDelta};
use relay_core::Pause;
use shared::calendar::{Day, Reason};
use shared::schedule::{Plan, Schedule};
use shared::time::Timestamp;

/// Shown from today on, and then to the end of that week.
const DAYS_AHEAD: u64 = 31;

pub(super) struct Month {
    pub(super) span: String,
    /// Whole weeks, from a Monday.
    pub(super) days: Vec<Square>,
    pub(super) notes: Vec<(String, String)>,
}

pub(super) struct Square {
    pub(super) number: u32,
    pub(super) class: &'static str,
    pub(super) is_today: bool,
    pub(super) is_holiday: bool,
    pub(super) title: String,
}

impl Month {
    pub(super) fn new(schedule: &Schedule, pause: Option<&Pause>, now: Timestamp) -> Self {
        let zone = &schedule.rule().zone;
        let today = zone.date(now);
        let [first, last] =
            [today, today + Days::new(DAYS_AHEAD)].map(|date| date.week(chrono::Weekday::Mon));
        let (first, last) = (first.first_day(), last.last_day());
        // A pause takes a day only if it takes the day's last slot.
        let is_paused = |date: NaiveDate| {
            let Some(pause) = pause else { return false };
            let end = zone.start_of(date + Days::new(1)) - TimeDelta::seconds(1);
            matches!(schedule.until(end).next(), Some(Ok(last)) if pause.covers(last.at))
        };
        let (mut days, mut notes) = (Vec::new(), Vec::new());
        for date in first.iter_days().take_while(|date| *date <= last) {
            let (day, plan) = (schedule.day(date), schedule.plan(date));
            let (class, what) = match (&plan, &day) {
                _ if date < today => ("past", "past"),
                (Some(Plan::Runs { .. }), _) if is_paused(date) => ("paused", "paused"),
                (Some(Plan::Runs { .. }), _) => ("runs", "runs"),
                (Some(Plan::Held(_)), _) => ("held", "held"),
                (_, Day::Off(_)) => ("rest", "day off"),
                _ => ("idle", "no slot"),
            };
            let (name, note) =
                (date.format("%a %-d %b").to_string(), note(date, &day, plan.as_ref()));
            days.push(Square {
                number: date.day(),
                class,
                is_today: date == today,
                is_holiday: date >= today
                    && matches!(&day, Day::Off(reason) if !reason.is_weekend()),
                title: format!("{name}: {what}"),
            });
            // One line is enough for all the days past a calendar's end.
            let is_new =
                |note: &String| day != Day::Uncovered || notes.iter().all(|(_, told)| told != note);
            if let Some(note) = note.filter(|note| date >= today && is_new(note)) {
                notes.push((name, note));
            }
        }
        Self {
            span: format!("{} to {}", today.format("%-d %B"), last.format("%-d %B")),
            days,
            notes,
        }
    }
}

fn note(date: NaiveDate, day: &Day, plan: Option<&Plan>) -> Option<String> {
    match (day, plan) {
        (Day::Uncovered, _) => Some("The calendar has no data from here on".to_owned()),
        (_, Some(Plan::Held(why))) => Some(why.to_string()),
        (_, Some(&Plan::Runs { first, last, .. })) if !(first..=last).contains(&date) => {
            Some(format!("Runs for {}", last.format("%a %-d %b")))
        }
        (Day::Off(reason), _) if !reason.is_weekend() => Some(name(reason)),
        (Day::Open(Some(reason)), _) => Some(name(reason)),
        _ => None,
    }
}

fn name(reason: &Reason) -> String {
    format!("{}{}", reason.name, if reason.estimated { " (estimated)" } else { "" })
}
