//! What the daemon serves.

use std::net::TcpStream;

use dispatch_tests::{Signal, wait_until};
use serde_json::Value;

use crate::status::{DAILY, Relay};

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
