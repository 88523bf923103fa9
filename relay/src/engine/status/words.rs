//! Phrases that the terminal and the page share.

use chrono::TimeDelta;
use relay_core::{Pause, SlotRow, Status};
use shared::time::{Span, Timestamp};

/// `3h 5m ago`, or `in 3h 5m`.
pub(crate) fn relative(at: Timestamp, now: Timestamp) -> String {
    match (at - now).num_seconds() {
        0 => "just now".to_owned(),
        ahead @ 1.. => format!("in {}", Span(TimeDelta::seconds(ahead))),
        behind => format!("{} ago", Span(TimeDelta::seconds(-behind))),
    }
}

pub(crate) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn status(status: Status) -> String {
    status.to_string().replace('_', " ")
}

/// `skipped: Marine Day`
pub(crate) fn what_happened(row: &SlotRow) -> String {
    let status = status(row.status());
    if row.note().is_empty() || row.note() == status {
        status
    } else {
        format!("{status}: {}", row.note())
    }
}

/// How long after its instant a slot was sent; empty if it was not.
pub(crate) fn lateness(row: &SlotRow) -> String {
    row.lateness().map(|late| Span(late).to_string()).unwrap_or_default()
}

/// `until 2026-07-13 00:00 Asia/Tokyo: stocktaking`
pub(crate) fn pause(pause: &Pause, show: impl Fn(Timestamp) -> String) -> String {
    let until = pause.until.map_or_else(|| "it is resumed".to_owned(), show);
    match &pause.reason {
        Some(reason) => format!("until {until}: {reason}"),
        None => format!("until {until}"),
    }
}
