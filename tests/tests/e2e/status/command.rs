//! `relay status`

use dispatch_tests::{Fault, Sink};
use serde_json::{Value, json};

use crate::status::{DAILY, Relay};

/// The kinds of concern at `time`, where the command must exit with `code`.
#[track_caller]
fn kinds(relay: &Relay, time: &str, code: i32) -> Vec<Value> {
    let report = relay.at(time, "status --json").run().exits(code).json();
    assert_eq!(report["ok"], code == 0);
    report["concerns"].as_array().unwrap().iter().map(|found| found["kind"].clone()).collect()
}

#[test]
fn a_job_shows_its_last_slot_and_its_next() {
    let relay = Relay::new(DAILY);
    relay.at("17T12:17", "tick").run().exits(0);
    let shown = relay.at("17T13:00", "status").run().exits(0).stdout_has("All is well");
    shown.stdout_has("2026-07-17 21:15 Asia/Tokyo  sent").stdout_has("2026-07-21 21:15");

    let job = &relay.at("17T13:00", "status --json").run().json()["jobs"][0];
    assert_eq!(job["last"]["slot"], "daily@2026-07-17T12:15:00Z");
    assert!(job["last"]["late_ms"].as_i64().unwrap() >= 120_000);
    assert_eq!((&job["state"], &job["next"]), (&json!("ok"), &json!("2026-07-21T12:15:00Z")));
}

#[test]
fn a_relay_that_never_ran_is_not_called_well_and_gets_no_ledger() {
    let relay = Relay::new(DAILY);
    assert_eq!(kinds(&relay, "16T00:00", 1), ["no_pass"]);
    assert!(!relay.sandbox.exists("relay.db"));
}

#[test]
fn days_off_and_a_pause_do_not_hide_a_failure_and_nor_does_the_next_slot() {
    let relay = Relay::with_a_past();
    relay.at("21T12:15", "tick").run().exits(0);
    relay
        .at("21T13:00", "status")
        .run()
        .exits(1)
        .stdout_has("2026-07-17 21:15 Asia/Tokyo: refused");
    relay.at("21T13:00", "resume daily").run().exits(0);
    relay.at("22T12:15", "tick").run().exits(0);
    relay.at("22T13:00", "status").run().exits(1);
    relay.at("22T13:00", "ack daily").run().exits(0);
    relay.at("22T13:00", "status").run().exits(0);
}

#[test]
fn a_stopped_timer_is_noticed_and_a_pause_is_no_trouble() {
    let relay = Relay::new(DAILY);
    relay.at("17T12:15", "tick").run().exits(0);
    assert!(kinds(&relay, "20T23:00", 0).is_empty());
    assert_eq!(kinds(&relay, "21T12:30", 1), ["past_due"]);
    assert_eq!(kinds(&relay, "16T12:30", 1), ["clock"]);

    relay.at("17T13:00", "pause daily --reason stocktaking").run().exits(0);
    relay
        .at("21T12:30", "status")
        .run()
        .exits(0)
        .stdout_has("paused until it is resumed: stocktaking");
}

#[test]
fn a_broken_job_exits_2_and_the_others_are_still_shown() {
    let relay = Relay::new(&format!("{DAILY}[jobs.other]\nrepo = 'no slash'"));
    relay.at("16T12:15", "tick").run().exits(2);
    let report = relay.at("16T12:20", "status --json").run().exits(2).json();
    assert_eq!([&report["jobs"][0]["state"], &report["jobs"][1]["state"]], ["broken", "ok"]);
    assert_eq!(report["concerns"][0]["job"], "other");
    relay.at("16T12:20", "status daily").run().exits(0).never_says("other");
    relay.at("16T12:20", "status dialy").run().exits(2).stderr_has("`daily`");
}

#[test]
fn a_missing_token_and_its_undelivered_alert_both_need_a_person() {
    let hook = Sink::start();
    let relay =
        Relay::new(&format!("{DAILY}[alerts.ops]\nkind = 'webhook'\nurl = '{}'", hook.url()));
    hook.fail(Fault::status(400));
    relay.at("16T01:00", "tick").env_remove("GITHUB_TOKEN").run().exits(3);
    assert_eq!(kinds(&relay, "16T01:01", 1), ["relay", "outbox"]);
    hook.heal();
    relay.at("16T03:00", "tick").run().exits(0);
    assert!(kinds(&relay, "16T03:01", 0).is_empty());
}

#[test]
fn polls_that_keep_failing_need_a_person() {
    let relay = Relay::new(&format!("{DAILY}follow = {{ workflow = 'daily.yml' }}"));
    relay.at("16T12:15", "tick").run().exits(0);
    relay.github.fail(Fault::status(500).on("GET", "/runs"));
    for time in ["16T12:20", "16T12:40"] {
        relay.at(time, "tick").run();
    }
    assert_eq!(kinds(&relay, "16T12:41", 1), ["blind"]);
}
