//! A list of days. Each format becomes rows, each column gets a role, and each row a verdict.

mod columns;
mod row;
mod span;
mod table;
mod text;
pub(super) mod tree;

use chrono::{Datelike, TimeDelta};
use serde_json::Value;

use self::columns::{Column, Columns, Role};
use self::row::{MAX_COLUMNS, NO_DATES, Row, Span};
use self::table::Table;
use super::builder::{Builder, Fault, PART_DAYS};
use super::words::{Heading, Says, Words, truth};
use super::written_date::is_midnight;
use crate::calendar::source::Reading;
use crate::text::sanitize;

/// A list with a row for most days of a month has working days in it too. A shorter run is a closure.
const TABLE_DAYS: i64 = 28;
const WEEKEND: &str =
    "this weekend day is listed as no holiday, and stays off; if it is worked, add it to `work`";

/// `tree` is the text's content, if that is JSON or YAML.
pub(super) fn read(
    text: &str,
    tree: Option<Value>,
    how: &Reading,
    listing: &mut Builder,
) -> Result<(), Fault> {
    let rows = match &tree {
        Some(tree) => tree::rows(tree, text, how.division.as_deref())?,
        None => text::rows(text)?,
    };
    if let Some(row) = rows.iter().find(|row| row.cells.len() > MAX_COLUMNS) {
        return Err(row.fault(format!("it has over {MAX_COLUMNS} columns; list a day to a row")));
    }
    let Table { header, mut days, dated_title } = match &tree {
        Some(_) => {
            Table { header: rows.first(), days: rows[1..].iter().collect(), dated_title: None }
        }
        None => Table::of(&rows),
    };
    if let Some(row) = dated_title {
        listing.warn(row.line, "this is above the header, so its date is not taken as a day off");
    }
    days.retain(|row| listing.keeps(how, &row.filled().collect::<Vec<_>>()));
    if days.is_empty() {
        let has_days = how.is_filtered() || header.is_some_and(|header| header.cells.len() > 1);
        return if has_days { Ok(()) } else { Err(Fault::whole(NO_DATES)) };
    }
    let mut columns = Columns::of(header, &days, how)?;
    let spans = span::all(&days, &columns, how.date_order)?;
    if header.is_none() && how.start.is_none() {
        check_top(&days, columns.start)?;
    }
    columns.assign(&days, &spans, how)?;
    for column in columns.all.iter().filter(|column| column.is_mixed_places()) {
        let warning = format!("every place in {column} counts; choose with `only` or `except`");
        listing.warn(days[0].line, &warning);
    }
    check_ends(&days, &spans, &columns, how, listing)?;
    let verdicts = days.iter().zip(&spans).map(|(row, span)| verdict(row, *span, &columns));
    let verdicts = verdicts.collect::<Result<Vec<_>, _>>()?;
    let is_table = is_table(&spans);
    if let Some(at) = verdicts.iter().position(Option::is_none).filter(|_| is_table) {
        let may_tell = columns.all.iter().filter(|is| is.role == Role::Text && is.values.len() > 1);
        let last = may_tell.max_by_key(|is| (Some(is.index) == columns.name, is.index));
        return Err(last.map_or_else(|| nearly_every_day(days[at], &columns), Column::unexplained));
    }
    // A table that marks the weekly rest as off means it when it leaves a weekend day unmarked.
    let off = verdicts.iter().filter(|verdict| **verdict == Some(Says::Off)).count();
    let marks_rest = is_table && off * 7 >= days.len();
    for ((row, (first, mut last)), verdict) in days.iter().zip(spans).zip(verdicts) {
        let at_midnight =
            |is: &Column| is.heading == Heading::EndTime && is_midnight(row.cell(is.index));
        if last > first && columns.all.iter().any(at_midnight) {
            last -= TimeDelta::days(1);
        }
        let remark = row.cell(columns.start).split(['(', ')']).nth(1).filter(|text| text.len() > 3);
        let name = columns.name.map(|name| row.cell(name)).or(remark).unwrap_or_default();
        match verdict.unwrap_or(Says::Off) {
            Says::Off => listing.add(first, last, &listing.reason(name)),
            Says::Worked => listing.add_worked(first, last),
            Says::Ordinary if marks_rest => listing.add_worked(first, last),
            Says::Ordinary if is_table || first.weekday().number_from_monday() < 6 => Ok(()),
            other => {
                listing.warn(row.line, if other == Says::Ordinary { WEEKEND } else { PART_DAYS });
                Ok(())
            }
        }
        .map_err(|why| row.fault(why))?;
    }
    match listing.days.worked.keys().find(|date| listing.days.off.contains_key(date)) {
        Some(date) => Err(Fault::whole(format!(
            "it gives {date} both as a day off and as worked; drop one of the rows with `except`"
        ))),
        None => Ok(()),
    }
}

/// What a row's cells say together. `off_when` comes first, then flags and kinds, then free text.
fn verdict(row: &Row, (first, last): Span, columns: &Columns) -> Result<Option<Says>, Fault> {
    let of = |roles: &[Role]| {
        let columns = columns.all.iter().filter(|column| roles.contains(&column.role));
        let mut said: Vec<_> = columns.filter_map(|is| Some((is.says(row)?, is))).collect();
        said.sort_by_key(|(says, _)| *says);
        said
    };
    let (marks, texts) = (of(&[Role::Flag, Role::Kind]), of(&[Role::Text, Role::Day]));
    let chosen = of(&[Role::Chosen]).pop();
    let all_day = columns.all.iter().find(|column| column.heading == Heading::AllDay);
    let all_day = all_day.and_then(|column| truth(row.cell(column.index)));
    let find = |wanted| marks.iter().chain(&texts).copied().find(|(says, _)| *says == wanted);
    let part = find(Says::PartDay)
        .filter(|(_, column)| all_day != Some(true) || Some(column.index) == columns.name);
    let said = chosen.or(marks.first().copied()).or(texts.last().copied());
    let (column, why) = match (said, part) {
        (Some((says @ (Says::Worked | Says::Ordinary), _)), _) => return Ok(Some(says)),
        _ if all_day == Some(false) && first == last => return Ok(Some(Says::PartDay)),
        (_, Some((_, column))) => (column, "closes only part of a day"),
        _ => match find(Says::Worked).or(said.filter(|(says, _)| *says == Says::Doubt)) {
            Some((_, column)) if chosen.is_none() => (column, "leaves in doubt which days are off"),
            _ => return Ok(said.map(|(says, _)| says)),
        },
    };
    let cell = sanitize(row.cell(column.index));
    Err(row.fault(format!(
        "`{cell}` in {column} {why}; to work on such days add `except = [{cell:?}]` to the file's \
         entry, or to take every row as a whole day off, `off_when = {{ column = {}, is = [\"*\", \"\"] }}`",
        column.index + 1
    )))
}

/// A bare date above days that all have names may be the day on which the list was written.
fn check_top(days: &[&Row], start: usize) -> Result<(), Fault> {
    let is_bare = |row: &&Row| row.filled().count() == 1;
    if days.len() < 3 || !is_bare(&days[0]) || days[1..].iter().any(is_bare) {
        return Ok(());
    }
    Err(days[0].fault(format!(
        "only this row has no name, so it may be the list's own date; if so add `except = [{:?}]` \
         to the file's entry, and if it is a day off, `start = {}`",
        sanitize(days[0].cell(start)),
        start + 1
    )))
}

fn is_table(spans: &[Span]) -> bool {
    let days: std::collections::BTreeSet<_> = spans.iter().map(|span| span.0).collect();
    let length =
        days.first().zip(days.last()).map_or(0, |(first, last)| (*last - *first).num_days());
    length + 1 >= TABLE_DAYS && days.len() as i64 * 3 > length * 2
}

fn nearly_every_day(row: &Row, columns: &Columns) -> Fault {
    row.fault(format!(
        "it has a row for nearly every day, and no column that tells the days off; if all are off, \
         add `off_when = {{ column = {}, is = \"*\" }}` to the file's entry",
        columns.start + 1
    ))
}

/// Refuses ranges that would come out too short or too long.
fn check_ends(
    days: &[&Row],
    spans: &[Span],
    columns: &Columns,
    how: &Reading,
    listing: &mut Builder,
) -> Result<(), Fault> {
    let start = columns.start + 1;
    let lasting =
        |days| spans.iter().filter(|(first, last)| (*last - *first).num_days() == days).count();
    let has = |heading| columns.all.iter().any(|column| column.heading == heading);
    if let Some(end) = columns.end.filter(|_| how.end.is_none() && !has(Heading::EndTime))
        && lasting(0) == 0
        && (lasting(1) * 2 > spans.len().max(2) || has(Heading::AllDay))
    {
        return Err(days[0].fault(format!(
            "no row ends on the day that it starts, so {} may hold the first day back at work; if so, \
             write the last day off there, and if not, add `end = {}` to the file's entry",
            columns.all[end],
            end + 1
        )));
    }
    for column in &columns.all {
        let number = column.index + 1;
        if column.role == Role::OtherDate && how.by_column && columns.end.is_none() {
            listing.warn(days[0].line, &format!(
                "the dates in {column} are not read; if they end ranges add `end = {number}`, and if \
                 not, write `start` for `column`"
            ));
        }
        // A count of days may or may not take in weekends, so it cannot stand for a last day.
        let is_cut = |(row, (first, last)): &(&&Row, &Span)| {
            let cell = row.cell(column.index);
            let mut numbers = cell.split(|c: char| !c.is_ascii_digit() && c != '.');
            let count = numbers.find_map(|count| count.parse::<f32>().ok()).unwrap_or(1.0);
            let is_length =
                || column.heading == Heading::Length || Words::of(cell).has("days|日間");
            (count.fract() > 0.0 || count != 1.0 && first == last) && is_length()
        };
        if column.role == Role::Text
            && how.start.is_none()
            && let Some((row, _)) = days.iter().zip(spans).find(is_cut)
        {
            return Err(row.fault(format!(
                "column {number} gives it several days or part of one, but its dates do not; add a \
                 column `end`, or if each row is whole as it is, add `start = {start}` to the file's entry"
            )));
        }
    }
    Ok(())
}
