//! What the daemon serves.

use std::io::Write;
use std::net::TcpStream;

use dispatch_tests::{Signal, wait_until};
use serde_json::Value;

use crate::status::{DAILY, Relay, Site};

#[test]
fn the_page_the_json_the_metrics_and_the_command_agree() {
    let relay = Relay::with_a_past();
    let site = relay.serve("17T14:00");
    site.get("/").has("<h1>1 job needs a person</h1>").has("jobs/daily?at=2026-07-16T12:15:00Z");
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
    site.get("/jobs/daily").has("<code>daily@2026-07-17T12:15:00Z").has("<circle").has("海の日");
    site.get("/jobs/daily?at=2026-07-16T12:15:00Z")
        .has("<code>daily@2026-07-16T12:15:00Z")
        .has("not followed");
    for (path, status) in [
        ("/jobs/daily?at=2026-07-01T12:15:00Z", 404),
        ("/jobs/daily?at=yesterday", 400),
        ("/jobs/other", 404),
        ("/?page=2", 404),
        ("/?page=0", 400),
    ] {
        assert_eq!(site.get(path).status, status, "{path}");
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
        assert!(!page.body.contains("<script"), "{}", page.body);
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
