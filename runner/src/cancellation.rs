//! The signals that cancel a run, and the time that is left after one.
//!
//! GitHub kills a cancelled step after ten seconds. So whatever waits on the network waits through
//! [`briefly`] or [`to_the_last`], which change nothing until a signal has come.

use std::io;
use std::time::Duration;

use shared::cli::exit_within;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::SetOnce;
use tokio::time::{Instant, sleep, sleep_until};

/// From the signal to the end of all waiting on the network.
const DEADLINE: Duration = Duration::from_secs(8);
/// What the log's reader gets on top of that.
const LAST_LINES: Duration = Duration::from_millis(500);
/// For a step that an alert may have to follow.
const STEP: Duration = Duration::from_secs(2);

/// A signal is the whole process's.
static CAME_AT: SetOnce<Instant> = SetOnce::const_new();

/// From here on, the signals do not end the process by themselves.
pub(crate) fn listen() -> io::Result<()> {
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let mut signals = signal(kind)?;
        tokio::spawn(async move {
            signals.recv().await;
            // Only the first counts.
            let _ = CAME_AT.set(Instant::now());
            exit_within(DEADLINE + LAST_LINES);
        });
    }
    Ok(())
}

/// Returns once a signal has come, now or earlier.
pub(crate) async fn wait() {
    CAME_AT.wait().await;
}

pub(crate) async fn has_come() -> bool {
    // The runtime needs one turn to see a signal, and its listener another.
    for _ in 0..2 {
        tokio::task::yield_now().await;
    }
    CAME_AT.initialized()
}

/// Gives `work` up soon after a signal, so that there is time to tell of it.
pub(crate) async fn briefly<T>(work: impl Future<Output = T>) -> Option<T> {
    let limit = async {
        wait().await;
        sleep(STEP).await;
    };
    to_the_last(until(limit, work)).await.flatten()
}

/// Gives `work` all the time that a signal leaves.
pub(crate) async fn to_the_last<T>(work: impl Future<Output = T>) -> Option<T> {
    until(async { sleep_until(*CAME_AT.wait().await + DEADLINE).await }, work).await
}

async fn until<T>(limit: impl Future<Output = ()>, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        done = work => Some(done),
        () = limit => None,
    }
}
