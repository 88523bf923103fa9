//! Holiday files, as their publishers and users save them.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::Reason;

/// The days that one file lists.
#[derive(Debug, Default)]
pub(super) struct Listing {
    off: BTreeMap<NaiveDate, Reason>,
    /// Weekend days that it marks as worked.
    pub(super) worked: BTreeMap<NaiveDate, Reason>,
}

impl Listing {
    pub(super) fn off(&self, date: NaiveDate) -> Option<&Reason> {
        self.off.get(&date)
    }
}
