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
    use Status::*;
    let japanese = match status {
        Waiting => "送信待ち",
        Checking => "確認中",
        Sending => "送信中",
        Sent => "送信済み",
        Unknown => "送信結果不明",
        Refused => "送信拒否",
        GaveUp => "送信断念",
        Running => "実行中",
        Succeeded => "成功",
        Failed => "失敗",
        Cancelled => "キャンセル",
        NeverStarted => "未開始",
        Overdue => "時間超過",
        DryRun => "ドライラン",
        TurnedAway => "実行拒否",
        Skipped => "スキップ",
        Paused => "一時停止",
        Yielded => "schedule に委任",
        Missed => "未送信",
        Held => "保留",
    };
    match language {
        Language::En => status.to_string().replace('_', " "),
        Language::Ja => japanese.to_owned(),
    }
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
