//! Output that is read late, or never.

use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use dispatch_tests::{wait_for, wait_until};

use crate::relay::world::{SLOT, World, daily};

/// A stream that takes no more until it is read, and its reading end. It is full of spaces.
fn full_stream() -> (Stdio, UnixStream) {
    let (mut writer, reader) = UnixStream::pair().unwrap();
    writer.set_nonblocking(true).unwrap();
    while writer.write(&[b' '; 512]).is_ok() {}
    writer.set_nonblocking(false).unwrap();
    (OwnedFd::from(writer).into(), reader)
}

struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_daemon_whose_log_nobody_reads_sends_alerts_and_ends() {
    let (world, (log, _reader)) = (World::new(&daily("")), full_stream());
    let daemon = world.relay("daemon", "13 12:15").command().stderr(log).spawn();
    let mut daemon = KilledOnDrop(daemon.unwrap());
    wait_until("the dispatch", || world.sent() == [SLOT]);
    std::fs::remove_file(world.sandbox.path("relay.db")).unwrap();
    assert_eq!(wait_for("the end", || daemon.0.try_wait().unwrap()).code(), Some(1));
    assert_eq!(world.kinds(), ["relay_failed"]);
}

#[test]
fn a_result_waits_for_a_slow_reader() {
    let (world, (out, mut reader)) = (World::new(&daily("")), full_stream());
    let tick = world.relay("tick --json", "13 12:15").command().stdout(out).spawn();
    let mut tick = KilledOnDrop(tick.unwrap());
    world.github.wait_for_dispatches(1);
    // Longer than an unread log is waited for.
    std::thread::sleep(Duration::from_secs(4));
    let mut text = String::new();
    reader.read_to_string(&mut text).unwrap();
    let result: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(result["slots"][0]["slot"], SLOT);
    assert!(tick.0.wait().unwrap().success());
}
