//! Many jobs at once: pacing, what `check` foresees of it, and one alert for an outage.

use dispatch_tests::{Fault, Response, Signal, Sink, Token, wait_until};
use serde_json::json;

use crate::relay::world::{World, assert_has, job};

/// Due at 15:00 UTC.
fn at_midnight(prefix: &str, count: usize, keys: &str) -> String {
    (0..count).map(|nth| job(&format!("{prefix}{nth:03}"), "0 0 * * *", keys)).collect()
}

fn limited(jobs: &str) -> World {
    let world = World::new(jobs);
    world.github.limit_writes();
    world
}

impl World {
    fn count(&self, status: &str) -> usize {
        self.statuses().iter().filter(|it| *it == status).count()
    }

    /// Stops a daemon once this many slots have left in all, and does not stay for the rest.
    fn send_until(&self, when: &str, sent: usize) {
        let daemon = self.relay("daemon", when).spawn();
        wait_until("the dispatches", || self.sent().len() >= sent);
        daemon.stop(Signal::SIGTERM).exits(0);
        assert_eq!((self.posts(), self.count("sent")), (sent, sent));
    }
}

#[test]
fn without_pacing_github_refuses_the_81st() {
    let world = limited(&format!("pace = false\n{}", at_midnight("j", 81, "catch_up = '30s'")));
    let _tick = world.relay("tick", "13 15:00").spawn();
    wait_until("the alert", || !world.kinds().is_empty());
    assert_has(&world.said(0), &["secondary rate limit"]);
    assert_eq!(world.sent().len(), 80);
}

#[test]
fn each_credential_has_its_own_turns() {
    let other = at_midnight("b", 75, "token = { file = 'other' }");
    let world = limited(&(at_midnight("a", 75, "") + &other));
    world.github.add_token(Token::all("github_pat_other"));
    world.sandbox.write("other", "github_pat_other");
    assert_eq!(world.relay("check --json", "13 12:00").run().json()["crowded"], json!([]));
    world.tick("13 15:00").exits(0);
    assert_eq!((world.sent().len(), world.posts()), (150, 150));
}

#[test]
fn the_last_of_150_leaves_when_check_said_and_a_later_tick_stays_for_it() {
    let world = limited(&at_midnight("j", 150, ""));
    let check = world.relay("check", "13 12:00").run().exits(0);
    check
        .stderr_has("150 slots are due at 2026-07-13T15:00:00Z")
        .stderr_has("(j149) leaves 1m 3s late");
    world.send_until("13 15:00", 75);
    assert_eq!(world.count("waiting"), 75);
    world.tick("13 15:01:02").exits(0);
    assert_eq!((world.sent().len(), world.posts(), world.kinds().len()), (150, 150, 0));
}

#[test]
fn slots_that_waited_through_a_stop_do_not_all_leave_at_once() {
    let world = limited(&at_midnight("j", 200, ""));
    world.send_until("13 15:00", 75);
    world.send_until("13 15:20", 150);
    world.tick("13 15:30").exits(0);
    assert_eq!((world.sent().len(), world.posts()), (200, 200));
}

#[test]
fn the_hourly_limit_holds_across_ticks_and_check_foresees_who_is_missed() {
    let wave = |minute| {
        at_midnight(&format!("m{minute}-"), 70, "").replace("'0 0 ", &format!("'{minute} 0 "))
    };
    let waves = String::from_iter((0..7).map(|nth| wave(nth * 2)));
    let late = at_midnight("patient", 15, "") + &at_midnight("strict", 4, "catch_up = '10m'");
    let world = limited(&(waves + &late.replace("'0 0 ", "'20 0 ")));
    let crowd = &world.relay("check --json", "13 12:00").run().exits(0).json()["crowded"][0];
    let figures = ["at", "due", "last_job", "late_seconds", "missed"].map(|key| &crowd[key]);
    assert_eq!(json!(figures), json!(["2026-07-13T15:20:00Z", 19, "patient014", 2403, 4]));

    for minute in (0..7).map(|nth| nth * 2).chain([20, 58]) {
        world.tick(&format!("13 15:{minute:02}")).exits(0);
    }
    assert_eq!((world.posts(), world.count("waiting"), world.count("missed")), (500, 5, 4));
    assert_has(&world.said(0), &["strict003", "rate limit"]);
    world.tick("13 16:00:03").exits(0);
    assert_eq!((world.sent().len(), world.posts()), (505, 505));
}

#[test]
fn an_outage_of_a_thousand_jobs_is_one_alert_and_one_recovery_on_each_channel() {
    let (mut world, pager) = (World::new(""), Sink::start());
    pager.reply(Response::new(202));
    world.sandbox = world.sandbox.with_env("KEY", "routing-key-1");
    let channel = format!(
        "[alerts.pager]\nkind = 'pagerduty'\nrouting_key = {{ env = 'KEY' }}\nurl = '{}'\n",
        pager.url()
    );
    // In two waves, which no gathering of one pass's alerts could join.
    let second = at_midnight("b", 500, "").replace("'0 0 ", "'10 0 ");
    world.configure("", &format!("pace = false\n{}{second}{channel}", at_midnight("a", 500, "")));
    world.github.set_rate_limit(None);
    world.github.fail(Fault::status(502).on("POST", "/dispatches").times(1000));
    for now in ["13 15:00", "13 15:10"] {
        world.tick(now).exits(1);
    }
    assert_eq!(world.kinds(), ["dispatch_failed"]);
    assert_has(&world.said(0), &["an outage has hit", "502", "a000", "relay status"]);

    world.tick("13 16:01");
    assert_has(&world.said(1), &["an outage has hit 1000 jobs"]);
    world.tick("14 15:00").exits(0);
    assert_has(&world.said(2), &["Still in trouble: "]);
    world.tick("14 15:10").exits(0);
    assert_eq!(world.kinds()[3..], ["recovered"]);
    assert_has(&world.said(3), &["all 1000 jobs"]);
    assert!(world.hook.messages().iter().all(|it| it.to_string().len() < 4000));
    let events = pager.messages();
    assert!(events.iter().all(|it| it["dedup_key"] == "relay:outage"));
    assert_eq!((events.len(), &events[3]["event_action"]), (4, &json!("resolve")));
}

#[test]
fn doctor_groups_equal_findings_and_only_counts_what_is_ok() {
    let jobs = at_midnight("j", 30, "");
    let jobs = jobs.split("acme/batch").enumerate().map(|(nth, text)| match nth {
        0 => text.to_owned(),
        _ => format!("acme/shop-{nth}{text}"),
    });
    let world = World::new(&jobs.collect::<String>());
    for nth in 1..=18 {
        let workflow = "on: repository_dispatch\njobs:\n  a:\n    steps: []\n";
        world.github.repo(&format!("acme/shop-{nth}")).add_workflow("daily.yml", workflow);
    }
    let doctor = |flags: &str| world.relay(&format!("doctor{flags}"), "13 12:00").run();
    let has_ok = |text: &str| text.lines().any(|line| line.starts_with("ok "));
    let brief = doctor("").never_says("acme/shop-30").never_says("repositories\r");
    assert_has(&brief.stdout, &["repo.reachable     12 times", "acme/shop-19, ", "--all"]);
    assert!(!has_ok(&brief.stdout) && brief.stdout.lines().count() < 30, "{brief}");
    assert!(has_ok(&doctor(" --all").stdout_has("acme/shop-30").stdout));
    assert!(has_ok(&doctor(" j00[1-3]").stdout));
    let json = doctor(" --json").json();
    let reached =
        json["findings"].as_array().unwrap().iter().filter(|it| it["id"] == "repo.reachable");
    assert_eq!(reached.count(), 30);
}

#[test]
fn retries_take_turns_too() {
    let world = limited(&at_midnight("j", 70, "guard = 'claim'"));
    world.github.fail(Fault::status(503).on("POST", "/dispatches"));
    let daemon = world.relay("daemon", "13 15:00").spawn();
    wait_until("the first retries", || world.posts() >= 75 && world.count("sending") == 0);
    daemon.stop(Signal::SIGTERM).exits(0);
    assert_eq!(world.posts(), 75);
    world.github.heal();
    world.tick("13 15:02").exits(0);
    assert_eq!(world.count("sent"), 70);
}
