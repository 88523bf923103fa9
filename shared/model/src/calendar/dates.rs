//! The values of `weekend`, `off` and `work`.

use std::str::FromStr;

use chrono::{Datelike, NaiveDate, Weekday, WeekdaySet};
use serde::{Deserialize, Deserializer, de};

use crate::text::sanitize;

/// A longer run of days is far more likely a slip in the year than a closure.
pub const LONGEST_RANGE_DAYS: i64 = 366;
/// Yearly dates are checked against a year that has them all.
const LEAP_YEAR: i32 = 2024;

/// A date (`2026-08-14`), a date of every year (`12-31`), or a range of either with both ends
/// included (`2026-08-10..2026-08-14`, `12-29..01-03`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, schemars::JsonSchema)]
#[schemars(with = "String")]
pub enum Dates {
    Once(NaiveDate, NaiveDate),
    /// Month and day. The range crosses New Year when the first is the greater.
    Yearly((u32, u32), (u32, u32)),
}

impl Dates {
    pub fn contains(self, date: NaiveDate) -> bool {
        let day = (date.month(), date.day());
        match self {
            Self::Once(first, last) => (first..=last).contains(&date),
            Self::Yearly(first, last) if first <= last => (first..=last).contains(&day),
            Self::Yearly(first, last) => day >= first || day <= last,
        }
    }

    /// One date, as a range of one day.
    fn single(text: &str) -> Option<Self> {
        let parts: Vec<&str> = text.trim().split(['-', '/']).collect();
        let date = |year, month: &str, day: &str| {
            NaiveDate::from_ymd_opt(year, month.parse().ok()?, day.parse().ok()?)
        };
        match parts[..] {
            [year, month, day] if year.len() == 4 => {
                date(year.parse().ok()?, month, day).map(|date| Self::Once(date, date))
            }
            // With a slash, `03/04` is April in half of the world.
            [month, day] if !text.contains('/') => date(LEAP_YEAR, month, day)
                .map(|date| Self::Yearly((date.month(), date.day()), (date.month(), date.day()))),
            _ => None,
        }
    }
}

impl FromStr for Dates {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refuse = |why: &str| Err(format!("`{}` {why}", sanitize(text)));
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        match (Self::single(first), Self::single(last)) {
            (Some(Self::Yearly(first, _)), Some(Self::Yearly(last, _))) => {
                Ok(Self::Yearly(first, last))
            }
            (Some(Self::Once(first, _)), Some(Self::Once(last, _))) => {
                match (last - first).num_days() {
                    ..0 => refuse("ends before it starts; put the earlier date first"),
                    LONGEST_RANGE_DAYS.. => refuse("is over a year long; check the years"),
                    _ => Ok(Self::Once(first, last)),
                }
            }
            (Some(_), Some(_)) => {
                refuse("has a year at one end only; give both a year, or neither")
            }
            _ => refuse(
                "is not a date; write \"2026-08-14\", \"12-31\" (month first) for every year, or a \
                 range like \"12-29..01-03\"",
            ),
        }
    }
}

// By hand, so that TOML's own unquoted dates are taken too.
impl<'de> Deserialize<'de> for Dates {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        }
        .map_err(de::Error::custom)
    }
}

/// The days of the week that are off, by their English names or the first three letters.
#[derive(Clone, Copy, Debug, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "Vec<String>")]
pub struct Weekend(#[schemars(with = "Vec<String>")] pub WeekdaySet);

impl Weekend {
    pub const USUAL: Self = Self(WeekdaySet::from_array([Weekday::Sat, Weekday::Sun]));
}

impl TryFrom<Vec<String>> for Weekend {
    type Error = String;

    fn try_from(names: Vec<String>) -> Result<Self, String> {
        let day = |name: &String| {
            name.trim().parse::<Weekday>().map_err(|_| {
                let names = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
                format!(
                    "`{}` is not a day of the week; {}",
                    sanitize(name),
                    crate::text::suggest(name, names)
                )
            })
        };
        names.iter().map(day).collect::<Result<_, _>>().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_yearly_range_may_cross_new_year() {
        let closure: Dates = "12-29 .. 1-3".parse().unwrap();
        for (date, inside) in [
            ("2026-12-28", false),
            ("2026-12-29", true),
            ("2027-01-03", true),
            ("2027-01-04", false),
        ] {
            assert_eq!(closure.contains(date.parse().unwrap()), inside, "{date}");
        }
    }

    #[test]
    fn a_doubtful_date_is_refused_with_its_cause() {
        for (text, cause) in [
            ("02-30", "is not a date"),
            ("03/04", "is not a date"),
            ("03-04-2026", "is not a date"),
            ("2026-08-14..2026-08-10", "ends before it starts"),
            ("2026-08-10..2062-08-14", "over a year"),
            ("2026-12-29..01-03", "one end only"),
        ] {
            assert!(text.parse::<Dates>().unwrap_err().contains(cause), "{text}");
        }
    }
}
