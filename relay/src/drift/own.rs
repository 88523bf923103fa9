//! The relay's own lateness, from its ledger.

use serde::Serialize;

use super::lateness::{Lateness, Series};

#[derive(Debug, Serialize)]
pub(crate) struct Own {
    jobs: Vec<String>,
    /// Until the dispatch left.
    sent: Option<Lateness>,
    /// Until the run started, which only a job with `follow` learns.
    started: Option<Lateness>,
    never_sent: usize,
    never_started: usize,
}

impl Own {
    /// The last is the one to hold against `schedule`.
    pub(super) fn series(&self) -> Vec<Series<'_>> {
        let sent =
            Series { title: "relay: sent", lateness: self.sent.as_ref(), never: self.never_sent };
        let started = self.started.as_ref().map(|lateness| Series {
            title: "relay: started",
            lateness: Some(lateness),
            never: self.never_sent + self.never_started,
        });
        std::iter::once(sent).chain(started).collect()
    }
}
