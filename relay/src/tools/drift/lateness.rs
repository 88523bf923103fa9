//! A set of delays, summed up and drawn.

use chrono::TimeDelta;
use serde::Serialize;
use shared::cli::table;

/// Each bar's label, and the seconds below which a delay belongs to it.
const BARS: [(&str, i64); 9] = [
    ("under 10s", 10),
    ("10s to 1m", 60),
    ("1m to 5m", 300),
    ("5m to 15m", 900),
    ("15m to 30m", 1800),
    ("30m to 1h", 3600),
    ("1h to 2h", 7200),
    ("2h to 4h", 14_400),
    ("4h or more", i64::MAX),
];
/// Two bars and their labels fit in 80 columns.
const BAR_WIDTH: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Lateness {
    pub(crate) count: usize,
    pub(crate) median_seconds: i64,
    pub(crate) p95_seconds: i64,
    pub(crate) worst_seconds: i64,
    #[serde(skip)]
    bars: [usize; BARS.len()],
}

impl Lateness {
    /// Percentiles are by nearest rank, so each is a delay that really happened.
    pub(crate) fn of(delays: impl IntoIterator<Item = TimeDelta>) -> Option<Self> {
        let mut seconds: Vec<i64> = delays.into_iter().map(|delay| delay.num_seconds()).collect();
        seconds.sort_unstable();
        let worst_seconds = *seconds.last()?;
        let rank = |percent: usize| seconds[(seconds.len() * percent).div_ceil(100) - 1];
        let mut bars = [0; BARS.len()];
        for delay in &seconds {
            bars[BARS.partition_point(|(_, below)| below <= delay)] += 1;
        }
        Some(Self {
            count: seconds.len(),
            median_seconds: rank(50),
            p95_seconds: rank(95),
            worst_seconds,
            bars,
        })
    }
}

/// One column of the plot.
pub(crate) struct Series<'a> {
    pub(crate) title: &'a str,
    pub(crate) lateness: Option<&'a Lateness>,
    pub(crate) never: usize,
}

impl Series<'_> {
    fn cells(&self) -> Vec<String> {
        let mut counts = self.lateness.map_or([0; BARS.len()], |lateness| lateness.bars).to_vec();
        counts.push(self.never);
        let most = counts.iter().copied().fold(1, usize::max);
        let cell = |count: usize| match count {
            0 => String::new(),
            _ => format!("{} {count}", "█".repeat((count * BAR_WIDTH).div_ceil(most))),
        };
        counts.into_iter().map(cell).collect()
    }
}

/// A histogram, with a second one beside it.
pub(crate) fn plot(first: &Series<'_>, second: Option<&Series<'_>>) -> String {
    let labels = BARS.iter().map(|(label, _)| *label).chain(["never"]);
    let (mut left, mut right) =
        (first.cells().into_iter(), second.into_iter().flat_map(Series::cells));
    let rows = labels.map(|label| {
        [label.to_owned(), left.next().unwrap_or_default(), right.next().unwrap_or_default()]
    });
    table(["late by", first.title, second.map_or("", |series| series.title)], rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let lateness = Lateness::of((1..=21).rev().map(TimeDelta::minutes)).unwrap();
        assert_eq!(
            (lateness.median_seconds, lateness.p95_seconds, lateness.worst_seconds),
            (660, 1200, 1260)
        );
        assert_eq!(lateness.bars, [0, 0, 4, 10, 7, 0, 0, 0, 0]);
        assert_eq!(Lateness::of([]), None);
    }
}
