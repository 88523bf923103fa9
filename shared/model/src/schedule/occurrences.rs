//! The cron occurrences that one slot stands for.

use chrono::{NaiveDate, NaiveDateTime};
use serde::{Deserialize, Serialize};

/// By the local clock: one time of day, on each date from `first` to `last` that the line names. A
/// change of calendar gives them another slot, but leaves them the same work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Occurrences {
    pub first: NaiveDateTime,
    pub last: NaiveDateTime,
}

impl Occurrences {
    pub fn contains(self, local: NaiveDateTime) -> bool {
        local.time() == self.last.time() && (self.first..=self.last).contains(&local)
    }

    /// At whatever time of day.
    pub fn contains_date(self, date: NaiveDate) -> bool {
        (self.first.date()..=self.last.date()).contains(&date)
    }
}
