//! `relay plan` and `relay explain`.

use dispatch_tests::{Response, Sink};
use serde_json::json;

use crate::calendars::{DAILY, Office, PAYDAY};

#[test]
fn plan_finds_a_slot_shifted_across_the_year_end() {
    let office = Office::new(
        "schedule = '0 9 1 * *'\non_day_off = 'previous'",
        "country = 'JP'\noff = ['12-29..01-03']",
    );
    assert_eq!(
        office.relay("plan --from 2026-12-02 --count 1 --json").exits(0).json(),
        json!([{
            "job": "pay",
            "slot": "pay@2026-12-28T00:00:00Z",
            "at": "2026-12-28T00:00:00Z",
            "local": "2026-12-28T09:00:00+09:00",
            "date": "2026-12-28",
        }])
    );
    office.relay("plan --from 2026-12-02").exits(0).stdout_has("Mon  moved from 2027-01-01");
}

#[test]
fn plan_from_a_date_includes_its_midnight() {
    let slots =
        Office::new("schedule = '0 0 * * *'", "").relay("plan --from 2026-07-13 --json").json();
    assert_eq!(slots[0]["date"], "2026-07-13");
}

#[test]
fn plan_stops_where_the_data_ends() {
    let office = Office::new(DAILY, "country = 'JP'");
    let output =
        office.relay("plan --from 2035-12-28 --json").exits(0).stderr_has("no data for 2036-01-01");
    assert_eq!(output.json().as_array().unwrap().len(), 2);
    office.relay("plan --from 2036-01-01").exits(2).stderr_has("are held");
}

#[test]
fn plan_marks_what_hangs_on_an_estimate() {
    let office = Office::new(DAILY, "country = 'SA'");
    let slots = office.relay("plan --from 2028-05-02 --count 3 --json").json();
    assert_eq!([&slots[0]["estimated"], &slots[1]["estimated"]], [&json!(null), &json!(true)]);
    office
        .relay("plan --from 2028-05-02")
        .stdout_has("2028-05-04 is a day off: Day of Arafah (built-in SA, estimated)");
}

#[test]
fn plan_draws_a_month() {
    let drawn = "
         July 2026
 Mo  Tu  We  Th  Fr  Sa  Su    20 海の日 (built-in JP)
          1   2   3   4-  5-   24 moved from Sat 25 Jul
  6   7   8   9  10  11- 12-
 13  14  15  16  17  18- 19-
 20- 21  22  23 <24> 25- 26-
 27  28  29  30  31
";
    let office = Office::new(PAYDAY, "country = 'JP'");
    office
        .relay("plan --calendar --from 2026-07-13 --months 2")
        .exits(0)
        .stdout_has(drawn)
        .stdout_has(" 24 [25] 26")
        .never_says("September");
}

#[test]
fn an_exported_year_is_a_calendar_file() {
    let office = Office::new(PAYDAY, "country = 'JP'");
    let file = office.relay("plan --ics --from 2026-07-01").exits(0).stdout;
    assert!(
        file.starts_with("BEGIN:VCALENDAR\r\n") && file.ends_with("END:VCALENDAR\r\n"),
        "{file}"
    );
    assert_eq!(file.matches("BEGIN:VEVENT").count(), 12);
    for line in
        ["DTSTART:20260724T000000Z", "UID:acme/batch/pay@2026-07-24T00:00:00Z", "SUMMARY:pay"]
    {
        assert!(file.lines().any(|found| found == line), "{line} in {file}");
    }
}

#[test]
fn plan_downloads_a_calendar_that_has_no_copy() {
    let publisher = Sink::start();
    let office = Office::new(DAILY, &format!("files = ['{}/secret-path']", publisher.url()));
    publisher.reply(Response::new(404));
    office.relay("plan").exits(2).stderr_has("answered 404").never_says("secret-path");
    publisher.reply(Response::new(200).body("2026-07-13,Founding day"));
    assert_eq!(
        office.relay("plan --from 2026-07-13 --json").exits(0).json()[0]["date"],
        "2026-07-14"
    );
    office.relay("explain pay 2026-07-13").stdout_has("Founding day (the URL at 127.0.0.1)");
    assert_eq!(publisher.requests().len(), 2);
}

#[test]
fn explain_names_the_holiday_its_source_and_the_shift() {
    let office = Office::new(PAYDAY, "files = ['closures.csv']");
    office.sandbox.write("closures.csv", "2026-08-25,Founding day");
    let explain = |date: &str| {
        office.relay(&format!("explain pay {date} --now 2026-08-01T00:00:00Z")).exits(0)
    };
    explain("2026-08-25")
        .stdout_has("is a day off: Founding day (closures.csv)")
        .stdout_has("`on_day_off = \"previous\"` moves it to 2026-08-24");
    explain("2026-08-24")
        .stdout_has("The occurrence of 2026-08-25 is moved here")
        .stdout_has("still to come");
    explain("2026-08-26").stdout_has("has no slot").stdout_has("does not name it");
    explain("2027-01-25").stdout_has("Its slot is held");
    let answer = explain("2026-08-25 --json").json();
    assert_eq!([&answer["verdict"], &answer["moved_to"]], ["moved", "2026-08-24"]);
    assert_eq!(answer["day_off"], json!({ "name": "Founding day", "source": "closures.csv" }));
    assert!(!office.sandbox.exists("relay.db"));
}

#[test]
fn explain_tells_what_became_of_a_past_day() {
    let office = Office::new(DAILY, "country = 'JP'");
    office.tick("2026-07-16").exits(0);
    office.tick("2026-07-21").exits(0);
    for (date, outcome) in [
        ("2026-07-15", "older than this schedule"),
        ("2026-07-16", "sent"),
        ("2026-07-17", "missed"),
        ("2026-07-20", "skipped: 海の日 (built-in JP)"),
        ("2026-07-22", "no pass has come"),
    ] {
        office
            .relay(&format!("explain pay {date} --now 2026-08-01T00:00:00Z"))
            .exits(0)
            .stdout_has(outcome);
    }
    assert_eq!(
        office.relay("explain pay 2026-07-17 --json").json()["recorded"][0]["status"],
        "missed"
    );
}

#[test]
fn plan_names_the_years_that_it_takes() {
    let office = Office::new(DAILY, "");
    for from in ["1955-01-01", "1955-01-01T00:00:00Z"] {
        office.relay(&format!("plan --from {from}")).exits(2).stderr_has("years 1970 to 9000");
    }
}

#[test]
fn check_shows_what_it_found_in_each_file() {
    let calendar = "files = [{ path = 'days.csv', except = ['eve', 'picnic'] }]";
    let office = Office::new(DAILY, calendar);
    let days =
        "2026-01-01,New Year\n2026-12-24,Christmas Eve\n2026-12-26,St Steven\n2027-01-01,New Year";
    office.sandbox.write("days.csv", days);
    let shown = "calendar office, days.csv: days off: 1 in 2026, 1 in 2027\n  \
        such as 2026-01-01 New Year, 2027-01-01 New Year\n  \
        except \"eve\" matched 2: `Christmas Eve`, `St Steven`\n  except \"picnic\" matched nothing\n";
    office.relay("check --now 2026-01-01T00:00:00Z").exits(0).stdout_has(shown);
    let found = office.relay("check --json --now 2026-01-01T00:00:00Z").json();
    assert_eq!(found["holiday_files"][0]["days_off"]["2027"], 1);

    let batch = "[batches.pay]\nevent_type = 'pay'\nschedule = '0 9 * * *'\ncalendar = 'AU'\n\
        [[batches.pay.tasks]]\nname = 'pay'\nrun = 'true'";
    let text = format!("timezone = 'UTC'\n[calendars.office]\n{calendar}\n{batch}");
    office.sandbox.write(".github/runner.toml", text);
    let check = office.sandbox.runner(["check", "--now", "2026-01-01T00:00:00Z"]).run();
    check.exits(0).stdout_has(shown).stdout_has("`AU` alone has only the holidays of the whole");
}
