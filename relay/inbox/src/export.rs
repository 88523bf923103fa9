//! Handing entries to a batch, as JSON Lines, or to a person, as CSV.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use shared::cli::Stop;
use unicode_normalization::UnicodeNormalization;

use super::range::Moment;
use super::store::{Cursor, Entry, List, Store};
use super::values::Members;

const FIXED_COLUMNS: [&str; 6] = ["cursor", "when", "after", "until", "fetched_at", "request"];
/// Past this, the names are data (ids, dates), and the table would be nearly all empty cells.
const MAX_NAMED_COLUMNS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// One JSON object a line
    Jsonl,
    /// For a spreadsheet: a column for each key part and each value
    Csv,
}

/// Writes the entries of `list` after `cursor`, holding one at a time.
pub fn export(
    store: &Store,
    list: List,
    cursor: Cursor,
    format: Format,
    mut out: impl Write,
) -> anyhow::Result<()> {
    match format {
        Format::Jsonl => store.entries(list, cursor, |entries| {
            for entry in entries {
                writeln!(out, "{}", serde_json::to_string(&entry?)?)?;
            }
            Ok(out.flush()?)
        }),
        // The header takes a pass of its own, which must see the same entries.
        Format::Csv => store.at_one_moment(|| {
            let columns = store.entries(list, cursor, named_columns)?;
            store.entries(list, cursor, |entries| write_csv(entries, &columns, out))
        }),
    }
}

fn named_columns(
    entries: &mut dyn Iterator<Item = anyhow::Result<Entry>>,
) -> anyhow::Result<BTreeSet<String>> {
    let mut columns = BTreeSet::new();
    for entry in entries {
        columns.extend(named_cells(&entry?)?.into_keys());
        anyhow::ensure!(
            columns.len() <= MAX_NAMED_COLUMNS,
            Stop::bad_input(format!(
                "the rows have over {MAX_NAMED_COLUMNS} names, too many for columns; use --format jsonl"
            ))
        );
    }
    Ok(columns)
}

fn write_csv(
    entries: &mut dyn Iterator<Item = anyhow::Result<Entry>>,
    columns: &BTreeSet<String>,
    mut out: impl Write,
) -> anyhow::Result<()> {
    // Without the mark, Excel reads Japanese in the system's old encoding.
    out.write_all("\u{feff}".as_bytes())?;
    // Quoted, text stays in its cell where a spreadsheet splits at semicolons.
    let mut csv =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
    let header = FIXED_COLUMNS.into_iter().chain(columns.iter().map(String::as_str));
    csv.write_record(header).map_err(io_error)?;
    let time = |at: Option<Moment>| at.map(|at| at.to_string()).unwrap_or_default();
    for entry in entries {
        let entry = entry?;
        let mut cells = named_cells(&entry)?;
        let fixed = [
            entry.cursor.to_string(),
            as_text(&entry.when.unwrap_or_default()),
            time(entry.after),
            time(entry.until),
            entry.fetched_at.to_string(),
            entry.request.unwrap_or_default(),
        ];
        let named = columns.iter().map(|column| cells.remove(column).unwrap_or_default());
        csv.write_record(fixed.into_iter().chain(named)).map_err(io_error)?;
    }
    Ok(csv.flush()?)
}

/// The caller tells a closed pipe from a full disk by the error's kind.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

fn named_cells(entry: &Entry) -> serde_json::Result<BTreeMap<String, String>> {
    let mut cells: BTreeMap<_, _> =
        entry.key.parts().map(|(name, part)| (format!("key.{name}"), as_text(part))).collect();
    let Members(values) =
        serde_json::from_str(entry.values.as_ref().map_or("{}", |raw| raw.get()))?;
    for (name, value) in values {
        let cell = match value.get() {
            "null" => String::new(),
            json if json.starts_with('"') => as_text(&serde_json::from_str::<String>(json)?),
            json => json.to_owned(),
        };
        cells.insert(format!("values.{name}"), cell);
    }
    Ok(cells)
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
fn as_text(text: &str) -> String {
    let is_formula = text.starts_with(['\t', '\r', '\n'])
        || matches!(text.trim_start().nfkc().next(), Some('=' | '+' | '-' | '@'));
    if is_formula { format!("'{text}") } else { text.to_owned() }
}
