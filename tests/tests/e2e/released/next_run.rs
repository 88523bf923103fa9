//! Today's runner goes on from the release's records, and the released relay can read the result.

use dispatch_tests::Job;
use serde_json::{Value, json};

use super::compare::assert_keeps;
use super::{BRANCH, FROZEN, Upgraded, fixtures_in, record_shape, recovery, relayed};

const TODAY: &str = "sales@2026-07-21T12:15:00Z";

fn record(site: &Upgraded, batch: &str) -> Value {
    let record = site.repo().json(BRANCH, &format!("{batch}.prod.json"));
    record_shape::assert_readable(&record);
    record
}

#[test]
fn no_slot_that_the_release_claimed_runs_again() {
    let site = Upgraded::new();
    // Succeeded and trimmed, failed, interrupted, pruned.
    for (date, code) in [("06-01", 0), ("07-20", 0), ("07-13", 0), ("05-20", 2)] {
        let slot = format!("sales@2026-{date}T12:15:00Z");
        let payload = json!({ "relay": { "slot": slot }, "region": "west" });
        let job = Job::repository_dispatch("sales", payload);
        site.step(FROZEN, "run sales", job).exits(code);
    }
    site.step(FROZEN, "run daily", relayed("daily@2026-07-21T12:15:00Z")).exits(0);
    assert!(!site.sandbox.exists("ran"));
    for (name, text) in fixtures_in("records") {
        assert_eq!(site.repo().file(BRANCH, &name).unwrap(), text, "{name}");
    }
}

#[test]
fn a_recovery_repeats_only_the_failed_task_with_the_old_params() {
    let site = Upgraded::new();
    site.step(FROZEN, "run sales", recovery("2026-07-20", "failed")).exits(0);
    assert_eq!(site.sandbox.lines("ran"), ["post 2026-07-20 west"]);
    assert_eq!(record(&site, "sales")["last_success"]["slot"], "sales@2026-07-20T12:15:00Z");
}

#[test]
fn the_next_slot_starts_at_the_old_watermark_and_keeps_the_past() {
    let site = Upgraded::new();
    let old = record(&site, "sales");
    site.step(FROZEN, "run sales", relayed(TODAY)).exits(0);
    assert_eq!(
        site.sandbox.lines("ran"),
        ["fetch 2026-07-20T12:15:00Z 2026-07-21T12:15:00Z", "post 2026-07-21 east"]
    );
    let new = record(&site, "sales");
    assert_eq!(new["last_success"]["slot"], TODAY);
    assert_keeps("the failures", &old["failures"], &new["failures"], &[]);
    let claims = |record: &Value| record["claims"].as_array().unwrap().clone();
    let kept = claims(&new);
    // The oldest are pruned, and the last success is trimmed.
    for claim in claims(&old).iter().skip(2).filter(|claim| claim["date"] != "2026-07-19") {
        let same = kept.iter().find(|it| it["slot"] == claim["slot"]).unwrap_or(&Value::Null);
        assert_keeps("a claim", claim, same, &[]);
    }
}

#[test]
fn the_released_relay_can_read_a_claim_in_every_state() {
    let site = Upgraded::new();
    site.repo().delete_file(BRANCH, "rare.prod.json");
    let step = |day: u8, time: &str, words: &str, batch: &str| {
        let slot = format!("{batch}@2026-07-{day}T12:15:00Z");
        let job = relayed(&slot).run_id(day.into()).env("RUNNER_TEMP", ".").env("FAIL", "fetch");
        site.step(&format!("2026-07-{day}T{time}:00Z"), &format!("{words} {batch}"), job);
        let record = record(&site, batch);
        let claims = record["claims"].as_array().unwrap().iter().rev().take(2);
        claims.map(|claim| claim["state"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(step(22, "12:15", "run", "rare"), "running");
    assert_eq!(step(22, "12:15", "run", "sales"), "failed failed");
    assert_eq!(step(22, "12:15", "run", "daily"), "succeeded interrupted");
    assert_eq!(step(23, "12:15", "begin", "daily"), "running succeeded");
    assert_eq!(step(23, "12:16", "finish --outcome cancelled", "daily"), "cancelled succeeded");
    assert_eq!(step(21, "12:15", "begin", "busy"), "running");
    assert_eq!(record(&site, "busy")["skipped"].as_array().unwrap().len(), 2);
}
