//! The windows of an incremental task: none is lost, and none that is known to be in is asked for again.

use shared::record::Entry;
use shared::time::Timestamp;

use crate::truth::Promise;
use crate::world::World;

#[derive(Default)]
pub(crate) struct Windows {
    /// Where the first try began; after a success, how far all has really been taken in.
    reached: Option<Timestamp>,
    /// How far a runner has seen the record say so.
    recorded: Option<Timestamp>,
}

impl World {
    /// `since` is `None` for everything so far. A redo, or a recovery that names the task, may repeat a window.
    pub(crate) fn check_window(&mut self, since: Option<Timestamp>, is_named: bool) {
        let (windows, since) = (&mut self.truth.windows, since.unwrap_or_default());
        let reached = *windows.reached.get_or_insert(since);
        if since > reached {
            self.broke(Promise::WholeWindows, format!("{reached} to {since} is never taken in"));
        } else if let Some(recorded) = windows.recorded.filter(|it| since < *it && !is_named) {
            self.broke(Promise::WholeWindows, format!("{since} to {recorded} is taken in again"));
        }
    }

    /// The record says that the task need not run for this claim.
    pub(crate) fn check_covered(&mut self, claim: &Entry) {
        if Some(claim.slot.at.min(claim.claimed_at)) > self.truth.windows.reached {
            self.broke(Promise::WholeWindows, format!("nothing has covered {}", claim.slot));
        }
    }
}

impl Windows {
    pub(crate) fn taken_in(&mut self, until: Timestamp) {
        self.reached = self.reached.max(Some(until));
    }

    pub(crate) fn saved(&mut self, until: Option<Timestamp>) {
        self.recorded = self.recorded.max(until);
    }
}
