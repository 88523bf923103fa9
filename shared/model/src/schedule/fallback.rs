//! A rule in the cron dialect of a workflow's `schedule`.
//!
//! GitHub rejects the whole file over `L`, `#`, weekday 7 or `SAT-SUN`, so the lines are written
//! from what the rule means, in numbers. They may fire on more days than it has slots: a run that
//! finds no slot due does nothing.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use chrono::{Datelike, NaiveDate, TimeDelta};

use super::cron::{Cron, sample_dates};
use super::{CronLines, Rule, Schedule};

/// GitHub takes no line that fires more often.
const SHORTEST_GAP: TimeDelta = TimeDelta::minutes(5);

impl Rule {
    /// Lines that GitHub takes and that fire at every slot, in the rule's zone. There are none for
    /// slots under five minutes apart.
    pub fn fallback_lines(&self) -> Option<CronLines> {
        let lines = self.cron.iter().map(|line| {
            let gap = Schedule::every_day(line.clone(), self.zone.clone()).shortest_gap();
            // A shift can take a slot to any day.
            let days = if self.moves() { "* * *".to_owned() } else { day_fields(line) };
            format!("{} {days}", time_fields(line)).parse().ok().filter(|_| gap >= SHORTEST_GAP)
        });
        CronLines::new(lines.collect::<Option<Vec<Cron>>>()?).ok()
    }
}

fn time_fields(line: &Cron) -> String {
    let field = |values: BTreeSet<u32>, count: u32| {
        let is_step = |step: &usize| values.iter().copied().eq((0..count).step_by(*step));
        let step = (2..=count as usize / 3).find(is_step);
        step.map_or_else(|| list(&values, 0..=count - 1), |step| format!("*/{step}"))
    };
    let times = || line.times().map(u32::from);
    let minutes = field(times().map(|time| time % 60).collect(), 60);
    format!("{minutes} {}", field(times().map(|time| time / 60).collect(), 24))
}

/// The weekdays that are named throughout, and the days of the month that are named besides. Where
/// both fields are written, either is enough.
fn day_fields(line: &Cron) -> String {
    let weekday = |date: &NaiveDate| date.weekday().num_days_from_sunday();
    let (named, others): (Vec<_>, Vec<_>) = sample_dates().partition(|date| line.names(*date));
    let months: BTreeSet<u32> = named.iter().map(Datelike::month).collect();
    let mut weekdays = BTreeSet::from_iter(0..=6);
    for date in others.iter().filter(|date| months.contains(&date.month())) {
        weekdays.remove(&weekday(date));
    }
    let besides = named.iter().filter(|date| !weekdays.contains(&weekday(date)));
    let days = list(&besides.map(Datelike::day).collect(), 1..=31);
    if days == "*" && named.iter().any(|date| !weekdays.contains(&weekday(date))) {
        weekdays.clear();
    }
    format!("{days} {} {}", list(&months, 1..=12), list(&weekdays, 0..=6))
}

/// As in `1-5,20`; `*` for all values, or for none.
fn list(values: &BTreeSet<u32>, all: RangeInclusive<u32>) -> String {
    if values.is_empty() || values.iter().copied().eq(all) {
        return "*".to_owned();
    }
    let values = Vec::from_iter(values);
    let runs = values.chunk_by(|a, b| **a + 1 == **b).map(|run| match run {
        [first, _, .., last] => format!("{first}-{last}"),
        short => Vec::from_iter(short.iter().map(ToString::to_string)).join(","),
    });
    runs.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::zone::Zone;

    fn rule(line: &str) -> Rule {
        Schedule::every_day(line.parse::<Cron>().unwrap(), Zone::UTC).rule().clone()
    }

    #[test]
    fn a_line_is_written_in_numbers_and_fires_at_every_slot() {
        for (line, written) in [
            ("@daily", "0 0 * * *"),
            ("0 9 * * SAT-SUN", "0 9 * * 0,6"),
            ("0 /2 * * *", "0 */2 * * *"),
            ("*/60 */24 ? * 7", "0 0 * * 0"),
            ("*/5 9-17 * JUL MON-FRI", "*/5 9-17 * 7 1-5"),
            ("0 7 17 * 1-5", "0 7 17 * 1-5"),
            ("0 9 L * *", "0 9 28-31 * *"),
            ("0 9 15W * *", "0 9 14-16 * *"),
            ("0 9 * * 5#2", "0 9 8-14 * *"),
            ("0 9 29 2 *", "0 9 29 2 *"),
            ("0 9 * * 1,2#1,2#2,2#3,2#4,3#5", "0 9 * * *"),
        ] {
            let (rule, lines) = (rule(line), rule(line).fallback_lines().unwrap());
            assert_eq!(lines.to_string(), written);
            assert!(rule.sample_days().all(|date| lines.names(date)), "{line}");
        }
    }

    #[test]
    fn a_shift_needs_every_day_and_a_short_gap_cannot_be_said() {
        let shifted = Rule { offset: -1, ..rule("0 9 25 * *") };
        assert_eq!(shifted.fallback_lines().unwrap().to_string(), "0 9 * * *");
        assert_eq!(rule("*/2 * * * *").fallback_lines(), None);
    }
}
