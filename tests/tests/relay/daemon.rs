//! The resident relay.

use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use dispatch_tests::{Fault, Process, Signal, Token, wait_until};

use crate::world::{SLOT, World, assert_has, daily, job};

fn await_log(daemon: &Process, words: &str, count: usize) {
    wait_until(words, || daemon.stderr().matches(words).count() >= count);
}

#[test]
fn it_sends_at_the_slot_never_early_and_ends_cleanly() {
    let world = World::new(&daily("early = '10m'"));
    let daemon = world.relay("daemon", "13 12:14:56").spawn();
    await_log(&daemon, "sent", 1);
    daemon.stop(Signal::SIGTERM).exits(0);
    let late: String = world
        .ledger()
        .query_row("SELECT row ->> 'sent_at' FROM slots", [], |row| row.get(0))
        .unwrap();
    assert!(late.starts_with("2026-07-13T12:15:"), "{late}");
    assert_eq!(world.sent(), [SLOT]);
    world.tick("13 12:16").exits(0);
    assert_eq!((world.posts(), world.kinds().len()), (1, 0));
}

#[test]
fn sigterm_lets_a_request_under_way_finish() {
    let world = World::new(&daily(""));
    world.github.fail(Fault::slow(Duration::from_secs(1)).on("POST", "/dispatches"));
    let daemon = world.relay("daemon", "13 12:15").spawn();
    wait_until("the request", || world.posts() == 1);
    daemon.stop(Signal::SIGTERM).exits(0);
    assert_eq!(world.statuses(), ["sent"]);
}

#[test]
fn a_retry_that_sigterm_cuts_short_is_made_by_the_next_start() {
    let world = World::new(&daily(""));
    world.github.fail(Fault::rate_limit(100).on("POST", "/dispatches").once());
    let daemon = world.relay("daemon", "13 12:15").spawn();
    world.hook.wait_for_requests(1);
    daemon.stop(Signal::SIGTERM).exits(0);
    let _daemon = world.relay("daemon", "13 12:18").spawn();
    world.github.wait_for_dispatches(1);
}

#[test]
fn it_takes_up_a_changed_file_and_keeps_the_last_good_one() {
    let world = World::new(&job("first", "0 0 1 1 *", ""));
    let mut daemon = world.relay("daemon", "13 12:15:01").spawn();
    await_log(&daemon, "started", 1);

    world.configure("", &(daily("") + "gaurd = 1"));
    world.hook.wait_for_requests(1);
    assert_has(&world.said(0), &["last good configuration", "gaurd"]);
    world.configure("", &daily(""));
    world.github.wait_for_dispatches(1);
    wait_until("the recovery", || world.kinds() == ["config", "recovered"]);

    daemon.signal(Signal::SIGHUP);
    await_log(&daemon, "reloaded", 2);
    daemon.stop(Signal::SIGINT).exits(0);
    assert_eq!(world.sent(), [SLOT]);
}

#[test]
fn the_last_good_configuration_goes_on_sending() {
    let world = World::new(&daily(""));
    let mut daemon = world.relay("daemon", "13 12:14:54").spawn();
    await_log(&daemon, "started", 1);
    world.sandbox.write("relay.toml", "[jobs");
    daemon.signal(Signal::SIGHUP);
    world.github.wait_for_dispatches(1);
    wait_until("the alert", || world.kinds() == ["config"]);
}

#[test]
fn a_rotated_token_file_is_picked_up() {
    let world = World::new(&format!("token = {{ file = 'token' }}\n{}", daily("")));
    for token in ["old-token", "new-token"] {
        world.github.add_token(Token::all(token));
    }
    world.sandbox.write("token", "old-token");
    // The first request is refused for a while, so that the second is sure to come after the rotation.
    world.github.fail(Fault::rate_limit(5).on("POST", "/dispatches").once());
    let _daemon = world.relay("daemon", "13 12:15").spawn();
    wait_until("the first request", || world.posts() == 1);
    world.sandbox.write("token", "new-token");
    world.github.revoke_token("old-token");
    world.github.wait_for_dispatches(1);
}

#[test]
fn it_speaks_systemds_notify_and_watchdog_protocol() {
    let world = World::new(&daily(""));
    let socket = UnixDatagram::bind(world.sandbox.path("notify")).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let next = || {
        let mut message = [0; 64];
        let length = socket.recv(&mut message).unwrap();
        String::from_utf8_lossy(&message[..length]).trim().to_owned()
    };
    let daemon = world
        .relay("daemon", "13 00:00")
        .env("NOTIFY_SOCKET", world.sandbox.path("notify"))
        .spawn();
    assert_eq!([next(), next()], ["READY=1", "WATCHDOG=1"]);
    daemon.stop(Signal::SIGTERM).exits(0);
    assert_eq!(
        std::iter::repeat_with(next).find(|message| message != "WATCHDOG=1").unwrap(),
        "STOPPING=1"
    );
}
