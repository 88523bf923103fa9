//! Reading a row's `when` as the range of instants that it can stand for.
//!
//! Text that could mean two things (`12:30`, `01/02/2026`) is not guessed at: the row is kept
//! aside, where a wrong range would lose or double it in silence.

mod age;
#[cfg(test)]
mod tests;
mod written;

use chrono::{Datelike, NaiveDate, TimeDelta, TimeZone};
use serde::{Deserialize, Serialize};
use shared::time::Timestamp;
use shared::zone::Zone;
use unicode_normalization::UnicodeNormalization;

use self::age::Age;
pub(crate) use self::age::Rounding;
use self::written::{Day, Written};
use crate::range::{Moment, Range, Standing};

const TICK: TimeDelta = TimeDelta::milliseconds(1);
const DAY: TimeDelta = TimeDelta::days(1);

/// A row's time, as far as its text tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct When {
    /// What stored rows are matched by.
    pub(super) range: Range,
    /// All that it could be with either rounding.
    pub(super) either: Range,
    /// Slack that `range` does not hold. An absolute time reads the same in every fetch, so
    /// matching needs none; but it is by the feed's clock, and the watermark by a collector's.
    doubt: TimeDelta,
}

/// Why a row was kept aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Unreadable {
    UnknownForm,
    DayOrMonthFirst,
    NoZone,
    SkippedByClocks,
    NotYet,
}

impl Unreadable {
    pub(super) fn advice(self) -> &'static str {
        match self {
            Self::UnknownForm => {
                "not a time that can be read; send one like `44分前`, `1 hour ago` or `2026-07-13T12:00+09:00`"
            }
            Self::DayOrMonthFirst => {
                "such dates have the day first on some sites and the month on others; send the year first"
            }
            Self::NoZone => "the time has no offset; add one, or set `timezone` in relay.toml",
            Self::SkippedByClocks => "the clocks of `timezone` skip this time; add its offset",
            Self::NotYet => {
                "in `timezone`, this is later than the fetch; check `timezone` and `slack`"
            }
        }
    }
}

impl When {
    pub(super) fn read(
        text: &str,
        fetched_at: Moment,
        slack: TimeDelta,
        rounding: Rounding,
        zone: Option<&Zone>,
    ) -> Result<Self, Unreadable> {
        let text = text.nfkc().collect::<String>().to_lowercase();
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let Some(age) = Age::parse(&text) else {
            let range =
                dated(&text, Range { after: fetched_at, until: fetched_at }.widen(slack), zone)?;
            return Ok(Self { range, either: range, doubt: slack });
        };
        let range = |rounding| {
            let (least, most) = age.bounds(rounding);
            Range { after: fetched_at - most, until: fetched_at - least }.widen(slack)
        };
        let either = range(Rounding::Down).join(range(Rounding::Nearest));
        Ok(Self { range: range(rounding), either, doubt: TimeDelta::zero() })
    }

    pub(super) fn against(self, watermark: Option<Moment>) -> Standing {
        self.range.widen(self.doubt).against(watermark)
    }

    /// Whether it is old by the chosen rounding, and would not be by the other.
    pub(super) fn is_old_by_rounding(self, watermark: Option<Moment>) -> bool {
        let loose = Self { range: self.either, ..self };
        self.against(watermark) == Standing::Old && loose.against(watermark) != Standing::Old
    }
}

/// A day or a time of day. `made` is when the page may have been made, by the feed's clock.
fn dated(text: &str, made: Range, zone: Option<&Zone>) -> Result<Range, Unreadable> {
    let written = Written::parse(text).ok_or_else(|| {
        let fits = |format| NaiveDate::parse_and_remainder(text, format).is_ok();
        if fits("%d/%m/%Y") || fits("%m/%d/%Y") {
            Unreadable::DayOrMonthFirst
        } else {
            Unreadable::UnknownForm
        }
    })?;
    let zone = zone.ok_or(Unreadable::NoZone);
    let today = |at: Moment| match written.offset {
        Some(offset) => Ok(offset.from_utc_datetime(&Timestamp::from(at).naive_utc()).date_naive()),
        None => Ok(zone?.date(at.into())),
    };
    let dates = match written.day {
        Day::Whole(date) => return on(date, &written, zone),
        // Within `slack` of midnight, the page may have been made on either day.
        Day::DaysAgo(ago) => {
            [today(made.after)?, today(made.until)?].map(|day| day - TimeDelta::days(ago))
        }
        // Tomorrow's date comes of a wrong `timezone` more often than from last year.
        Day::WithoutYear { month, day } => {
            let tomorrow = today(made.until)? + DAY;
            let years = [tomorrow.year(), tomorrow.year() - 1].into_iter();
            let dates = years.filter_map(|year| NaiveDate::from_ymd_opt(year, month, day));
            let mut dates =
                dates.filter(|date| written.weekday.is_none_or(|day| day == date.weekday()));
            [dates.find(|date| *date <= tomorrow).ok_or(Unreadable::UnknownForm)?; 2]
        }
    };
    let ranges = [on(dates[0], &written, zone)?, on(dates[1], &written, zone)?].into_iter();
    ranges.filter(|range| range.after < made.until).reduce(Range::join).ok_or(Unreadable::NotYet)
}

/// A time covers its whole last unit: `12:00` is still shown at 12:00:59.
fn on(
    date: NaiveDate,
    written: &Written,
    zone: Result<&Zone, Unreadable>,
) -> Result<Range, Unreadable> {
    let (start, end) = match (written.time, written.offset) {
        (Some((time, unit)), Some(offset)) => {
            let at = (date.and_time(time) - offset).and_utc();
            (at, at + unit)
        }
        (Some((time, unit)), None) => {
            // In the hour that the clocks repeat, it may be either.
            let at = zone?.from_local_datetime(&date.and_time(time));
            let both = at.clone().earliest().zip(at.latest());
            let (first, last) = both.ok_or(Unreadable::SkippedByClocks)?;
            (first.to_utc(), last.to_utc() + unit)
        }
        (None, _) => (zone?.start_of(date), zone?.start_of(date + DAY)),
    };
    if start >= end {
        return Err(Unreadable::SkippedByClocks);
    }
    Ok(Range { after: Moment::from(start) - TICK, until: Moment::from(end) - TICK })
}
