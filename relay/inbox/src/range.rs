//! Instants to the millisecond, the ranges that rows' times stand for, and the watermark's verdict.

use std::fmt;
use std::ops::{Add, Sub};

use chrono::{SecondsFormat, TimeDelta};
use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Serialize};
use shared::time::Timestamp;

/// An instant at the precision that is stored, so that it compares the same before and after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Timestamp", into = "Timestamp")]
pub struct Moment(i64);

impl Moment {
    /// Whole hours since 1970.
    pub(super) fn hour(self) -> i64 {
        self.0.div_euclid(3_600_000)
    }
}

impl From<Timestamp> for Moment {
    fn from(at: Timestamp) -> Self {
        Self(at.timestamp_millis())
    }
}

impl From<Moment> for Timestamp {
    fn from(at: Moment) -> Self {
        Self::from_timestamp_millis(at.0).unwrap_or(Self::MAX_UTC)
    }
}

impl Add<TimeDelta> for Moment {
    type Output = Self;

    fn add(self, length: TimeDelta) -> Self {
        Self(self.0 + length.num_milliseconds())
    }
}

impl Sub<TimeDelta> for Moment {
    type Output = Self;

    fn sub(self, length: TimeDelta) -> Self {
        self + -length
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Timestamp::from(*self).to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl ToSql for Moment {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(to)
    }
}

impl FromSql for Moment {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
    }
}

/// Later than `after`, and no later than `until`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Range {
    pub(super) after: Moment,
    pub(super) until: Moment,
}

/// Where a row stands against its key's watermark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Standing {
    Old,
    Boundary,
    New,
}

impl Range {
    pub(super) fn widen(self, slack: TimeDelta) -> Self {
        Self { after: self.after - slack, until: self.until + slack }
    }

    /// The narrowest range that holds both.
    pub(super) fn join(self, other: Self) -> Self {
        Self { after: self.after.min(other.after), until: self.until.max(other.until) }
    }

    pub(super) fn width(self) -> TimeDelta {
        TimeDelta::milliseconds(self.until.0 - self.after.0)
    }

    pub(super) fn against(self, watermark: Option<Moment>) -> Standing {
        match watermark {
            Some(watermark) if self.until <= watermark => Standing::Old,
            Some(watermark) if self.after < watermark => Standing::Boundary,
            _ => Standing::New,
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "after {} up to {}", self.after, self.until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_that_touches_the_watermark_is_not_on_the_boundary() {
        let range = Range { after: Moment(10), until: Moment(20) };
        let standings = [9, 10, 11, 19, 20, 21].map(|at| range.against(Some(Moment(at))));
        let (old, boundary, new) = (Standing::Old, Standing::Boundary, Standing::New);
        assert_eq!(standings, [new, new, boundary, boundary, old, old]);
        assert_eq!(range.against(None), new);
    }
}
