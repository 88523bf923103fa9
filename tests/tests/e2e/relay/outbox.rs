//! Alerts reach a person, without drowning them; and the relay's own failures do too.

use dispatch_tests::{Fault, Response, Security, Sink, Smtp, wait_until};
use serde_json::json;

use crate::relay::world::{SLOT, World, assert_has, daily, job, slot};

fn webhook(name: &str, sink: &Sink) -> String {
    format!("[alerts.{name}]\nkind = 'webhook'\nurl = '{}'\n", sink.url())
}

fn refusing(tables: &str) -> World {
    let world = World::new(tables);
    world.github.fail(Fault::status(404));
    world
}

#[test]
fn a_failed_dispatch_arrives_by_mail_in_japanese() {
    let (smtp, world) = (Smtp::start(Security::Plain), refusing(""));
    let mail = format!(
        "[alerts.ops]\nkind = 'email'\nurl = 'smtp://{}'\nfrom = 'r@example.com'\nto = ['o@example.com']\n",
        smtp.address()
    );
    world.configure("language = 'ja'", &(daily("alerts = ['ops']") + &mail));
    world.tick("13 12:15").exits(1);
    assert_has(
        &smtp.mails()[0].text(),
        &["ディスパッチに失敗しました", "2026-07-13 21:15 Asia/Tokyo", SLOT],
    );
    assert!(world.hook.requests().is_empty());
}

#[test]
fn with_no_channel_check_warns_and_alerts_go_to_standard_error() {
    let world = refusing("");
    world.sandbox.write(
        "relay.toml",
        format!(
            "timezone = 'Asia/Tokyo'\n[github]\napi_url = '{}'\n{}",
            world.github.url(),
            daily("")
        ),
    );
    world.sandbox.relay(["check"]).run().exits(0).stderr_has("no alert channel");
    world.tick("13 12:15").exits(1).stderr_has("404").stderr_has("204 alone never proves a run");
}

#[test]
fn a_hung_channel_delays_neither_a_dispatch_nor_another_channel() {
    let other = Sink::start();
    let world = World::new(&(daily("") + &webhook("other", &other)));
    world.tick("12 00:00").exits(0);
    world.hook.fail(Fault::stall());
    let mut tick = world.relay("tick", "13 12:15").spawn();
    wait_until("the dispatch and the other channel", || {
        world.posts() == 1 && other.messages().len() == 1
    });
    assert!(tick.is_running());
    world.hook.heal();
    tick.wait().exits(0);
}

#[test]
fn alerts_wait_for_a_dead_channel_and_arrive_once_in_order() {
    let world = refusing(&daily(""));
    world.hook.go_down();
    world.tick("13 12:15").exits(1);
    world.github.heal();
    world.tick("14 12:15").exits(0);
    world.hook.come_up();
    world.tick("14 12:16").exits(0);
    world.tick("14 12:17").exits(0);
    assert_eq!(world.kinds(), ["dispatch_failed", "recovered"]);
}

#[test]
fn the_alerts_of_a_removed_channel_go_to_those_that_are_left() {
    let old = Sink::start();
    old.go_down();
    let world = refusing(&(daily("alerts = ['old']") + &webhook("old", &old)));
    world.tick("13 12:15").exits(1);
    world.configure("", &daily(""));
    world.tick("13 12:16").exits(0);
    assert_eq!(world.kinds(), ["dispatch_failed"]);
}

#[test]
fn forty_jobs_failing_make_one_message_that_names_them_all() {
    let names: Vec<String> = (10..50).map(|number| format!("job{number}")).collect();
    let world =
        refusing(&names.iter().map(|name| job(name, "15 21 * * *", "")).collect::<String>());
    world.tick("13 12:15").exits(1);
    assert_eq!(world.hook.messages().len(), 1);
    assert_eq!(world.hook.messages()[0]["slots"].as_array().unwrap().len(), 40);
    assert_has(&world.said(0), &names.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn a_day_of_failures_is_a_first_alert_a_few_reminders_and_a_recovery() {
    let world = refusing(&job("daily", "*/10 * * * *", ""));
    let day: Vec<String> =
        (0..144).map(|step| format!("13 {:02}:{}0", step / 6, step % 6)).collect();
    day.iter().for_each(|now| drop(world.tick(now).exits(1)));
    world.github.heal();
    world.tick("14 00:00").exits(0);

    let kinds = world.kinds();
    assert_eq!(
        kinds,
        ["dispatch_failed", "dispatch_failed", "dispatch_failed", "dispatch_failed", "recovered"]
    );
    let named: Vec<Vec<String>> = world
        .hook
        .messages()
        .iter()
        .map(|alert| serde_json::from_value(alert["slots"].clone()).unwrap())
        .collect();
    for id in day.iter().map(|now| slot(now)) {
        assert!(
            named.iter().any(|ids| ids.first() <= Some(&id) && Some(&id) <= ids.last()),
            "{id}"
        );
    }
}

#[test]
fn a_broken_job_is_alerted_once_and_the_sound_ones_are_sent() {
    let world = World::new(&(job("broken", "0 0 30 2 *", "") + &daily("")));
    world.tick("13 12:15").exits(2).stderr_has("jobs.broken.schedule");
    world.tick("13 12:16").exits(2);
    assert_eq!((world.sent(), world.kinds()), (vec![SLOT.into()], vec!["config".into()]));
    assert_has(&world.said(0), &["broken", "relay.toml:11"]);
    world.configure("", &daily(""));
    world.tick("13 12:17").exits(0);
    assert_eq!(world.kinds(), ["config", "recovered"]);
}

#[test]
fn a_mistake_that_may_concern_every_job_sends_nothing_and_still_alerts() {
    for (top, tail) in [("ledgr = 'other.db'", ""), ("", "[jobs.cut")] {
        let world = World::new("");
        world.configure(top, &(daily("") + tail));
        world.tick("13 12:15").exits(2);
        world.tick("13 12:16").exits(2);
        assert_eq!(
            (world.posts(), world.kinds()),
            (0, vec!["relay_failed".to_owned()]),
            "{top}{tail}"
        );
    }
}

#[test]
fn the_heartbeat_follows_only_a_sound_pass() {
    let (monitor, world) = (Sink::start(), World::new(""));
    let top = format!("heartbeat = '{}/ping'", monitor.url());
    let beats = |now: &str, code| {
        world.tick(now).exits(code);
        monitor.take_requests().len()
    };
    world.configure(&top, &daily(""));
    assert_eq!(beats("13 12:00", 0), 1);
    world.configure(&top, &(daily("") + &job("broken", "never", "")));
    assert_eq!(beats("13 12:01", 2), 0);
    world.configure(&top, &daily(""));

    // With its only channel dead, the relay's silence is the one way left to tell.
    world.hook.go_down();
    assert_eq!(beats("13 12:02", 0), 0);
    world.hook.come_up();
    assert_eq!(beats("13 12:03", 0), 1);

    monitor.fail(Fault::status(404));
    beats("13 12:04", 0);
    assert_eq!(json!(world.kinds()), json!(["config", "recovered", "heartbeat_failed"]));
}

#[test]
fn a_job_whose_own_channels_are_dead_stops_the_heartbeat() {
    let (monitor, own, world) = (Sink::start(), Sink::start(), refusing(""));
    let top = format!("heartbeat = '{}/ping'", monitor.url());
    world.configure(&top, &(daily("alerts = ['own']") + &webhook("own", &own)));
    own.go_down();
    world.tick("13 12:15").exits(1);
    world.tick("13 12:16").exits(0);
    assert_eq!(monitor.requests().len(), 0);
    own.come_up();
    world.tick("13 12:17").exits(0);
    assert_eq!((monitor.requests().len(), own.messages().len()), (1, 1));
}

#[test]
fn a_monitor_that_stays_out_of_reach_is_alerted() {
    let (monitor, world) = (Sink::start(), World::new(""));
    world.configure(&format!("heartbeat = '{}/ping'", monitor.url()), &daily(""));
    let alerts_after = |now: &str, is_up: bool| {
        monitor.heal();
        if !is_up {
            monitor.fail(Fault::dropped());
        }
        world.tick(now).exits(0);
        world.kinds().len()
    };
    let passes = [("01:00", false), ("01:50", true), ("02:10", false), ("03:00", false)];
    assert_eq!(passes.map(|(time, is_up)| alerts_after(&format!("13 {time}"), is_up)), [0; 4]);
    assert_eq!([alerts_after("13 03:11", false), alerts_after("13 03:12", true)], [1, 2]);
    assert_eq!(world.kinds(), ["heartbeat_failed", "recovered"]);
}

#[test]
fn the_heartbeat_is_a_post_unless_the_monitor_takes_only_get() {
    for (to_post, methods) in
        [(200, &["POST"][..]), (404, &["POST", "GET"]), (501, &["POST", "GET"])]
    {
        let (monitor, world) = (Sink::start(), World::new(""));
        monitor
            .reply_with(move |it| Response::new(if it.method == "POST" { to_post } else { 200 }));
        world.configure(&format!("heartbeat = '{}/ping'", monitor.url()), &daily(""));
        world.tick("13 01:00").exits(0);
        assert_eq!(monitor.requests().iter().map(|it| &it.method).collect::<Vec<_>>(), methods);
        assert!(world.kinds().is_empty());
    }
}

#[test]
fn a_monitor_that_says_not_found_with_a_200_is_alerted() {
    let (monitor, world) = (Sink::start(), World::new(""));
    monitor.reply(Response::new(200).body("OK (not found)"));
    world.configure(&format!("heartbeat = '{}/ping'", monitor.url()), &daily(""));
    world.tick("13 01:00").exits(0);
    assert_eq!(world.kinds(), ["heartbeat_failed"]);
}

#[test]
fn a_repeat_is_named_on_pagerduty_before_its_incident_is_resolved() {
    let pager = Sink::start();
    pager.reply(Response::new(202));
    let channel = format!(
        "[alerts.pager]\nkind = 'pagerduty'\nrouting_key = {{ file = 'key' }}\nurl = '{}'",
        pager.url()
    );
    let world = refusing(&(job("daily", "*/10 * * * *", "") + &channel));
    world.sandbox.write("key", "0123456789abcdef0123456789abcdef");
    for now in ["13 12:00", "13 12:10", "13 12:20"] {
        world.tick(now).exits(1);
    }
    world.github.heal();
    world.tick("13 12:30").exits(0);

    assert_eq!(world.kinds(), ["dispatch_failed", "recovered"]);
    let [_, repeats, end] = &pager.messages()[..] else { panic!("{:?}", pager.messages()) };
    let named = &repeats["payload"]["custom_details"]["slots"];
    assert_eq!(named, &json!([slot("13 12:10"), slot("13 12:20")]));
    assert_eq!(
        (&end["event_action"], &end["dedup_key"]),
        (&json!("resolve"), &repeats["dedup_key"])
    );
}
