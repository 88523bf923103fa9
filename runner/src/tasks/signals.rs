//! The signals that cancel a run.

use std::io;

use futures_util::FutureExt;
use tokio::signal::unix::{Signal, SignalKind, signal};

/// From its making on, these signals no longer end the process by themselves.
pub(crate) struct Signals {
    streams: [Signal; 3],
    came: bool,
}

impl Signals {
    pub(super) fn listen() -> io::Result<Self> {
        let (interrupt, terminate) = (SignalKind::interrupt(), SignalKind::terminate());
        let streams = [signal(interrupt)?, signal(terminate)?, signal(SignalKind::hangup())?];
        Ok(Self { streams, came: false })
    }

    /// Returns once a signal has come, now or earlier.
    pub(super) async fn wait(&mut self) {
        if !self.came {
            let [interrupt, terminate, hangup] = &mut self.streams;
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
                _ = hangup.recv() => {}
            }
            self.came = true;
        }
    }

    pub(super) async fn came(&mut self) -> bool {
        // A signal shows only after the runtime has had a turn.
        tokio::task::yield_now().await;
        self.wait().now_or_never().is_some()
    }
}
