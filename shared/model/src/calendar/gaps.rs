//! Warnings that a calendar is about to end, or has stretches that count as covered though its files
//! say nothing of them. Those days are taken for business days, so a person must hear of it.

use std::collections::BTreeSet;

use chrono::{Datelike, Months, NaiveDate, TimeDelta};

use super::days::how_to_extend;
use super::{Calendar, Listing};
use crate::text::Text;

/// How long before its data ends a calendar is warned about.
const WARN_DAYS: i64 = 60;
/// Fewer days than this in a year are one-off closures, of which no repeat is expected.
const YEARLY_LIST_DAYS: usize = 5;
const YEAR: Months = Months::new(12);

impl Calendar {
    /// A warning, from sixty days before the data ends, or where covered days seem to have none.
    pub fn coverage_warning(&self, today: NaiveDate) -> Option<Text> {
        self.end_warning(today).or_else(|| self.gap_warning(today))
    }

    fn end_warning(&self, today: NaiveDate) -> Option<Text> {
        let (name, last) = (&self.name, self.covered_until()?);
        let cause = crate::text!(
            "calendar `{name}` has no data after {last}, and later slots are held; ",
            "カレンダー `{name}` には {last} より後のデータがなく、それ以降のスロットは保留されます。",
        );
        ((last - today).num_days() <= WARN_DAYS).then(|| Text::join([&cause, &how_to_extend()], ""))
    }

    /// For a calendar whose holidays all come from files.
    fn gap_warning(&self, today: NaiveDate) -> Option<Text> {
        let days: BTreeSet<NaiveDate> =
            self.files.iter().filter(|file| !file.is_endless()).flat_map(Listing::days).collect();
        if !self.countries.is_empty() || days.len() < YEARLY_LIST_DAYS {
            return None;
        }
        let (name, soon) = (&self.name, today + TimeDelta::days(WARN_DAYS));
        if let Some(year) =
            [today.year(), soon.year()].into_iter().find(|year| self.skips(&days, *year))
        {
            return Some(crate::text!(
                "the files of calendar `{name}` list no day in {year}, so its holidays count as business days; add that year",
                "カレンダー `{name}` のファイルには {year} 年の日付がなく、その年の休日は営業日として扱われます。その年の分を追加してください",
            ));
        }
        let last = days.last().filter(|last| **last <= soon && self.stops_short(&days, **last))?;
        Some(crate::text!(
            "the files of calendar `{name}` list no day after {last}, so later holidays count as business days; add them",
            "カレンダー `{name}` のファイルには {last} より後の日付がなく、それ以降の休日は営業日として扱われます。続きを追加してください",
        ))
    }

    /// Whether the files reach beyond `year` and have nothing in it.
    fn skips(&self, days: &BTreeSet<NaiveDate>, year: i32) -> bool {
        !self.files.iter().any(Listing::is_endless)
            && days.iter().find(|day| day.year() >= year).is_some_and(|day| day.year() > year)
    }

    /// Whether the year up to `last` has holidays that would come again on covered days, as with a
    /// list for April to March, or one that runs on to New Year's Day.
    fn stops_short(&self, days: &BTreeSet<NaiveDate>, last: NaiveDate) -> bool {
        let is_awaited = |again: &NaiveDate| {
            *again > last
                && self.covered_until().is_none_or(|end| *again <= end)
                && self.files.iter().all(|file| file.off(*again).is_none())
        };
        let last_year = days.range(last - YEAR..).map(|day| *day + YEAR);
        last_year.filter(is_awaited).count() >= YEARLY_LIST_DAYS
    }
}
