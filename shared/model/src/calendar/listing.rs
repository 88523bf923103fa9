//! The days that one holiday file lists.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Peekable;
use std::sync::{Mutex, PoisonError};

use chrono::{Datelike, NaiveDate, TimeDelta};

use super::Reason;

/// The first days of a repeating event's instances, ascending.
pub type Starts = Box<dyn Iterator<Item = NaiveDate> + Send>;

#[derive(Debug, Default)]
pub struct Listing {
    pub off: BTreeMap<NaiveDate, Reason>,
    /// Weekend days that it marks as worked.
    pub worked: BTreeMap<NaiveDate, Reason>,
    endless: Option<Mutex<Endless>>,
}

impl Listing {
    pub fn off(&self, date: NaiveDate) -> Option<Reason> {
        self.off.get(&date).cloned().or_else(|| {
            self.endless.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner).on(date)
        })
    }

    /// Whether it has a rule with no end, and so reaches every year.
    pub fn is_endless(&self) -> bool {
        self.endless.is_some()
    }

    /// The last year with a listed day, or in which a rule with no end starts.
    pub fn last_year(&self) -> i32 {
        self.off.keys().next_back().map_or(i32::MIN, Datelike::year)
    }

    pub fn first_year(&self) -> Option<i32> {
        self.days().next().map(|date| date.year())
    }

    /// The days that it lists, ascending, without the repeats of rules that have no end.
    pub fn days(&self) -> impl Iterator<Item = NaiveDate> {
        self.off.keys().copied()
    }

    /// How many days it lists from `date` on, without those of rules that have no end.
    pub fn count_from(&self, date: NaiveDate) -> usize {
        self.off.range(date..).count()
    }

    /// How many days it holds once it has been asked about `date`.
    pub fn size_at(&self, date: NaiveDate) -> usize {
        let repeats = self.endless.iter().map(|endless| {
            let mut endless = endless.lock().unwrap_or_else(PoisonError::into_inner);
            endless.on(date);
            endless.days.len()
        });
        self.off.len() + self.worked.len() + repeats.sum::<usize>()
    }

    /// Adds a rule with no end, each of whose instances reaches `further` past its first day.
    pub fn add_endless(&mut self, starts: Starts, further: TimeDelta, reason: Reason) {
        let endless = self.endless.get_or_insert_default().get_mut();
        endless.unwrap_or_else(PoisonError::into_inner).rules.push((
            starts.peekable(),
            further,
            reason,
        ));
    }
}

/// The rules that have no end, written out only as far as a question needs.
#[derive(Default)]
struct Endless {
    rules: Vec<(Peekable<Starts>, TimeDelta, Reason)>,
    days: BTreeMap<NaiveDate, Reason>,
    /// `days` is complete up to the end of this year.
    year: i32,
}

impl Endless {
    fn on(&mut self, date: NaiveDate) -> Option<Reason> {
        if date.year() > self.year {
            self.year = date.year();
            for (starts, further, reason) in &mut self.rules {
                while let Some(start) = starts.next_if(|start| start.year() <= date.year()) {
                    for day in start.iter_days().take_while(|day| *day <= start + *further) {
                        self.days.entry(day).or_insert_with(|| reason.clone());
                    }
                }
            }
        }
        self.days.get(&date).cloned()
    }
}

impl fmt::Debug for Endless {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endless").field("year", &self.year).finish_non_exhaustive()
    }
}
