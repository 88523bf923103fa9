//! Holiday files, as their publishers and users save them. What cannot be read for certain is an
//! error with its line, never a working day.

mod event;
mod govuk;
mod ics;
mod list;
mod recurrence;
mod written_date;

use std::ops::RangeInclusive;
use std::sync::Arc;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use chrono::{Datelike, NaiveDate};

use model::calendar::{LONGEST_RANGE_DAYS, Listing, Reason};

use super::source::Source;
use crate::text::sanitize;

/// Ten years of Google's busiest holiday calendar take a tenth of a megabyte.
pub(super) const MAX_BYTES: u64 = 8 * 1024 * 1024;
/// Counted with repeats, since each costs time. It is thousands of years of holidays.
const MAX_DAYS: usize = 500_000;
/// Workbooks and archives show what they are by a control character among their first few.
const SIGNATURE_CHARS: usize = 10;
/// A year outside these is a slip of the finger.
const YEARS: RangeInclusive<i32> = 1600..=2999;
/// Thai spreadsheets count from 543 BC, so a file that starts after this is in their years.
const BUDDHIST_YEARS: i32 = 2500;

/// What is wrong with a file: the cause and the fix, and the line if it has one.
#[derive(Debug)]
struct Fault {
    line: Option<usize>,
    message: String,
}

impl Fault {
    fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }

    fn whole(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }
}

/// A file's days, as they are being read.
#[derive(Default)]
struct Builder {
    source: Arc<str>,
    days: Listing,
    days_added: usize,
    endless_days_a_year: usize,
    warning: Option<String>,
}

/// Reads a file of any of the three kinds, which its content tells apart. With its days comes
/// anything that `check` should point out.
pub(super) fn read(bytes: &[u8], source: &Source) -> Result<(Listing, Option<String>), String> {
    let encoding = source.reading.encoding.unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Allow)
    });
    let mut listing = Builder { source: source.origin.to_string().into(), ..Builder::default() };
    let text = encoding.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    match listing.fill(&text, source) {
        Ok(()) => Ok((listing.days, listing.warning)),
        Err(Fault { line: None, message }) => Err(format!("{}: {message}", source.origin)),
        Err(Fault { line: Some(line), message }) => {
            Err(format!("{}, line {line}: {message}", source.origin))
        }
    }
}

fn opens_with(text: &str, mark: &str) -> bool {
    text.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark))
}

impl Builder {
    fn fill(&mut self, text: &str, source: &Source) -> Result<(), Fault> {
        const KINDS: &str = "save the days as CSV or iCalendar (.ics)";
        let (start, reading) = (text.trim_start(), &source.reading);
        let opens = |mark| opens_with(start, mark);
        if start.is_empty() {
            return Err(Fault::whole("it is empty; list at least one day off"));
        } else if opens("<") {
            return Err(Fault::whole(format!("it is a web page or XML; {KINDS}")));
        } else if text.chars().take(SIGNATURE_CHARS).any(|c| c < '\t') {
            return Err(Fault::whole(format!("it is not text (a workbook, perhaps); {KINDS}")));
        } else if opens("{") || opens("[") {
            govuk::read(text, reading, self)?;
        } else if reading.division.is_some() {
            return Err(Fault::whole(
                "it has no divisions, as it does not start with `{` like gov.uk's JSON",
            ));
        } else if opens("BEGIN:") {
            ics::read(text, reading, self)?;
        } else {
            list::read(text, reading, self)?;
        }
        if self.days.off.is_empty() && !self.days.is_endless() {
            return Err(Fault::whole(
                "it gives no day off; check the file, and any `only` or `except`",
            ));
        }
        if let Some(year) = self.days.first_year().filter(|year| *year >= BUDDHIST_YEARS) {
            return Err(Fault::whole(format!(
                "it starts in the year {year}; write years of the Western calendar"
            )));
        }
        Ok(())
    }

    fn reason(&self, name: &str) -> Reason {
        let name = sanitize(name);
        Reason::new(if name.is_empty() { "day off" } else { &name }, &self.source)
    }

    /// Adds the days from `first` to `last`. Of two names for a day, the first stays.
    fn add(&mut self, first: NaiveDate, last: NaiveDate, reason: &Reason) -> Result<(), String> {
        for date in self.admit(first, last)? {
            self.days.off.entry(date).or_insert_with(|| reason.clone());
        }
        Ok(())
    }

    fn add_worked(&mut self, first: NaiveDate, last: NaiveDate) -> Result<(), String> {
        let (days, reason) = (self.admit(first, last)?, Reason::worked_weekend(&self.source));
        self.days.worked.extend(days.map(|date| (date, reason.clone())));
        Ok(())
    }

    fn admit(
        &mut self,
        first: NaiveDate,
        last: NaiveDate,
    ) -> Result<impl Iterator<Item = NaiveDate> + use<>, String> {
        let days = match (last - first).num_days() {
            _ if !YEARS.contains(&first.year()) => {
                return Err(format!("{first} is too far off; check the year"));
            }
            ..0 => return Err(format!("it ends on {last}, before its start on {first}")),
            LONGEST_RANGE_DAYS.. => {
                return Err(format!("{first} to {last} is over a year; check the years"));
            }
            further => further as usize + 1,
        };
        self.days_added += days;
        if self.days_added > MAX_DAYS {
            return Err(format!("the file gives over {MAX_DAYS} days; is it the right one?"));
        }
        Ok(first.iter_days().take(days))
    }
}
