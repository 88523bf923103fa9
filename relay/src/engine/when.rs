//! A time as a person gives it.

use std::str::FromStr;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate};
use shared::text::sanitize;
use shared::time::{Timestamp, check_year, parse_instant};
use shared::zone::Zone;

/// An instant, or a date in a job's zone.
#[derive(Clone, Copy, Debug)]
pub(crate) enum When {
    Instant(Timestamp),
    Date(NaiveDate),
}

impl When {
    /// Its first instant.
    pub(crate) fn start(self, zone: &Zone) -> Timestamp {
        match self {
            Self::Instant(at) => at,
            Self::Date(date) => zone.start_of(date),
        }
    }

    /// Its last second.
    pub(crate) fn end(self, zone: &Zone) -> Timestamp {
        match self {
            Self::Instant(at) => at,
            Self::Date(date) => {
                zone.start_of(date + chrono::Days::new(1)) - chrono::TimeDelta::seconds(1)
            }
        }
    }
}

impl FromStr for When {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Ok(date) = text.trim().replace('/', "-").parse::<NaiveDate>() {
            check_year(text, date.year()).map(|()| Self::Date(date))
        } else if text.trim().parse::<DateTime<FixedOffset>>().is_ok() {
            parse_instant(text).map(Self::Instant)
        } else {
            Err(format!(
                "`{}` is neither a date (2026-07-13) nor an instant (2026-07-13T12:15:00Z)",
                sanitize(text)
            ))
        }
    }
}
