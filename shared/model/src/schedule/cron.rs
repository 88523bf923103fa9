//! The five-field cron line. croner reads it and says which days match; the walk through time is
//! in this module's siblings, so that it can go both ways and through a calendar.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use chrono::{Datelike, NaiveDate};
use croner::parser::{CronParser, Seconds, Year};
use serde::{Deserialize, Serialize};

use crate::text::sanitize;

/// A line that lists every minute, hour and day one by one is shorter than this.
const MAX_BYTES: usize = 512;
pub(super) const MINUTES_A_DAY: u16 = 24 * 60;

/// A cron line: minute, hour, day of month, month, day of week.
#[derive(Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Cron(#[schemars(with = "String")] Arc<Fields>);

struct Fields {
    line: String,
    days: croner::Cron,
    hours: Vec<u16>,
    minutes: Vec<u16>,
    fixed_time: bool,
    every_day: bool,
}

impl Cron {
    pub fn as_str(&self) -> &str {
        &self.0.line
    }

    /// Whether the day and month fields name `date`.
    pub fn names(&self, date: NaiveDate) -> bool {
        let pattern = &self.0.days.pattern;
        let weekday = croner::Weekday::from_days_from_sunday(date.weekday().num_days_from_sunday());
        self.0.every_day
            || pattern.month_match(date.month()) == Ok(true)
                && pattern.day_match(date.year(), date.month(), date.day(), weekday) == Ok(true)
    }

    pub(super) fn names_every_day(&self) -> bool {
        self.0.every_day
    }

    /// The times of day, as minutes from midnight, ascending.
    pub(super) fn times(&self) -> impl Iterator<Item = u16> {
        let Fields { hours, minutes, .. } = &*self.0;
        hours.iter().flat_map(move |hour| minutes.iter().map(move |minute| hour * 60 + minute))
    }

    pub(super) fn times_a_day(&self) -> usize {
        self.0.hours.len() * self.0.minutes.len()
    }

    /// Debian cron's test for a job that must run once, whatever the clocks do.
    pub(super) fn is_fixed_time(&self) -> bool {
        self.0.fixed_time
    }
}

/// 28 years, in which every date falls on every day of the week.
pub(super) const SAMPLE_DAYS: usize = 28 * 366;

pub(super) fn sample_dates() -> impl Iterator<Item = NaiveDate> {
    const START: NaiveDate = NaiveDate::from_ymd_opt(2024, 1, 1).expect("a date");
    START.iter_days().take(SAMPLE_DAYS)
}

impl FromStr for Cron {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refuse = |why: &str| format!("`{}` is not a usable cron line: {why}", sanitize(text));
        if text.len() > MAX_BYTES {
            return Err(refuse(&format!("it is over {MAX_BYTES} bytes; use ranges and steps")));
        }
        let fields: Vec<&str> = spell_out(text.trim()).split_whitespace().collect();
        let [minute, hour, day, month, weekday] = fields[..] else {
            return Err(refuse(&format!(
                "it has {} fields; write five (minute, hour, day of month, month, day of week), \
                 as in \"15 21 * * *\"",
                fields.len()
            )));
        };
        if fields.iter().any(|field| field.split(',').any(str::is_empty)) {
            return Err(refuse("a list has an empty item; remove the stray comma"));
        }
        let is_open = |field: &str| field.starts_with(['*', '?']);
        let line = fields.join(" ");
        let days = parse(&line, is_open(day) || is_open(weekday))
            .map_err(|error| refuse(&fault(&fields, &error)))?;
        let cron = Self(Arc::new(Fields {
            hours: days.pattern.hours.values(),
            minutes: days.pattern.minutes.values(),
            fixed_time: !is_open(minute) && !is_open(hour),
            every_day: [day, month, weekday] == ["*"; 3],
            line,
            days,
        }));
        if cron.times_a_day() == 0 || !sample_dates().any(|date| cron.names(date)) {
            return Err(refuse("that date never comes; for a month's last day write `L`"));
        }
        Ok(cron)
    }
}

fn parse(line: &str, both_day_fields: bool) -> Result<croner::Cron, croner::errors::CronError> {
    let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
    parser.sloppy_ranges(true).dom_and_dow(both_day_fields).build().parse(line)
}

/// croner does not say which field it refused, so each is tried alone.
fn fault(fields: &[&str], error: &croner::errors::CronError) -> String {
    const FIELDS: [(&str, &str); 5] = [
        ("minute", "0-59"),
        ("hour", "0-23"),
        ("day of month", "1-31 or L"),
        ("month", "1-12 or JAN-DEC"),
        ("day of week", "0-7 or SUN-SAT"),
    ];
    let at_fault = (0..FIELDS.len()).find(|&index| {
        let mut alone = ["*"; 5];
        alone[index] = fields[index];
        parse(&alone.join(" "), false).is_err()
    });
    let Some(index) = at_fault else { return sanitize(&error.to_string()) };
    let (name, values) = FIELDS[index];
    format!(
        "`{}` cannot be the {name}; write `*` or {values}, alone, in a list, or in a rising range \
         with an optional /step",
        sanitize(fields[index])
    )
}

/// The nicknames are spelled out here, since the rules for clock changes look at the fields.
fn spell_out(line: &str) -> &str {
    match line.to_ascii_lowercase().as_str() {
        "@hourly" => "0 * * * *",
        "@daily" | "@midnight" => "0 0 * * *",
        "@weekly" => "0 0 * * 0",
        "@monthly" => "0 0 1 * *",
        "@yearly" | "@annually" => "0 0 1 1 *",
        _ => line,
    }
}

impl PartialEq for Cron {
    fn eq(&self, other: &Self) -> bool {
        self.as_str().eq_ignore_ascii_case(other.as_str())
    }
}

impl Eq for Cron {}

impl fmt::Display for Cron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Cron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cron").field(&self.as_str()).finish()
    }
}

crate::string_conversions!(Cron);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_names_its_field_or_its_cause() {
        for (line, cause) in [
            ("60 9 * * *", "`60` cannot be the minute"),
            ("0 24 * * *", "`24` cannot be the hour"),
            ("*/0 9 * * *", "`*/0` cannot be the minute"),
            ("0 9 * * funday", "`funday` cannot be the day of week"),
            ("0 9, * * *", "stray comma"),
            ("0 0 9 * * *", "it has 6 fields"),
            ("", "it has 0 fields"),
            ("0 0 30 2 *", "never comes"),
            ("0 0 31 4,6 */2", "never comes"),
        ] {
            let error = line.parse::<Cron>().unwrap_err();
            assert!(error.contains(cause), "{line}: {error}");
        }
    }

    #[test]
    fn spacing_case_and_nicknames_do_not_make_another_line() {
        let cron = |line: &str| line.parse::<Cron>().unwrap();
        assert_eq!(cron(" 0\t9  * * mon "), cron("0 9 * * MON"));
        assert_eq!(cron("@Daily").to_string(), "0 0 * * *");
    }
}
