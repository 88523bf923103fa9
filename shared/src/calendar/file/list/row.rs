//! A row of a list, whatever format it came in.

use chrono::NaiveDate;

use crate::calendar::file::builder::Fault;

/// Enough rows to get past any title, and to show the layout.
pub(super) const SAMPLE_ROWS: usize = 60;
/// A list of holidays has a handful.
pub(super) const MAX_COLUMNS: usize = 256;
pub(super) const NO_DATES: &str =
    "no column of it holds dates; list a day to a row, like 2026-12-25,Christmas";

/// The first and last day of a row.
pub(super) type Span = (NaiveDate, NaiveDate);

pub(super) struct Row {
    pub(super) line: usize,
    /// Up to the last that holds anything.
    pub(super) cells: Vec<String>,
}

impl Row {
    pub(super) fn new<'a>(line: usize, cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut cells: Vec<String> = cells.into_iter().map(|cell| cell.trim().into()).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        Self { line, cells }
    }

    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub(super) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    pub(super) fn text(&self) -> String {
        self.filled().collect::<Vec<_>>().join(" ")
    }

    pub(super) fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::at(self.line, message)
    }
}
