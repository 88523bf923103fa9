//! What holds for every rule, from any instant.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use dispatch_shared::calendar::Day;
use dispatch_shared::schedule::{Due, Entry, OnDayOff, Schedule};
use dispatch_shared::time::Timestamp;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{at, calendars, rule};

const SLOTS: usize = 12;
/// Each zone with an instant at which its clocks change; or for Tokyo, a year ends.
const CHANGES: &[(&str, &str)] = &[
    ("Asia/Tokyo", "2026-12-31T15:00:00Z"),
    ("America/New_York", "2026-03-08T07:00:00Z"),
    ("America/New_York", "2026-11-01T06:00:00Z"),
    ("Australia/Lord_Howe", "2026-04-04T15:00:00Z"),
    ("Australia/Lord_Howe", "2026-10-03T15:30:00Z"),
    ("Africa/Cairo", "2026-04-23T22:00:00Z"),
    ("Africa/Cairo", "2026-10-29T21:00:00Z"),
    ("America/Nuuk", "2026-03-29T01:00:00Z"),
    ("Pacific/Apia", "2011-12-30T10:00:00Z"),
];

fn cases() -> impl Strategy<Value = (Schedule, Timestamp)> {
    let calendars = calendars(
        "[calendars.office]\ncountry = 'JP'\noff = ['12-29..01-03']\nwork = ['03-08', '11-01']\n\
         [calendars.gulf]\nweekend = ['fri']\noff = ['04-01..04-20']",
    );
    let line = (
        select(&["0", "30", "*/20", "15,45", "*"][..]),
        select(&["0", "1", "2", "23", "0,23", "1-3", "*"][..]),
        select(&["* * *", "* * *", "* * 1-5", "1,15 * *", "L * *", "* * 0,4", "*/2 * 2"][..]),
    );
    let shift = (
        select(&["", "", "US", "office", "gulf"][..]),
        select(&[OnDayOff::Skip, OnDayOff::Next, OnDayOff::Previous][..]),
        prop_oneof![Just(0), -4..=4],
    );
    let distance = prop_oneof![-7200..7200_i64, -20 * 86_400..20 * 86_400_i64];
    (line, shift, select(CHANGES), distance).prop_map(
        move |((minute, hour, days), (calendar, on_day_off, offset), (zone, change), seconds)| {
            let rule = rule(&format!("{minute} {hour} {days}"), zone, calendar, on_day_off, offset);
            (calendars.schedule(rule).unwrap(), at(change) + TimeDelta::seconds(seconds))
        },
    )
}

fn slots(schedule: &Schedule, from: Timestamp) -> Vec<Due> {
    schedule.after(from).take(SLOTS).collect::<Result<_, _>>().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn slots_increase_and_fall_on_business_days((schedule, from) in cases()) {
        let mut last = from;
        for due in slots(&schedule, from) {
            prop_assert!(due.at > last);
            prop_assert!(schedule.calendar().is_none_or(|days| matches!(days.day(due.date), Day::Open(_))));
            last = due.at;
        }
    }

    #[test]
    fn any_later_start_gives_a_tail((schedule, from) in cases(), index in 0..SLOTS, ahead in 0..90_000_i64) {
        let all = slots(&schedule, from);
        let start = from.max(all[index].at - TimeDelta::milliseconds(ahead));
        let tail: Vec<Due> = all.into_iter().filter(|due| due.at > start).collect();
        prop_assert_eq!(&slots(&schedule, start)[..tail.len()], tail);
    }

    #[test]
    fn until_and_entries_mirror_after((schedule, from) in cases()) {
        let ahead = slots(&schedule, from);
        let end = ahead[SLOTS - 1].at;
        let mut behind: Vec<Due> = schedule.until(end).flatten().take_while(|due| due.at > from).collect();
        behind.reverse();
        prop_assert_eq!(&behind, &ahead);

        let entries: Vec<Entry> = schedule.entries(from, end).collect();
        prop_assert!(entries.is_sorted_by(|a, b| a.at() < b.at()));
        let due = entries.into_iter().filter(|entry| matches!(entry, Entry::Due(_)));
        prop_assert!(due.eq(ahead.into_iter().map(Entry::Due)));
    }

    /// Following each occurrence to its day agrees with asking each day what lands on it.
    #[test]
    fn every_occurrence_lands_on_a_day_that_runs((schedule, from) in cases()) {
        let start = from.date_naive();
        let window: BTreeSet<_> = start.iter_days().take(30).collect();
        let anchors = (start - TimeDelta::days(45)).iter_days().take(120);
        let landed: BTreeSet<_> = anchors.filter_map(|day| schedule.landing(day)).collect();
        for day in window {
            let runs = matches!(schedule.plan(day), Some(dispatch_shared::schedule::Plan::Runs { .. }));
            prop_assert_eq!(runs, landed.contains(&day), "{}", day);
        }
    }
}
