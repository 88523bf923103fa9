//! Finding a list's separator, its header and its columns.

use csv::StringRecord;

use crate::calendar::file::Fault;
use crate::calendar::file::written_date::{Written, is_midnight, weekday};
use crate::calendar::source::Column;
use crate::text::{sanitize, suggest};

/// Where several fit alike the earlier wins: a comma is also found inside dates and names.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// Enough rows to get past any title, and to show the layout.
const SAMPLE_ROWS: usize = 60;
/// A list of holidays has a handful.
const MAX_COLUMNS: usize = 256;

const DATE_WORDS: &[&str] = &[
    "date", "start", "from", "datum", "von", "fecha", "data", "日付", "月日", "開始", "日期",
    "날짜",
];
const END_WORDS: &[&str] = &["end", "until", "through", "bis", "ende", "fin", "終了"];
const LENGTH_WORDS: &[&str] = &["days", "duration", "tage", "日数", "天数"];
const TIME_WORDS: &[&str] = &["time", "時刻"];
const NAME_WORDS: &[&str] = &[
    "name",
    "holiday",
    "title",
    "subject",
    "description",
    "feiertag",
    "bezeichnung",
    "名",
    "内容",
];

pub(super) struct Row {
    pub(super) line: usize,
    pub(super) cells: StringRecord,
}

impl Row {
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default()
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// The rows that hold anything, cut at the separator that gives the most whole dates.
pub(super) fn rows(text: &str) -> Result<Vec<Row>, Fault> {
    let fit = |separator: &u8| {
        let sample: Vec<Row> = records(text, *separator).take(SAMPLE_ROWS).flatten().collect();
        let dated = sample.iter().filter(|row| row.cells.iter().any(is_whole_date));
        let cut = sample.iter().filter(|row| row.cells.len() > 1);
        std::cmp::Reverse((dated.count(), cut.count()))
    };
    let separator = SEPARATORS.into_iter().min_by_key(fit).unwrap_or(b',');
    let rows: Vec<Row> = records(text, separator).collect::<Result<_, _>>()?;
    // A quote that is never closed swallows the rows after it without a word.
    let swallowed = |line: &str| {
        line.split(char::from(separator)).any(is_whole_date) && line.contains(char::from(separator))
    };
    match rows.iter().find(|row| row.cells.iter().any(|cell| cell.lines().skip(1).any(swallowed))) {
        Some(row) => {
            Err(Fault::at(row.line, "a quote opens here and takes in the rows below; close it"))
        }
        None => Ok(rows),
    }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = Result<Row, Fault>> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let rows = reader.from_reader(text.as_bytes()).into_records().map(|record| {
        let cells = record.map_err(|error| Fault::whole(error.to_string()))?;
        // The reader places a record where the last one ended, before any empty lines.
        let line = cells.position().map_or(1, |at| {
            let rest = text.get(at.byte() as usize..).unwrap_or_default();
            at.line() as usize + rest.bytes().take_while(|byte| *byte == b'\n').count()
        });
        if cells.iter().skip(MAX_COLUMNS).any(|cell| !cell.is_empty()) {
            return Err(Fault::at(
                line,
                format!("it has over {MAX_COLUMNS} columns; list a day to a row"),
            ));
        }
        Ok(Row { line, cells })
    });
    let is_comment = |row: &Row| {
        row.cell(0).starts_with('#') && row.cell(0) != "#" && !is_marked_cell(row.cell(0))
    };
    rows.filter(move |row| !row.as_ref().is_ok_and(|row| row.filled() == 0 || is_comment(row)))
}

/// A row's number (`#1`) or a spreadsheet's error (`#REF!`, `#####`), which no comment is.
fn is_marked_cell(cell: &str) -> bool {
    cell[1..].parse::<u32>().is_ok()
        || cell.len() > 3 && cell.bytes().all(|byte| byte == b'#')
        || ["#N/A", "#REF!", "#VALUE!", "#NAME?", "#NUM!"].contains(&cell)
}

/// Which rows hold days, and which columns what.
pub(super) struct Layout<'a> {
    header: Option<&'a Row>,
    first_row: usize,
    pub(super) date: usize,
    /// The last day, where a row can be a range.
    pub(super) end: Option<usize>,
    /// The time of day at which the last day ends, as in Outlook's export.
    end_time: Option<usize>,
    name: Option<usize>,
}

impl<'a> Layout<'a> {
    pub(super) fn of(rows: &'a [Row], chosen: Option<&Column>) -> Result<Self, Fault> {
        let sample = &rows[..rows.len().min(SAMPLE_ROWS)];
        let date = match chosen {
            Some(Column::Number(number)) => number.get() - 1,
            Some(Column::Heading(heading)) => column_named(sample, heading)?,
            None => fullest_column(sample),
        };
        let first_row = first_row(rows, date)?;
        let header = first_row.checked_sub(1).map(|above| &rows[above]);
        let mut layout = Self { header, first_row, date, end: None, end_time: None, name: None };
        let headed = |test: &dyn Fn(&str) -> bool| {
            let mut headings = header?.cells.iter().enumerate();
            headings.position(|(column, heading)| column != date && test(heading))
        };
        // "To" counts only alone: a day that is "moved to" another is no range.
        let is_end =
            |heading: &str| heads(heading, END_WORDS) || heading.eq_ignore_ascii_case("to");
        let has_dates = |end: &usize| layout.data(rows).any(|row| looks_like_date(row.cell(*end)));
        // Last days that a spreadsheet turned into numbers or `#####` must be met, to be refused.
        let is_spoilt = |cell: &str| {
            cell.starts_with('#') || cell.parse::<u32>().is_ok_and(|number| number > 9999)
        };
        let has_spoilt = |end: &usize| layout.data(rows).any(|row| is_spoilt(row.cell(*end)));
        layout.end = headed(&is_end).filter(|end| has_dates(end) || has_spoilt(end));
        layout.end_time = headed(&|heading| is_end(heading) && heads(heading, TIME_WORDS));
        layout.name = headed(&|heading| heads(heading, NAME_WORDS) && !is_end(heading));
        if chosen.is_none() {
            layout.refuse_other_dates(rows)?;
            layout.refuse_lengths(rows, headed(&|heading| heads(heading, LENGTH_WORDS)))?;
        }
        Ok(layout)
    }

    /// The rows below the header, without any that repeat it.
    pub(super) fn data(&self, rows: &'a [Row]) -> impl Iterator<Item = &'a Row> {
        let header = self.header.map(|header| &header.cells);
        rows[self.first_row..].iter().filter(move |row| Some(&row.cells) != header)
    }

    /// Whether the row ends as its last date begins, so that this date is not part of it.
    pub(super) fn ends_at_midnight(&self, row: &Row) -> bool {
        self.end_time.is_some_and(|column| is_midnight(row.cell(column)))
    }

    pub(super) fn name(&self, row: &'a Row) -> &'a str {
        let is_name = |cell: &&str| {
            cell.contains(char::is_alphabetic) && weekday(cell).is_none() && !looks_like_date(cell)
        };
        self.name.map_or_else(
            || row.cells.iter().find(is_name).unwrap_or_default(),
            |name| row.cell(name),
        )
    }

    /// A second date in a row may be the day observed, the last of a range, or beside the point.
    fn refuse_other_dates(&self, rows: &'a [Row]) -> Result<(), Fault> {
        for row in self.data(rows).filter(|row| looks_like_date(row.cell(self.date))) {
            let mut others = (0..row.cells.len())
                .filter(|column| ![Some(self.date), self.end].contains(&Some(*column)));
            if let Some(other) = others.find(|column| names_a_day(row.cell(*column))) {
                let (first, second) = (self.date.min(other) + 1, self.date.max(other) + 1);
                let message = format!(
                    "columns {first} and {second} both hold dates; for a range head them `start` and \
                     `end`, or choose one, as in {{ path = \"…\", column = {first} }}"
                );
                return Err(Fault::at(row.line, message));
            }
        }
        Ok(())
    }

    /// A count of days may or may not take in weekends, so it cannot stand for a last day.
    fn refuse_lengths(&self, rows: &'a [Row], length: Option<usize>) -> Result<(), Fault> {
        let Some(length) = length.filter(|_| self.end.is_none()) else { return Ok(()) };
        let is_cut_short = |row: &&Row| {
            let count = row.cell(length).split(|c: char| !c.is_ascii_digit()).next();
            count.and_then(|count| count.parse::<u32>().ok()).is_some_and(|count| count > 1)
                && split_range(row.cell(self.date)).1.is_none()
        };
        let Some(row) = self.data(rows).find(is_cut_short) else { return Ok(()) };
        let message = format!(
            "column {} gives it several days, but it has one date; add a column `end`, or if each day \
             has its row, give the file as {{ path = \"…\", column = {} }}",
            length + 1,
            self.date + 1
        );
        Err(Fault::at(row.line, message))
    }
}

fn column_named(sample: &[Row], heading: &str) -> Result<usize, Fault> {
    let wanted = heading.trim().to_lowercase();
    let found = sample
        .iter()
        .find_map(|row| row.cells.iter().position(|cell| cell.to_lowercase() == wanted));
    found.ok_or_else(|| {
        let header = sample.iter().take_while(|row| !row.cells.iter().any(looks_like_date)).last();
        let headings: Vec<String> =
            header.iter().flat_map(|row| &row.cells).map(sanitize).collect();
        let fix = suggest(heading, headings.iter().map(String::as_str));
        Fault::whole(format!("it has no column `{}`; {fix}", sanitize(heading)))
    })
}

/// The leftmost of the columns with the most dates.
fn fullest_column(sample: &[Row]) -> usize {
    let width = sample.iter().map(|row| row.cells.len()).max().unwrap_or(0).min(MAX_COLUMNS);
    let count = |column: usize, test: fn(&str) -> bool| {
        sample.iter().filter(|row| test(row.cell(column))).count()
    };
    let fullness = |column: &usize| {
        let headed = count(*column, |cell| heads(cell, DATE_WORDS)) > 0;
        let dates = count(*column, is_whole_date);
        std::cmp::Reverse((dates, dates == 0 && headed))
    };
    (0..width).min_by_key(fullness).unwrap_or(0)
}

/// Where the days start. Whatever is above them is passed over, so a row that may be a day with a
/// spoilt date must count as a day, to be refused.
fn first_row(rows: &[Row], date: usize) -> Result<usize, Fault> {
    let dated = rows.iter().position(|row| looks_like_date(row.cell(date)));
    let above = &rows[..dated.unwrap_or(rows.len())];
    let is_header = |row: &Row| {
        heads(row.cell(date), DATE_WORDS) && !row.cell(date).contains(|c: char| c.is_ascii_digit())
    };
    // The header is as wide as a day's row. A later "Date to be announced" is a day in doubt.
    let width = dated.map_or(0, |first| rows[first].filled()).max(2);
    let full_header = above.iter().position(|row| is_header(row) && row.filled() >= width);
    if let Some(header) = full_header.or_else(|| above.iter().rposition(is_header)) {
        return Ok(header + 1);
    }
    let may_be_day = |row: &Row| {
        let cell = row.cell(date);
        let digits = cell.chars().filter(char::is_ascii_digit).count();
        let is_spoilt = digits > 0
            && (row.filled() > 1 || digits > 4 && cell.starts_with(|c: char| c.is_ascii_digit()));
        is_spoilt || row.cells.iter().any(is_whole_date)
    };
    let first = above.iter().rposition(|row| !may_be_day(row)).map_or(0, |title| title + 1);
    if first == rows.len() {
        return Err(Fault::whole(
            "no column of it holds dates; list a day to a row, like 2026-12-25,Christmas",
        ));
    }
    Ok(first)
}

/// Whether a heading has one of `words`: whole if it is written with spaces, else anywhere.
fn heads(cell: &str, words: &[&str]) -> bool {
    let cell = cell.to_lowercase();
    words.iter().any(|word| match word.is_ascii() {
        true => cell.split(|c: char| !c.is_alphabetic()).any(|part| part == *word),
        false => cell.contains(word),
    })
}

/// A cell's first date, and its second if it holds a range.
pub(super) fn split_range(cell: &str) -> (&str, Option<&str>) {
    let marks = ["..", "~", "〜", "～", " - ", " – ", " to "];
    let mut cuts = marks.into_iter().filter_map(|mark| cell.split_once(mark));
    let range = cuts.find(|(first, _)| Written::read(first).is_some());
    range.map_or((cell, None), |(first, last)| (first.trim(), Some(last.trim())))
}

fn looks_like_date(cell: &str) -> bool {
    written(cell).is_some()
}

fn is_whole_date(cell: &str) -> bool {
    matches!(written(cell), Some(Written::Certain(_) | Written::Numbers(_)))
}

/// A whole date, or one such as `July 3`. Two bare numbers are more often an amount.
fn names_a_day(cell: &str) -> bool {
    is_whole_date(cell) || looks_like_date(cell) && cell.contains(char::is_alphabetic)
}

fn written(cell: &str) -> Option<Written> {
    cell.contains(char::is_numeric).then(|| Written::read(split_range(cell).0)).flatten()
}
