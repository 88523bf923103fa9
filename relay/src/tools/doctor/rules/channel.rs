//! Can an alert get out?

use chrono::TimeDelta;
use shared::cli::Stop;
use shared::text;
use shared::time::{Span, Timestamp};

use crate::ledger::QueuedAlert;
use crate::tools::doctor::finding::{Check, Finding};

/// A day, less the wander of a daily timer.
const DEAD_AFTER: TimeDelta = TimeDelta::hours(23);

pub(in crate::tools::doctor) fn none() -> Finding {
    Check::new("channel.any", "").warning(
        "no alert channel is set, so alerts go only to standard error",
        "Add an [alerts.NAME] table, then: relay doctor --test-alerts",
    )
}

pub(in crate::tools::doctor) fn secrets(name: &str, read: Result<(), Stop>) -> Finding {
    let check = Check::new("channel.secrets", name);
    let Err(Stop { exit, message }) = read else { return check.ok("its secrets can be read") };
    let what =
        text!("this channel cannot send: {message}", "このチャネルは送信できません: {message}");
    let fix = text!(
        "Put the secret where [alerts.{name}] says, and where the timer can read it.",
        "[alerts.{name}] の指定どおり、タイマーから読める場所にシークレットを設定してください。"
    );
    check.failed(what, fix).exits(exit).alerted("unreadable")
}

/// `entries` are those that wait for the channel, oldest first.
pub(in crate::tools::doctor) fn outbox(
    name: &str,
    entries: &[QueuedAlert],
    now: Timestamp,
) -> Finding {
    let check = Check::new("channel.outbox", name);
    let stuck = entries.iter().find_map(|entry| Some((entry.written_at, entry.error.as_ref()?)));
    let Some((since, error)) = stuck else { return check.ok("no alert is stuck") };
    let (count, age) = (entries.len(), Span(now - since));
    let what = text!(
        "this channel has not taken an alert for {age}, and {count} wait: {error}",
        "このチャネルに {age} の間通知できず、{count} 件が滞留しています: {error}"
    );
    let fix = text!(
        "Fix [alerts.{name}] or its service; the alerts then arrive by themselves.",
        "[alerts.{name}] か送信先を修正してください。滞留中の通知は自動で届きます。"
    );
    match age.0 >= DEAD_AFTER {
        true => check.failed(what, fix).alerted("dead"),
        false => check.warning(what, fix),
    }
}
