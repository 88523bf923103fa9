//! How late recent slots were sent and started. The scale is logarithmic, since one retry takes a
//! thousand times as long as a sending. Places are percentages, so that text keeps its size.

use chrono::TimeDelta;
use relay_core::SlotRow;
use shared::text;
use shared::time::Span;
use shared::zone::Zone;

use super::locale::Locale;

/// The lines that the scale may have, in milliseconds.
const GRID: [i64; 8] = [1, 10, 100, 1000, 10_000, 60_000, 600_000, 3_600_000];
/// The scale reaches a second at least, so that a few milliseconds look as small as they are.
const LEAST_LINES: usize = 4;

pub(super) struct Plot {
    pub(super) grid: Vec<(f64, String)>,
    pub(super) sent: Vec<Point>,
    pub(super) started: Vec<Point>,
    pub(super) first: String,
    pub(super) last: String,
    /// The plot in a sentence.
    pub(super) summary: String,
}

pub(super) struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) title: String,
}

impl Plot {
    /// `rows` are oldest first. `None` if none of them was sent.
    pub(super) fn new(locale: Locale, zone: &Zone, rows: &[SlotRow]) -> Option<Self> {
        let rows: Vec<&SlotRow> = rows.iter().filter(|row| row.sent_at().is_some()).collect();
        let mut sorted: Vec<TimeDelta> = rows.iter().filter_map(|row| row.lateness()).collect();
        sorted.sort();
        let (worst, median) = (*sorted.last()?, sorted[sorted.len() / 2]);
        let highest = rows.iter().filter_map(|row| start_delay(row)).fold(worst, TimeDelta::max);
        let scale = Scale::reaching(highest.num_milliseconds());

        let series = |verb: &str, value: fn(&SlotRow) -> Option<TimeDelta>| {
            let point = |(index, row): (usize, &&SlotRow)| {
                let late = value(row)?;
                Some(Point {
                    x: percent((index as f64 + 0.5) / rows.len() as f64),
                    y: scale.y(late.num_milliseconds()),
                    title: format!(
                        "{}: {verb} {}",
                        locale.when(zone, row.slot.at),
                        locale.signed(late)
                    ),
                })
            };
            rows.iter().enumerate().filter_map(point).collect()
        };
        let line =
            |millis: &i64| (scale.y(*millis), Span(TimeDelta::milliseconds(*millis)).to_string());
        let [median, worst] = [median, worst].map(|late| locale.span(late));
        Some(Self {
            grid: scale.lines.iter().map(line).collect(),
            sent: series(locale.say("sent", "送信"), SlotRow::lateness),
            started: series(locale.say("started", "開始"), start_delay),
            first: locale.when(zone, rows.first()?.slot.at),
            last: locale.when(zone, rows.last()?.slot.at),
            summary: locale.pick(&text!(
                "Sent {median} after due at the median, {worst} at worst",
                "予定から送信まで: 中央値 {median}、最大 {worst}"
            )),
        })
    }
}

fn start_delay(row: &SlotRow) -> Option<TimeDelta> {
    Some(row.run().started_at? - row.slot.at)
}

struct Scale {
    lines: &'static [i64],
    top: i64,
}

impl Scale {
    fn reaching(millis: i64) -> Self {
        let count =
            (GRID.partition_point(|line| *line < millis) + 1).clamp(LEAST_LINES, GRID.len());
        Self { lines: &GRID[..count], top: GRID[count - 1].max(millis) }
    }

    /// From the top. What was early lies on the floor.
    fn y(&self, millis: i64) -> f64 {
        percent(1.0 - (millis.max(1) as f64).log(self.top as f64))
    }
}

fn percent(share: f64) -> f64 {
    (share * 1000.0).round() / 10.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_lateness_is_on_the_scale() {
        for highest in [-900_000, 0, 7, 1000, 1001, 3_600_000, 40 * 86_400_000] {
            let scale = Scale::reaching(highest);
            for millis in [-900_000, 0, highest / 2, highest] {
                assert!((0.0..=100.0).contains(&scale.y(millis)), "{millis} of {highest}");
            }
        }
        assert_eq!(Scale::reaching(5000).y(100), 50.0);
    }
}
