//! Today's relay goes on from where the release was killed.

use std::collections::BTreeSet;

use dispatch_tests::{Fault, Sink};

use super::compare::assert_keeps;
use super::{NEXT_PASS, Upgraded, recovery, relayed};

/// `daily@2026-07-21T12:15:00Z` as `daily 12:15`. Another day's slot stays as it is.
fn short(slot: &str) -> String {
    slot.replace("@2026-07-21T", " ").replace(":00Z", "")
}

/// The slot and attempt of each dispatch, sorted.
fn sent(site: &Upgraded) -> Vec<String> {
    let mut sent = Vec::from_iter(site.github.dispatches().iter().map(|dispatch| {
        let relay = &dispatch.payload["relay"];
        format!("{} #{}", short(relay["slot"].as_str().unwrap()), relay["attempt"])
    }));
    sent.sort();
    sent
}

/// Each kind of alert with each slot that it named, however they were grouped into messages.
fn told(channel: &Sink) -> BTreeSet<String> {
    let mut told = BTreeSet::new();
    for alert in channel.messages() {
        let (kind, slots) = (alert["kind"].as_str().unwrap(), alert["slots"].as_array().unwrap());
        told.extend(slots.iter().map(|slot| format!("{kind}: {}", short(slot.as_str().unwrap()))));
        told.extend(slots.is_empty().then(|| kind.to_owned()));
    }
    told
}

fn newest_status(site: &Upgraded, job: &str) -> String {
    let history = site.command(&format!("relay history {job} --json")).run().exits(0).json();
    history[0]["status"].as_str().unwrap().to_owned()
}

#[test]
fn each_open_slot_is_taken_up_and_none_is_sent_twice_unguarded() {
    let site = Upgraded::new();
    site.at(NEXT_PASS, "relay tick").run().exits(1);
    site.at("2026-07-21T12:31:00Z", "relay tick").run().exits(0);
    assert_eq!(
        sent(&site),
        ["checking 12:17 #1", "sending 12:17 #2", "throttled 12:20 #1", "waiting 12:16 #2"]
    );
    for (job, status) in [
        ("checking", "sent"),
        ("waiting", "sent"),
        ("sending", "sent"),
        ("sending_unguarded", "unknown"),
        ("sent", "never_started"),
        ("daily", "running"),
        ("running", "running"),
    ] {
        assert_eq!(newest_status(&site, job), status, "{job}");
    }
    // Nothing that the release had told is told again. The recovery names the slots held back.
    assert_eq!(
        Vec::from_iter(told(&site.working)),
        [
            "dispatch_failed: sending 12:17",
            "dispatch_failed: sending_unguarded 12:17",
            "never_started: sent 12:15",
            "recovered: sending 12:17",
            "recovered: throttled 12:05",
            "recovered: throttled 12:10",
            "recovered: throttled 12:20",
            "recovered: waiting 12:16",
        ]
    );
}

#[test]
fn the_waiting_alerts_reach_their_channel_once() {
    let site = Upgraded::new();
    site.at(NEXT_PASS, "relay tick").run().exits(1);
    assert_eq!(
        Vec::from_iter(&told(&site.down) - &told(&site.working)),
        [
            "dispatch_failed: gave_up 12:12",
            "dispatch_failed: waiting 12:16",
            "dispatch_gave_up: gave_up 12:12",
        ]
    );
    let delivered = site.down.messages();
    let gave_up = delivered.iter().find(|alert| alert["kind"] == "dispatch_gave_up").unwrap();
    assert_keeps("a webhook's body", &site.json("answers/alert.json"), gave_up, &[]);

    site.at("2026-07-21T12:31:00Z", "relay tick").run().exits(0);
    assert_eq!(site.down.messages(), delivered);
}

#[test]
fn a_throttled_trouble_stays_quiet_until_its_reminder() {
    let site = Upgraded::new();
    let about_it = || told(&site.working).into_iter().filter(|it| it.contains("throttled"));
    site.github.fail(Fault::status(422).on("POST", "/refusing/dispatches"));
    site.at(NEXT_PASS, "relay tick").run().exits(1);
    assert_eq!(about_it().count(), 0);

    site.at("2026-07-21T13:01:00Z", "relay tick").run().exits(0);
    let held_back = ["05", "10", "20"].map(|it| format!("dispatch_failed: throttled 12:{it}"));
    assert_eq!(Vec::from_iter(about_it()), held_back);
}

#[test]
fn followed_slots_are_followed_to_their_end() {
    let site = Upgraded::new();
    let now = "2026-07-21T12:20:00Z";
    site.step(now, "run failed", recovery("failed@2026-07-21T12:00:00Z", "failed")).exits(0);
    site.step(now, "begin cancelled", relayed("cancelled@2026-07-21T12:00:00Z")).exits(0);
    let long = site.repo().runs().into_iter().find(|run| run.workflow == "long.yml").unwrap();
    site.repo().finish_run(long.id, "success");

    site.at(NEXT_PASS, "relay tick").run().exits(1);
    site.at("2026-07-21T12:31:00Z", "relay tick").run().exits(0);
    let statuses = ["failed", "running", "cancelled"].map(|job| newest_status(&site, job));
    assert_eq!(statuses, ["succeeded", "succeeded", "cancelled"]);
    assert!(told(&site.working).contains("recovered: failed 12:00"));

    site.at("2026-07-21T14:16:00Z", "relay tick").run().exits(0);
    assert!(told(&site.working).contains("run_overdue: daily 12:15"));
}

#[test]
fn a_pause_holds_until_its_end() {
    let site = Upgraded::new();
    let is_sent = || sent(&site).iter().any(|slot| slot.starts_with("paused"));
    site.at(NEXT_PASS, "relay tick").run().exits(1);
    site.at("2026-07-22T12:00:00Z", "relay tick").run().exits(0);
    assert_eq!((newest_status(&site, "paused").as_str(), is_sent()), ("paused", false));
    site.at("2026-08-17T12:00:00Z", "relay tick").run().exits(0);
    assert!(is_sent());
}
