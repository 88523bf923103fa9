//! An alert on standard error.

use super::Alert;
use super::message::Message;
use crate::text::Language;

/// Writes the alert to standard error, as one line.
pub fn log(alert: &Alert, language: Language) {
    let text = Message::new(alert, language).text();
    let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
    // GitHub Actions obeys `##[` anywhere in a line of its log.
    let kind: &str = alert.kind.into();
    let (topic, line) = (&alert.topic, lines.join(" | ").replace("##[", "## ["));
    if alert.resolved {
        tracing::info!(kind, topic, "alert: {line}");
    } else {
        tracing::error!(kind, topic, "alert: {line}");
    }
}
