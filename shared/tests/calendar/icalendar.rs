//! iCalendar files.

use crate::{assert_refused, days_off, load, of_file, why};

/// The first event's properties start on line 4.
pub(crate) fn calendar(events: &[&str]) -> String {
    let events: String =
        events.iter().map(|event| format!("BEGIN:VEVENT\n{event}\nEND:VEVENT\n")).collect();
    format!("BEGIN:VCALENDAR\nX-WR-TIMEZONE:Asia/Tokyo\n{events}END:VCALENDAR\n")
}

#[track_caller]
fn assert_days(events: &[&str], options: &str, year: i32, expected: &str) {
    let saved = |line_end| calendar(events).replace('\n', line_end);
    for text in [saved("\n"), saved("\r\n"), saved("\r"), saved("\n").replace("VEVENT", "VEVENT ")]
    {
        assert_eq!(days_off(&of_file(&text, options).unwrap(), year), expected, "{text}");
    }
}

#[test]
fn an_event_covers_its_days_and_not_its_end() {
    for (event, expected) in [
        ("DTSTART;VALUE=DATE:20260810", "08-10"),
        ("DTSTART;VALUE=DATE:20260810\nDTEND;VALUE=DATE:20260810", "08-10"),
        ("DTSTART;VALUE=DATE:20260810\nDTEND;VALUE=DATE:20260812", "08-10 08-11"),
        ("DTSTART;VALUE=DATE:20260810\nDTEND:20260811T050000Z", "08-10"),
        ("DTSTART;VALUE=DATE:20260810\nDURATION:P2D", "08-10 08-11"),
        (
            "DTSTART;TZID=\"Tokyo Standard Time\":20260810T000000\nDTEND:20260812T000000",
            "08-10 08-11",
        ),
        ("DTSTART:20260810T000000\nDTEND:20260811T235900", "08-10 08-11"),
        (
            "DTSTART:20260205T110000Z\nDTEND:20260206T110000Z\nX-MICROSOFT-CDO-ALLDAYEVENT:TRUE",
            "02-06",
        ),
        ("DTSTART:20260809T150000Z\nDTEND:20260810T150000Z", "08-10"),
        (
            "DTSTART:20260810T040000Z\nDTEND:20260811T040000Z\nX-MICROSOFT-CDO-ALLDAYEVENT:TRUE",
            "08-10",
        ),
    ] {
        assert_days(&[event], "", 2026, expected);
    }
}

#[test]
fn a_series_follows_its_rule_and_its_exceptions() {
    let series = "UID:a\nDTSTART:20200113\nRRULE:FREQ=YEARLY;BYMONTH=1;BYDAY=2MO\nEXDATE:20240108,20250113\nRDATE:20260601";
    let moved = "UID:a\nRECURRENCE-ID;VALUE=DATE:20270111\nDTSTART:20270112";
    let cancelled = "UID:a\nRECURRENCE-ID;VALUE=DATE:20280110\nDTSTART:20280110\nSTATUS:CANCELLED";
    for (year, expected) in [
        (2019, ""),
        (2025, ""),
        (2026, "01-12 06-01"),
        (2027, "01-12"),
        (2028, ""),
        (2400, "01-10"),
    ] {
        assert_days(&[moved, series, cancelled], "", year, expected);
    }
    assert_days(
        &["DTSTART:20201231\nDTEND:20210103\nRRULE:FREQ=YEARLY"],
        "",
        2026,
        "01-01 01-02 12-31",
    );
    for end in [
        "COUNT=2",
        "UNTIL=20260811",
        "UNTIL=20260810T150000Z",
        "UNTIL=20260811T235959Z",
        "UNTIL=20260812T045959Z",
        "UNTIL=20260811T105959Z",
    ] {
        assert_days(
            &[&format!("DTSTART:20260810\nRRULE:FREQ=DAILY;{end}")],
            "",
            2026,
            "08-10 08-11",
        );
    }
}

#[test]
fn publishers_marks_and_filters_choose_the_events() {
    let events = [
        "DTSTART:20260101\nSUMMARY:New Ye\n ar\\, at last",
        "DTSTART:20260102\nSUMMARY:Off\nSTATUS:CANCELLED",
        "DTSTART:20260103\nSUMMARY:Fair\nDESCRIPTION:Obser\n\tvance\\nTo hide these…",
        "DTSTART:20260104\nSUMMARY:Carnival [Not a public holiday]",
        "DTSTART:20260105\nUID:20260105_x@google.com\nDESCRIPTION:祭日\\n非表示にするには、Google カレンダーの…",
        "DTSTART:20260106\nUID:x@google.com\nDESCRIPTION:Closed\\nall day\nCATEGORIES:Osaka",
    ];
    assert_days(&events, "", 2026, "01-01 01-06");
    assert_days(&events, "except = ['osaka']", 2026, "01-01");
    assert_days(&events, "only = ['Fair', 'Off']", 2026, "01-03");
    assert_eq!(
        why(&of_file(calendar(&events), "").unwrap(), "2026-01-01"),
        "New Year, at last (f)"
    );
}

#[test]
fn apples_marks_give_days_off_and_worked_weekends() {
    let text = calendar(&[
        "DTSTART:20261007\nSUMMARY:Rest\nX-APPLE-SPECIAL-DAY:WORK-HOLIDAY",
        "DTSTART:20261008\nSUMMARY:Cold Dew",
        "DTSTART:20261010\nX-APPLE-SPECIAL-DAY:ALTERNATE-WORKDAY",
    ]);
    let (days, _) = load("files = ['f']", &[("f", text.as_bytes())]).unwrap();
    let answers =
        ["2026-10-07", "2026-10-08", "2026-10-10", "2026-10-11"].map(|day| why(&days, day));
    assert_eq!(answers, ["Rest (f)", "open", "open", "Sunday (weekend)"]);
}

#[test]
fn a_meeting_is_no_day_off_and_check_says_so() {
    let text = calendar(&["DTSTART:20260101", "DTSTART:20260105T090000\nDTEND:20260105T180000"]);
    let (days, warnings) = load("files = ['f']", &[("f", text.as_bytes())]).unwrap();
    assert_eq!(why(&days, "2026-01-05"), "open");
    assert!(warnings[0].contains("f, line 6: events that last only part of a day"), "{warnings:?}");
}

#[test]
fn an_event_in_doubt_is_an_error_with_its_line() {
    for (event, cause) in [
        ("SUMMARY:a\n b\n\nDTSTART:20260230", "line 7: DTSTART `20260230` is not a date"),
        ("SUMMARY:a", "line 3: an event needs one DTSTART"),
        ("DTSTART:20260105\nDTEND:20260101", "line 5: the event ends before it starts"),
        ("DTSTART:20260105\nDTEND:20620105", "is over a year"),
        ("DTSTART:20260105\nDURATION:soon", "line 5: `soon` is not a duration"),
        ("DTSTART:20260105T120000\nDTEND:20260107T120000", "does not start at midnight"),
        (
            "DTSTART:20260105\nRRULE:FREQ=HOURLY",
            "line 5: the rule `FREQ=HOURLY` is finer than daily",
        ),
        ("DTSTART:20260105\nRRULE:FREQ=DAILY;BYHOUR=1,2", "is finer than daily"),
        ("DTSTART:20260105\nRRULE:FREQ=OFTEN", "line 5: the rule `FREQ=OFTEN` cannot be read"),
        ("DTSTART:20260105\nRRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", "never comes"),
        ("DTSTART:20260105\nRRULE:FREQ=DAILY", "has no business day"),
        ("DTSTART:20260105\nDURATION:P300D\nRRULE:FREQ=DAILY", "days a year"),
        ("DTSTART:20260105\nDURATION:P300D\nRRULE:FREQ=DAILY;COUNT=999999", "over 500000 days"),
        ("DTSTART:20260105\nRECURRENCE-ID;RANGE=THISANDFUTURE:20260105", "line 5: a change to"),
        ("DTSTART:20260105\n!?", "line 3: what starts here (`BEGIN:VEVENT`)"),
        ("DTSTART:20260105\nBEGIN:VALARM", "it is cut off"),
        (&"BEGIN:X\n".repeat(100_000), "nested over 8 deep"),
    ] {
        assert_refused(of_file(calendar(&[event]), ""), cause);
    }
}

#[test]
fn a_holiday_is_not_mistaken_for_an_observance() {
    let events = [
        "DTSTART:20270310\nUID:20270310_x@google.com\nDESCRIPTION:Public holiday\\nDate is tentative and may change.",
        "DTSTART:20270705\nDESCRIPTION:Observance of Independence Day. The office is closed.",
    ];
    assert_days(&events, "", 2027, "03-10 07-05");
}

#[test]
fn an_event_added_below_the_calendars_end_is_refused() {
    let text = calendar(&["DTSTART:20260101"]) + "BEGIN:VEVENT\nDTSTART:20260814\nEND:VEVENT\n";
    assert_refused(of_file(text, ""), "line 7: what starts here");
}

#[test]
fn the_highest_sequence_wins_wherever_it_stands() {
    let events = [
        "UID:a\nSEQUENCE:10\nDTSTART:20260303",
        "UID:a\nSEQUENCE:9\nDTSTART:20260302",
        "UID:b\nDTSTART:20260406\nRRULE:FREQ=WEEKLY;COUNT=2",
        "UID:b\nSEQUENCE:1\nRECURRENCE-ID:20260413\nDTSTART:20260414",
        "UID:b\nSEQUENCE:2\nRECURRENCE-ID:20260413\nDTSTART:20260415",
        "UID:c\nSEQUENCE:1\nDTSTART:20260504\nSTATUS:CANCELLED",
        "UID:c\nDTSTART:20260504",
        "SEQUENCE:3\nDTSTART:20260601\nRRULE:\nEXDATE:",
        "DTSTART:20260602",
    ];
    assert_days(&events, "", 2026, "03-03 04-06 04-15 06-01 06-02");
}

#[test]
fn observances_and_working_days_are_not_days_off() {
    let events = [
        "DTSTART:20260101\nDESCRIPTION:祝日",
        "DTSTART:20260707\nDESCRIPTION:祭日",
        "DTSTART:20260214\nDESCRIPTION:Observance: cards are sent",
        "DTSTART:20260317\nCATEGORIES:Ireland,Observances",
        "DTSTART:20260401\nSUMMARY:April Fools (observance)",
        "DTSTART:20260411\nSUMMARY:振替出勤日",
    ];
    assert_days(&events, "", 2026, "01-01");
    let german = [
        "UID:20260101_a@google.com\nDTSTART:20260101\nDESCRIPTION:Gesetzlicher Feiertag",
        "UID:20260216_b@google.com\nDTSTART:20260216\nDESCRIPTION:Gedenktag",
    ];
    assert_refused(of_file(calendar(&german), ""), "`only = [\"Gesetzlicher Feiertag\"]`");
    assert_days(&german, "only = ['Gesetzlicher Feiertag']", 2026, "01-01");
    assert_refused(of_file(calendar(&["DTSTART:20261224\nSUMMARY:Half day"]), ""), "whole day off");
}
