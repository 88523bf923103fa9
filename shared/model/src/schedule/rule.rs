//! A schedule as it is written.

use serde::{Deserialize, Serialize};

use super::cron::Cron;
use crate::zone::Zone;

/// What becomes of an occurrence that falls on a day off.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum OnDayOff {
    /// It is dropped.
    #[default]
    Skip,
    /// It moves to the next business day.
    Next,
    /// It moves to the business day before.
    Previous,
}

impl OnDayOff {
    pub(super) fn direction(self) -> i32 {
        match self {
            Self::Skip => 0,
            Self::Next => 1,
            Self::Previous => -1,
        }
    }
}

/// The keys of a job or batch that say when it is due.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    pub cron: Cron,
    pub zone: Zone,
    /// The name of a `[calendars.NAME]` table, or a country's code.
    pub calendar: Option<String>,
    pub on_day_off: OnDayOff,
    /// Business days to add.
    pub offset: i32,
}

impl Rule {
    pub(super) fn moves(&self) -> bool {
        self.on_day_off != OnDayOff::Skip || self.offset != 0
    }
}

impl AsRef<Rule> for Rule {
    fn as_ref(&self) -> &Rule {
        self
    }
}
