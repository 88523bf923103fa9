//! Schedules against the vectors in this folder, and against their own laws.

#![allow(clippy::unwrap_used)]

mod coverage;
mod laws;
mod lists;
mod vectors;

use dispatch_shared::calendar::Calendars;
use dispatch_shared::config::Document;
use dispatch_shared::schedule::{CronLines, Invalid, OnDayOff, Rule, Schedule};
use dispatch_shared::time::{Timestamp, parse_instant};

fn at(instant: &str) -> Timestamp {
    parse_instant(instant).unwrap()
}

/// `cron` has its lines joined by `;`.
fn rule(cron: &str, zone: &str, calendar: &str, on_day_off: OnDayOff, offset: i32) -> Rule {
    let calendar = (!calendar.is_empty()).then(|| calendar.to_owned());
    let cron = CronLines::new(cron.split(';').map(|line| line.parse().unwrap())).unwrap();
    Rule { cron, every: None, zone: zone.parse().unwrap(), calendar, on_day_off, offset }
}

fn calendars(tables: &str) -> Calendars {
    let document = Document::new("relay.toml", tables);
    let (mut root, mut problems) = document.root();
    let calendars = Calendars::take(&mut root, "".as_ref(), &mut problems);
    problems.check().unwrap();
    calendars
}

/// A schedule in UTC whose calendar is a country's.
fn schedule(
    cron: &str,
    country: &str,
    on_day_off: OnDayOff,
    offset: i32,
) -> Result<Schedule, Invalid> {
    calendars("").schedule(rule(cron, "UTC", country, on_day_off, offset))
}
