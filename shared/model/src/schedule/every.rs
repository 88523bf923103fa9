//! The keys `every` and `starting`, which keep every Nth day, week or month of a schedule.

use std::fmt;
use std::str::FromStr;

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::invalid::Invalid;
use crate::text::sanitize;
use crate::time::check_year;

const MAX_COUNT: u16 = 366;

/// One period in so many, counted from a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Every {
    pub interval: Interval,
    pub starting: NaiveDate,
}

/// 1 to 366 days, weeks or months: `10d`, `2w`, `3mo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Interval {
    count: u16,
    unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit {
    Day,
    Week,
    Month,
}

/// A date, such as `2026-01-09`, with or without quotes.
#[derive(Clone, Copy, Debug, schemars::JsonSchema)]
pub struct StartDate(#[schemars(with = "String")] pub NaiveDate);

impl Every {
    /// Each of the two keys needs the other.
    pub fn from_keys(
        every: Option<Interval>,
        starting: Option<StartDate>,
    ) -> Result<Option<Self>, Invalid> {
        let (key, message) = match (every, starting) {
            (None, None) => return Ok(None),
            (Some(interval), Some(StartDate(starting))) => {
                return Ok(Some(Self { interval, starting }));
            }
            (Some(_), None) => (
                "every",
                "this needs a date to count from; add one, like starting = \"2026-01-09\"",
            ),
            (None, Some(_)) => {
                ("starting", "this needs `every`; add it, or every = \"1d\" to keep every slot")
            }
        };
        Err(Invalid { key, message: message.to_owned() })
    }

    /// A week is seven days from `starting`, so a year of 53 weeks changes nothing. A month is the
    /// calendar's.
    pub(super) fn keeps(self, date: NaiveDate) -> bool {
        let month = |date: NaiveDate| i64::from(date.year()) * 12 + i64::from(date.month0());
        let period = match self.interval.unit {
            Unit::Day => (date - self.starting).num_days(),
            Unit::Week => (date - self.starting).num_weeks(),
            Unit::Month => month(date) - month(self.starting),
        };
        date >= self.starting && period % i64::from(self.interval.count) == 0
    }
}

impl fmt::Display for Every {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "every {} from {}", self.interval, self.starting)
    }
}

impl Unit {
    fn suffix(self) -> &'static str {
        match self {
            Self::Day => "d",
            Self::Week => "w",
            Self::Month => "mo",
        }
    }
}

impl FromStr for Interval {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_ascii_lowercase();
        let read = |unit: Unit| {
            let count = lower.strip_suffix(unit.suffix())?.trim_end().parse().ok()?;
            (1..=MAX_COUNT).contains(&count).then_some(Self { count, unit })
        };
        [Unit::Day, Unit::Week, Unit::Month].into_iter().find_map(read).ok_or_else(|| {
            format!(
                "`{}` is not 1 to {MAX_COUNT} days, weeks or months; write it like \"10d\", \
                 \"2w\" or \"3mo\"",
                sanitize(text)
            )
        })
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.count, self.unit.suffix())
    }
}

crate::string_conversions!(Interval);

impl FromStr for StartDate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let date: NaiveDate = text.trim().parse().map_err(|_| {
            format!("`{}` is not a date; write it like \"2026-01-09\"", sanitize(text))
        })?;
        check_year(text, date.year()).map(|()| Self(date))
    }
}

impl<'de> Deserialize<'de> for StartDate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text,
            toml::Value::Datetime(date) => date.to_string(),
            other => other.to_string(),
        };
        text.parse().map_err(de::Error::custom)
    }
}
