//! What a pass does when a calendar changes, breaks or ends.

use crate::calendars::{DAILY, Office, PAYDAY};

#[test]
fn a_slot_shifted_across_the_year_end_is_sent_once() {
    let office = Office::new(
        "schedule = '0 9 L * *'\non_day_off = 'next'",
        "country = 'JP'\noff = ['12-29..01-03']",
    );
    for date in ["2026-12-28", "2026-12-31", "2027-01-04", "2027-01-05"] {
        office.tick(date).exits(0);
    }
    assert_eq!(office.dates_sent(), ["2027-01-04"]);
    assert_eq!(office.alerts(), "");
}

#[test]
fn a_holiday_added_after_the_sending_does_not_send_it_again() {
    let rule = "schedule = '0 9 25 * *'\non_day_off = 'next'";
    let office = Office::new(rule, "");
    office.tick("2026-08-25").exits(0);
    office.configure(rule, "off = ['2026-08-25']");
    office.tick("2026-08-26").exits(0);
    office.tick("2026-09-25").exits(0);
    assert_eq!(office.dates_sent(), ["2026-08-25", "2026-09-25"]);
    office.relay("explain pay 2026-08-26").stdout_has("had its slot before the calendar changed");
}

#[test]
fn a_holiday_withdrawn_after_the_sending_does_not_send_it_again() {
    let office = Office::new(PAYDAY, "off = ['2026-08-25']");
    office.tick("2026-08-24").exits(0);
    office.configure(PAYDAY, "");
    office.tick("2026-08-25").exits(0);
    assert_eq!(office.dates_sent(), ["2026-08-24"]);
}

#[test]
fn a_slot_that_moves_into_the_past_is_alerted() {
    // The relay has known the job since before the new day, or only since after it.
    for first_pass in ["2026-08-20T00:00:00Z", "2026-08-24T05:00:00Z"] {
        let office = Office::new(PAYDAY, "");
        office.relay(&format!("tick --now {first_pass}")).exits(0);
        office.relay("tick --now 2026-08-24T06:00:00Z").exits(0);
        office.configure(PAYDAY, "off = ['2026-08-25']");
        office.relay("tick --now 2026-08-24T07:00:00Z");
        office.tick("2026-08-25").exits(0);
        assert!(office.dates_sent().is_empty());
        assert!(
            office.alerts().contains("pay@2026-08-24T00:00:00Z"),
            "{first_pass}: {}",
            office.alerts()
        );
    }
}

#[test]
fn past_the_data_a_slot_is_held_and_alerted() {
    let office = Office::new(DAILY, "files = ['2026.csv']");
    office.sandbox.write("2026.csv", "2026-01-01");
    office.relay("check --now 2026-10-01T00:00:00Z").exits(0).never_says("2026-12-31");
    office.relay("check --now 2026-11-02T00:00:00Z").exits(0).stderr_has("2026-12-31");
    office.tick("2026-12-31").exits(0);
    office.tick("2027-01-01").exits(1);
    assert_eq!(office.dates_sent(), ["2026-12-31"]);
    assert!(office.alerts().contains("pay@2027-01-01T00:00:00Z"), "{}", office.alerts());
}

#[test]
fn a_broken_calendar_stops_only_its_own_jobs() {
    let other = "[jobs.other]\nrepo = 'acme/batch'\nevent_type = 'other'\ncalendar = 'JP'";
    let office = Office::new(&format!("{DAILY}\n{other}\n{DAILY}"), "files = ['days.csv']");
    office.sandbox.write("days.csv", "2026-01-01\n2026-02-30");
    office.tick("2026-07-13").exits(2);
    let sent: Vec<String> = office.github.dispatches().into_iter().map(|sent| sent.name).collect();
    assert_eq!(sent, ["other"]);
    assert!(office.alerts().contains("days.csv, line 2"), "{}", office.alerts());
}

#[test]
fn check_tells_a_calendars_mistake_once() {
    let office = Office::new(DAILY, "files = ['days.csv']");
    office.sandbox.write("days.csv", "2026-01-01\n2026-02-30");
    let checked = office.relay("check").exits(2);
    let checked = checked.stderr_has("jobs.pay.calendar: calendar `office` has a mistake");
    assert_eq!(checked.stderr.matches("days.csv, line 2").count(), 1, "{}", checked.stderr);
}

#[test]
fn check_reports_a_broken_calendar_that_no_job_uses() {
    let office = Office::new(DAILY, "[calendars.spare]\nfiles = ['absent.csv']");
    office.relay("check").exits(2).stderr_has("relay.toml:6: calendars.spare.files: cannot read");
}

#[test]
fn a_slot_that_another_calendar_moves_into_the_past_is_alerted() {
    let office = Office::new(PAYDAY, "[calendars.new]\noff = ['2026-08-25']");
    office.tick("2026-08-24").exits(0);
    let text = std::fs::read_to_string(office.sandbox.root().join("relay.toml")).unwrap();
    office.sandbox.write("relay.toml", text.replace("calendar = 'office'", "calendar = 'new'"));
    office.relay("tick --now 2026-08-24T07:00:00Z").exits(0);
    assert!(office.alerts().contains("pay@2026-08-24T00:00:00Z"), "{}", office.alerts());
}

#[test]
fn a_missed_occurrence_that_moves_on_is_alerted_again() {
    let office = Office::new(PAYDAY, "");
    office.tick("2026-08-20").exits(0);
    office.relay("tick --now 2026-08-24T06:00:00Z").exits(0);
    office.configure(PAYDAY, "off = ['2026-08-25']");
    office.relay("tick --now 2026-08-24T07:00:00Z").exits(0);
    assert!(office.alerts().contains("moved it into the past"), "{}", office.alerts());
    office.configure(PAYDAY, "");
    office.tick("2026-08-25").exits(0);
    assert!(office.dates_sent().is_empty());
    assert!(office.alerts().contains("pay@2026-08-25T00:00:00Z"), "{}", office.alerts());
}

#[test]
fn a_held_occurrence_is_sent_once_whether_by_hand_or_on_its_new_day() {
    for (by_hand, sent) in [(true, "2026-01-01"), (false, "2026-01-02")] {
        let office = Office::new("schedule = '0 9 1 * *'\non_day_off = 'next'", "files = ['a']");
        office.sandbox.write("a", "2025-01-01");
        office.tick("2025-12-31").exits(0);
        office.tick("2026-01-01").exits(1);
        office.sandbox.write("a", "2025-01-01\n2026-01-01");
        if by_hand {
            let slot = "--slot pay@2026-01-01T00:00:00Z";
            office
                .relay(&format!("send pay --real {slot} --yes --now 2026-01-01T03:00:00Z"))
                .exits(0);
        }
        office.tick("2026-01-02").exits(0);
        assert_eq!(office.dates_sent(), [sent]);
    }
}
