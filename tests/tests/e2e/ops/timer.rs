//! What `relay doctor` says of the timer, and `--fix`.

use std::fs::{self, File};

use chrono::TimeDelta;
use dispatch_tests::TOKEN;

use crate::ops::install::{SECRETS, SERVICE};
use crate::ops::support::{Findings, World, now};

fn installed(kind: &str) -> World {
    let world = World::new();
    world.relay(&format!("install --user --as {kind}")).run().exits(0);
    world
}

#[test]
fn a_lost_crontab_line_is_restored_and_a_doubled_one_removed() {
    let world = installed("cron");
    let line = world.host.read("crontab");
    world.doctor().exits(0).finds("timer.present", "ok", "").finds("timer.single", "ok", "");
    world.host.write("crontab", format!("#{line}"));
    world.doctor().exits(1).finds("timer.present", "failed", "missing");
    assert_eq!(world.host.read("crontab"), format!("#{line}"));
    world.relay("doctor --fix").env("GITHUB_TOKEN", "another").run().stdout_has("fixed");
    assert_eq!(world.host.read("crontab"), line);
    assert!(world.host.read(SECRETS).contains(TOKEN));

    let config = world.host.path("relay.toml").canonicalize().unwrap();
    let by_hand = format!("0 * * * * KEY=hush relay tick --config={}\n", config.display());
    world.host.write("crontab", format!("{line}{by_hand}{line}"));
    world.doctor().finds("timer.single", "warning", "3 timers").never_says("hush");
    world.relay("doctor --fix --json").run().finds("timer.single", "warning", "line 2");
    assert_eq!(world.host.read("crontab"), format!("{line}{by_hand}"));
}

#[test]
fn a_service_that_is_stopped_disabled_or_gone_is_restored() {
    let world = installed("service");
    for (file, words) in [
        ("relay.service.active", "not running"),
        ("relay.service.enabled", "reboot"),
        (SERVICE, "missing"),
    ] {
        fs::remove_file(world.host.path(file)).unwrap();
        world.doctor().exits(1).finds("timer.present", "failed", words);
        world.relay("doctor --fix").run().exits(0);
        assert!(world.host.exists(file));
    }
    assert_eq!(world.relay("doctor --fix --json").run().json()["fixed"], serde_json::json!([]));
}

#[test]
fn an_installed_timer_must_tick_each_minute() {
    let world = installed("service");
    world.doctor().exits(0).finds("timer.ticking", "not_made", "just been set up");
    let record = File::open(world.host.path(".config/relay/relay.install.json")).unwrap();
    record.set_modified((now() - TimeDelta::days(1)).into()).unwrap();
    world.doctor().exits(1).finds("timer.ticking", "failed", "never");
    world.tick_ago(TimeDelta::minutes(10));
    world.doctor().exits(1).finds("timer.ticking", "failed", "journalctl --user -u relay");
    world.relay("doctor --fix").run().exits(0);
    assert_eq!(world.host.lines("restarts").len(), 2);
    world.tick_ago(TimeDelta::zero());
    world.doctor().exits(0).finds("timer.ticking", "ok", "");
}

#[test]
fn a_secret_that_the_timer_lacks_is_noticed() {
    let world = installed("cron");
    world.edit("[github]", "heartbeat = { env = 'PING' }\n[github]");
    let doctor = |words| world.relay(words).env("PING", world.hook.url()).run();
    doctor("doctor --json").exits(1).finds("timer.secrets", "failed", "lacks PING");
    doctor("doctor --json --fix").exits(0).finds("timer.secrets", "ok", "");
    world.doctor().finds("timer.secrets", "warning", "PING");
}

#[test]
fn someone_elses_timer_is_fine_until_a_slot_goes_by() {
    let world = World::new();
    world.edit(&world.schedule, "0 9 * * 1-5");
    let at = |command: &str, time: &str| {
        world.relay(&format!("{command} --json --now 2030-06-{time}:00Z")).run()
    };
    at("doctor", "07T08:00").exits(0).finds("timer.ticking", "warning", "relay install");
    at("tick", "07T09:00").exits(0);
    at("doctor", "08T08:59").exits(0).finds("timer.ticking", "ok", "23h");
    at("doctor", "09T12:00").exits(0).finds("timer.ticking", "warning", "no pass for 2d");
    at("doctor --fix", "10T10:01").exits(1).finds(
        "timer.ticking",
        "failed",
        "daily@2030-06-10T09:00:00Z",
    );
    assert!(!world.host.exists("crontab") && !world.host.exists(".config"));
}
