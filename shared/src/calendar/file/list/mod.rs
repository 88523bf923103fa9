//! A list of days saved from a spreadsheet or typed: Japan's Cabinet Office CSV, or a company's own.

mod layout;

use chrono::NaiveDate;

use self::layout::{Layout, Row};
use super::written_date::{ORDERS, Written};
use super::{Builder, Fault};
use crate::calendar::source::{DateOrder, Reading};
use crate::text::sanitize;

/// One date in the file, not yet read in any order.
#[derive(Clone, Copy)]
struct Cell<'a> {
    line: usize,
    text: &'a str,
    written: Written,
}

pub(super) fn read(text: &str, reading: &Reading, listing: &mut Builder) -> Result<(), Fault> {
    let rows = layout::rows(text)?;
    let layout = Layout::of(&rows, reading.column.as_ref())?;
    let kept =
        layout.data(&rows).filter(|row| reading.keeps(&row.cells.iter().collect::<Vec<_>>()));
    let ranges =
        kept.map(|row| Ok((row, range(row, &layout)?))).collect::<Result<Vec<_>, Fault>>()?;
    let cells = ranges.iter().flat_map(|(_, ends)| *ends);
    let orders = possible_orders(cells, reading.date_order)?;
    for (row, [first, last]) in ranges {
        let reason = listing.reason(layout.name(row));
        let (first, last) = (first.date(&orders)?, last.date(&orders)?);
        let eve = last.pred_opt().filter(|eve| *eve >= first && layout.ends_at_midnight(row));
        let added = listing.add(first, eve.unwrap_or(last), &reason);
        added.map_err(|why| Fault::at(row.line, why))?;
    }
    Ok(())
}

/// A row's first and last day, from one cell or two.
fn range<'a>(row: &'a Row, layout: &Layout) -> Result<[Cell<'a>; 2], Fault> {
    let text = row.cell(layout.date);
    let (first, last) = layout::split_range(text);
    let last = last.or(layout.end.map(|end| row.cell(end)).filter(|end| !end.is_empty()));
    let first = Cell::read(row.line, first)?;
    Ok([first, last.map_or(Ok(first), |last| Cell::read(row.line, last))?])
}

/// The orders in which every date of the file is a real day.
fn possible_orders<'a>(
    cells: impl Iterator<Item = Cell<'a>>,
    configured: Option<DateOrder>,
) -> Result<Vec<DateOrder>, Fault> {
    let mut orders = configured.map_or(ORDERS.to_vec(), |order| vec![order]);
    for cell in cells {
        orders.retain(|order| cell.written.in_order(*order).is_some());
        if orders.is_empty() {
            let in_another = ORDERS.into_iter().any(|order| cell.written.in_order(order).is_some());
            return Err(cell.fault(match (in_another, configured) {
                (false, _) => "is not a day of the calendar; correct it",
                (true, Some(_)) => {
                    "is not a date in the order that `date_order` gives; correct one of them"
                }
                (true, None) => {
                    "has its day and month in another order than the rows above; write all alike"
                }
            }));
        }
    }
    Ok(orders)
}

impl<'a> Cell<'a> {
    fn read(line: usize, text: &'a str) -> Result<Self, Fault> {
        let why = match Written::read(text) {
            Some(Written::Unreadable(why)) => why,
            Some(written) => return Ok(Self { line, text, written }),
            None if text.is_empty() => {
                return Err(Fault::at(line, "this row has no date; add one, or remove the row"));
            }
            None if text.len() == 5 && text.parse::<u32>().is_ok() => {
                "is a spreadsheet's number for a day; format the column as dates, and save it again"
            }
            None => "is not a date; write it like 2026-12-25, or remove the row",
        };
        Err(Fault::at(line, format!("`{}` {why}", sanitize(text))))
    }

    fn date(self, orders: &[DateOrder]) -> Result<NaiveDate, Fault> {
        let mut dates: Vec<_> =
            orders.iter().filter_map(|order| self.written.in_order(*order)).collect();
        dates.dedup();
        if let [date] = dates[..] {
            return Ok(date);
        }
        let dates: Vec<String> =
            dates.iter().map(|date| date.format("%-d %B %Y").to_string()).collect();
        Err(self.fault(&format!(
            "is ambiguous: it could be {}, and no other row settles it; write dates like 2026-12-25, \
             or give the file as {{ path = \"…\", date_order = \"dmy\" }} (or \"mdy\", \"ymd\")",
            dates.join(" or ")
        )))
    }

    fn fault(self, why: &str) -> Fault {
        Fault::at(self.line, format!("`{}` {why}", sanitize(self.text)))
    }
}
