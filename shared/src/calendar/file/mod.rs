//! Holiday files, as their publishers and users save them. What cannot be read for certain is an
//! error with its line, never a working day.

mod event;
mod ics;
mod list;
mod recurrence;
mod words;
mod written_date;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use chrono::{Datelike, NaiveDate};

use model::calendar::{LONGEST_RANGE_DAYS, Listing, Reason};

use super::source::{Reading, Source};
use super::summary::Match;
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

const PART_DAYS: &str = "events that last only part of a day are not days off; make one an all-day \
    event if it should be";

/// A file's days, and what `check` should say of how they were read.
#[derive(Debug)]
pub(super) struct Read {
    pub(super) days: Listing,
    pub(super) warnings: Vec<String>,
    pub(super) matches: Vec<Match>,
}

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
    /// Each warning, with its first line and how many lines it is for.
    warnings: BTreeMap<String, (usize, usize)>,
    matches: Vec<Match>,
}

/// Reads a file of any format, which its content tells.
pub(super) fn read(bytes: &[u8], source: &Source) -> Result<Read, String> {
    let encoding = source.reading.encoding.unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Allow)
    });
    let mut listing = Builder { source: source.origin.to_string().into(), ..Builder::default() };
    listing.matches = Match::all(&source.reading);
    let text = encoding.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    // The fences of text pasted from Markdown are emptied, so that lines keep their numbers.
    let lines = text.split('\n').map(|line| if line.starts_with("```") { "" } else { line });
    let text = lines.collect::<Vec<_>>().join("\n");
    match listing.fill(&text, source) {
        Ok(()) => {
            let warnings = listing.warnings.iter().map(|(warning, (line, count))| {
                format!("{}, line {line}: {warning} ({count} here)", source.origin)
            });
            Ok(Read { warnings: warnings.collect(), days: listing.days, matches: listing.matches })
        }
        Err(Fault { line: None, message }) => Err(format!("{}: {message}", source.origin)),
        Err(Fault { line: Some(line), message }) => {
            Err(format!("{}, line {line}: {message}", source.origin))
        }
    }
}

fn opens_with(text: &str, mark: &str) -> bool {
    text.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark))
}

/// The content of JSON or YAML; none for other text.
fn tree(text: &str) -> Result<Option<serde_json::Value>, Fault> {
    let unsound = |line, format: &str, error: String| {
        Fault::at(line, format!("{}; correct the {format}", sanitize(&error)))
    };
    if text.trim_start().starts_with(['{', '[']) {
        let tree = serde_json::from_str(text);
        return tree.map(Some).map_err(|error| unsound(error.line(), "JSON", error.to_string()));
    }
    // A list's title may have a colon too, so every line must have the look of YAML.
    let is_yaml = |line: &str| {
        let is_key = |key: &str| !key.contains([',', ';', '\t', '|']);
        line.is_empty()
            || line.starts_with([' ', '-', '#'])
            || format!("{line} ").split_once(": ").is_some_and(|(key, _)| is_key(key))
    };
    let opens = |line: &str| !line.starts_with([' ', '#']) && !line.is_empty();
    if !text.lines().all(is_yaml) || !text.lines().any(opens) {
        return Ok(None);
    }
    let tree = yaml_serde::from_str(text).map_err(|error| {
        unsound(error.location().map_or(1, |at| at.line()), "YAML", error.to_string())
    });
    tree.map(Some)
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
        }
        let tree = if opens("BEGIN:") { None } else { tree(text)? };
        if tree.is_none() && reading.division.is_some() {
            return Err(Fault::whole("it has no divisions, as it is neither JSON nor YAML"));
        } else if opens("BEGIN:") {
            ics::read(text, reading, self)?;
        } else {
            list::read(text, tree, reading, self)?;
        }
        if self.days.off.is_empty() && !self.days.is_endless() {
            return Err(Fault::whole(
                "it gives no day off; check the file, and any `only`, `except` or `off_when`",
            ));
        }
        if let Some(year) = self.days.first_year().filter(|year| *year >= BUDDHIST_YEARS) {
            return Err(Fault::whole(format!(
                "it starts in the year {year}; write years of the Western calendar"
            )));
        }
        Ok(())
    }

    fn warn(&mut self, line: usize, warning: &str) {
        self.warnings.entry(warning.to_owned()).or_insert((line, 0)).1 += 1;
    }

    /// Whether an event or row with these texts passes `only` and `except`.
    fn keeps(&mut self, reading: &Reading, texts: &[&str]) -> bool {
        let (mut chosen, mut dropped) = (!reading.chooses(), false);
        for word in &mut self.matches {
            if word.count_in(texts) {
                *if word.drops() { &mut dropped } else { &mut chosen } = true;
            }
        }
        chosen && !dropped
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
