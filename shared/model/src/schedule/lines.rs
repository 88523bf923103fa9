//! The key `schedule`: one cron line, or a list of them.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::cron::{Cron, sample_dates};

/// Every line is asked about every day that a walk passes.
const MAX_LINES: usize = 32;

/// A cron line, or a list of 1 to 32 of them. Lines that name the same instant give one slot.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct CronLines {
    lines: Arc<[Cron]>,
    /// No date has two times of day.
    one_time_a_date: bool,
}

/// A cron line (minute, hour, day of month, month, day of week), or a list of them.
///
/// - `0,30 9-17/2 * * *`: lists, ranges and steps. `20/15` is short for `20-59/15`.
/// - `0 9 * JAN,JUL MON-FRI`: names, in either letter case. Sunday is `0` or `7`.
/// - `0 9 L * *`: the last day of the month.
/// - `0 9 * * 5#2`, `0 9 * * 5L`: the second Friday, and the last Friday.
/// - `0 9 15W * *`, `0 9 LW * *`: the weekday nearest the 15th, and the month's last. These know no
///   holidays.
/// - `@hourly`, `@daily`, `@weekly`, `@monthly`, `@yearly`.
///
/// When both day fields are set, a day that matches either one counts. If one of them starts with
/// `*`, both must match. A line that never fires is an error.
///
/// When the clocks change, the rules are those of Debian's cron. A fixed time, such as `30 2 * *
/// *`, runs once: as the gap ends, or the first time that it comes. A line whose minute or hour
/// starts with `*` follows the clock: it does not run in a gap, and runs twice in a repeated hour.
#[derive(Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "write a cron line in quotes, or a list of them")]
enum Written {
    One(String),
    List(Vec<String>),
}

impl CronLines {
    /// A line that is given twice counts once.
    pub fn new(given: impl IntoIterator<Item = Cron>) -> Result<Self, String> {
        let mut lines: Vec<Cron> = Vec::new();
        for line in given {
            if !lines.contains(&line) {
                lines.push(line);
            }
            check_count(lines.len())?;
        }
        check_count(lines.len())?;
        let one_time_a_date = lines.iter().all(|line| line.times_a_day() == 1)
            && (agree_on_time(lines.iter())
                || sample_dates()
                    .all(|day| agree_on_time(lines.iter().filter(|it| it.names(day)))));
        Ok(Self { lines: lines.into(), one_time_a_date })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Cron> + Clone {
        self.lines.iter()
    }

    /// Whether any line names `date`.
    pub(super) fn names(&self, date: NaiveDate) -> bool {
        self.iter().any(|line| line.names(date))
    }

    /// Whether both name the same dates, however they are written.
    pub(super) fn has_same_days(&self, other: &Self) -> bool {
        self == other || sample_dates().all(|date| self.names(date) == other.names(date))
    }

    pub(super) fn is_one_line(&self) -> bool {
        self.lines.len() == 1
    }

    pub(super) fn has_one_time_a_date(&self) -> bool {
        self.one_time_a_date
    }

    /// In minutes from midnight, if every line has the same single one.
    pub(super) fn sole_time(&self) -> Option<u16> {
        let is_sole = self.one_time_a_date && agree_on_time(self.iter());
        self.lines[0].times().next().filter(|_| is_sole)
    }

    /// The times of day of all lines, ascending, each once.
    pub(super) fn times(&self) -> Vec<u16> {
        let mut times: Vec<u16> = self.iter().flat_map(Cron::times).collect();
        times.sort_unstable();
        times.dedup();
        times
    }

    /// The value of `schedule` in a configuration file.
    pub fn to_toml(&self) -> toml::Value {
        match self.clone().into() {
            Written::One(line) => line.into(),
            Written::List(lines) => lines.into(),
        }
    }
}

fn check_count(count: usize) -> Result<(), String> {
    match count {
        0 => Err("the list is empty; write a cron line, such as \"15 21 * * *\"".to_owned()),
        1..=MAX_LINES => Ok(()),
        _ => Err(format!("this has over {MAX_LINES} cron lines; join some with lists and ranges")),
    }
}

fn agree_on_time<'a>(lines: impl Iterator<Item = &'a Cron>) -> bool {
    let mut times = lines.map(|line| line.times().next());
    times.next().is_none_or(|first| times.all(|time| time == first))
}

impl From<Cron> for CronLines {
    fn from(line: Cron) -> Self {
        Self { one_time_a_date: line.times_a_day() == 1, lines: Arc::new([line]) }
    }
}

impl FromStr for CronLines {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        line.parse::<Cron>().map(Self::from)
    }
}

impl TryFrom<Written> for CronLines {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        match written {
            Written::One(line) => line.parse(),
            Written::List(lines) => {
                check_count(lines.len())?;
                Self::new(lines.iter().map(|line| line.parse()).collect::<Result<Vec<_>, _>>()?)
            }
        }
    }
}

/// One line is a plain string, which is how every ledger holds it.
impl From<CronLines> for Written {
    fn from(lines: CronLines) -> Self {
        match &*lines.lines {
            [line] => Self::One(line.to_string()),
            lines => Self::List(lines.iter().map(Cron::to_string).collect()),
        }
    }
}

impl schemars::JsonSchema for CronLines {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "CronLines".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Written::json_schema(generator)
    }
}

/// The order of the lines means nothing.
impl PartialEq for CronLines {
    fn eq(&self, other: &Self) -> bool {
        self.lines.len() == other.lines.len() && self.iter().all(|it| other.lines.contains(it))
    }
}

impl Eq for CronLines {}

impl fmt::Display for CronLines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.iter().map(Cron::as_str)).join("; "))
    }
}
