//! Whether a person's skip has the last word on a slot.

use super::run::RunInfo;
use super::state::{State, Verdict};
use crate::skips::Skip;

impl Verdict {
    /// Whether the slot counts as skipped, though this is what became of it. A skip settles a slot
    /// that has not run or had already gone wrong. It hides no success, and no work begun since.
    pub fn gives_way_to(&self, skip: &Skip) -> bool {
        self.state != State::Succeeded && !self.run.began_after(skip)
    }
}

impl RunInfo {
    /// Whether it may have done work in spite of `skip`.
    pub fn began_after(&self, skip: &Skip) -> bool {
        !self.is_unclaimed && self.started_at.is_some_and(|started| started > skip.at)
    }
}
