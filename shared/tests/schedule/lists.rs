//! What else depends on a schedule's having several lines.

use chrono::TimeDelta;
use dispatch_shared::schedule::OnDayOff::{Next, Skip};

use crate::{at, rule, schedule};

#[test]
fn a_date_has_one_slot_unless_two_times_can_meet_on_it() {
    for (lines, on_day_off, has_one, gap_hours) in [
        ("0 9 15 * *;0 9 L * *", Next, true, 24),
        ("0 9 * * 1-5;0 12 * * SAT", Skip, true, 21),
        ("0 9 * * 1-5;0 12 * * SAT", Next, false, 3),
        ("0 9 * * MON;0 12 1 * *", Skip, false, 3),
        ("0 9,10 * * MON;0 9 * * TUE", Skip, false, 1),
    ] {
        let schedule = schedule(lines, "US", on_day_off, 0).unwrap();
        assert_eq!(schedule.has_one_time_of_day(), has_one, "{lines}");
        assert_eq!(schedule.shortest_gap(), TimeDelta::hours(gap_hours), "{lines}");
    }
}

#[test]
fn a_slot_stands_only_for_the_occurrences_of_its_own_lines() {
    let schedule = schedule("0 9 * * 1-5;0 12 * * SAT", "US", Next, 0).unwrap();
    let days = |slot| {
        let occurrences = schedule.occurrences(at(slot))?;
        Some(format!("{} {}", occurrences.first.date(), occurrences.last.date()))
    };
    assert_eq!(days("2026-07-13T09:00:00Z").unwrap(), "2026-07-13 2026-07-13");
    assert_eq!(days("2026-07-13T12:00:00Z").unwrap(), "2026-07-11 2026-07-11");
    assert_eq!(days("2026-07-14T12:00:00Z"), None);
}

#[test]
fn one_line_is_stored_as_the_first_release_stored_it() {
    assert_eq!(
        serde_json::to_string(&rule("15 21 * * *", "Asia/Tokyo", "", Skip, 0)).unwrap(),
        r#"{"cron":"15 21 * * *","zone":"Asia/Tokyo","calendar":null,"on_day_off":"skip","offset":0}"#
    );
}
