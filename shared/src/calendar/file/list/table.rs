//! Which rows of a list are its title, its header, its days and its notes.

use std::cmp::Reverse;

use super::row::{MAX_COLUMNS, Row, SAMPLE_ROWS};
use crate::calendar::file::words::{Heading, Says, Words, heading, is_stamp, says};
use crate::calendar::file::written_date::{is_whole, looks_like_date, mentions_a_day};

pub(super) struct Table<'a> {
    pub(super) header: Option<&'a Row>,
    pub(super) days: Vec<&'a Row>,
    /// A row above the header that has a date where the days have theirs.
    pub(super) dated_title: Option<&'a Row>,
}

impl<'a> Table<'a> {
    pub(super) fn of(rows: &'a [Row]) -> Self {
        let rows = (0..).zip(rows).filter(|(at, row)| *at > SAMPLE_ROWS || !is_stamp(&row.text()));
        let mut rows: Vec<&Row> = rows.map(|(_, row)| row).collect();
        let sample = &rows[..rows.len().min(SAMPLE_ROWS)];
        let dates = |column| sample.iter().filter(|row| is_whole(row.cell(column))).count();
        let date = (0..MAX_COLUMNS).min_by_key(|column| Reverse(dates(*column))).unwrap_or(0);
        let mut dated = (0..rows.len()).filter(|at| looks_like_date(rows[*at].cell(date)));
        let (first, second) = (dated.next().unwrap_or(rows.len()), dated.next().unwrap_or(0));
        let width = rows.get(first).map_or(1, |row| row.filled().count().min(2));
        let is_wide = |at: &usize| rows[*at].filled().count() >= width;
        let known = |at: usize| rows[at].filled().map(heading).filter(|is| *is != Heading::Unknown);
        let heads_dates = |at: &usize| {
            known(*at).any(|is| is == Heading::Start)
                && !rows[*at].text().contains(char::is_numeric)
        };
        let above = (0..first.min(SAMPLE_ROWS)).filter(is_wide).filter(heads_dates);
        let mut below = (first + 1..second).filter(is_wide).filter(heads_dates);
        let header = (above.min_by_key(|at| Reverse(known(*at).count())))
            .or_else(|| below.find(|at| known(*at).count() >= width))
            .or_else(|| rows[..first].iter().rposition(|row| !may_be_day(row, date)));
        let top = header.map_or(0, |header| header + 1);
        let dated_title = rows.get(first).copied().filter(|_| first < top);
        let header = header.filter(is_wide).map(|at| rows[at]);
        while rows.len() > top && rows.pop_if(|row| is_note(row, date)).is_some() {}
        rows.drain(..top);
        rows.retain(|row| header.is_none_or(|header| header.cells != row.cells));
        Self { header, days: rows, dated_title }
    }
}

/// A title is passed over, so a row that may be a day with a spoilt date must stay, to be refused.
fn may_be_day(row: &Row, date: usize) -> bool {
    let digits = row.cell(date).chars().filter(char::is_ascii_digit).count();
    digits > 0 && row.filled().count() > 1
        || digits > 4 && row.cell(date).starts_with(|c: char| c.is_ascii_digit())
        || row.filled().any(is_whole)
}

/// A line below the days that names no day, and says nothing of work or hours.
fn is_note(row: &Row, date: usize) -> bool {
    let text = row.text();
    let is_marked = text.starts_with(['*', '＊', '※', '†', '注'])
        || Words::of(text.split([' ', ':', '：']).next().unwrap_or_default())
            .is("note|notes|source|total|備考|出典|合計|以上");
    let is_prose =
        row.cells.len() == 1 && (text.ends_with(['.', '。']) || date == 0 && text.len() > 15);
    let is_harmless = !mentions_a_day(&text) && says(&text).is_none_or(|says| says == Says::Off);
    is_stamp(&text) || (is_marked || is_prose) && is_harmless
}
