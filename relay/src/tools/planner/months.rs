//! Months drawn for the terminal, in plain ASCII so that they survive a pipe or a paste.

use chrono::{Datelike, Months, NaiveDate};
use shared::calendar::Day;
use shared::schedule::{Plan, Schedule};

pub(crate) const LEGEND: &str = "[ ] runs   < > runs, moved from another day   - day off   \
                                 ~ estimated day off   ! held   ? no data";
const WEEKDAYS: &str = " Mo  Tu  We  Th  Fr  Sa  Su";
const CELL: usize = 4;
const GRID: usize = 7 * CELL;

/// `count` months from that of `start`, each with its holidays and shifts listed beside it.
pub(crate) fn draw(schedule: &Schedule, start: NaiveDate, count: u32) -> String {
    let first = start.with_day(1).unwrap_or(start);
    let months = (0..count).filter_map(|index| first.checked_add_months(Months::new(index)));
    months.map(|first| month(schedule, first)).collect::<Vec<_>>().join("\n")
}

fn month(schedule: &Schedule, first: NaiveDate) -> String {
    let mut cells = vec![" ".repeat(CELL); first.weekday().num_days_from_monday() as usize];
    let mut notes = Vec::new();
    for date in first.iter_days().take(first.num_days_in_month().into()) {
        let (day, plan) = (schedule.day(date), schedule.plan(date));
        cells.push(cell(date, &day, plan.as_ref()));
        notes.extend(
            notes_on(date, &day, plan.as_ref()).map(|note| format!("{:2} {note}", date.day())),
        );
    }
    let mut grid = vec![WEEKDAYS.to_owned()];
    grid.extend(cells.chunks(7).map(<[String]>::concat));

    let mut lines = vec![format!("{:^GRID$}", first.format("%B %Y").to_string())];
    lines.extend((0..grid.len().max(notes.len())).map(|row| {
        let [left, right] =
            [&grid, &notes].map(|column| column.get(row).map_or("", String::as_str));
        format!("{left:GRID$}   {right}")
    }));
    lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

fn cell(date: NaiveDate, day: &Day, plan: Option<&Plan>) -> String {
    let (before, after) = match (plan, day) {
        (Some(&Plan::Runs { first, last, .. }), _) if (first..=last).contains(&date) => ('[', ']'),
        (Some(Plan::Runs { .. }), _) => ('<', '>'),
        (Some(Plan::Held(_)), _) => (' ', '!'),
        (_, Day::Off(reason)) if reason.estimated => (' ', '~'),
        (_, Day::Off(_)) => (' ', '-'),
        (_, Day::Uncovered) => (' ', '?'),
        (_, Day::Open(_)) => (' ', ' '),
    };
    format!("{before}{:2}{after}", date.day())
}

fn notes_on(date: NaiveDate, day: &Day, plan: Option<&Plan>) -> impl Iterator<Item = String> {
    let reason = match day {
        Day::Off(reason) if !reason.is_weekend() => Some(reason.to_string()),
        Day::Open(Some(reason)) => Some(reason.to_string()),
        _ => None,
    };
    let shift = match plan {
        Some(&Plan::Runs { first, last, .. }) if !(first..=last).contains(&date) => {
            let [from, to] = [first, last].map(|anchor| anchor.format("%a %-d %b"));
            let until = if first == last { String::new() } else { format!(" - {to}") };
            Some(format!("moved from {from}{until}"))
        }
        _ => None,
    };
    reason.into_iter().chain(shift)
}
