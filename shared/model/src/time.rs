//! Instants and lengths of time.

use std::fmt;

use chrono::{DateTime, Datelike, SecondsFormat, TimeDelta, Utc};
use serde::{Deserialize, Deserializer, de};

use crate::text::sanitize;

pub type Timestamp = DateTime<Utc>;

/// Inside these years, adding any configurable length of time stays in range.
const YEARS: std::ops::RangeInclusive<i32> = 1970..=9000;
const LONGEST: TimeDelta = TimeDelta::days(3660);

/// An instant as it appears in slots and JSON: `2026-07-13T12:15:00Z`.
pub fn iso(at: Timestamp) -> String {
    at.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Reads an instant that a person typed. The offset is required: the host's zone never counts.
pub fn parse_instant(text: &str) -> Result<Timestamp, String> {
    let at = text.trim().parse::<DateTime<chrono::FixedOffset>>().map_err(|_| {
        format!(
            "`{}` is not an instant; write it with seconds and an offset, as in \
             2026-07-13T12:15:00Z or 2026-07-13T21:15:00+09:00",
            sanitize(text)
        )
    })?;
    check_year(text, at.to_utc().year()).map(|()| at.to_utc())
}

/// Refuses a date or an instant, typed as `text`, whose year is past the limits.
pub fn check_year(text: &str, year: i32) -> Result<(), String> {
    let (text, first, last) = (sanitize(text), YEARS.start(), YEARS.end());
    let refusal = || format!("`{text}` is out of range; give one in the years {first} to {last}");
    YEARS.contains(&year).then_some(()).ok_or_else(refusal)
}

/// A length of time in a configuration or an argument: `90s`, `10m`, `1h 30m`, `2d`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, schemars::JsonSchema)]
pub struct Span(#[schemars(with = "String")] pub TimeDelta);

impl Span {
    /// The same length for timers; a negative one is zero.
    pub fn to_std(self) -> std::time::Duration {
        self.0.to_std().unwrap_or_default()
    }
}

impl std::str::FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refuse = |why: &str| {
            format!("`{}` {why}; write it like \"90s\", \"10m\", \"2h\" or \"1d\"", sanitize(text))
        };
        if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M") {
            return Err(refuse("could mean minutes or months"));
        }
        let length = humantime::parse_duration(&text.trim().to_lowercase())
            .map_err(|_| refuse("is not a length of time"))?;
        let length = TimeDelta::from_std(length).ok().filter(|length| *length <= LONGEST);
        length.map(Self).ok_or_else(|| refuse("is over ten years"))
    }
}

/// Shows the two largest units, as in `1h 5m`; below a second, milliseconds.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < TimeDelta::zero() { "-" } else { "" };
        let (seconds, millis) = (self.0.num_seconds().abs(), self.0.num_milliseconds().abs());
        let units = [
            (seconds / 86_400, "d"),
            (seconds / 3600 % 24, "h"),
            (seconds / 60 % 60, "m"),
            (seconds % 60, "s"),
        ];
        let mut shown = units.into_iter().skip_while(|(count, _)| *count == 0);
        match (shown.next(), shown.next()) {
            (None, _) if millis > 0 => write!(f, "{sign}{millis}ms"),
            (None, _) => f.write_str("0s"),
            (Some((count, unit)), None | Some((0, _))) => write!(f, "{sign}{count}{unit}"),
            (Some((count, unit)), Some((rest, small))) => {
                write!(f, "{sign}{count}{unit} {rest}{small}")
            }
        }
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text.parse().map_err(de::Error::custom),
            _ => Err(de::Error::custom(
                "write a length of time in quotes, with its unit, like \"10m\"",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_read_as_people_type_them() {
        for (typed, shown) in
            [("90s", "1m 30s"), ("26h", "1d 2h"), (" 2H ", "2h"), ("0s", "0s"), ("250ms", "250ms")]
        {
            assert_eq!(typed.parse::<Span>().unwrap().to_string(), shown);
        }
        assert!("10M".parse::<Span>().unwrap_err().contains("minutes or months"));
        assert!("10".parse::<Span>().unwrap_err().contains("not a length"));
        assert!("99999d".parse::<Span>().unwrap_err().contains("ten years"));
    }

    #[test]
    fn an_instant_needs_its_offset() {
        assert_eq!(
            iso(parse_instant("2026-07-13T21:15:00+09:00").unwrap()),
            "2026-07-13T12:15:00Z"
        );
        assert!(parse_instant("2026-07-13T21:15:00").is_err());
        assert!(parse_instant("9999-12-31T23:59:59Z").is_err());
    }
}
