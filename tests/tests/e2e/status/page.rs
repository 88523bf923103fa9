//! What the daemon serves.

use std::io::Write;
use std::net::TcpStream;

use dispatch_tests::{Fault, Signal, wait_until};
use regex::Regex;
use serde_json::Value;

use crate::status::night::{ANA, JOB_PAGE, SLOT, SLOT_PAGE, bearer};
use crate::status::{DAILY, Relay, Site};

#[test]
fn the_page_the_json_the_metrics_and_the_command_agree() {
    let relay = Relay::with_a_past();
    let site = relay.serve("17T14:00");
    site.get("/")
        .has("<h1>1 job needs a person</h1>")
        .has("jobs/daily/slots/daily@2026-07-17T12:15:00Z")
        .has("Thu 16 Jul 2026, 21:15, sent")
        .has("As of Fri 17 Jul 2026, 23:0");
    site.get("/metrics")
        .has("relay_needs_person 1\n")
        .has("relay_concerns{kind=\"slot\"} 1\n")
        .has("relay_job_paused{job_name=\"daily\"} 1\n")
        .has("relay_job_last_slot_status{job_name=\"daily\",status=\"refused\"} 1\n");
    let served: Value = serde_json::from_str(&site.get("/api/status").body).unwrap();
    let printed = relay.at("17T14:00", "status --json").run().exits(1).json();
    assert_eq!((&served["jobs"], &served["concerns"]), (&printed["jobs"], &printed["concerns"]));
    site.daemon.stop(Signal::SIGTERM).exits(0);
}

#[test]
fn a_job_has_a_timeline_a_plot_and_its_holidays() {
    let relay = Relay::with_a_past();
    let site = relay.serve("17T14:00");
    site.get("/jobs/daily")
        .has("<code>daily@2026-07-17T12:15:00Z")
        .has("<circle")
        .has("海の日")
        .has("<small>21:15</small>");
    site.get("/jobs/daily?at=2026-07-16T12:15:00Z")
        .has("<code>daily@2026-07-16T12:15:00Z")
        .has("not followed");
    for (path, status) in [
        ("/jobs/daily?at=2026-07-01T12:15:00Z", 404),
        ("/jobs/daily?at=yesterday", 400),
        ("/jobs/other", 404),
        ("/jobs/daily/slots/daily@2026-07-16T12:16:00Z", 404),
        ("/jobs/daily/slots/other@2026-07-16T12:15:00Z", 404),
        ("/jobs/daily/slots/yesterday", 404),
        ("/?state=purple", 400),
        ("/?page=2", 404),
        ("/?page=0", 400),
    ] {
        site.get(path).is(status).has("See all jobs");
    }
    assert_eq!(site.send("POST /", "host: localhost").status, 405);
}

#[test]
fn text_stays_text() {
    let relay = Relay::with_a_past();
    relay.configure(&format!("{DAILY}[jobs.'<script>']"));
    let site = relay.serve("21T12:15");
    for path in ["/", "/jobs/daily"] {
        let page = site.get(path).has("&#60;script&#62;");
        let scripts = Vec::from_iter(page.body.split("<script").skip(1));
        assert!(matches!(scripts[..], [own] if own.contains("refresh.js\" defer></script>")));
        assert!(page.head.contains("content-security-policy: default-src 'none';"));
    }
}

#[test]
fn a_name_in_backticks_is_shown_as_code_and_stays_text() {
    let relay = Relay::new(&format!("{DAILY}'<b>' = 1"));
    let page = relay.serve("16T01:00").get("/").has("<code>&#60;b&#62;</code>");
    assert!(!page.body.contains('`'), "{}", page.body);
}

#[test]
fn a_reload_shows_and_many_jobs_are_paged_with_trouble_first() {
    let relay = Relay::with_a_past();
    let site = relay.serve("17T14:00");
    let others: String =
        (0..100).map(|index| DAILY.replace("jobs.daily", &format!("jobs.n{index}"))).collect();
    relay.configure(&(others + DAILY));
    wait_until("the reload", || site.get("/").body.contains("Page 1 of 2"));
    site.get("/").has("\"jobs/daily\"");
    assert_eq!(site.get("/?page=2").has("\"jobs/n99\"").body.matches("<article").count(), 1);
    assert_eq!(site.get("/").body.matches("page=2#jobs").count(), 2, "a pager above and below");

    let found =
        |query: &str| site.get(&format!("/?{query}")).is(200).body.matches("<article").count();
    assert_eq!((found("q=N9"), found("q=acme+%EF%BD%8E99"), found("q=nothing")), (11, 1, 0));
    assert_eq!((found("q=&state=paused"), found("state=trouble"), found("state=ok")), (1, 1, 100));
}

#[test]
fn every_problem_and_every_old_failure_can_be_reached() {
    let job = |n| {
        DAILY.replace("jobs.daily", &format!("jobs.n{n}")).replace("'daily'", &format!("'n{n}'"))
    };
    let relay = Relay::new(&(0..55).map(job).collect::<String>());
    relay.at("15T12:15", "tick").run().exits(0);
    relay.github.fail(Fault::status(422).on("POST", "/dispatches"));
    relay.at("16T12:15", "tick").run().exits(1);
    let site = relay.serve("16T14:00");
    let slots = |path: &str| site.get(path).is(200).body.matches("/slots/").count();
    site.get("/").has("All 55 problems").has(r#"<a class="name" href="jobs/n0">"#);
    assert_eq!(
        (slots("/problems"), slots("/problems?page=2"), slots("/problems?q=n54")),
        (50, 5, 1)
    );

    assert_eq!(["1", "2", "3"].map(|page| slots(&format!("/history?page={page}"))), [50, 50, 10]);
    assert_eq!(slots("/history?job=n7&status=&from=&to="), 2);
    assert_eq!(slots("/history?job=n7&status=trouble"), 1);
    assert_eq!(slots("/history?job=n7&status=trouble&to=2026-07-15"), 0);
    site.get("/history?status=trouble").has("status=trouble&#38;from=&#38;to=&#38;page=2");
    site.get("/history?job=n77").has("did you mean");
    site.get("/history?from=soon").has("neither a date");
    site.get("/history?page=4").is(404);
}

#[test]
fn the_two_half_past_ones_of_a_clock_change_differ() {
    let job = "[jobs.often]\nrepo = 'acme/batch'\nevent_type = 'often'\nschedule = '30 * * * *'";
    let relay = Relay::new(&format!("{job}\ntimezone = 'America/New_York'"));
    let at = |hour: u8| ["--now".to_owned(), format!("2026-11-01T0{hour}:30:00Z")];
    (4..8).for_each(|hour| drop(relay.sandbox.relay(["tick"]).args(at(hour)).run().exits(0)));
    Site::start(relay.sandbox.relay(["daemon", "--listen", "0"]).args(at(7)))
        .get("/history")
        .has(">Sun 1 Nov 2026, 00:30<")
        .has(">Sun 1 Nov 2026, 01:30 (UTC-04:00)<")
        .has(">Sun 1 Nov 2026, 01:30 (UTC-05:00)<")
        .has(">Sun 1 Nov 2026, 02:30<");
}

#[test]
fn a_slot_names_its_failed_task_and_a_refresh_asks_github_nothing() {
    let relay = Relay::after_a_failed_night();
    let site = relay.serve("13T13:00");
    let writes = relay.github.writes();
    site.get("/").has("task <code>load</code> failed");
    site.get(SLOT_PAGE).has(">extract</code>").has("not started").has("relay recover stock-sync");
    let asked = || relay.github.requests_to("GET", "/runs").len();
    let before = asked();
    (0..10).for_each(|_| drop(site.get(SLOT_PAGE).is(200)));
    assert!(asked() - before < 10);
    assert_eq!(relay.github.writes(), writes);
}

#[test]
fn a_slot_is_shown_from_the_ledger_while_github_is_down() {
    let relay = Relay::after_a_failed_night();
    relay.github.fail(Fault::status(503));
    let page = relay.serve("13T13:00").get(SLOT_PAGE).is(200);
    page.has("task <code>load</code> failed").has("GitHub could not be read");
}

#[test]
fn under_japanese_no_page_has_an_english_word() {
    let relay = Relay::after_a_failed_night();
    relay.speak_japanese();
    let pause = relay.at("13T12:30", "pause stock-sync --until 2026-07-20 --reason 棚卸");
    pause.env("USER", "ana").run().exits(0);
    let site = relay.serve_steering("13T13:00");
    let names = "relay stock sync acme batch Asia Tokyo JSON GitHub ana prod runner schedule";
    let markup = Regex::new(r"(?s)<code.*?</code>|<[^>]*>|&#\d+;").unwrap();
    let word = Regex::new("[A-Za-z]{3,}").unwrap();
    let acts = ["recover", "skip", "ack"].map(|act| format!("{JOB_PAGE}/{act}?slot={SLOT}"));
    let others = ["pause", "resume", "skip"].map(|act| format!("{JOB_PAGE}/{act}"));
    let pages = ["/", "/problems", "/history", JOB_PAGE, SLOT_PAGE, "/sign-in", "/absent"];
    for path in pages.into_iter().chain(acts.iter().chain(&others).map(String::as_str)) {
        let page = site.send(&format!("GET {path}"), &bearer(ANA)).has(r#"<html lang="ja">"#);
        let text = markup.replace_all(&page.body, " ");
        let english = word.find_iter(&text).map(|it| it.as_str()).filter(|it| !names.contains(it));
        assert_eq!(Vec::from_iter(english), [""; 0], "{path}");
    }
    site.get("/api/status").has("Slot of");
}

#[test]
fn silent_clients_are_bounded_and_hold_up_neither_a_dispatch_nor_the_end() {
    let relay = Relay::new("");
    let site = relay.serve("16T12:15");
    let mut silent = Vec::new();
    wait_until("a refusal", || {
        silent.extend((0..8).map(|_| TcpStream::connect(&site.address).unwrap()));
        site.get("/style.css").status == 503
    });
    relay.configure(DAILY);
    relay.github.wait_for_dispatches(1);
    site.daemon.stop(Signal::SIGTERM).exits(0);
}

#[test]
fn healthz_fails_while_no_pass_is_made() {
    let relay = Relay::new(DAILY);
    let site = relay.serve("16T01:00");
    wait_until("a stale pass to show", || {
        relay.sandbox.write("relay.db.d/last-pass", "2026-07-16T00:50:00.000Z");
        site.get("/healthz").status == 503
    });
}

#[test]
fn healthz_answers_beside_any_number_of_idle_clients() {
    let relay = Relay::new(DAILY);
    let site = relay.serve("16T01:00");
    let mut idle = Vec::new();
    for _ in 0..3 {
        idle.extend((0..70).map(|_| TcpStream::connect(&site.address).unwrap()));
        assert_eq!(site.get("/healthz").status, 200);
    }
}

#[test]
fn healthz_does_not_wait_for_a_page() {
    let relay = Relay::new(DAILY);
    let site = relay.serve("16T01:00");
    relay.configure(
        &(0..3000).map(|n| DAILY.replace("jobs.daily", &format!("jobs.n{n}"))).collect::<String>(),
    );
    wait_until("the reload", || site.daemon.stderr().contains("reloaded"));
    let pages = (0..40).map(|_| {
        let mut stream = TcpStream::connect(&site.address).unwrap();
        stream.write_all(b"GET /api/status HTTP/1.1\r\nhost: localhost\r\n\r\n").unwrap();
        stream.set_nonblocking(true).unwrap();
        stream
    });
    let pages: Vec<_> = pages.collect();
    assert_eq!(site.get("/healthz").status, 200);
    let waiting = pages.iter().filter(|page| page.peek(&mut [0]).is_err()).count();
    assert!(waiting >= 20, "it came after {} pages", 40 - waiting);
}

#[test]
fn nothing_is_green_while_passes_fail_on_a_locked_ledger() {
    let relay = Relay::new(DAILY);
    relay.at("16T01:00", "tick").run().exits(0);
    let other = rusqlite::Connection::open(relay.sandbox.path("relay.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let site =
        Site::start(relay.at("16T01:00", "daemon --listen 0").env("TMPDIR", relay.sandbox.root()));
    wait_until("a failure", || site.daemon.stderr().contains("the pass failed"));
    site.get("/").has("The relay needs a person").has("database is locked");
    site.get("/api/status").has(r#""ok":false"#);
    site.get("/metrics").has("relay_needs_person 1");
    relay.at("16T01:01", "status").run().exits(1).stdout_has("database is locked");

    drop(other);
    site.daemon.stop(Signal::SIGTERM).exits(0);
    relay.at("16T01:02", "tick").run().exits(0);
    relay.at("16T01:02", "status").run().exits(0);
}
