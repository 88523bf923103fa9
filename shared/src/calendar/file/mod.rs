//! Holiday files, as their publishers and users save them. What cannot be read for certain is an
//! error with its line, never a working day.

mod event;
mod govuk;
mod ics;
mod list;
mod recurrence;
mod written_date;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use chrono::{Datelike, NaiveDate};

use self::recurrence::Endless;
use super::Reason;
use super::dates::LONGEST_RANGE_DAYS;
use super::source::Source;
use crate::text::outside;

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

/// The days that one file lists.
#[derive(Debug, Default)]
pub(super) struct Listing {
    source: Arc<str>,
    off: BTreeMap<NaiveDate, Reason>,
    /// Weekend days that it marks as worked.
    pub(super) worked: BTreeMap<NaiveDate, Reason>,
    endless: Endless,
    days_added: usize,
    /// Something that `check` should point out.
    pub(super) warning: Option<String>,
}

/// Reads a file of any of the three kinds, which its content tells apart.
pub(super) fn read(bytes: &[u8], source: &Source) -> Result<Listing, String> {
    let encoding = source.reading.encoding.unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Allow)
    });
    let mut listing = Listing { source: source.origin.to_string().into(), ..Listing::default() };
    let text = encoding.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    match listing.fill(&text, source) {
        Ok(()) => Ok(listing),
        Err(Fault { line: None, message }) => Err(format!("{}: {message}", source.origin)),
        Err(Fault { line: Some(line), message }) => {
            Err(format!("{}, line {line}: {message}", source.origin))
        }
    }
}

fn opens_with(text: &str, mark: &str) -> bool {
    text.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark))
}

impl Listing {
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
        if self.off.is_empty() && !self.is_endless() {
            return Err(Fault::whole(
                "it gives no day off; check the file, and any `only` or `except`",
            ));
        }
        if let Some(year) = self.first_year().filter(|year| *year >= BUDDHIST_YEARS) {
            return Err(Fault::whole(format!(
                "it starts in the year {year}; write years of the Western calendar"
            )));
        }
        Ok(())
    }

    pub(super) fn off(&self, date: NaiveDate) -> Option<Reason> {
        self.off.get(&date).cloned().or_else(|| self.endless.on(date))
    }

    /// Whether it has a rule with no end, and so reaches every year.
    pub(super) fn is_endless(&self) -> bool {
        !self.endless.is_empty()
    }

    /// The last year with a listed day, or in which a rule with no end starts.
    pub(super) fn last_year(&self) -> i32 {
        self.off.keys().next_back().map_or(*YEARS.start(), Datelike::year)
    }

    pub(super) fn first_year(&self) -> Option<i32> {
        self.days().next().map(|date| date.year())
    }

    /// The days that it lists, ascending, without the repeats of rules that have no end.
    pub(super) fn days(&self) -> impl Iterator<Item = NaiveDate> {
        self.off.keys().copied()
    }

    /// How many days it lists from `date` on, without those of rules that have no end.
    pub(super) fn count_from(&self, date: NaiveDate) -> usize {
        self.off.range(date..).count()
    }

    fn reason(&self, name: &str) -> Reason {
        let name = outside(name);
        Reason::new(if name.is_empty() { "day off" } else { &name }, &self.source)
    }

    /// Adds the days from `first` to `last`. Of two names for a day, the first stays.
    fn add(&mut self, first: NaiveDate, last: NaiveDate, reason: &Reason) -> Result<(), String> {
        for date in self.admit(first, last)? {
            self.off.entry(date).or_insert_with(|| reason.clone());
        }
        Ok(())
    }

    fn add_worked(&mut self, first: NaiveDate, last: NaiveDate) -> Result<(), String> {
        let (days, reason) = (self.admit(first, last)?, Reason::worked_weekend(&self.source));
        self.worked.extend(days.map(|date| (date, reason.clone())));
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
