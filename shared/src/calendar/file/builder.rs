//! What the reader of each format gives: days, warnings or a fault.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use chrono::{Datelike, NaiveDate};

use model::calendar::{LONGEST_RANGE_DAYS, Listing, Reason};

use crate::calendar::source::{Reading, Source};
use crate::calendar::summary::Match;
use crate::text::sanitize;

/// Counted with repeats, since each costs time. It is thousands of years of holidays.
const MAX_DAYS: usize = 500_000;
/// A year outside these is a slip of the finger.
pub(super) const YEARS: RangeInclusive<i32> = 1600..=2999;

pub(super) const PART_DAYS: &str = "events that last only part of a day are not days off; make one an all-day \
    event if it should be";

/// What is wrong with a file: the cause and the fix, and the line if it has one.
#[derive(Debug)]
pub(super) struct Fault {
    pub(super) line: Option<usize>,
    pub(super) message: String,
}

impl Fault {
    pub(super) fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }

    pub(super) fn whole(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }
}

/// A file's days, as they are being read.
#[derive(Default)]
pub(super) struct Builder {
    pub(super) source: Arc<str>,
    pub(super) days: Listing,
    days_added: usize,
    pub(super) endless_days_a_year: usize,
    /// Each warning, with its first line and how many lines it is for.
    pub(super) warnings: BTreeMap<String, (usize, usize)>,
    pub(super) matches: Vec<Match>,
}

impl Builder {
    pub(super) fn new(source: &Source) -> Self {
        let matches = Match::all(&source.reading);
        Self { source: source.origin.to_string().into(), matches, ..Self::default() }
    }

    pub(super) fn warn(&mut self, line: usize, warning: &str) {
        self.warnings.entry(warning.to_owned()).or_insert((line, 0)).1 += 1;
    }

    /// Whether an event or row with these texts passes `only` and `except`.
    pub(super) fn keeps(&mut self, reading: &Reading, texts: &[&str]) -> bool {
        let (mut chosen, mut dropped) = (!reading.chooses(), false);
        for word in &mut self.matches {
            if word.count_in(texts) {
                *if word.drops() { &mut dropped } else { &mut chosen } = true;
            }
        }
        chosen && !dropped
    }

    pub(super) fn reason(&self, name: &str) -> Reason {
        let name = sanitize(name);
        Reason::new(if name.is_empty() { "day off" } else { &name }, &self.source)
    }

    /// Adds the days from `first` to `last`. Of two names for a day, the first stays.
    pub(super) fn add(
        &mut self,
        first: NaiveDate,
        last: NaiveDate,
        reason: &Reason,
    ) -> Result<(), String> {
        for date in self.admit(first, last)? {
            self.days.off.entry(date).or_insert_with(|| reason.clone());
        }
        Ok(())
    }

    pub(super) fn add_worked(&mut self, first: NaiveDate, last: NaiveDate) -> Result<(), String> {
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
