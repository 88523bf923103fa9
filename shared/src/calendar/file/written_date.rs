//! A date as people and spreadsheets write it.

use std::sync::LazyLock;

use chrono::{Datelike, Month, NaiveDate, Weekday};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::calendar::source::DateOrder;

/// Longer than any date with its weekday and time, or any two.
const MAX_BYTES: usize = 120;
/// A range with a short end that lasts longer is more likely written backwards.
const SHORT_DAYS: i64 = 92;
/// The year before the first of each era in use.
const ERAS: [(&[&str], u32); 2] = [(&["令和", "r"], 2018), (&["平成", "h"], 1988)];
pub(super) const ORDERS: [DateOrder; 3] = [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd];

/// What a cell that looks like a date can mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Written {
    Certain(NaiveDate),
    /// Three numbers, whose order the file or the configuration must settle.
    Numbers([Number; 3]),
    /// One end of a range, which takes the rest from the other: a month if named, and numbers.
    Short(Option<u32>, [Option<u32>; 2]),
    /// The end of `Dec 24-26, 2026`, which takes its month from the start.
    DayAndYear(u32, i32),
    /// It has the look of a date and is none: the cause and the fix.
    Unreadable(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Number {
    value: u32,
    digits: usize,
}

const NO_SUCH_DAY: Written = Written::Unreadable("is not a day of the calendar; correct it");
const INCOMPLETE: Written = Written::Unreadable("is not a whole date; write it like 2026-12-25");

impl Written {
    /// None for text that is no attempt at a date.
    pub(super) fn read(cell: &str) -> Option<Self> {
        if cell.len() > MAX_BYTES {
            return None;
        }
        let text = cell.nfkc().collect::<String>().to_lowercase().replace("元年", "1年");
        let (text, at_midnight) = without_time(&text);
        let parts = Parts::of(text)?;
        Some(match Self::from_parts(&parts)? {
            _ if !at_midnight => Self::Unreadable(
                "has a time of day, so the day off is in doubt; write the date alone",
            ),
            _ if parts.remark_has_number => Self::Unreadable(
                "may name a second day in its brackets; write only the day that is off",
            ),
            Self::Certain(date) if parts.weekday.is_some_and(|day| day != date.weekday()) => {
                Self::Unreadable(
                    "does not fall on that day of the week; check the year and the day",
                )
            }
            written => written,
        })
    }

    fn from_parts(parts: &Parts) -> Option<Self> {
        let certain = |year: Number, month: u32, day: Number| {
            date(year, month, day.value).map_or(NO_SUCH_DAY, Self::Certain)
        };
        let year = |value| Number { value, digits: 4 };
        Some(match (parts.era, parts.month, &parts.numbers[..]) {
            _ if parts.marks[0] == Some(':') => return None,
            (Some(base), None, &[y, m, d]) => {
                certain(year(base.saturating_add(y.value)), m.value, d)
            }
            (None, None, &[y, m, d]) if y.digits == 4 => certain(y, m.value, d),
            // `8/13-16` is a run of days with no year.
            (None, None, &[_, _, last]) if last.digits < 4 && parts.has_mixed_marks() => INCOMPLETE,
            (None, None, &[a, b, c]) => Self::Numbers([a, b, c]),
            (None, None, &[Number { value, digits: 8 }]) => certain(
                year(value / 10_000),
                value / 100 % 100,
                Number { value: value % 100, digits: 2 },
            ),
            (None, Some(month), &[y, d]) if y.digits == 4 => certain(y, month, d),
            // So are `Nov 26-27` and `26-27 Nov`.
            (None, Some(month), &[d, y]) if y.digits == 4 || parts.numbers_before_month == 1 => {
                certain(y, month, d)
            }
            (None, month, &[Number { value, digits: ..=2 }]) => {
                Self::Short(month, [Some(value), None])
            }
            (None, None, &[a, b]) if a.digits.max(b.digits) <= 2 => {
                Self::Short(None, [Some(a.value), Some(b.value)])
            }
            (None, None, &[Number { value, digits: ..=2 }, y])
                if y.digits == 4 && parts.marks[0] == Some(',') =>
            {
                Self::DayAndYear(value, y.value.cast_signed())
            }
            // A row's number, or a year as a heading.
            (_, None, [] | [_]) | (_, Some(_), [] | [Number { digits: 4, .. }]) => return None,
            _ => INCOMPLETE,
        })
    }

    /// The date, if it is one when its numbers are taken in `order`.
    fn in_order(self, order: DateOrder) -> Option<NaiveDate> {
        match (self, order) {
            (Self::Certain(date), _) => Some(date),
            (Self::Unreadable(_) | Self::Short(..) | Self::DayAndYear(..), _) => None,
            (Self::Numbers([d, m, y]), DateOrder::Dmy)
            | (Self::Numbers([m, d, y]), DateOrder::Mdy)
            | (Self::Numbers([y, m, d]), DateOrder::Ymd) => date(y, m.value, d.value),
        }
    }

    /// The range from this day to `last`.
    pub(super) fn until(self, last: Self, order: DateOrder) -> Option<(NaiveDate, NaiveDate)> {
        if let (Self::Short(Some(month), _), Self::DayAndYear(day, year)) = (self, last) {
            return self.until(Self::Certain(NaiveDate::from_ymd_opt(year, month, day)?), order);
        }
        match (self.in_order(order), last.in_order(order)) {
            (Some(first), None) => Some((first, last.beside(self, 1, order)?)),
            (None, Some(end)) => Some((self.beside(last, -1, order)?, end)),
            (first, last) => first.zip(last),
        }
    }

    /// A short date as a day soon after `whole`, or with a `side` of -1, soon before it.
    fn beside(self, whole: Self, side: i32, order: DateOrder) -> Option<NaiveDate> {
        let other = whole.in_order(order)?;
        let (month, day) = match self {
            Self::Short(month, [Some(day), None]) => (month.unwrap_or(other.month()), day),
            Self::Short(_, [Some(day), Some(month)])
                if order == DateOrder::Dmy && matches!(whole, Self::Numbers(_)) =>
            {
                (month, day)
            }
            Self::Short(_, [Some(month), Some(day)]) => (month, day),
            _ => return None,
        };
        let years = [other.year(), other.year() + side].into_iter();
        let mut dates = years.filter_map(|year| NaiveDate::from_ymd_opt(year, month, day));
        dates
            .find(|date| (0..=SHORT_DAYS).contains(&((*date - other).num_days() * i64::from(side))))
    }

    fn is_whole(self) -> bool {
        matches!(self, Self::Certain(_) | Self::Numbers(_) | Self::DayAndYear(..))
    }
}

/// The two ends of a cell that holds a range. One of them may be short, as in `2026/12/29-31`.
pub(super) fn split_range(cell: &str) -> Option<(&str, &str)> {
    let whole = |text| Written::read(text).is_some_and(Written::is_whole);
    let short = |text| matches!(Written::read(text), Some(Written::Short(..)));
    let marks = ["..", "~", "〜", "～", " - ", "–", "—", " to ", "から"];
    let cut = marks.into_iter().find_map(|mark| cell.split_once(mark));
    let cut = cut.filter(|(first, _)| Written::read(first).is_some()).or_else(|| {
        let dashes = cell.match_indices(['-', '－']).filter(|_| cell.len() <= MAX_BYTES);
        let mut cuts = dashes.map(|(at, dash)| (&cell[..at], &cell[at + dash.len()..]));
        cuts.find(|(a, b)| whole(a) && (whole(b) || short(b)) || short(a) && whole(b))
    });
    cut.filter(|(_, last)| last.is_empty() || !whole(cell))
        .map(|(first, last)| (first.trim(), last.trim().trim_end_matches("まで")))
}

/// The date in a cell, or the fuller end of its range. A number alone is none.
fn written(cell: &str) -> Option<Written> {
    let alone = cell.contains(char::is_numeric).then(|| Written::read(cell))?;
    let ends = alone.is_none_or(|date| !date.is_whole()).then(|| split_range(cell)).flatten();
    let ends = ends.filter(|(_, last)| Written::read(last).is_some());
    let ends = ends.into_iter().flat_map(|(first, last)| [last, first]).filter_map(Written::read);
    let dates = alone.into_iter().chain(ends);
    dates
        .filter(|date| !matches!(date, Written::Short(None, [_, None])))
        .max_by_key(|date| date.is_whole())
}

pub(super) fn looks_like_date(cell: &str) -> bool {
    written(cell).is_some()
}

pub(super) fn is_whole(cell: &str) -> bool {
    written(cell).is_some_and(Written::is_whole)
}

/// A whole date, or one such as `July 3` or `7/3`. `1.5` is more often an amount.
pub(super) fn names_a_day(cell: &str) -> bool {
    is_whole(cell) || looks_like_date(cell) && cell.parse::<f32>().is_err()
}

/// Whether there is a day, or a time of one, anywhere in a sentence.
pub(super) fn mentions_a_day(text: &str) -> bool {
    static DAY: LazyLock<Regex> = LazyLock::new(|| {
        let month = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)";
        let day = format!(r"\d[-/.:]\d|\d日|\d(st|nd|rd|th)|\d {month}|{month}[a-z.]* \d\d?(\D|$)");
        Regex::new(&day).expect("a valid pattern")
    });
    text.contains(char::is_numeric) && DAY.is_match(&text.nfkc().collect::<String>().to_lowercase())
}

/// Whether a name or a note moves its day or draws it out: `observed 3 July`, `1/3まで`.
pub(super) fn points_to_a_day(text: &str) -> bool {
    let lower = text.to_lowercase();
    let marks = ["observed", "until", "through", " to ", "~", "〜", "～"];
    let rest = marks.into_iter().find_map(|mark| Some(lower.split_once(mark)?.1));
    rest.or(lower.split_once("まで").map(|(day, _)| day)).is_some_and(mentions_a_day)
}

/// Whether a cell has a time of day in it.
pub(super) fn has_hours(cell: &str) -> bool {
    let is_time = |at: &[char]| at[1] == ':' && at[0].is_numeric() && at[2].is_numeric();
    cell.nfkc().collect::<Vec<_>>().windows(3).any(is_time)
}

fn date(year: Number, month: u32, day: u32) -> Option<NaiveDate> {
    // Two digits are read as spreadsheets read them.
    let year = match (year.digits, year.value) {
        (2, value @ ..50) => 2000 + value,
        (2, value) => 1900 + value,
        (4, value) => value,
        _ => return None,
    };
    NaiveDate::from_ymd_opt(year.try_into().ok()?, month, day)
}

/// Whether a cell holds only a time of day, and that is midnight.
pub(super) fn is_midnight(cell: &str) -> bool {
    without_time(&format!(" {}", cell.to_lowercase())) == ("", true)
}

/// The text before any time of day, and whether that is midnight, as spreadsheets add it.
fn without_time(text: &str) -> (&str, bool) {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[ t]([0-9]{1,2}):([0-9:.]+) ?(am|pm)? ?(z|utc|[+-][0-9:]+)?$")
            .expect("a valid pattern")
    });
    let time = text.contains(':').then(|| TIME.captures(text)).flatten();
    let Some(time) = time else { return (text, true) };
    let hour = (&time[1], time.get(3).map(|half| half.as_str()));
    let midnight = matches!(hour, ("0" | "00", None) | ("12", Some("am")))
        && time[2].chars().all(|c| "0:.".contains(c));
    (&text[..text.len() - time[0].len()], midnight)
}

#[derive(Default)]
struct Parts {
    numbers: Vec<Number>,
    month: Option<u32>,
    numbers_before_month: usize,
    era: Option<u32>,
    weekday: Option<Weekday>,
    /// What stands after the first number, and after the second.
    marks: [Option<char>; 2],
    remark_has_number: bool,
}

impl Parts {
    /// None if the text has a word that no date has.
    fn of(text: &str) -> Option<Self> {
        let (mut parts, mut rest) = (Self::default(), text);
        while let Some(first) = rest.chars().next() {
            let kind = |c: char| (c.is_ascii_digit(), c.is_alphabetic());
            let mut end = rest.find(|c| kind(c) != kind(first) || c == '(').unwrap_or(rest.len());
            if first == '(' {
                end = rest.find(')')? + 1;
                parts.take_remark(&rest[1..end - 1]);
            } else if first.is_ascii_digit() {
                parts.numbers.push(Number { value: rest[..end].parse().ok()?, digits: end });
            } else if first.is_alphabetic() {
                parts.take_word(&rest[..end])?;
            } else if let count @ (1 | 2) = parts.numbers.len() {
                parts.marks[count - 1] = rest[..end].trim().chars().next();
            }
            rest = &rest[end..];
        }
        Some(parts)
    }

    fn has_mixed_marks(&self) -> bool {
        self.marks[0] != self.marks[1]
    }

    /// A weekday, the year in another era, or a note in any language.
    fn take_remark(&mut self, remark: &str) {
        self.weekday = self.weekday.or_else(|| weekday(remark));
        let is_year = remark.ends_with('年');
        self.remark_has_number |= !is_year && remark.contains(|c: char| c.is_ascii_digit());
    }

    fn take_word(&mut self, word: &str) -> Option<()> {
        const FILLERS: [&str; 14] = [
            "st", "nd", "rd", "th", "of", "tues", "thur", "thurs", "年", "月", "日", "년", "월",
            "일",
        ];
        if let Ok(month) = word.replace("sept", "sep").parse::<Month>().or_else(|_| word.parse()) {
            self.numbers_before_month = self.numbers.len();
            return self.month.replace(month.number_from_month()).is_none().then_some(());
        }
        if let Some((_, base)) = ERAS.iter().find(|(names, _)| names.contains(&word)) {
            self.era = Some(*base);
            return self.numbers.is_empty().then_some(());
        }
        if let Ok(day) = word.parse() {
            self.weekday = Some(day);
            return Some(());
        }
        (FILLERS.contains(&word) || word.ends_with("曜日")).then_some(())
    }
}

/// A day of the week by its English name or its Japanese letter.
pub(super) fn weekday(text: &str) -> Option<Weekday> {
    let text = text.trim_matches(['(', ')', '（', '）', '.']);
    let letter = ["月", "火", "水", "木", "金", "土", "日"]
        .into_iter()
        .zip(0_u8..)
        .find(|(name, _)| *name == text.trim_end_matches("曜日").trim_end_matches('曜'));
    letter.map_or_else(|| text.parse().ok(), |(_, number)| number.try_into().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A date that can be read only one way.
    fn certain(text: &str) -> Option<NaiveDate> {
        let written = Written::read(text)?;
        let mut readings = ORDERS.into_iter().filter_map(|order| written.in_order(order));
        let first = readings.next()?;
        readings.all(|other| other == first).then_some(first)
    }

    #[test]
    fn many_spellings_give_one_day() {
        for spelling in [
            "2026-09-23",
            "2026/9/23",
            "2026.09.23",
            "20260923",
            "23.09.2026",
            "9/23/2026",
            "9/23/26",
            "23-Sep-26",
            "23rd of Sept. 2026",
            "Wednesday, September 23, 2026",
            "2026-09-23 00:00:00",
            "2026-09-23T00:00:00.000Z",
            "9/23/2026 12:00:00 AM",
            "2026年9月23日（水・祝）",
            "２０２６／９／２３",
            "令和8年9月23日",
            "R8.9.23",
            "2026年(令和8年)9月23日(水)",
        ] {
            assert_eq!(certain(spelling), "2026-09-23".parse().ok(), "{spelling}");
        }
    }

    #[test]
    fn doubt_gives_no_day() {
        for spelling in
            ["03/04/2026", "23/09/26", "2026-02-30", "9/23", "23 Sep", "2026-09-22T15:00:00Z"]
        {
            assert!(Written::read(spelling).is_some() && certain(spelling).is_none(), "{spelling}");
        }
    }

    #[test]
    fn a_name_is_no_attempt_at_a_date() {
        for name in
            ["", "May Day", "May", "May 2026", "2026", "17", "Holidays 2026/27", "元日", "(", "Mon"]
        {
            assert!(!looks_like_date(name), "{name}");
        }
    }
}
