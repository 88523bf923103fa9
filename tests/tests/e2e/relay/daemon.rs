//! The resident relay.

use std::os::unix::net::UnixDatagram;
use std::time::{Duration, Instant};

use dispatch_tests::{Fault, Process, Response, Signal, Sink, Token, wait_until};

use crate::relay::world::{SLOT, World, assert_has, daily, job};

fn await_log(daemon: &Process, words: &str, count: usize) {
    wait_until(words, || daemon.stderr().matches(words).count() >= count);
}

/// A daemon that has made a pass, and is frozen before its slot. A busy machine gets a longer lead.
fn frozen_before_the_slot(keys: &str) -> (World, Process, Duration) {
    let attempt = |lead: u64| {
        let (world, began) = (World::new(&daily(keys)), Instant::now());
        let mut daemon = world.relay("daemon", &format!("13 12:14:{:02}", 60 - lead)).spawn();
        // Its clock was set before this, so the slot is at most `lead` away.
        wait_until("a pass", || world.sandbox.exists("relay.db.d/last-pass"));
        daemon.signal(Signal::SIGSTOP);
        let lead = Duration::from_secs(lead);
        (began.elapsed() < lead).then_some((world, daemon, lead))
    };
    [2, 10, 60].into_iter().find_map(attempt).unwrap()
}

#[test]
fn a_slot_inside_a_suspend_is_sent_once_on_waking() {
    let (world, mut daemon, lead) = frozen_before_the_slot("");
    std::thread::sleep(lead);
    assert_eq!(world.posts(), 0);
    daemon.signal(Signal::SIGCONT);
    world.github.wait_for_dispatches(1);
    daemon.stop(Signal::SIGTERM).exits(0);
    assert_eq!((world.sent(), world.kinds()), (vec![SLOT.to_owned()], vec![]));
}

#[test]
fn a_suspend_past_catch_up_is_alerted_and_sends_nothing() {
    let (world, mut daemon, lead) = frozen_before_the_slot("catch_up = '1s'");
    std::thread::sleep(lead + Duration::from_secs(2));
    daemon.signal(Signal::SIGCONT);
    world.hook.wait_for_requests(1);
    daemon.stop(Signal::SIGTERM).exits(0);
    assert_eq!((world.posts(), world.statuses()), (0, vec!["missed".to_owned()]));
}

#[test]
fn it_makes_the_folder_beside_the_ledger_again() {
    let world = World::new(&daily(""));
    let daemon = world.relay("daemon", "13 12:14:56").spawn();
    wait_until("a pass", || world.sandbox.exists("relay.db.d/last-pass"));
    std::fs::rename(world.sandbox.path("relay.db.d"), world.sandbox.path("cleared")).unwrap();
    world.github.wait_for_dispatches(1);
    daemon.stop(Signal::SIGTERM).exits(0);
}

#[test]
fn it_alerts_and_ends_when_its_ledger_is_taken_away() {
    let world = World::new(&daily(""));
    let daemon = world.relay("daemon", "13 00:00").spawn();
    wait_until("a pass", || world.sandbox.exists("relay.db.d/last-pass"));
    std::fs::remove_file(world.sandbox.path("relay.db")).unwrap();
    daemon.wait().exits(1).stderr_has("removed or replaced");
    assert_has(&world.said(world.kinds().len() - 1), &["removed or replaced"]);
}

#[test]
fn an_edit_counts_once_its_new_calendar_can_be_downloaded() {
    let world = World::new(&job("first", "0 0 1 1 *", ""));
    let daemon = world.relay("daemon", "13 12:15").spawn();
    await_log(&daemon, "started", 1);
    let publisher = Sink::start();
    publisher.reply(Response::new(200).body("2026-01-01,New Year"));
    publisher.fail(Fault::status(503).once());
    let office =
        format!("calendar = 'office'\n[calendars.office]\nfiles = ['{}']", publisher.url());
    world.configure("", &daily(&office));
    world.github.wait_for_dispatches(1);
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
fn a_later_pass_queues_no_poll_behind_one_that_hangs() {
    let followed = daily("follow.workflow = 'daily.yml'");
    let world = World::new(&(followed + &job("other", "20 21 * * *", "")));
    world.tick("13 12:15").exits(0);
    let polls = || world.github.requests_to("GET", "/runs").len();
    let before = polls();
    world.github.fail(Fault::slow(Duration::from_secs(60)).on("GET", "/runs"));
    let daemon = world.relay("daemon", "13 12:19:57").spawn();
    wait_until("the poll", || polls() > before);
    // A pass starts its polls together with its dispatches.
    wait_until("the next pass", || world.statuses() == ["sent", "sent"]);
    assert_eq!(polls(), before + 1, "{}", daemon.stderr());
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
    wait_until("the recovery", || world.kinds() == ["config", "job_removed", "recovered"]);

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
    world.github.add_token(Token::all("new-token"));
    let file = world.sandbox.write("token", "old-token");
    // The old token's first use rotates it, and it is never good for more than "try again".
    world.github.control(move |request| {
        request.header("authorization")?.ends_with("old-token").then(|| {
            std::fs::write(&file, "new-token").unwrap();
            Response::error(429, "Too many requests").header("retry-after", 1)
        })
    });
    let _daemon = world.relay("daemon", "13 12:15").spawn();
    world.github.wait_for_dispatches(1);
}

#[test]
fn it_speaks_systemds_notify_and_watchdog_protocol() {
    let world = World::new(&daily(""));
    let socket = UnixDatagram::bind(world.sandbox.path("notify")).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(180))).unwrap();
    let next = || {
        let mut message = [0; 64];
        let length = socket.recv(&mut message).unwrap();
        String::from_utf8_lossy(&message[..length]).trim().to_owned()
    };
    let mut daemon = world
        .relay("daemon", "13 00:00")
        .env("NOTIFY_SOCKET", world.sandbox.path("notify"))
        .spawn();
    assert_eq!([next(), next()], ["READY=1", "WATCHDOG=1"]);
    // Read before the wait, since a sender blocks once the socket's short queue is full.
    daemon.signal(Signal::SIGTERM);
    assert_eq!(
        std::iter::repeat_with(next).find(|message| message != "WATCHDOG=1").unwrap(),
        "STOPPING=1"
    );
    daemon.wait().exits(0);
}
