//! An age, such as `44分前`, `2 weeks ago` or `3d`.

use chrono::TimeDelta;
use serde::Deserialize;

const SECOND: TimeDelta = TimeDelta::seconds(1);
const MINUTE: TimeDelta = TimeDelta::minutes(1);
const HOUR: TimeDelta = TimeDelta::hours(1);
const DAY: TimeDelta = TimeDelta::days(1);
const OLDEST: TimeDelta = TimeDelta::days(36_500);

/// How a feed cuts an age to whole units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Rounding {
    /// "1 hour ago" is from 60 minutes to 2 hours.
    #[default]
    Down,
    /// "1 hour ago" is from 30 minutes to 90, as with moment.js and Day.js.
    Nearest,
}

/// Feeds count months and years in different ways, so a unit has a least and a greatest length.
#[derive(Clone, Copy)]
struct Unit {
    least: TimeDelta,
    most: TimeDelta,
    /// How far below `least` a run of them can fall, as months do by February.
    shortfall: TimeDelta,
}

const fn exact(length: TimeDelta) -> Unit {
    Unit { least: length, most: length, shortfall: TimeDelta::zero() }
}

const fn days(least: i64, most: i64, shortfall: i64) -> Unit {
    let shortfall = TimeDelta::days(shortfall);
    Unit { least: TimeDelta::days(least), most: TimeDelta::days(most), shortfall }
}

const UNITS: [(Unit, &[&str]); 7] = [
    (exact(SECOND), &["秒", "s", "sec", "secs", "second", "seconds"]),
    (exact(MINUTE), &["分", "m", "min", "mins", "minute", "minutes"]),
    (exact(HOUR), &["時間", "h", "hr", "hrs", "hour", "hours"]),
    (exact(DAY), &["日", "d", "day", "days"]),
    (days(7, 7, 0), &["週間", "週", "w", "wk", "wks", "week", "weeks"]),
    (
        days(30, 31, 2),
        &["か月", "ヶ月", "ヵ月", "カ月", "ケ月", "箇月", "mo", "mos", "month", "months"],
    ),
    (days(365, 366, 0), &["年", "y", "yr", "yrs", "year", "years"]),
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

#[derive(Clone, Copy)]
pub(super) struct Age {
    /// The sum of its parts, and the last and smallest of their units.
    sum: Unit,
    last: Unit,
    /// How it was cut, if its words say so.
    told: Option<Told>,
}

#[derive(Clone, Copy)]
enum Told {
    Under,
    About,
}

impl Age {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut sum = exact(TimeDelta::zero());
        if JUST_NOW.contains(&text) {
            return Some(Self { sum, last: exact(MINUTE), told: Some(Told::Under) });
        }
        let text = text.strip_suffix("ago").or_else(|| text.strip_suffix('前')).unwrap_or(text);
        let about = text.strip_prefix("about ").or_else(|| text.strip_prefix('約'));
        let (mut rest, mut last) = (about.unwrap_or(text).trim(), None::<Unit>);
        while !rest.is_empty() {
            let (count, tail) =
                match ["a ", "an ", "one "].iter().find_map(|a| rest.strip_prefix(a)) {
                    Some(tail) => ("1", tail),
                    None => rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?),
                };
            let (word, tail) =
                tail.split_at(tail.find(|c: char| c.is_ascii_digit()).unwrap_or(tail.len()));
            let word = word.trim_matches([' ', ',', '.']);
            let (unit, _) = UNITS.into_iter().find(|(_, words)| words.contains(&word))?;
            if last.is_some_and(|last| last.least <= unit.least) {
                return None;
            }
            let count = count.parse().ok()?;
            sum.most += unit.most.checked_mul(count).filter(|length| *length <= OLDEST)?;
            sum.least += unit.least * count - unit.shortfall;
            (last, rest) = (Some(unit), tail);
        }
        Some(Self { sum, last: last?, told: about.map(|_| Told::About) })
    }

    /// The least that it can be, and what it is less than.
    pub(super) fn bounds(self, rounding: Rounding) -> (TimeDelta, TimeDelta) {
        let (halves_below, halves_above) = match (self.told, rounding) {
            (Some(Told::About), _) => (1, 2),
            (Some(Told::Under), _) | (None, Rounding::Down) => (0, 2),
            (None, Rounding::Nearest) => (1, 1),
        };
        let least = self.sum.least - self.last.least * halves_below / 2;
        (least.max(TimeDelta::zero()), self.sum.most + self.last.most * halves_above / 2)
    }
}
