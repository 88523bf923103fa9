//! A schedule as it is written.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::cron::{Cron, SAMPLE_DAYS, sample_dates};
use super::every::Every;
use super::lines::CronLines;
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
    pub cron: CronLines,
    /// Left out when absent: the ledger compares a rule's JSON to tell whether it was edited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub every: Option<Every>,
    pub zone: Zone,
    /// The name of a `[calendars.NAME]` table, or a country's code.
    pub calendar: Option<String>,
    pub on_day_off: OnDayOff,
    /// Business days to add.
    pub offset: i32,
}

impl Rule {
    /// Whether `date` has an occurrence: a line names it, and `every` keeps it.
    pub fn names(&self, date: NaiveDate) -> bool {
        self.every.is_none_or(|every| every.keeps(date)) && self.cron.names(date)
    }

    /// Whether both have their occurrences on the same dates, however the lines are written.
    pub fn has_same_days(&self, other: &Self) -> bool {
        self.every == other.every && self.cron.has_same_days(&other.cron)
    }

    /// Whether no date can have two slots. Lines may differ in their time if they name different
    /// dates, and no shift can bring those together.
    pub fn has_one_time_of_day(&self) -> bool {
        self.cron.sole_time().is_some() || (self.cron.has_one_time_a_date() && !self.moves())
    }

    /// The lines and `every`, for people.
    pub fn describe(&self) -> String {
        self.every.map_or_else(|| self.cron.to_string(), |every| format!("{}, {every}", self.cron))
    }

    pub(super) fn names_every_day(&self) -> bool {
        self.every.is_none() && self.cron.iter().all(Cron::names_every_day)
    }

    /// The dates with an occurrence, over enough years to meet every kind of day.
    pub(super) fn sample_days(&self) -> impl Iterator<Item = NaiveDate> {
        let start = self.every.map(|every| every.starting).or_else(|| sample_dates().next());
        let days = start.into_iter().flat_map(|start| start.iter_days().take(SAMPLE_DAYS));
        days.filter(|date| self.names(*date))
    }

    pub fn moves(&self) -> bool {
        self.on_day_off != OnDayOff::Skip || self.offset != 0
    }
}

impl AsRef<Rule> for Rule {
    fn as_ref(&self) -> &Rule {
        self
    }
}
