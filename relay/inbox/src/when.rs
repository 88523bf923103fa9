//! Reading a row's `when` as the range of instants that it can stand for.
//!
//! Text that could mean two things (`yesterday`, `01/02/2026`) is not guessed at: the row is kept
//! aside, where a wrong range would lose or double it in silence.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveTime, TimeDelta, TimeZone};
use serde::{Deserialize, Serialize};
use shared::zone::Zone;
use unicode_normalization::UnicodeNormalization;

use super::range::{Moment, Range, Standing};

const TICK: TimeDelta = TimeDelta::milliseconds(1);
const SECOND: TimeDelta = TimeDelta::seconds(1);
const MINUTE: TimeDelta = TimeDelta::minutes(1);

/// Anything outside these is a misreading, such as of a two-digit year.
const YEARS: std::ops::RangeInclusive<i32> = 1900..=9000;
const OLDEST: TimeDelta = TimeDelta::days(36_500);

const UNITS: [(TimeDelta, &[&str]); 4] = [
    (SECOND, &["秒", "s", "sec", "secs", "second", "seconds"]),
    (MINUTE, &["分", "m", "min", "mins", "minute", "minutes"]),
    (TimeDelta::hours(1), &["時間", "h", "hr", "hrs", "hour", "hours"]),
    (TimeDelta::days(1), &["日", "d", "day", "days"]),
];

/// Ways to say "0 minutes ago".
const JUST_NOW: &[&str] = &[
    "just now",
    "now",
    "a moment ago",
    "moments ago",
    "seconds ago",
    "a few seconds ago",
    "less than a minute ago",
    "たった今",
    "たったいま",
    "今",
    "いま",
    "数秒前",
    "1分以内",
    "1分未満",
];

const DATES: [&str; 7] =
    ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%Y年 %m月 %d日", "%B %d, %Y", "%d %B %Y"];
/// Each with its precision. A format comes before any that is a prefix of it.
const TIMES: [(&str, TimeDelta); 6] = [
    ("%I:%M:%S %p", SECOND),
    ("%I:%M %p", MINUTE),
    ("%H:%M:%S%.f", SECOND),
    ("%H:%M", MINUTE),
    ("%H時%M分%S秒", SECOND),
    ("%H時%M分", MINUTE),
];

/// A row's time, as far as its text tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct When {
    /// What stored rows are matched by.
    pub(super) range: Range,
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
        }
    }
}

impl When {
    pub(super) fn read(
        text: &str,
        fetched_at: Moment,
        slack: TimeDelta,
        zone: Option<&Zone>,
    ) -> Result<Self, Unreadable> {
        let text = text.nfkc().collect::<String>().to_lowercase();
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(match relative(&text, fetched_at) {
            Some(range) => Self { range: range.widen(slack), doubt: TimeDelta::zero() },
            None => Self { range: absolute(&text, zone)?, doubt: slack },
        })
    }

    pub(super) fn against(self, watermark: Option<Moment>) -> Standing {
        self.range.widen(self.doubt).against(watermark)
    }
}

fn relative(text: &str, fetched_at: Moment) -> Option<Range> {
    if JUST_NOW.contains(&text) {
        return Some(Range { after: fetched_at - MINUTE, until: fetched_at });
    }
    let text = text.strip_suffix("ago").or_else(|| text.strip_suffix('前'))?;
    let rounded = text.strip_prefix("about ").or_else(|| text.strip_prefix('約'));
    let (age, unit) = age(rounded.unwrap_or(text))?;
    // "About 2 hours" may have been rounded up from an hour and a half.
    let least = if rounded.is_some() { (age - unit / 2).max(TimeDelta::zero()) } else { age };
    Some(Range { after: fetched_at - age - unit, until: fetched_at - least })
}

/// The sum of `1 hour 30 minutes`, and its last and smallest unit.
fn age(text: &str) -> Option<(TimeDelta, TimeDelta)> {
    let mut rest = text.trim();
    let (mut sum, mut last) = (TimeDelta::zero(), None);
    while !rest.is_empty() {
        let (count, tail) = match ["a ", "an ", "one "].iter().find_map(|a| rest.strip_prefix(a)) {
            Some(tail) => ("1", tail),
            None => rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?),
        };
        let (word, tail) =
            tail.split_at(tail.find(|c: char| c.is_ascii_digit()).unwrap_or(tail.len()));
        let word = word.trim_matches([' ', ',', '.']);
        let (unit, _) = UNITS.into_iter().find(|(_, words)| words.contains(&word))?;
        if last.is_some_and(|last| last <= unit) {
            return None;
        }
        sum += unit.checked_mul(count.parse().ok()?).filter(|length| *length <= OLDEST)?;
        (last, rest) = (Some(unit), tail);
    }
    Some((sum, last?))
}

/// An absolute time covers its whole last unit: `12:00` is still shown at 12:00:59.
fn absolute(text: &str, zone: Option<&Zone>) -> Result<Range, Unreadable> {
    let Written { date, time, offset } = Written::parse(text).ok_or_else(|| {
        let fits = |format| NaiveDate::parse_and_remainder(text, format).is_ok();
        if fits("%d/%m/%Y") || fits("%m/%d/%Y") {
            Unreadable::DayOrMonthFirst
        } else {
            Unreadable::UnknownForm
        }
    })?;
    let zone = zone.ok_or(Unreadable::NoZone);
    let (start, end) = match (time, offset) {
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
        (None, _) => (zone?.start_of(date), zone?.start_of(date + TimeDelta::days(1))),
    };
    if start >= end {
        return Err(Unreadable::SkippedByClocks);
    }
    Ok(Range { after: Moment::from(start) - TICK, until: Moment::from(end) - TICK })
}

/// The parts of an absolute time.
struct Written {
    date: NaiveDate,
    /// With its precision.
    time: Option<(NaiveTime, TimeDelta)>,
    offset: Option<FixedOffset>,
}

impl Written {
    fn parse(text: &str) -> Option<Self> {
        let written = Self::rfc2822(text).or_else(|| Self::by_parts(text))?;
        YEARS.contains(&written.date.year()).then_some(written)
    }

    /// As in RSS: `Mon, 13 Jul 2026 12:00:00 +0900`.
    fn rfc2822(text: &str) -> Option<Self> {
        let at = DateTime::parse_from_rfc2822(text).ok()?;
        let unit = if text.matches(':').count() > 1 { SECOND } else { MINUTE };
        Some(Self {
            date: at.date_naive(),
            time: Some((at.time(), unit)),
            offset: Some(*at.offset()),
        })
    }

    fn by_parts(text: &str) -> Option<Self> {
        let (date, rest) = DATES
            .iter()
            .filter_map(|format| NaiveDate::parse_and_remainder(text, format).ok())
            .find(|(date, _)| YEARS.contains(&date.year()))?;
        // The weekday of `2026/07/13(月) 12:00` adds nothing.
        let weekday = rest.trim_start().strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let clock = weekday.map_or(rest, |(_, rest)| rest).trim_start_matches([' ', ',', 't']);
        if clock.is_empty() {
            return Some(Self { date, time: None, offset: None });
        }
        let (time, unit, rest) = TIMES.iter().find_map(|(format, unit)| {
            let (time, rest) = NaiveTime::parse_and_remainder(clock, format).ok()?;
            Some((time, *unit, rest))
        })?;
        let decimals = clock.split_once('.').map_or(0, |(_, fraction)| {
            fraction.bytes().take(3).take_while(u8::is_ascii_digit).count()
        });
        let offset = match rest.trim() {
            "" => None,
            name => Some(offset(name)?),
        };
        Some(Self { date, time: Some((time, unit / [1, 10, 100, 1000][decimals])), offset })
    }
}

fn offset(name: &str) -> Option<FixedOffset> {
    match name {
        "z" | "utc" | "gmt" => FixedOffset::east_opt(0),
        "jst" => FixedOffset::east_opt(9 * 3600),
        _ if name.len() <= "+09:00".len() => name.parse().ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use shared::time::parse_instant;

    use super::*;

    fn noon() -> Moment {
        parse_instant("2026-07-13T12:00:00Z").unwrap().into()
    }

    fn read(text: &str, zone: Option<&str>) -> Result<Range, Unreadable> {
        let zone = zone.map(|zone| zone.parse().unwrap());
        When::read(text, noon(), TimeDelta::zero(), zone.as_ref()).map(|when| when.range)
    }

    #[test]
    fn a_relative_time_is_a_range_one_unit_wide() {
        let cases: [(&[&str], i64, i64); 8] = [
            (&["44分前", "４４分前", " 44 分前\u{3000}", "44 Minutes Ago", "44m ago"], 2640, 2700),
            (&["1時間前", "1 hour ago", "an hour ago", "1\u{a0}hr. ago"], 3600, 7200),
            (&["30秒前", "30 seconds ago"], 30, 31),
            (&["2日前", "2 days ago"], 172_800, 259_200),
            (&["たった今", "Just now", "0分前"], 0, 60),
            (&["1時間30分前", "1 hour, 30 minutes ago", "1h30m ago"], 5400, 5460),
            (&["約2時間前", "about 2 hours ago"], 5400, 10_800),
            (&["a minute ago"], 60, 120),
        ];
        for (texts, least, most) in cases {
            let [until, after] = [least, most].map(|age| noon() - TimeDelta::seconds(age));
            for text in texts {
                assert_eq!(read(text, None), Ok(Range { after, until }), "{text}");
            }
        }
    }

    #[test]
    fn an_absolute_time_covers_its_last_unit() {
        let cases: [(&[&str], &str, i64); 5] = [
            (&["2026-07-13T09:30:00+09:00", "Mon, 13 Jul 2026 00:30:00 GMT"], "00:30:00", 1000),
            (
                &[
                    "2026-07-13T00:30Z",
                    "2026/7/13 9:30",
                    "13.07.2026 09:30",
                    "2026/07/13(月) 09:30 JST",
                    "２０２６年７月１３日 ９時３０分",
                    "Jul 13, 2026, 9:30 AM",
                    "13 July 2026 09:30 +0900",
                ],
                "00:30:00",
                60_000,
            ),
            (&["2026-07-13T00:30:00.250Z", "2026-07-13T00:30:00.250999Z"], "00:30:00.25", 1),
            (&["2026-07-13T00:30:00.2Z"], "00:30:00.2", 100),
            (&["2026-07-14", "2026年7月14日"], "15:00:00", 86_400_000),
        ];
        for (texts, start, millis) in cases {
            let after =
                Moment::from(parse_instant(&format!("2026-07-13T{start}Z")).unwrap()) - TICK;
            let until = after + TimeDelta::milliseconds(millis);
            for text in texts {
                assert_eq!(read(text, Some("Asia/Tokyo")), Ok(Range { after, until }), "{text}");
            }
        }
    }

    #[test]
    fn a_change_of_the_clocks_is_not_guessed_at() {
        let berlin = Some("Europe/Berlin");
        assert_eq!(read("2026-10-25 02:30", berlin).unwrap().width(), TimeDelta::minutes(61));
        assert_eq!(read("2026-03-29 02:30", berlin), Err(Unreadable::SkippedByClocks));
        assert_eq!(read("2026-07-13 09:30", None), Err(Unreadable::NoZone));
    }

    #[test]
    fn doubtful_text_is_unreadable() {
        let texts = "|ago|前|yesterday|昨日|3週間前|1 month ago|-5分前|1.5 hours ago|1,000 seconds ago|\
                     in 5 minutes|5分後|5m 1h ago|99999999999 days ago|2000000000日前|\
                     13.07.26|12:00|2026-02-30|2026-07-13 12:00 PST8|2026-07-13 12:00+09:00 or so";
        for text in texts.split('|') {
            assert_eq!(read(text, Some("UTC")), Err(Unreadable::UnknownForm), "{text}");
        }
        for text in ["01/02/2026", "07/13/2026 12:00", "26/07/13"] {
            assert_eq!(read(text, Some("UTC")), Err(Unreadable::DayOrMonthFirst), "{text}");
        }
    }

    #[test]
    fn slack_widens_a_relative_range_but_only_the_standing_of_an_absolute_one() {
        let when = |text| When::read(text, noon(), MINUTE, None).unwrap();
        assert_eq!(when("5分前").range, read("5分前", None).unwrap().widen(MINUTE));
        let stamped = when("2026-07-13T11:59:30Z");
        assert_eq!(stamped.range.width(), SECOND);
        assert_eq!(stamped.against(Some(noon())), Standing::Boundary);
    }
}
