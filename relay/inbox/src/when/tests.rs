use shared::time::parse_instant;

use super::*;

const SECOND: TimeDelta = TimeDelta::seconds(1);
const MINUTE: TimeDelta = TimeDelta::minutes(1);

fn noon() -> Moment {
    parse_instant("2026-07-13T12:00:00Z").unwrap().into()
}

fn read(text: &str, zone: Option<&str>) -> Result<Range, Unreadable> {
    let zone = zone.map(|zone| zone.parse().unwrap());
    When::read(text, noon(), TimeDelta::zero(), Rounding::Down, zone.as_ref())
        .map(|when| when.range)
}

#[test]
fn a_relative_time_is_a_range_one_unit_wide() {
    let cases: [(&[&str], i64, i64); 12] = [
        (&["44分前", "４４分前", " 44 分前\u{3000}", "44 Minutes Ago", "44m ago"], 2640, 2700),
        (&["1時間前", "1 hour ago", "an hour ago", "1\u{a0}hr. ago"], 3600, 7200),
        (&["30秒前", "30 seconds ago"], 30, 31),
        (&["2日前", "2 days ago"], 172_800, 259_200),
        (&["たった今", "Just now", "0分前"], 0, 60),
        (&["1時間30分前", "1 hour, 30 minutes ago", "1h30m ago"], 5400, 5460),
        (&["約2時間前", "about 2 hours ago"], 5400, 10_800),
        (&["a minute ago"], 60, 120),
        (&["12分", "12m", "12 min"], 720, 780),
        (&["3週間前", "3 wks ago", "3w"], 21 * 86_400, 28 * 86_400),
        (&["2カ月前", "2ｹ月前", "2 months ago", "2mo"], 58 * 86_400, 93 * 86_400),
        (&["3年前", "3 yrs ago", "3y"], 1095 * 86_400, 1464 * 86_400),
    ];
    for (texts, least, most) in cases {
        let [until, after] = [least, most].map(|age| noon() - TimeDelta::seconds(age));
        for text in texts {
            assert_eq!(read(text, None), Ok(Range { after, until }), "{text}");
        }
    }
}

#[test]
fn an_absolute_time_covers_its_last_unit() {
    let cases: [(&[&str], &str, i64); 5] = [
        (&["2026-07-13T09:30:00+09:00", "Mon, 13 Jul 2026 00:30:00 GMT"], "00:30:00", 1000),
        (
            &[
                "2026-07-13T00:30Z",
                "2026/7/13 9:30",
                "13.07.2026 09:30",
                "2026/07/13(月) 09:30 JST",
                "２０２６年７月１３日 ９時３０分",
                "Jul 13, 2026, 9:30 AM",
                "13 July 2026 09:30 +0900",
            ],
            "00:30:00",
            60_000,
        ),
        (&["2026-07-13T00:30:00.250Z", "2026-07-13T00:30:00.250999Z"], "00:30:00.25", 1),
        (&["2026-07-13T00:30:00.2Z"], "00:30:00.2", 100),
        (&["2026-07-14", "2026年7月14日"], "15:00:00", 86_400_000),
    ];
    for (texts, start, millis) in cases {
        let after = Moment::from(parse_instant(&format!("2026-07-13T{start}Z")).unwrap()) - TICK;
        let until = after + TimeDelta::milliseconds(millis);
        for text in texts {
            assert_eq!(read(text, Some("Asia/Tokyo")), Ok(Range { after, until }), "{text}");
        }
    }
}

#[test]
fn a_change_of_the_clocks_is_not_guessed_at() {
    let berlin = Some("Europe/Berlin");
    assert_eq!(read("2026-10-25 02:30", berlin).unwrap().width(), TimeDelta::minutes(61));
    assert_eq!(read("2026-03-29 02:30", berlin), Err(Unreadable::SkippedByClocks));
    assert_eq!(read("2026-07-13 09:30", None), Err(Unreadable::NoZone));
}

#[test]
fn doubtful_text_is_unreadable() {
    let texts = "|ago|前|tomorrow|昨日の夜|Dec 2025|2026年|12月|2月30日|7月10日(月)|yesterday at 3|-5分前|1.5 hours ago|1,000 seconds ago|\
                     in 5 minutes|5分後|5m 1h ago|99999999999 days ago|2000000000日前|\
                     13.07.26|12:00|2026-02-30|2026-07-13 12:00 PST8|2026-07-13 12:00+09:00 or so";
    for text in texts.split('|') {
        assert_eq!(read(text, Some("UTC")), Err(Unreadable::UnknownForm), "{text}");
    }
    for text in ["01/02/2026", "07/13/2026 12:00", "26/07/13"] {
        assert_eq!(read(text, Some("UTC")), Err(Unreadable::DayOrMonthFirst), "{text}");
    }
}

#[test]
fn slack_widens_a_relative_range_but_only_the_standing_of_an_absolute_one() {
    let when = |text| When::read(text, noon(), MINUTE, Rounding::Down, None).unwrap();
    assert_eq!(when("5分前").range, read("5分前", None).unwrap().widen(MINUTE));
    let stamped = when("2026-07-13T11:59:30Z");
    assert_eq!(stamped.range.width(), SECOND);
    assert_eq!(stamped.against(Some(noon())), Standing::Boundary);
}

#[test]
fn a_day_with_no_year_is_the_latest_that_has_come() {
    // It is 21:00 on Monday in Tokyo.
    for (texts, whole) in [
        ("本日 20:59|Today, 8:59 p.m.|今日の午後8時59分|July 13th at 8:59PM", "2026-07-13 20:59"),
        ("きのう 午後0:10|昨日 午後12:10|Yesterday 12:10|Sun, 12 Jul 12:10", "2026-07-12 12:10"),
        ("yesterday at 3pm|昨日 午後3時|July 12th, 2026 at 3 PM", "2026-07-12 15時"),
        ("おととい|7月11日（土）|11 July", "2026-07-11"),
        ("8月1日 午前12:05|Aug 1, 12:05 AM|Aug 1, 2025 at 12:05 AM", "2025-08-01 00:05"),
    ] {
        let expected = read(whole, Some("Asia/Tokyo")).unwrap();
        for text in texts.split('|') {
            assert_eq!(read(text, Some("Asia/Tokyo")), Ok(expected), "{text}");
        }
    }
    for text in ["今日 21:01", "Jul 14"] {
        assert_eq!(read(text, Some("Asia/Tokyo")), Err(Unreadable::NotYet), "{text}");
    }
    assert_eq!(read("昨日 15時", Some("UTC")).unwrap().width(), MINUTE * 60);
    assert_eq!(read("yesterday", None), Err(Unreadable::NoZone));
}

#[test]
fn within_slack_of_midnight_the_page_may_be_of_either_day() {
    let (zone, at) = ("UTC".parse().unwrap(), parse_instant("2026-07-13T00:00:10Z").unwrap());
    let range =
        |text| When::read(text, at.into(), MINUTE, Rounding::Down, Some(&zone)).unwrap().range;
    assert_eq!(Ok(range("today 23:58")), read("2026-07-12 23:58", Some("UTC")));
    assert_eq!(range("yesterday").width(), DAY * 2);
}

#[test]
fn to_the_nearest_an_age_reaches_half_a_unit_each_way() {
    for (text, least, most) in [("an hour ago", 1800, 5400), ("0分前", 0, 30), ("数秒前", 0, 60)]
    {
        let when = When::read(text, noon(), TimeDelta::zero(), Rounding::Nearest, None).unwrap();
        assert_eq!(
            when.range,
            Range { after: noon() - SECOND * most, until: noon() - SECOND * least }
        );
    }
}

#[test]
#[ignore = "conformance: needs the spellings of times"]
fn conformance_relative_times_give_their_ranges() {
    #[derive(Deserialize)]
    struct Case {
        text: String,
        fetched_at: Moment,
        zone: Zone,
        earliest: Moment,
        latest: Moment,
    }

    let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared");
    let folder = std::env::var("REFERENCE_DIR").unwrap_or_else(|_| beside.to_owned());
    let cases = std::fs::read(format!("{folder}/data/relative-times.json")).unwrap();
    let cases: Vec<Case> = serde_json::from_slice(&cases).unwrap();
    assert!(cases.len() >= 30);
    for Case { text, fetched_at, zone, earliest, latest } in cases {
        let when = When::read(&text, fetched_at, TimeDelta::zero(), Rounding::Down, Some(&zone));
        let range = when.unwrap_or_else(|why| panic!("{text}: {why:?}")).range;
        // For months and years, a case has only the days that every way of counting them shares.
        let spare = if earliest + DAY * 20 < latest { DAY * 5 } else { SECOND };
        assert!((earliest - spare..earliest).contains(&range.after), "{text}: {range}");
        assert!((latest..=latest + spare).contains(&range.until), "{text}: {range}");
    }
}
