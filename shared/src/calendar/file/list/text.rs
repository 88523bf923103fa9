//! CSV and its relatives, as rows.

use super::row::Row;
use crate::calendar::file::builder::Fault;
use crate::calendar::file::words::{Says, says};
use crate::calendar::file::written_date::is_whole;

/// Where several fit alike the earlier wins: a comma is also found inside dates and names.
const SEPARATORS: [u8; 4] = *b"\t;|,";

/// The rows that hold anything, cut at the separator that gives the most whole dates.
pub(super) fn rows(text: &str) -> Result<Vec<Row>, Fault> {
    let fit = |rows: &mut dyn Iterator<Item = Row>| {
        let sample: Vec<Row> = rows.take(super::row::SAMPLE_ROWS).collect();
        let dated = sample.iter().filter(|row| row.filled().any(is_whole)).count();
        (dated, sample.iter().filter(|row| row.cells.len() > 1).count())
    };
    let fits = SEPARATORS.map(|separator| (fit(&mut records(text, separator)), separator));
    let ((dated, _), separator) = fits.into_iter().rev().max_by_key(|fit| fit.0).unwrap_or(fits[0]);
    let spaced = || records(text, b'\t').map(cut_after_date);
    if fit(&mut spaced()).0 > 2 * dated {
        return Ok(spaced().collect());
    }
    let rows: Vec<Row> = records(text, separator).collect();
    // A quote that is never closed swallows the rows after it without a word.
    let separator = char::from(separator);
    let swallowed = |line: &str| line.contains(separator) && line.split(separator).any(is_whole);
    match rows.iter().find(|row| row.filled().any(|cell| cell.lines().skip(1).any(swallowed))) {
        Some(row) => Err(row.fault("a quote opens here and takes in the rows below; close it")),
        None => Ok(rows),
    }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true);
    // Text in memory, with rows of any length, gives the reader no cause to fail.
    let rows = reader.from_reader(text.as_bytes()).into_records().flatten().map(|cells| {
        // The reader places a record where the last one ended, before any empty lines.
        let line = cells.position().map_or(1, |at| {
            let rest = text.get(at.byte() as usize..).unwrap_or_default();
            at.line() as usize + rest.bytes().take_while(|byte| *byte == b'\n').count()
        });
        Row::new(line, &cells)
    });
    rows.filter(|row| !row.cells.is_empty() && !is_comment(row.cell(0)))
}

/// A heading (`#`), a row's number (`#1`) or a spreadsheet's error (`#REF!`, `#####`) is none.
/// Nor is `# Working Saturdays`, which changes what the rows below it mean.
fn is_comment(cell: &str) -> bool {
    cell.strip_prefix('#').is_some_and(|rest| {
        !["", "N/A", "REF!", "VALUE!", "NAME?", "NUM!"].contains(&rest)
            && rest.parse::<u32>().is_err()
            && says(rest) != Some(Says::Worked)
            && !(rest.len() > 2 && rest.bytes().all(|byte| byte == b'#'))
    })
}

/// `2026-12-25 Christmas Day`. A name with a number in it may be the rest of a range.
fn cut_after_date(row: Row) -> Row {
    let line = row.cells.join(" ");
    let cuts = line.match_indices(char::is_whitespace).take(12).map(|(at, _)| line.split_at(at));
    let cut = cuts
        .filter(|(date, name)| {
            is_whole(date) && !name.contains(char::is_numeric) && !name.starts_with(" to ")
        })
        .last();
    let cut = cut.filter(|_| !is_whole(&line));
    cut.map_or(Row::new(row.line, [&*line]), |(date, name)| {
        Row::new(
            row.line,
            [date.trim_end_matches([' ', '-']), name.trim_start_matches([' ', '-', '#'])],
        )
    })
}
