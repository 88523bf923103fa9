//! What is due, under every kind of timer and clock.

use std::time::Duration;

use dispatch_tests::Fault;
use serde_json::json;

use crate::relay::world::{SLOT, World, assert_has, daily, job, slot};

#[test]
fn a_slot_is_sent_once_with_the_payload_and_the_relays_key() {
    let world =
        World::new(&daily("payload = { mode = 'run', since = 2026-01-01, n = { deep = [1] } }"));
    assert_eq!(world.tick("13 12:14:58").exits(0).both().trim(), "");
    world.tick("13 12:15").exits(0).stdout_has(SLOT);
    world.tick("13 12:15").exits(0);
    world.tick("13 12:16").exits(0);

    let relay =
        json!({ "slot": SLOT, "date": "2026-07-13", "next": "2026-07-14T12:15:00Z", "attempt": 1 });
    let [dispatch] = &world.github.dispatches()[..] else { panic!("not one dispatch") };
    assert_eq!(
        dispatch.payload,
        json!({ "mode": "run", "since": "2026-01-01", "n": { "deep": [1] }, "relay": relay })
    );
    assert_eq!((dispatch.name.as_str(), world.kinds().len()), ("daily", 0));
}

#[test]
fn a_new_job_looks_back_five_minutes() {
    for (first, sent) in [("13 12:20", 1), ("13 12:20:01", 0)] {
        let world = World::new(&daily(""));
        world.tick(first).exits(0);
        assert_eq!((world.sent().len(), world.kinds().len()), (sent, 0), "{first}");
    }
}

#[test]
fn a_late_timer_catches_up_and_a_later_one_reports_the_miss() {
    let world = World::new(&daily(""));
    world.tick("13 00:00").exits(0);
    world.tick("13 13:15").exits(0);
    world.tick("14 13:15:01").exits(0);
    world.tick("14 13:16").exits(0);
    assert_eq!(world.sent(), [SLOT]);
    assert_eq!(world.kinds(), ["missed"]);
    assert_has(
        &world.said(0),
        &["2026-07-14 21:15 Asia/Tokyo", "catch_up", "relay recover daily 2026-07-14"],
    );
}

#[test]
fn after_an_outage_one_slot_is_sent_and_one_alert_names_the_rest() {
    let world = World::new(&daily(""));
    world.tick("13 00:00").exits(0);
    world.tick("16 12:20").exits(0);
    assert_eq!(world.sent(), [slot("16 12:15")]);
    assert_eq!(world.statuses(), ["missed", "missed", "missed", "sent"]);
    assert_eq!(world.hook.messages().len(), 1);
    assert_eq!(
        world.hook.messages()[0]["slots"],
        json!([SLOT, slot("14 12:15"), slot("15 12:15")])
    );
}

#[test]
fn years_of_missed_slots_are_a_range() {
    let world = World::new(&job("daily", "15 * * * *", ""));
    world.tick("13 12:00").exits(0);
    world.tick("2029-07-13T12:16:00Z").exits(0);
    assert_eq!(world.sent(), ["daily@2029-07-13T12:15:00Z"]);
    assert_eq!(world.hook.messages()[0]["slots"], json!([SLOT, "daily@2029-07-13T11:15:00Z"]));
    assert_has(&world.said(0), &[&format!("from {SLOT} to")]);
}

#[test]
fn a_timer_that_fires_ahead_is_pointed_to_early_which_mends_it() {
    let world = World::new(&daily(""));
    world.tick("13 12:09").exits(0);
    world.tick("14 12:09").exits(0);
    assert_has(&world.said(0), &["early = \"6m\""]);

    world.configure("", &daily("early = '10m'"));
    world.tick("14 12:09").exits(0);
    world.tick("14 12:15").exits(0);
    assert_eq!(world.sent(), [slot("14 12:15")]);
}

#[test]
fn a_holiday_is_skipped_with_its_reason_and_next_steps_over_the_long_weekend() {
    let world = World::new(&daily("calendar = 'JP'"));
    world.tick("17 12:15").exits(0);
    world.tick("20 12:15").exits(0).stdout_has("skipped").stdout_has("海の日");
    assert_eq!(world.statuses(), ["sent", "skipped", "skipped", "skipped"]);
    assert_eq!(world.github.dispatches()[0].payload["relay"]["next"], "2026-07-21T12:15:00Z");
    assert!(world.kinds().is_empty());
}

#[test]
fn a_day_beyond_the_holiday_data_is_held_and_alerted() {
    let world = World::new(&daily("calendar = 'JP'"));
    world.tick("2101-03-01T12:15:00Z").exits(1);
    assert_eq!(
        (world.posts(), world.statuses(), world.kinds()),
        (0, vec!["held".into()], vec!["held".into()])
    );
}

#[test]
fn a_clock_put_back_sends_nothing_twice() {
    let world = World::new(&daily(""));
    for now in ["13 12:15", "13 12:05", "13 12:15", "13 12:16"] {
        world.tick(now).exits(0);
    }
    assert_eq!((world.sent(), world.kinds().len()), (vec![SLOT.to_owned()], 0));
}

#[test]
fn a_mark_far_ahead_is_alerted_and_can_be_rewound() {
    let world = World::new(&daily(""));
    world.tick("13 00:00").exits(0);
    world.tick("15 12:15").exits(0);
    world.tick("13 00:01").exits(0);
    world.tick("13 00:02").exits(0);
    assert_eq!(world.kinds(), ["missed", "clock"]);

    world.relay("resume daily --rewind", "13 00:03").run().exits(0).stdout_has("is not sent again");
    for day in 13..=16 {
        world.tick(&format!("{day} 12:15")).exits(0);
    }
    assert_eq!(
        world.sent(),
        [slot("15 12:15"), slot("13 12:15"), slot("14 12:15"), slot("16 12:15")]
    );
    assert_eq!(world.kinds(), ["missed", "clock", "recovered"]);
}

#[test]
fn an_edit_never_gives_one_date_two_slots() {
    let world = World::new(&daily(""));
    world.tick("13 12:15").exits(0);
    world.configure("", &job("daily", "0 22 * * *", ""));
    world.tick("13 13:00").exits(0).stdout_has("already has a slot");
    world.tick("14 13:00").exits(0);
    assert_eq!(world.sent(), [slot("13 12:15"), slot("14 13:00")]);
    assert!(world.kinds().is_empty());
}

#[test]
fn an_edit_reports_the_old_schedules_unsent_slots_and_does_not_reach_back() {
    let world = World::new(&daily(""));
    world.tick("13 00:00").exits(0);
    world.configure("", &job("daily", "0 21 * * *", ""));
    world.tick("13 12:30").exits(0);
    assert_eq!((world.posts(), world.statuses()), (0, vec!["missed".to_owned()]));
    assert_eq!(world.hook.messages()[0]["slots"], json!([SLOT]));
}

#[test]
fn ticks_at_once_send_once() {
    let world = World::new(&daily(""));
    world.github.fail(Fault::slow(Duration::from_millis(500)).on("POST", "/dispatches"));
    let ticks: Vec<_> = (0..8).map(|_| world.relay("tick", "13 12:15").spawn()).collect();
    ticks.into_iter().for_each(|tick| drop(tick.wait().exits(0)));
    assert_eq!((world.posts(), world.kinds().len()), (1, 0));
}

#[test]
fn a_slow_job_delays_no_other() {
    let slow = daily("").replace("acme/batch", "acme/slow");
    let world = World::new(&(slow + &job("quick", "15 21 * * *", "")));
    world.github.repo("acme/slow");
    world.github.fail(Fault::stall().on("POST", "acme/slow"));
    let mut tick = world.relay("tick", "13 12:15").spawn();
    assert_eq!(world.github.wait_for_dispatches(1)[0].name, "quick");
    assert!(tick.is_running());
    world.github.heal();
    tick.wait().exits(0);
}

#[test]
fn a_dry_run_writes_and_sends_nothing() {
    let world = World::new(&daily(""));
    world.relay("tick --dry-run", "13 12:15").run().exits(0).stdout_has("would be sent");
    assert!(!world.sandbox.exists("relay.db") && !world.sandbox.exists("relay.db.d"));

    world.tick("13 00:00").exits(0);
    let before = std::fs::read(world.sandbox.path("relay.db")).unwrap();
    world.relay("tick --dry-run", "15 12:15").run().exits(0).stdout_has("would alert");
    assert_eq!(std::fs::read(world.sandbox.path("relay.db")).unwrap(), before);
    assert!(world.github.requests().is_empty() && world.hook.requests().is_empty());
}

#[test]
fn paused_slots_are_recorded_and_never_replayed() {
    let world = World::new(&daily(""));
    world.tick("13 00:00").exits(0);
    world.relay("pause daily --reason audit", "13 01:00").run().exits(0).stdout_has("switch");
    world.tick("13 12:15").exits(0).stdout_has("paused: audit");
    // No pass meets this day's slot until after the pause.
    world.relay("resume daily", "14 12:16").run().exits(0);
    world.tick("14 12:17").exits(0);
    world.relay("pause daily --until 2026-07-16", "14 13:00").run().exits(0);
    world.tick("15 12:15").exits(0);
    world.tick("16 12:15").exits(0);
    assert_eq!(world.statuses(), ["paused", "paused", "paused", "sent"]);
    assert!(world.kinds().is_empty());
    world.relay("pause daily --until 2026-07-01", "16 13:00").run().exits(2).stderr_has("is past");
}

#[test]
fn a_renamed_job_goes_on_where_it_stood() {
    let world = World::new(&daily(""));
    let rename = |to: &str| world.configure("", &daily("").replace("jobs.daily", to));
    world.tick("13 12:15").exits(0);
    rename("jobs.nightly");
    world.relay("tick --dry-run", "13 12:16").run().exits(0).stdout_has("nothing is due");
    world.tick("13 12:16").exits(0);
    world.relay("send nightly --real --yes", "13 12:17").run().exits(2).stderr_has("--again");
    world.tick("14 12:15").exits(0);
    rename("jobs.daily");
    world.tick("14 12:30").exits(0);
    rename("jobs.late");
    world.tick("15 12:45").exits(0);
    assert_eq!(world.sent(), [SLOT, "nightly@2026-07-14T12:15:00Z", "late@2026-07-15T12:15:00Z"]);
    assert!(world.kinds().is_empty());
}

#[test]
fn a_job_removed_with_a_slot_under_way_is_alerted_but_not_by_another_file() {
    let world = World::new(&daily("follow = { batch = 'daily' }"));
    world.tick("13 12:15").exits(0);
    let both = world.sandbox.read("relay.toml");
    world.configure("", "");
    world.sandbox.write("other.toml", world.sandbox.read("relay.toml"));
    world.relay("tick --config other.toml", "13 12:16").run().exits(0);
    assert!(world.kinds().is_empty());

    world.tick("13 12:17").exits(0);
    world.tick("13 12:18").exits(0);
    world.sandbox.write("relay.toml", both);
    world.tick("13 12:19").exits(0);
    assert_eq!((world.posts(), world.kinds()), (1, vec!["job_removed".to_owned()]));
    assert_eq!(world.hook.messages()[0]["slots"], json!([SLOT]));
}

#[test]
fn a_slot_sent_ahead_keeps_its_date_across_an_edit() {
    for (schedule, edited, due) in
        [("0 21 * * *", "13 00:02", "15 12:00"), ("0 22 * * *", "15 12:40", "15 13:00")]
    {
        let world = World::new(&daily(""));
        world.tick("15 12:15").exits(0);
        world.relay("resume daily --rewind", "13 00:01").run().exits(0);
        world.configure("", &job("daily", schedule, ""));
        world.tick(edited).exits(0);
        world.tick(due).exits(0).stdout_has("already has a slot");
        assert_eq!(world.sent(), [slot("15 12:15")]);
    }
}

#[test]
fn a_pause_moves_with_a_renamed_job() {
    let world = World::new(&daily(""));
    world.tick("13 00:00").exits(0);
    world.relay("pause daily", "13 01:00").run().exits(0);
    world.configure("", &daily("").replace("jobs.daily", "jobs.nightly"));
    world.tick("13 12:15").exits(0).stdout_has("paused");
    world.relay("resume nightly", "13 13:00").run().exits(0);
    world.configure("", &daily(""));
    world.tick("14 12:15").exits(0);
    assert_eq!(world.sent(), [slot("14 12:15")]);
}
