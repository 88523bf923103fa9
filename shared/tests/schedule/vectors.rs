//! Every row of the tables in this folder, forwards and backwards.

use dispatch_shared::schedule::{Cron, Every, OnDayOff, Schedule};
use dispatch_shared::time::Timestamp;

use crate::{at, calendars, rule};

fn rows(table: &str) -> Vec<Vec<&str>> {
    table.lines().skip(1).map(|row| row.split('\t').collect()).collect()
}

fn assert_holds(schedule: &Schedule, from: &str, next: &str) {
    let (from, rule) = (at(from), schedule.rule());
    let expected: Vec<Timestamp> = next.split(' ').map(at).collect();
    let ahead = schedule.after(from).take(expected.len()).map(|due| due.unwrap().at);
    assert_eq!(ahead.collect::<Vec<_>>(), expected, "{rule:?} after {from}");
    let behind = schedule.until(*expected.last().unwrap()).map(|due| due.unwrap().at);
    assert!(
        behind.take_while(|at| *at > from).eq(expected.into_iter().rev()),
        "{rule:?} to {from}"
    );
}

#[test]
fn cron_lines() {
    let rows = rows(include_str!("cron.tsv"));
    assert_eq!(rows.len(), 200);
    for row in rows {
        let [cron, zone, from, next] = row[..] else { panic!("{row:?}") };
        assert_holds(
            &Schedule::every_day(cron.parse::<Cron>().unwrap(), zone.parse().unwrap()),
            from,
            next,
        );
    }
}

#[test]
fn business_days() {
    let (rows, calendars) = (rows(include_str!("business-days.tsv")), calendars(""));
    assert_eq!(rows.len(), 120);
    for row in rows {
        let [cron, zone, country, on_day_off, offset, from, next] = row[..] else {
            panic!("{row:?}")
        };
        let on_day_off: OnDayOff = serde_json::from_value(on_day_off.into()).unwrap();
        let rule = rule(cron, zone, country, on_day_off, offset.parse().unwrap());
        assert_holds(&calendars.schedule(rule).unwrap(), from, next);
    }
}

#[test]
fn lists_and_every() {
    let (rows, calendars) = (rows(include_str!("lists.tsv")), calendars(""));
    assert_eq!(rows.len(), 300);
    for row in rows {
        let [lines, every, starting, zone, country, on_day_off, offset, from, next] = row[..]
        else {
            panic!("{row:?}")
        };
        let on_day_off: OnDayOff = serde_json::from_value(on_day_off.into()).unwrap();
        let mut rule = rule(lines, zone, country, on_day_off, offset.parse().unwrap());
        rule.every = Every::from_keys(every.parse().ok(), starting.parse().ok()).unwrap();
        let schedule = calendars.schedule(rule).unwrap();
        assert_holds(&schedule, from, next);
        // The relay takes a slot whose anchor it has passed for a repeat.
        let slots = schedule.after(at(from)).take(8).flatten();
        assert!(slots.is_sorted_by(|a, b| a.last_anchor <= b.last_anchor), "{row:?}");
    }
}

/// Clock changes that the tables leave out.
#[test]
fn rare_clock_changes() {
    for (cron, zone, from, next) in [
        // From inside the second pass of a repeated hour.
        ("30 1 * * *", "America/New_York", "2026-11-01T06:10:00Z", "2026-11-02T06:30:00Z"),
        // Lord Howe goes from 02:00 to 02:30.
        ("*/20 2 * * *", "Australia/Lord_Howe", "2026-10-03T15:00:00Z", "2026-10-03T15:40:00Z"),
        ("15 2 * * *", "Australia/Lord_Howe", "2026-10-03T15:00:00Z", "2026-10-03T15:30:00Z"),
        // Nuuk goes from 23:00 to midnight.
        (
            "30 23 * * *",
            "America/Nuuk",
            "2026-03-29T00:59:59Z",
            "2026-03-29T01:00:00Z 2026-03-30T00:30:00Z",
        ),
        (
            "0 0,23 * * *",
            "America/Nuuk",
            "2026-03-29T00:00:00Z",
            "2026-03-29T01:00:00Z 2026-03-30T00:00:00Z",
        ),
        ("0 9 29 2 *", "UTC", "2096-03-01T00:00:00Z", "2104-02-29T09:00:00Z"),
    ] {
        assert_holds(
            &Schedule::every_day(cron.parse::<Cron>().unwrap(), zone.parse().unwrap()),
            from,
            next,
        );
    }
}
