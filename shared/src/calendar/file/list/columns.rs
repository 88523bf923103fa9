//! A role for every column of a list. One that could change the meaning and has none is refused.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use chrono::Datelike;

use super::row::{Row, SAMPLE_ROWS, Span};
use crate::calendar::file::builder::Fault;
use crate::calendar::file::words::{Heading, Says, Words, heading, says, truth};
use crate::calendar::file::written_date::{
    self, has_hours, is_midnight, is_whole, names_a_day, weekday,
};
use crate::calendar::source::{self, Reading};
use crate::text::{sanitize, suggest};

/// A column of free text has more values than this, and a message shows no more.
const MOST_KINDS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The first or the last day.
    Day,
    OtherDate,
    /// Named by `off_when`.
    Chosen,
    /// A yes or a no, under a heading that says to what.
    Flag,
    /// Each cell is a word for a day off or a working day.
    Kind,
    Text,
    Aside,
}

pub(super) struct Column<'a> {
    pub(super) index: usize,
    title: &'a str,
    pub(super) heading: Heading,
    pub(super) role: Role,
    /// Each different cell, with the first row that has it and what it says.
    pub(super) values: BTreeMap<&'a str, (&'a Row, Option<Says>)>,
}

pub(super) struct Columns<'a> {
    pub(super) all: Vec<Column<'a>>,
    pub(super) start: usize,
    pub(super) end: Option<usize>,
    pub(super) name: Option<usize>,
    chosen: Option<usize>,
}

impl<'a> Columns<'a> {
    pub(super) fn of(
        header: Option<&'a Row>,
        days: &[&'a Row],
        how: &Reading,
    ) -> Result<Self, Fault> {
        let width = days.iter().chain(&header).map(|row| row.cells.len()).max().unwrap_or(0);
        let column = |index| {
            let title = header.map_or("", |header| header.cell(index));
            let values = days.iter().rev().map(|row| (row.cell(index), (*row, None))).collect();
            Column { index, title, heading: heading(title), role: Role::Aside, values }
        };
        let all: Vec<Column> = (0..width).map(column).collect();
        let find = |wanted: Option<_>| wanted.map(|wanted| find(&all, wanted)).transpose();
        let chosen = find(how.off_when.as_ref().map(|rule| &rule.column))?;
        let start = find(how.start.as_ref())?.map_or_else(|| first_day(&all, days), Ok)?;
        let others = || all.iter().filter(|column| column.index != start);
        let is_day = |cell: &str| cell.contains(|c: char| c.is_numeric() || c == '#');
        let end = others().find(|column| {
            column.heading == Heading::End
                && column.filled().any(|cell| is_whole(cell) || is_day(cell) && !cell.contains(':'))
        });
        let end = find(how.end.as_ref())?.or(end.map(|end| end.index));
        let names = others().filter(|column| column.may_be_names() && Some(column.index) != end);
        let name = names.min_by_key(|is| (is.heading != Heading::Name, Reverse(is.values.len())));
        let name = name.map(|name| name.index);
        Ok(Self { all, start, end, name, chosen })
    }

    /// Gives each of the other columns its role.
    pub(super) fn assign(
        &mut self,
        days: &[&Row],
        spans: &[Span],
        how: &Reading,
    ) -> Result<(), Fault> {
        let Self { start, end, name, chosen, .. } = *self;
        // A calendar program's export leaves most fields of most events empty.
        let is_export = self.all.iter().any(|column| column.heading == Heading::AllDay);
        for column in &mut self.all {
            let index = Some(column.index);
            let differs = |row: &&Row| ![row.cell(start), ""].contains(&row.cell(column.index));
            column.role = if index == chosen {
                Role::Chosen
            } else if index == Some(start) || index == end {
                Role::Day
            } else if column.heading == Heading::Stamp || !days.iter().any(differs) {
                Role::Aside
            } else if let Some(row) =
                column.row_with_date().or_else(|| column.row_with_last_day(start, days, spans))
            {
                how.start.as_ref().ok_or_else(|| two_dates(row, start, column.index))?;
                Role::OtherDate
            } else if index != name && column.is_weekday(days, spans) {
                Role::Aside
            } else {
                let varies = column.filled().count() > 1 || column.values.len() > 1 && !is_export;
                let role = column.role(varies, index == name, days, how);
                role.or(chosen.map(|_| Role::Text)).ok_or_else(|| column.unexplained())?
            };
            column.read_cells(how);
        }
        Ok(())
    }
}

fn find(all: &[Column], wanted: &source::Column) -> Result<usize, Fault> {
    let (found, name) = match wanted {
        source::Column::Number(number) => (all.get(number.get() - 1), number.to_string()),
        source::Column::Heading(name) => {
            let lower = name.trim().to_lowercase();
            (all.iter().find(|column| column.title.to_lowercase() == lower), sanitize(name))
        }
    };
    found.map(|column| column.index).ok_or_else(|| {
        let titles: Vec<String> = all.iter().map(|column| sanitize(column.title)).collect();
        let fix =
            suggest(&name, titles.iter().map(String::as_str).filter(|title| !title.is_empty()));
        Fault::whole(format!("it has no column `{name}`; {fix}"))
    })
}

/// The column with the most dates, of those whose heading does not speak against it.
fn first_day(all: &[Column], days: &[&Row]) -> Result<usize, Fault> {
    let rank = |column: &&Column| {
        let cells = || days.iter().take(SAMPLE_ROWS).map(|row| row.cell(column.index));
        let dates = cells().filter(|cell| written_date::looks_like_date(cell)).count();
        let is_other = matches!(column.heading, Heading::Stamp | Heading::End | Heading::Work);
        let whole = cells().filter(|cell| is_whole(cell)).count();
        (dates == 0, is_other, Reverse(whole), column.heading != Heading::Start)
    };
    match all.iter().min_by_key(rank).map(|column| (column, rank(&column))) {
        Some((column, (false, true, ..))) => Err(days[0].fault(format!(
            "its only dates are in {column}, which does not read as days off; if they are, add \
             `start = {}` to the file's entry",
            column.index + 1
        ))),
        Some((column, (false, ..) | (.., false))) => Ok(column.index),
        _ => Err(Fault::whole(super::row::NO_DATES)),
    }
}

fn two_dates(row: &Row, start: usize, other: usize) -> Fault {
    let (first, second) = (start.min(other), start.max(other));
    let [a, b] = [first, second].map(|column| sanitize(row.cell(column)));
    let (first, second) = (first + 1, second + 1);
    row.fault(format!(
        "columns {first} and {second} both hold dates (`{a}`, `{b}`); for first and last days off add `start = \
         {first}, end = {second}` to the file's entry, or if one column alone holds the days off, \
         `start = {first}` or `start = {second}`"
    ))
}

impl<'a> Column<'a> {
    fn filled(&self) -> impl Iterator<Item = &'a str> {
        self.values.keys().copied().filter(|cell| !cell.is_empty())
    }

    fn row_with_date(&self) -> Option<&'a Row> {
        let is_names = matches!(self.heading, Heading::Name | Heading::Off);
        let dated = self.filled().filter(|cell| is_whole(cell) || !is_names && names_a_day(cell));
        dated.map(|cell| self.values[cell].0).min_by_key(|row| row.line)
    }

    /// Numbers after the dates that are each a later day of the month may end ranges: `2026/8/10,14`.
    fn row_with_last_day(&self, start: usize, days: &[&Row], spans: &[Span]) -> Option<&'a Row> {
        let may_end = |(row, span): (&&Row, &Span)| {
            let cell = row.cell(self.index).trim_end_matches('日');
            cell.is_empty() || cell.parse::<u32>().is_ok_and(|day| day > span.0.day() && day <= 31)
        };
        let is_beside = self.heading == Heading::Unknown && self.index == start + 1;
        let first =
            self.filled().next().filter(|_| is_beside && days.iter().zip(spans).all(may_end));
        first.map(|cell| self.values[cell].0)
    }

    pub(super) fn is_mixed_places(&self) -> bool {
        self.heading == Heading::Place && self.role == Role::Text && self.values.len() > 1
    }

    /// In any language, a day of the week has one value for each, and another for every other.
    fn is_weekday(&self, days: &[&Row], spans: &[Span]) -> bool {
        let pairs =
            days.iter().zip(spans).map(|(row, span)| (row.cell(self.index), span.0.weekday()));
        let pairs: HashSet<_> = pairs.collect();
        let weekdays: HashSet<_> = pairs.iter().map(|(_, day)| day).collect();
        self.heading == Heading::Unknown
            && (3..days.len()).contains(&weekdays.len())
            && [weekdays.len(), self.values.len()] == [pairs.len(); 2]
    }

    fn may_be_names(&self) -> bool {
        use Heading::{Name, Note, Off, Unknown};
        let is_name = |cell: &str| {
            cell.contains(char::is_alphabetic) && weekday(cell).is_none() && truth(cell).is_none()
        };
        matches!(self.heading, Name | Note | Off | Unknown) && self.filled().any(is_name)
    }

    fn role(&self, varies: bool, is_name: bool, days: &[&Row], how: &Reading) -> Option<Role> {
        let all = |test: &dyn Fn(&str) -> bool| self.filled().all(test);
        let (count, has_blank) = (self.values.len(), self.values.contains_key(""));
        let is_flag = all(&|cell| truth(cell).is_some())
            && (!has_blank || all(&|cell| truth(cell) == Some(true)));
        let is_code = |cell: &str| {
            truth(cell).is_some()
                || cell.parse::<f32>().is_ok()
                || (!is_name || count * 3 <= days.len()) && cell.chars().count() == 1
        };
        let all_from =
            |least: u32| all(&|cell| cell.parse::<u32>().is_ok_and(|number| number >= least));
        let is_serial = count == days.len() && (self.index == 0 || count > MOST_KINDS);
        let is_id_or_year = !has_blank && !is_flag && all_from(if is_serial { 0 } else { 1900 });
        let is_known = |cell: &str| says(cell).is_some();
        let repeats = |times| count <= MOST_KINDS && count * times <= days.len() * 2;
        Some(match self.heading {
            Heading::Off | Heading::Work | Heading::AllDay if is_flag => Role::Flag,
            Heading::Aside => Role::Aside,
            Heading::Length => Role::Text,
            Heading::Kind | Heading::Off | Heading::Place
                if all(&is_known) && !(has_blank && varies) =>
            {
                Role::Kind
            }
            _ if all(&|cell| weekday(cell).is_some()) && count > 2 => Role::Aside,
            _ if !varies || all(&|cell| weekday(cell).is_some()) => Role::Text,
            Heading::Unknown if is_id_or_year => Role::Aside,
            Heading::Place if how.is_filtered() || how.start.is_some() => Role::Aside,
            Heading::Kind if how.is_filtered() => Role::Text,
            Heading::Kind | Heading::Work | Heading::AllDay => return None,
            Heading::Unknown if all(&is_known) && !has_blank && !is_name => Role::Kind,
            Heading::Unknown if all(&|cell| says(cell).is_some_and(|is| is != Says::Off)) => {
                Role::Text
            }
            _ if all(&is_code) => return None,
            Heading::Off | Heading::Unknown if !is_name && (repeats(3) || count == 2) => {
                return None;
            }
            Heading::Unknown if !self.title.is_empty() && count < 4 && repeats(6) => return None,
            _ => Role::Text,
        })
    }

    fn read_cells(&mut self, how: &Reading) {
        // China's published lists give the weekend days that are worked as `isOffDay: false`.
        let is_swap = Words::of(self.title).is("is off day");
        let in_text = |cell: &str| match says(cell) {
            _ if is_midnight(cell)
                || cell.starts_with("23:59")
                || cell.starts_with("11:59") && cell.ends_with("PM") =>
            {
                None
            }
            _ if has_hours(cell) => Some(Says::PartDay),
            None | Some(Says::Off) if written_date::points_to_a_day(cell) => Some(Says::Doubt),
            said => said,
        };
        for (cell, (_, said)) in &mut self.values {
            *said = match (self.role, self.heading, truth(cell).unwrap_or(false)) {
                (Role::Aside | Role::OtherDate, ..) | (Role::Flag, Heading::AllDay, _) => None,
                (Role::Chosen, ..) if how.is_off(cell) => Some(Says::Off),
                (Role::Chosen, ..) => {
                    says(cell).filter(|is| *is == Says::Worked).or(Some(Says::Ordinary))
                }
                (Role::Flag, Heading::Work, false) | (Role::Flag, Heading::Off, true) => {
                    Some(Says::Off)
                }
                (Role::Flag, Heading::Off, false) if !is_swap => Some(Says::Ordinary),
                (Role::Flag, ..) => Some(Says::Worked),
                (Role::Day, ..) => cell.find(['(', '（']).and_then(|at| says(&cell[at..])),
                (Role::Kind | Role::Text, ..) => in_text(cell),
            };
        }
    }

    pub(super) fn says(&self, row: &Row) -> Option<Says> {
        self.values.get(row.cell(self.index))?.1
    }

    /// The refusal for a column that may tell days off from other days.
    pub(super) fn unexplained(&self) -> Fault {
        let mut values: Vec<_> = self.values.iter().collect();
        values.sort_by_key(|(_, (row, _))| row.line);
        let shown: Vec<String> =
            values.iter().take(MOST_KINDS).map(|(cell, _)| sanitize(cell)).collect();
        values[values.len().min(2) - 1].1.0.fault(format!(
            "{self} may tell which rows are days off, and its values ({shown:?}) are not understood; \
             add `off_when = {{ column = {}, is = [\"…\"] }}` to the file's entry, with each value \
             that means a day off, or with `is = [\"*\", \"\"]` if every row is one",
            self.index + 1,
        ))
    }
}

impl std::fmt::Display for Column<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "column {}", self.index + 1)?;
        if self.title.is_empty() { Ok(()) } else { write!(f, " (`{}`)", sanitize(self.title)) }
    }
}
