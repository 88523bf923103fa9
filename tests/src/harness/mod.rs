//! Running the real binaries.

mod binaries;
mod command;
mod job;
mod log;
mod sandbox;

use std::time::{Duration, Instant};

pub use binaries::{relay_path, runner_path};
pub use command::{Cmd, Output, Process};
pub use job::Job;
pub use log::Log;
pub use sandbox::Sandbox;

/// Only a test that has already failed waits this long, so it can suit the busiest machine.
const PATIENCE: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(5);

fn poll<T>(mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let found = probe();
        if found.is_some() || start.elapsed() > PATIENCE {
            return found;
        }
        std::thread::sleep(POLL);
    }
}

/// Polls until `probe` gives something.
#[track_caller]
pub fn wait_for<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    let Some(found) = poll(probe) else { panic!("gave up waiting for {what}") };
    found
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}
