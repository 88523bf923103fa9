//! URL sources, against a server that goes wrong in each way that one can.

use chrono::TimeDelta;
use dispatch_tests::{Response, Sandbox, Sink, block_on};
use shared::calendar::{Calendars, Day, Refreshed};
use shared::config::Document;
use shared::time::{Timestamp, parse_instant};

const LIST: &str =
    "date,name\n2026-07-20,A\n2026-08-11,B\n2026-09-21,C\n2026-10-12,D\n2027-01-01,Eve\n";

struct Publisher {
    server: Sink,
    sandbox: Sandbox,
}

fn hour(hours: i64) -> Timestamp {
    parse_instant("2026-07-01T00:00:00Z").unwrap() + TimeDelta::hours(hours)
}

impl Publisher {
    fn of(list: &str) -> Self {
        let publisher = Self { server: Sink::start(), sandbox: Sandbox::new() };
        publisher.serve(list);
        publisher
    }

    fn serve(&self, body: &str) {
        self.server.reply(Response::new(200).body(body));
    }

    /// Anew each time, as each pass takes them.
    fn calendars(&self) -> Calendars {
        let url = format!("{}/private-7f3a/days.csv", self.server.url());
        let text =
            format!("calendars.a.files = ['{url}']\ncalendars.b.files = [{{ url = '{url}' }}]");
        let document = Document::new("relay.toml", text);
        let (mut root, mut problems) = document.root();
        Calendars::take(&mut root, self.sandbox.root(), &mut problems)
    }

    fn refresh(&self, now: Timestamp) -> Refreshed {
        let [refreshed] = block_on(self.calendars().refresh(now)).try_into().unwrap();
        assert!(!format!("{refreshed:?}").contains("private-7f3a"), "{refreshed:?}");
        refreshed
    }

    fn is_off(&self, date: &str) -> bool {
        matches!(self.calendars().get("b").unwrap().day(date.parse().unwrap()), Day::Off(_))
    }
}

#[test]
fn a_url_is_fetched_once_a_day_for_all_its_readers() {
    let publisher = Publisher::of(LIST);
    assert!(publisher.calendars().get("a").unwrap_err().contains("has not been downloaded yet"));
    assert!(publisher.refresh(hour(0)).changed && publisher.is_off("2026-07-20"));

    publisher.serve(&format!("{LIST}2026-07-21,New"));
    assert!(!publisher.calendars().refresh_due(hour(22)) && !publisher.refresh(hour(22)).changed);
    assert_eq!(publisher.server.requests().len(), 1);
    assert!(publisher.calendars().refresh_due(hour(24)) && publisher.refresh(hour(24)).changed);
    assert!(publisher.is_off("2026-07-21") && !publisher.refresh(hour(48)).changed);
    assert!(publisher.calendars().refresh_due(hour(0)), "the clock was set back");
}

#[test]
fn a_doubtful_download_never_replaces_a_good_copy() {
    let page = |body: &str| Response::new(200).body(body);
    for (answer, cause) in [
        (page(""), "it is empty"),
        (page("date,name\n"), "gives no day off"),
        (page("<html>Sign in</html>"), "web page"),
        (page(&LIST[..LIST.len() - 9]), "is not a"),
        (page(&LIST[..LIST.len() - 2]), "looks cut off"),
        (page(LIST.split("2026-10-12").next().unwrap()), "looks cut off"),
        (page("2027-01-01,Eve"), "looks cut off"),
        (Response::new(206).body(LIST), "answered 206"),
        (Response::new(404), "answered 404"),
        (Response::new(302).header("location", "/again"), "redirects more than 5 times"),
    ] {
        let publisher = Publisher::of(LIST);
        publisher.refresh(hour(0));
        publisher.server.reply(answer);
        let failure = publisher.refresh(hour(24)).failure.expect(cause);
        assert!(failure.why.contains(cause), "expected `{cause}` in: {}", failure.why);
        assert!(publisher.is_off("2026-10-12") && publisher.is_off("2027-01-01"), "{cause}");
    }
}

#[test]
fn a_publisher_may_withdraw_a_day_or_drop_past_ones() {
    let publisher = Publisher::of(LIST);
    publisher.refresh(hour(0));
    publisher.serve(&LIST.replace("2026-08-11,B\n", ""));
    assert!(publisher.refresh(hour(24)).changed && !publisher.is_off("2026-08-11"));
    publisher.serve("2027-01-01,Eve");
    assert!(publisher.refresh(hour(24 * 150)).changed);
}

#[test]
fn a_failure_is_retried_with_a_pause_and_lasts_after_a_day() {
    let publisher = Publisher::of(LIST);
    publisher.refresh(hour(0));
    publisher.server.go_down();
    assert!(!publisher.refresh(hour(24)).failure.unwrap().lasting);
    assert!(!publisher.calendars().refresh_due(hour(24) + TimeDelta::minutes(5)));
    let failure = publisher.refresh(hour(48)).failure.unwrap();
    assert_eq!((failure.since, failure.lasting), (hour(24), true));
    publisher.server.come_up();
    assert_eq!(publisher.refresh(hour(49)).failure, None);
}

#[test]
fn a_redirect_is_followed() {
    let publisher = Publisher::of("");
    publisher.server.reply_with(|request| match request.is("GET", "/moved") {
        true => Response::new(200).body(LIST),
        false => Response::new(301).header("location", "/moved"),
    });
    assert!(publisher.refresh(hour(0)).changed && publisher.is_off("2026-07-20"));
}

#[test]
fn next_years_list_waits_until_this_years_days_are_past() {
    let publisher = Publisher::of("2026-01-01\n2026-12-25");
    publisher.refresh(hour(0));
    publisher.serve("2027-01-01\n2027-12-24");
    assert!(publisher.refresh(hour(24 * 160)).failure.is_some() && publisher.is_off("2026-12-25"));
    assert!(publisher.refresh(hour(24 * 178)).changed);
}
