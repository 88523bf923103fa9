//! What `check` shows of a holiday file, so that a misreading is seen.

use std::collections::BTreeMap;
use std::fmt;

use chrono::{Datelike, NaiveDate};
use model::calendar::Listing;
use serde::Serialize;

use super::source::Reading;
use crate::text::sanitize;

const YEARS_SHOWN: i32 = 4;
const EXAMPLES: usize = 3;

/// What one text of `only` or `except` matched.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Match {
    option: &'static str,
    text: String,
    count: usize,
    /// The first few different cells or properties that have it.
    examples: Vec<String>,
}

impl Match {
    pub(super) fn all(reading: &Reading) -> Vec<Self> {
        let only = reading.only.iter().map(|text| ("only", text));
        let texts = only.chain(reading.except.iter().map(|text| ("except", text)));
        let new = |(option, text): (_, &String)| Self {
            option,
            text: text.to_lowercase(),
            count: 0,
            examples: Vec::new(),
        };
        texts.map(new).collect()
    }

    pub(super) fn drops(&self) -> bool {
        self.option == "except"
    }

    /// Whether one of the texts of a row or an event has it, even inside a word.
    pub(super) fn count_in(&mut self, texts: &[&str]) -> bool {
        let found = texts.iter().find(|text| text.to_lowercase().contains(&self.text));
        let Some(found) = found else { return false };
        self.count += 1;
        let found = sanitize(found.lines().next().unwrap_or_default());
        if self.examples.len() < 2 * EXAMPLES && !self.examples.contains(&found) {
            self.examples.push(found);
        }
        true
    }
}

#[derive(Debug, Serialize)]
pub struct Summary {
    calendar: String,
    file: String,
    /// How many in each year.
    days_off: BTreeMap<i32, usize>,
    examples: BTreeMap<NaiveDate, String>,
    /// How many days it marks as worked, in all its years.
    worked: usize,
    matches: Vec<Match>,
}

impl Summary {
    pub(super) fn of(
        calendar: &str,
        file: &str,
        days: &Listing,
        matches: &[Match],
        today: NaiveDate,
    ) -> Self {
        let last = if days.is_endless() { i32::MAX } else { days.last_year() };
        let first = today.year().min(last).max(days.first_year().unwrap_or(i32::MIN));
        let of_year = |year| {
            let dates = (1..=366).filter_map(move |day| NaiveDate::from_yo_opt(year, day));
            dates.filter_map(|date| Some((date, days.off(date)?.name.to_string())))
        };
        let years = first..=last.min(first + YEARS_SHOWN - 1);
        let off: Vec<_> = years.clone().flat_map(of_year).collect();
        let coming =
            off.partition_point(|(date, _)| *date < today).min(off.len().saturating_sub(EXAMPLES));
        Self {
            calendar: calendar.to_owned(),
            file: file.to_owned(),
            days_off: years.map(|year| (year, of_year(year).count())).collect(),
            examples: off.into_iter().skip(coming).take(EXAMPLES).collect(),
            worked: days.worked.len(),
            matches: matches.to_vec(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let years: Vec<_> =
            self.days_off.iter().map(|(year, count)| format!("{count} in {year}")).collect();
        let examples: Vec<_> =
            self.examples.iter().map(|(date, name)| format!("{date} {name}")).collect();
        write!(
            f,
            "calendar {}, {}: days off: {}",
            sanitize(&self.calendar),
            self.file,
            years.join(", ")
        )?;
        if self.worked > 0 {
            write!(f, "; marked as worked: {}", self.worked)?;
        }
        write!(f, "\n  such as {}", examples.join(", "))?;
        for Match { option, text, count, examples } in &self.matches {
            write!(f, "\n  {option} \"{}\" matched ", sanitize(text))?;
            match count {
                0 => f.write_str("nothing")?,
                _ => write!(f, "{count}: `{}`", examples.join("`, `"))?,
            }
        }
        Ok(())
    }
}
