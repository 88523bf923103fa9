//! A pass keeps its URL sources fresh, and says when it cannot.

use dispatch_tests::{Response, Sink};

use crate::calendars::{DAILY, Office};

fn subscribed(list: &str) -> (Office, Sink) {
    let publisher = Sink::start();
    publisher.reply(Response::new(200).body(list));
    (Office::new(DAILY, &format!("files = ['{}/secret-path']", publisher.url())), publisher)
}

#[test]
fn a_holiday_from_the_daily_download_is_kept() {
    let (office, publisher) = subscribed("2026-01-01,A");
    office.tick("2026-07-13").exits(0);
    publisher.reply(Response::new(200).body("2026-01-01,A\n2026-07-15,Typhoon"));
    office.tick("2026-07-14").exits(0);
    office.relay("tick --now 2026-07-14T00:01:00Z").exits(0);
    office.tick("2026-07-15").exits(0);
    assert_eq!(office.dates_sent(), ["2026-07-13", "2026-07-14"]);
    assert_eq!((publisher.requests().len(), office.alerts().as_str()), (3, ""));
}

#[test]
fn a_lasting_failure_is_alerted_while_the_last_copy_serves() {
    let (office, publisher) = subscribed("2026-07-16,Founding day");
    office.tick("2026-07-13").exits(0);
    publisher.reply(Response::new(200));
    office.tick("2026-07-14").exits(0);
    assert_eq!(office.alerts(), "");
    office.tick("2026-07-15").never_says("secret-path");
    office.tick("2026-07-16");
    assert_eq!(office.dates_sent(), ["2026-07-13", "2026-07-14", "2026-07-15"]);
    let alerts = office.alerts();
    assert!(alerts.contains("it is empty") && !alerts.contains("secret-path"), "{alerts}");
}

#[test]
fn check_stays_offline_and_warns_of_a_missing_copy() {
    let (office, publisher) = subscribed("2026-01-01");
    office.relay("check").exits(0).stderr_has("has not been downloaded yet");
    assert!(publisher.requests().is_empty());
}
