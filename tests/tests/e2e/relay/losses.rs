//! A ledger or a configuration that has lost something.

use std::fs;

use dispatch_tests::{Fault, Signal, Sink, wait_until};
use serde_json::json;

use crate::relay::world::{SLOT, Spoiler, World, assert_has, daily, job, slot};

const LOSSES: [Spoiler; 2] = [delete, |world| drop(world.sandbox.write("relay.db", ""))];

fn delete(world: &World) {
    fs::remove_file(world.sandbox.path("relay.db")).unwrap();
}

fn copy(world: &World, from: &str, to: &str) {
    fs::copy(world.sandbox.path(from), world.sandbox.path(to)).unwrap();
}

#[test]
fn a_lost_ledger_is_told_once_and_only_a_claimed_slot_is_sent_again() {
    for lose in LOSSES {
        let world = World::new(&(daily("") + &job("guarded", "15 21 * * *", "guard = 'claim'")));
        world.tick("13 12:15").exits(0);
        lose(&world);
        world.relay("status", "13 12:16").run().exits(1).stdout_has("ledger was lost");
        world.relay("tick --dry-run", "13 12:16").run().stdout_has(&format!("{SLOT}  unknown"));
        world.relay("send daily --real --yes", "13 12:16").run().exits(1).stderr_has("relay tick");
        world.tick("13 12:16").exits(1);
        world.tick("13 12:17").exits(0);
        assert_eq!(world.sent()[2..], ["guarded@2026-07-13T12:15:00Z"]);
        assert_eq!(world.kinds(), ["ledger_lost"]);
        assert_eq!(world.hook.messages()[0]["slots"], json!([SLOT]));
        world.relay("status", "13 12:18").run().exits(1).stdout_has("may have been sent");

        world.relay("ack daily", "13 12:19").run().exits(0);
        world.tick("14 12:15").exits(0);
        assert!(world.sent().contains(&slot("14 12:15")));
        world.relay("status", "14 12:17").run().exits(0);
    }
}

#[test]
fn slots_since_the_lost_ledgers_last_pass_are_sent_or_told_of() {
    let world = World::new(&(daily("") + &job("morning", "0 10 * * *", "")));
    world.tick("13 00:00").exits(0);
    delete(&world);
    world.tick("13 12:40").exits(1);
    assert_eq!(world.sent(), [SLOT]);
    assert_eq!(world.kinds(), ["missed", "ledger_lost"]);
    assert_has(&world.said(0), &["morning@2026-07-13T01:00:00Z"]);
}

#[test]
fn a_slot_that_left_early_or_by_hand_is_not_sent_again() {
    for (keys, command, when) in
        [("early = '5m'", "tick", "13 12:11"), ("", "send daily --real --yes", "13 12:16")]
    {
        let world = World::new(&daily(keys));
        world.tick("13 12:00").exits(0);
        world.relay(command, when).run().exits(0);
        delete(&world);
        world.tick("13 12:17").exits(1);
        assert_eq!(world.sent(), [SLOT]);
    }
}

#[test]
fn pauses_outlive_the_ledger_and_a_command_does_not_hide_its_loss() {
    let world = World::new(&(daily("") + &job("other", "15 21 * * *", "")));
    world.tick("13 00:00").exits(0);
    world.relay("pause daily --reason audit", "13 01:00").run().exits(0);
    delete(&world);
    world.relay("pause other", "13 02:00").run().exits(0);
    world.tick("13 12:15").exits(1).stdout_has("paused: audit");
    assert_eq!((world.posts(), world.kinds()), (0, vec!["ledger_lost".to_owned()]));
}

#[test]
fn a_restored_backup_sends_nothing_twice() {
    // In the second, the backup holds the slot as waiting for a retry.
    for backup_at in ["13 12:00", "13 12:15"] {
        let world = World::new(&daily(""));
        world.github.fail(Fault::rate_limit(300).on("POST", "/dispatches"));
        world.tick(backup_at);
        copy(&world, "relay.db", "backup");
        world.github.heal();
        world.tick("13 12:21").exits(0);
        copy(&world, "backup", "relay.db");
        world.tick("13 12:22").exits(1).stdout_has("unknown");
        assert_eq!(world.sent(), [SLOT]);
        assert_eq!(world.kinds().last().unwrap(), "ledger_lost");
    }
}

#[test]
fn a_loss_shows_beside_the_first_releases_folder_too() {
    let world = World::new(&daily(""));
    world.sandbox.write("relay.db.d/last-pass", "2026-07-13T12:15:00.000Z");
    world.tick("13 12:16").exits(1);
    assert_eq!(world.posts(), 0);
    assert_has(&world.said(0), &["ledger was lost", "Any pause is gone", SLOT]);
}

#[test]
fn a_first_start_and_a_cleared_folder_are_no_loss() {
    let world = World::new(&daily(""));
    world.relay("resume daily", "13 00:00").run().exits(0);
    world.tick("13 12:15").exits(0);
    fs::remove_dir_all(world.sandbox.path("relay.db.d")).unwrap();
    world.tick("13 12:16").exits(0);
    world.tick("14 12:15").exits(0);
    assert_eq!((world.posts(), world.kinds()), (2, vec![]));
}

#[test]
fn a_daemon_that_loses_sqlites_log_files_ends_and_a_pause_holds() {
    let world = World::new(&daily(""));
    world.tick("13 00:00").exits(0);
    let mut daemon = world.relay("daemon", "13 00:01").spawn();
    wait_until("a pass", || world.sandbox.read("relay.db.d/last-pass").contains("T00:01"));
    daemon.signal(Signal::SIGSTOP);
    for file in ["relay.db-wal", "relay.db-shm"] {
        fs::remove_file(world.sandbox.path(file)).unwrap();
    }
    world.relay("pause daily", "13 00:02").run().exits(0);
    daemon.signal(Signal::SIGCONT);
    daemon.wait().exits(1).stderr_has("relay.db-wal was removed");
    assert_eq!(world.kinds()[0], "relay_failed");
    world.tick("13 12:15").stdout_has("paused");
    assert_eq!(world.posts(), 0);
}

fn cut_before(world: &World, table: &str) {
    let text = world.sandbox.read("relay.toml");
    world.sandbox.write("relay.toml", text.split_once(table).unwrap().0);
}

#[test]
fn each_job_that_goes_is_told_once_and_with_none_left_the_heartbeat_stops() {
    let (world, monitor) = (World::new(""), Sink::start());
    world.configure(&format!("heartbeat = '{}'", monitor.url()), "");
    world.tick("13 00:00").exits(0);
    assert_eq!(monitor.requests().len(), 1, "it has never had a job");
    let jobs = daily("") + &job("other", "0 0 * * *", "");
    world.configure(&format!("heartbeat = '{}'", monitor.url()), &jobs);
    world.tick("13 00:01").exits(0);
    for (index, name) in ["other", "daily"].into_iter().enumerate() {
        cut_before(&world, &format!("[jobs.{name}]"));
        world.tick(&format!("13 0{}:00", index + 1)).exits(0);
        world.tick(&format!("13 0{}:01", index + 1)).exits(0);
        assert_eq!(world.kinds(), vec!["job_removed"; index + 1]);
        assert_has(&world.said(index), &[&format!("{name}: gone"), "relay check"]);
        assert_eq!(monitor.requests().len(), 4);
    }
    world.relay("status", "13 03:00").run().exits(1).stdout_has("lost all its jobs");
}

#[test]
fn a_cut_that_takes_the_channels_too_stops_the_heartbeat() {
    let (world, monitor) = (World::new(""), Sink::start());
    let (ping, api, hook) = (monitor.url(), world.github.url(), world.hook.url());
    let head =
        format!("timezone = 'UTC'\nheartbeat = '{ping}'\ngithub.api_url = '{api}'\n{}", daily(""));
    let channel = format!("[alerts.hook]\nkind = 'webhook'\nurl = '{hook}'");
    world.sandbox.write("relay.toml", format!("{head}{}{channel}", job("other", "0 9 * * *", "")));
    world.tick("13 01:00").exits(0);
    cut_before(&world, "[jobs.other]");
    for now in ["13 01:01", "13 01:02"] {
        world.tick(now).exits(2).stderr_has("the jobs other, as if it were cut off");
    }
    assert_eq!(monitor.requests().len(), 1);
    world.sandbox.write("relay.toml", head + &channel);
    world.tick("13 01:03").exits(0);
    assert_eq!(world.kinds(), ["job_removed", "recovered"]);
}
