//! The keys of a calendar's table, and the built-in data behind them.

use dispatch_shared::calendar::Calendars;

use crate::{assert_refused, date, load, why};

#[test]
fn each_key_has_its_say() {
    let office =
        "country = 'jp'\noff = ['12-29..01-03', 2026-08-14]\nwork = ['2026-11-03', '2026-12-30']";
    for (keys, day, expected) in [
        (office, "2026-07-20", "海の日 (built-in JP)"),
        (office, "2026-07-19", "Sunday (weekend)"),
        (office, "2026-08-14", "listed in `off` (calendar c)"),
        (office, "2026-12-31", "listed in `off` (calendar c)"),
        (office, "2026-11-03", "open"),
        (office, "2026-12-30", "open"),
        (office, "2035-11-23", "Labor Thanksgiving Day (built-in JP)"),
        (office, "2036-01-07", "uncovered"),
        ("country = 'US'", "2031-07-04", "Independence Day (built-in US)"),
        ("country = 'DE'", "2035-10-03", "German Unity Day (built-in DE)"),
        ("", "2999-01-05", "Saturday (weekend)"),
        ("weekend = ['Friday']", "2026-07-18", "open"),
        ("country = 'DE'", "2026-01-06", "open"),
        ("country = 'DE'\nregion = 'Bayern'", "2026-01-06", "Epiphany (built-in DE-BY)"),
        ("country = 'GB-SCT'", "2026-04-06", "open"),
        ("country = 'GB-ENG'", "2026-04-06", "Easter Monday (built-in GB-ENG)"),
        ("country = 'PL'", "2026-12-24", "Christmas Eve (built-in PL)"),
        // Each country's own weekend, as it was on the day.
        ("country = 'AE'", "2021-07-09", "Friday (weekend)"),
        ("country = 'AE'", "2026-07-10", "open"),
        ("country = 'SA'", "2026-07-12", "open"),
        ("country = 'SA'", "2028-05-04", "Day of Arafah (built-in SA, estimated)"),
        // A Saturday that China works, and Japan does not.
        ("country = 'CN'", "2026-10-10", "open"),
        ("country = ['CN', 'JP']", "2026-10-10", "Saturday (weekend)"),
        ("country = ['JP', 'US']", "2026-11-26", "Thanksgiving (built-in US)"),
        ("country = ['FR', 'LK']", "2028-01-04", "uncovered"),
    ] {
        assert_eq!(why(&load(keys, &[]).unwrap().0, day), expected, "{keys} on {day}");
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (keys, cause) in [
        ("country = 'Japan'", "relay.toml:2: calendars.c.country: `Japan` is not a country's code"),
        (
            "country = 'DE'\nregion = 'Bayrn'",
            "relay.toml:3: calendars.c.region: `Bayrn` is not a region of DE; did you mean `BY`",
        ),
        ("region = 'BY'", "needs its `country`"),
        ("country = ['DE', 'US']\nregion = 'BY'", "write each region with its country"),
        ("weekend = ['sonday']", "`sonday` is not a day of the week"),
        ("off = [\n'01-01',\n'02-30']", "relay.toml:2: calendars.c.off: `02-30` is not a date"),
        ("weekend = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun']", "has no business day"),
        (
            "country = 'JP'\noff = ['04-01..03-31']",
            "relay.toml:1: calendars.c: this calendar has no business day",
        ),
        ("\nfiles = ['absent.csv']", "relay.toml:3: calendars.c.files: cannot read"),
        ("files = [{ path = 'a', divison = 'b' }]", "did you mean `division`?"),
        ("files = [{ division = 'b' }]", "either `path` or `url`"),
        ("files = ['ftp://example.com/a.csv']", "starting with https://"),
    ] {
        assert_refused(load(keys, &[]), cause);
    }
}

#[test]
fn the_united_kingdom_without_a_nation_is_warned_about() {
    assert!(load("country = 'GB'", &[]).unwrap().1[0].contains("Easter Monday"));
    assert!(Calendars::default().get("gb").unwrap_err().contains("GB-ENG"));
}

#[test]
fn a_country_whose_regions_set_the_holidays_is_warned_about() {
    for (country, region) in [("AU", "AU-NSW"), ("ca", "CA-ON"), ("CH", "CH-ZH")] {
        assert!(load(&format!("country = '{country}'"), &[]).unwrap().1[0].contains(region));
        assert!(load(&format!("country = '{region}'"), &[]).unwrap().1.is_empty());
    }
}

#[test]
fn coverage_is_the_countrys_or_else_the_last_that_a_file_reaches() {
    let endless = crate::icalendar::calendar(&["DTSTART:20260101\nRRULE:FREQ=YEARLY"]);
    let files = [("a", &b"2026-01-01"[..]), ("b", b"2033-05-05"), ("endless", endless.as_bytes())];
    for (keys, last) in [
        ("files = ['a']", Some("2026-12-31")),
        ("files = ['a', 'b']", Some("2033-12-31")),
        ("files = ['a', 'b']\ncountry = 'JP'", Some("2035-12-31")),
        ("files = ['a', 'endless']", None),
        ("off = ['2026-01-01']", None),
    ] {
        assert_eq!(load(keys, &files).unwrap().0.covered_until(), last.map(date), "{keys}");
    }
}

#[test]
fn covered_days_of_which_the_files_say_nothing_are_warned_about() {
    let year = |year| {
        ["01-01", "05-01", "07-20", "09-21", "11-03", "12-25"]
            .map(|day| format!("{year}-{day}\n"))
            .concat()
    };
    let endless = crate::icalendar::calendar(&["DTSTART:20260601\nRRULE:FREQ=YEARLY"]);
    for (list, files, today, expected) in [
        (year(2027), "['a']", "2026-12-01", Some("no day in 2026")),
        (year(2026) + &year(2028), "['a']", "2026-12-01", Some("no day in 2027")),
        (year(2026) + "2027-01-01", "['a']", "2026-12-01", Some("no day after 2027-01-01")),
        (year(2026), "['a', 'endless']", "2026-12-01", Some("no day after 2026-12-25")),
        (year(2026) + "2027-01-01", "['a']", "2026-10-01", None),
        (year(2026) + &year(2027), "['a']", "2026-12-01", None),
        (year(2025) + &year(2026), "['a']", "2026-10-30", None),
        (year(2027), "['a']\ncountry = 'JP'", "2026-12-01", None),
    ] {
        let on_disk = [("a", list.as_bytes()), ("endless", endless.as_bytes())];
        let (calendar, _) = load(&format!("files = {files}"), &on_disk).unwrap();
        match (calendar.coverage_warning(date(today)), expected) {
            (Some(warning), Some(cause)) => assert!(warning.en.contains(cause), "{}", warning.en),
            (warning, _) => assert!(warning.is_none() && expected.is_none(), "{list} on {today}"),
        }
    }
}
