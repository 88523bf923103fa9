//! One calendar, loaded: what it says of any day.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use chrono::{Datelike, NaiveDate, TimeDelta, WeekdaySet};

use super::dates::{Dates, Weekend};
use super::{Listing, Reason};
use crate::text::Text;

/// What a calendar says of one day.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Day {
    /// A business day; with a reason where it was made one on purpose.
    Open(Option<Reason>),
    Off(Reason),
    /// Beyond the data: it may be either.
    Uncovered,
}

/// A day that a calendar has no data for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uncovered {
    pub calendar: Arc<str>,
    pub date: NaiveDate,
    /// The year at which the data ends, or for a date before it, begins.
    edge: i32,
}

impl Uncovered {
    /// The cause and the fix, for an alert.
    pub fn text(&self) -> Text {
        let Self { calendar, date, edge } = self;
        if date.year() < *edge {
            return crate::text!(
                "calendar `{calendar}` has no data for {date}: it begins with {edge}",
                "カレンダー `{calendar}` には {date} のデータがありません（{edge} 年以降のみ）",
            );
        }
        let cause = crate::text!(
            "calendar `{calendar}` has no data for {date}: it ends with {edge}; ",
            "カレンダー `{calendar}` には {date} のデータがありません（{edge} 年まで）。",
        );
        Text::join([&cause, &how_to_extend()], "")
    }
}

pub(super) fn how_to_extend() -> Text {
    crate::text!(
        "add the next year to its files, or for a country's built-in holidays install a newer release",
        "ファイルに翌年分を追加するか、内蔵の祝日データの場合は新しいリリースに更新してください",
    )
}

impl fmt::Display for Uncovered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text().en)
    }
}

impl std::error::Error for Uncovered {}

/// One country's or region's built-in data.
#[derive(Debug)]
pub struct Country {
    pub years: RangeInclusive<i32>,
    pub off: BTreeMap<NaiveDate, Reason>,
    /// Weekend days that are worked, in exchange for a longer holiday.
    pub worked: BTreeMap<NaiveDate, Reason>,
    /// Each weekend that it has had, from the day that it took effect; oldest first.
    pub weekends: Vec<(NaiveDate, WeekdaySet)>,
}

impl Country {
    fn weekend(&self, date: NaiveDate) -> WeekdaySet {
        let in_force = self.weekends.iter().rfind(|(since, _)| *since <= date);
        in_force.or(self.weekends.first()).map_or(Weekend::USUAL.0, |(_, days)| *days)
    }
}

/// A business calendar. The default one has no day off.
#[derive(Debug, Default)]
pub struct Calendar {
    pub name: Arc<str>,
    pub countries: Vec<Country>,
    pub files: Vec<Listing>,
    /// In place of the countries' own.
    pub weekend: Option<WeekdaySet>,
    pub off: Vec<Dates>,
    pub work: Vec<Dates>,
    /// None where every year is covered.
    pub years: Option<RangeInclusive<i32>>,
}

impl Calendar {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn day(&self, date: NaiveDate) -> Day {
        let own = |name: &str| Reason::new(name, &format!("calendar {}", self.name).into());
        if self.work.iter().any(|dates| dates.contains(date)) {
            return Day::Open(Some(own("listed in `work`")));
        }
        let holiday = || self.countries.iter().find_map(|country| country.off.get(&date)).cloned();
        if let Some(reason) = self.files.iter().find_map(|file| file.off(date)).or_else(holiday) {
            return Day::Off(reason);
        }
        if self.off.iter().any(|dates| dates.contains(date)) {
            return Day::Off(own("listed in `off`"));
        }
        let covered = self.years.as_ref().is_none_or(|years| years.contains(&date.year()));
        let worked = self.files.iter().find_map(|file| file.worked.get(&date));
        let worked = worked.filter(|_| self.is_weekend(date));
        // Where weekends are swapped by yearly decree, a weekend beyond the data is unknown too.
        if worked.is_none() && self.is_weekend(date) && (covered || !self.swaps_weekends()) {
            return Day::Off(Reason::weekend(date));
        }
        let worked =
            worked.or_else(|| self.countries.iter().find_map(|country| country.worked.get(&date)));
        if covered { Day::Open(worked.cloned()) } else { Day::Uncovered }
    }

    /// Whether `date` is a day of rest in any of the countries.
    fn is_weekend(&self, date: NaiveDate) -> bool {
        if self.countries.is_empty() {
            return self.weekend.is_some_and(|days| days.contains(date.weekday()));
        }
        self.countries.iter().any(|country| {
            self.weekend.unwrap_or_else(|| country.weekend(date)).contains(date.weekday())
                && !country.worked.contains_key(&date)
        })
    }

    fn swaps_weekends(&self) -> bool {
        self.countries.iter().any(|country| !country.worked.is_empty())
            || self.files.iter().any(|file| !file.worked.is_empty())
    }

    /// Whether a day like this one is off in every year, whatever the holidays.
    pub(crate) fn is_always_off(&self, date: NaiveDate) -> bool {
        let yearly = |dates: &Dates| matches!(dates, Dates::Yearly(..)) && dates.contains(date);
        self.work.is_empty()
            && (self.off.iter().any(yearly) || self.is_weekend(date) && !self.swaps_weekends())
    }

    /// Whether an estimated holiday lies in these days or beside them: it may come a day early or late.
    pub(crate) fn has_estimate_near(&self, first: NaiveDate, last: NaiveDate) -> bool {
        let days = first - TimeDelta::days(1)..=last + TimeDelta::days(1);
        let mut near = self.countries.iter().flat_map(|country| country.off.range(days.clone()));
        near.any(|(_, reason)| reason.estimated)
    }

    /// The error for a date that is [`Day::Uncovered`].
    pub fn uncovered(&self, date: NaiveDate) -> Uncovered {
        let nearest =
            |years: &RangeInclusive<i32>| date.year().max(*years.start()).min(*years.end());
        let edge = self.years.as_ref().map_or(date.year(), nearest);
        Uncovered { calendar: self.name.clone(), date, edge }
    }

    /// The last day that it has data for; none if it has no end.
    pub fn covered_until(&self) -> Option<NaiveDate> {
        NaiveDate::from_ymd_opt(*self.years.as_ref()?.end(), 12, 31)
    }
}
