//! The first and last day of each row.

use super::columns::Columns;
use super::row::{Row, Span};
use crate::calendar::file::builder::Fault;
use crate::calendar::file::written_date::{ORDERS, Written, split_range};
use crate::calendar::source::DateOrder;
use crate::text::sanitize;

/// Reads every row in the orders of day and month that make all of them real days.
pub(super) fn all(
    days: &[&Row],
    columns: &Columns,
    order: Option<DateOrder>,
) -> Result<Vec<Span>, Fault> {
    let mut orders = order.map_or(ORDERS.to_vec(), |order| vec![order]);
    let mut written = Vec::new();
    for row in days {
        let text = row.cell(columns.start);
        let end = columns.end.map(|end| row.cell(end)).filter(|end| !end.is_empty());
        let (first, last) = split_range(text).unwrap_or((text, end.unwrap_or(text)));
        let ends = (read(row, first)?, read(row, last)?);
        let fits = |order: &DateOrder| ends.0.until(ends.1, *order).is_some();
        orders.retain(fits);
        let text = if first == last { first.to_owned() } else { format!("{first}..{last}") };
        if orders.is_empty() {
            let why = match (ORDERS.iter().any(fits), order, ends) {
                (false, _, (Written::Short(..), Written::Short(..))) => {
                    "is not a whole date; write it like 2026-12-25"
                }
                (false, _, (Written::Short(..), _) | (_, Written::Short(..))) => {
                    "is a range in doubt; write both dates whole"
                }
                (false, ..) => "is not a day of the calendar; correct it",
                (true, Some(_), _) => {
                    "is not a date in the order that `date_order` gives; correct one of them"
                }
                (true, None, _) => {
                    "has its day and month in another order than the rows above; write all alike"
                }
            };
            let text = if end.is_none() { row.cell(columns.start) } else { &text };
            return Err(row.fault(format!("`{}` {why}", sanitize(text))));
        }
        written.push((row, text, ends));
    }
    let span = |(row, text, (first, last)): (&&Row, String, (Written, Written))| {
        let mut spans: Vec<Span> =
            orders.iter().filter_map(|order| first.until(last, *order)).collect();
        spans.dedup();
        if let [span] = spans[..] {
            return Ok(span);
        }
        let dates: Vec<_> =
            spans.iter().map(|span| span.0.format("%-d %B %Y").to_string()).collect();
        Err(row.fault(format!(
            "`{}` is ambiguous: it could be {}, and no other row settles it; write dates like 2026-12-25, \
             or give the file as {{ path = \"…\", date_order = \"dmy\" }} (or \"mdy\", \"ymd\")",
            sanitize(&text),
            dates.join(" or ")
        )))
    };
    written.into_iter().map(span).collect()
}

fn read(row: &Row, text: &str) -> Result<Written, Fault> {
    let why = match Written::read(text) {
        Some(Written::Unreadable(why)) => why,
        Some(written) => return Ok(written),
        None if text.is_empty() => {
            return Err(row.fault("this row has no date; add one, or remove the row"));
        }
        None if text.len() == 5 && text.parse::<u32>().is_ok() => {
            "is a spreadsheet's number for a day; format the column as dates, and save it again"
        }
        None => "is not a date; write it like 2026-12-25, or remove the row",
    };
    Err(row.fault(format!("`{}` {why}", sanitize(text))))
}
