//! The edge of a calendar's data, and rules that could never run.

use dispatch_shared::schedule::OnDayOff::{Next, Previous, Skip};
use dispatch_shared::schedule::{Entry, Schedule};

use crate::{at, calendars, rule, schedule};

/// Japan's data ends on Monday 31 December 2035.
fn around_the_edge(schedule: &Schedule) -> String {
    let entries = schedule.entries(at("2035-12-27T00:00:00Z"), at("2036-01-06T00:00:00Z"));
    let show = |entry: Entry| {
        let kind = match entry {
            Entry::Due(_) => "due",
            Entry::DayOff { .. } => "off",
            Entry::Held { .. } => "held",
        };
        format!("{}:{kind}", entry.date().format("%d"))
    };
    entries.map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn only_what_depends_on_an_unknown_day_is_held() {
    for (cron, on_day_off, offset, expected) in [
        (
            "0 9 * * *",
            Skip,
            0,
            "27:due 28:due 29:off 30:off 31:due 01:held 02:held 03:held 04:held 05:off",
        ),
        ("0 9 * * *", Previous, -2, "27:due 28:due 31:due 01:held 02:held 03:held 04:held"),
        ("0 9 L * *", Previous, 0, "31:due"),
        ("0 9 L * *", Previous, 1, "01:held"),
        ("0 9 2 * *", Next, -3, "28:held"),
        ("0 9 25 * *", Previous, 0, ""),
    ] {
        let schedule = schedule(cron, "JP", on_day_off, offset).unwrap();
        assert_eq!(around_the_edge(&schedule), expected, "{cron} {on_day_off:?} {offset}");
    }
}

#[test]
fn a_list_of_slots_ends_at_the_first_unknown_day() {
    let schedule = schedule("0 9 * * *", "JP", Skip, 0).unwrap();
    let slots: Vec<_> = schedule.after(at("2035-12-31T00:00:00Z")).collect();
    let [Ok(_), Err(why)] = &slots[..] else { panic!("{slots:?}") };
    assert!(
        why.to_string().starts_with("calendar `JP` has no data for 2036-01-01: it ends with 2035")
    );
    let before = schedule.until(at("2000-01-01T00:00:00Z")).next().unwrap().unwrap_err();
    assert!(before.to_string().ends_with("1999-12-31: it begins with 2000"), "{before}");
}

#[test]
fn the_warning_starts_sixty_days_ahead() {
    let schedule = schedule("0 9 * * *", "JP", Skip, 0).unwrap();
    let warning =
        |today: &str| schedule.calendar().unwrap().coverage_warning(today.parse().unwrap());
    assert_eq!(warning("2035-10-31"), None);
    assert!(warning("2035-11-01").unwrap().en.contains("no data after 2035-12-31"));
}

#[test]
fn a_line_that_names_only_days_off_is_refused() {
    assert_eq!(schedule("0 9 * * SAT", "JP", Skip, 0).unwrap_err().key, "schedule");
    assert!(schedule("0 9 * * SAT", "JP", Next, 0).is_ok());
    assert_eq!(schedule("0 9 * * *", "JP", Skip, i32::MIN).unwrap_err().key, "offset");
}

#[test]
fn a_schedule_with_no_slot_left_ends() {
    let calendars = calendars("[calendars.once]\noff = ['01-01..12-31']\nwork = ['2026-07-13']");
    let schedule = calendars.schedule(rule("0 9 * * *", "UTC", "once", Skip, 0)).unwrap();
    assert_eq!(schedule.after(at("2026-01-01T00:00:00Z")).count(), 1);
}

#[test]
fn occurrences_that_land_together_are_one_slot() {
    let schedule = schedule("0 9 * * *", "JP", Next, 0).unwrap();
    let due = schedule.after(at("2026-07-18T00:00:00Z")).next().unwrap().unwrap();
    assert_eq!(
        [due.first_anchor, due.last_anchor, due.at],
        ["2026-07-18T09:00:00Z", "2026-07-21T09:00:00Z", "2026-07-21T09:00:00Z"].map(at)
    );
}
