//! A day, with or without a time, as a page writes it: `2026-07-13 12:00`, `昨日 12:30`, `Dec 24`.

use chrono::format::{Parsed, StrftimeItems, parse_and_remainder};
use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveTime, TimeDelta, Timelike, Weekday};

const SECOND: TimeDelta = TimeDelta::seconds(1);
const MINUTE: TimeDelta = TimeDelta::minutes(1);
const HOUR: TimeDelta = TimeDelta::hours(1);

/// Anything outside these is a misreading, such as of a two-digit year.
const YEARS: std::ops::RangeInclusive<i32> = 1900..=9000;

const DATES: [&str; 8] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%Y年 %m月 %d日",
    "%B %d, %Y",
    "%B %d %Y",
    "%d %B %Y",
];
const DATES_WITHOUT_YEAR: [&str; 3] = ["%m月 %d日", "%B %d", "%d %B"];
/// Each with how many days ago it is.
const NAMED_DAYS: [(&str, i64); 9] = [
    ("today", 0),
    ("今日", 0),
    ("本日", 0),
    ("きょう", 0),
    ("yesterday", 1),
    ("昨日", 1),
    ("きのう", 1),
    ("一昨日", 2),
    ("おととい", 2),
];
/// Each with its precision. A format comes before any that is a prefix of it.
const TIMES: [(&str, TimeDelta); 8] = [
    ("%I:%M:%S %p", SECOND),
    ("%I:%M %p", MINUTE),
    ("%H:%M:%S%.f", SECOND),
    ("%H:%M", MINUTE),
    ("%H時%M分%S秒", SECOND),
    ("%H時%M分", MINUTE),
    ("%I %p", HOUR),
    ("%H時", HOUR),
];

#[derive(Clone, Copy)]
pub(super) enum Day {
    Whole(NaiveDate),
    DaysAgo(i64),
    WithoutYear { month: u32, day: u32 },
}

pub(super) struct Written {
    pub(super) day: Day,
    pub(super) weekday: Option<Weekday>,
    /// With its precision.
    pub(super) time: Option<(NaiveTime, TimeDelta)>,
    pub(super) offset: Option<FixedOffset>,
}

impl Written {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let plain = || without_ordinal(text).replace("a.m.", "am").replace("p.m.", "pm");
        Self::rfc2822(text).or_else(|| Self::by_parts(&plain()))
    }

    /// As in RSS: `Mon, 13 Jul 2026 12:00:00 +0900`.
    fn rfc2822(text: &str) -> Option<Self> {
        let at = DateTime::parse_from_rfc2822(text).ok().filter(|at| YEARS.contains(&at.year()))?;
        let unit = if text.matches(':').count() > 1 { SECOND } else { MINUTE };
        let (day, time) = (Day::Whole(at.date_naive()), Some((at.time(), unit)));
        Some(Self { day, weekday: None, time, offset: Some(*at.offset()) })
    }

    fn by_parts(text: &str) -> Option<Self> {
        let opening = text.split_once([',', ' ']);
        let opening = opening.and_then(|(name, rest)| Some((weekday(name)?, rest.trim_start())));
        let (day, rest) = day(opening.map_or(text, |(_, rest)| rest))?;
        let bracket = rest.trim_start().strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let weekday = opening.map(|(day, _)| day).or_else(|| weekday(bracket?.0));
        let clock =
            bracket.map_or(rest, |(_, rest)| rest).trim_start_matches([' ', ',', 't', 'の']);
        let clock = clock.strip_prefix("at ").unwrap_or(clock);
        if clock.is_empty() {
            return Some(Self { day, weekday, time: None, offset: None });
        }
        let (time, unit, rest) = time(clock)?;
        let offset = match rest.trim() {
            "" => None,
            name => Some(offset(name)?),
        };
        Some(Self { day, weekday, time: Some((time, unit)), offset })
    }
}

/// `july 10th` as `july 10`.
fn without_ordinal(text: &str) -> String {
    let ends = ["st", "nd", "rd", "th"].into_iter().flat_map(|end| text.match_indices(end));
    let mut ends = ends.filter(|(at, _)| text[..*at].ends_with(|c: char| c.is_ascii_digit()));
    ends.next().map_or_else(
        || text.to_owned(),
        |(at, end)| [&text[..at], &text[at + end.len()..]].concat(),
    )
}

/// The day that `text` opens with, and the rest.
fn day(text: &str) -> Option<(Day, &str)> {
    let mut whole =
        DATES.iter().filter_map(|format| NaiveDate::parse_and_remainder(text, format).ok());
    if let Some((date, rest)) = whole.find(|(date, _)| YEARS.contains(&date.year())) {
        return Some((Day::Whole(date), rest));
    }
    let named = |(name, ago): &(&str, i64)| Some((Day::DaysAgo(*ago), text.strip_prefix(name)?));
    let without_year = |format: &&str| {
        let mut parsed = Parsed::new();
        let rest = parse_and_remainder(&mut parsed, text, StrftimeItems::new(format)).ok()?;
        let day = Day::WithoutYear { month: parsed.month()?, day: parsed.day()? };
        (!rest.starts_with(|c: char| c.is_ascii_digit()) || format.ends_with('日'))
            .then_some((day, rest))
    };
    NAMED_DAYS.iter().find_map(named).or_else(|| DATES_WITHOUT_YEAR.iter().find_map(without_year))
}

/// The time that `text` opens with, its precision, and the rest.
fn time(text: &str) -> Option<(NaiveTime, TimeDelta, &str)> {
    let halves = [("午前", 0), ("午後", 12)];
    let half = halves.iter().find_map(|(name, hour)| Some((*hour, text.strip_prefix(name)?)));
    let (time, unit, rest) = TIMES.iter().find_map(|(format, unit)| {
        let (mut parsed, text) = (Parsed::new(), half.map_or(text, |half| half.1));
        let rest = parse_and_remainder(&mut parsed, text, StrftimeItems::new(format)).ok()?;
        parsed.set_minute(parsed.minute().unwrap_or(0).into()).ok()?;
        Some((parsed.to_naive_time().ok()?, *unit, rest))
    })?;
    let decimals = text
        .split_once('.')
        .map_or(0, |(_, fraction)| fraction.bytes().take(3).take_while(u8::is_ascii_digit).count());
    // Programs write half past noon as either 午後0:30 or 午後12:30.
    let time = half.map_or(Some(time), |(hour, _)| time.with_hour(time.hour() % 12 + hour))?;
    Some((time, unit / [1, 10, 100, 1000][decimals], rest))
}

fn weekday(name: &str) -> Option<Weekday> {
    let letter = "月火水木金土日".chars().position(|letter| name.starts_with(letter));
    letter.map_or_else(|| name.parse().ok(), |number| (number as u8).try_into().ok())
}

fn offset(name: &str) -> Option<FixedOffset> {
    match name {
        "z" | "utc" | "gmt" => FixedOffset::east_opt(0),
        "jst" => FixedOffset::east_opt(9 * 3600),
        _ if name.len() <= "+09:00".len() => name.parse().ok(),
        _ => None,
    }
}
