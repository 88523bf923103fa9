//! Why a day is off, or worked.

use std::fmt;
use std::sync::Arc;

use chrono::NaiveDate;

/// The source of a [`Reason`] that is a day of the week.
const WEEKEND: &str = "weekend";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    /// The holiday's name, or the like.
    pub name: Arc<str>,
    /// Where that is written: a country's built-in data, a file, a key.
    pub source: Arc<str>,
    /// The source only estimates the date, as for feasts that wait on the moon being sighted.
    pub estimated: bool,
}

impl Reason {
    pub fn new(name: &str, source: &Arc<str>) -> Self {
        Self { name: name.into(), source: source.clone(), estimated: false }
    }

    pub(super) fn weekend(date: NaiveDate) -> Self {
        Self::new(&date.format("%A").to_string(), &WEEKEND.into())
    }

    /// Whether it is only the weekly rest, which needs no pointing out.
    pub fn is_weekend(&self) -> bool {
        &*self.source == WEEKEND
    }

    pub fn worked_weekend(source: &Arc<str>) -> Self {
        Self::new("a weekend day worked in exchange for a holiday", source)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let estimated = if self.estimated { ", estimated" } else { "" };
        write!(f, "{} ({}{estimated})", self.name, self.source)
    }
}
