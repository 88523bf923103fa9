//! Phrases that the terminal and the page share.

use chrono::TimeDelta;
use relay_core::{Pause, SlotRow, Status};
use shared::text;
use shared::text::{Language, Text};
use shared::time::{Span, Timestamp};

/// `3h 5m ago`, or `in 3h 5m`.
pub(crate) fn relative(at: Timestamp, now: Timestamp, language: Language) -> String {
    let seconds = (at - now).num_seconds();
    let span = span(TimeDelta::seconds(seconds.abs()), language);
    let text = match seconds {
        0 => text!("just now", "たった今"),
        1.. => text!("in {span}", "{span}後"),
        _ => text!("{span} ago", "{span}前"),
    };
    text.pick(language)
}

/// `3h 5m`
pub(crate) fn span(length: TimeDelta, language: Language) -> String {
    const UNITS: [(&str, &str); 6] =
        [("ms", "ミリ秒"), ("d", "日"), ("h", "時間"), ("m", "分"), ("s", "秒"), (" ", "")];
    let english = Span(length).to_string();
    match language {
        Language::En => english,
        Language::Ja => UNITS.iter().fold(english, |text, (en, ja)| text.replace(en, ja)),
    }
}

/// `2 jobs`. Japanese needs no plural.
pub(crate) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn status(status: Status, language: Language) -> String {
    status.words().pick(language)
}

/// Why a slot stands as it does; often empty.
pub(crate) fn note(row: &SlotRow, language: Language) -> String {
    Text::of_note(row.note()).pick(language)
}

/// `skipped: Marine Day`
pub(crate) fn what_happened(row: &SlotRow, language: Language) -> String {
    let says_no_more = row.note().is_empty() || row.note() == status(row.status(), Language::En);
    let status = status(row.status(), language);
    if says_no_more { status } else { format!("{status}: {}", note(row, language)) }
}

/// How long after its instant a slot was sent; empty if it was not.
pub(crate) fn lateness(row: &SlotRow) -> String {
    row.lateness().map(|late| Span(late).to_string()).unwrap_or_default()
}

/// `until 2026-07-13 00:00 Asia/Tokyo: stocktaking`
pub(crate) fn pause(
    pause: &Pause,
    show: impl Fn(Timestamp) -> String,
    language: Language,
) -> String {
    let until = match pause.until.map(show) {
        Some(until) => text!("until {until}", "{until} まで"),
        None => text!("until it is resumed", "再開されるまで"),
    };
    match &pause.reason {
        Some(reason) => format!("{}: {reason}", until.get(language)),
        None => until.pick(language),
    }
}

/// `the slot of 2026-07-13 03:00 UTC waits for extract@… (running), until 2026-07-13 15:00 UTC`
pub(crate) fn blocked(
    row: &SlotRow,
    show: impl Fn(Timestamp) -> String,
    language: Language,
) -> String {
    let (due, until) = (show(row.slot.at), row.wake_at().map(&show).unwrap_or_default());
    let needs = row.needs().describe().pick(language);
    let note = match needs.is_empty() {
        true => note(row, language),
        false => text!("waits for {needs}", "{needs} を待っています").pick(language),
    };
    text!("the slot of {due} {note}, until {until}", "{due} のスロットは {note}（{until} まで）")
        .pick(language)
}
