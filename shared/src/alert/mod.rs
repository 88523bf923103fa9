//! Telling a person: what an alert says, and the channels that carry it.
//!
//! An [`Alert`] becomes a `Message` in one language, which each kind of channel, in a file of its
//! own, turns into requests without any I/O. To add a kind that speaks HTTP, implement
//! `web::Service` and list it in [`ChannelConfig`].

mod channel;
mod channels;
mod chatwork;
mod discord;
mod email;
mod fit;
mod google_chat;
mod id;
pub mod kintone;
mod message;
mod ntfy;
mod pagerduty;
mod slack;
mod teams;
#[cfg(test)]
mod testing;
mod undelivered;
mod web;
mod webhook;

pub use channel::{Channel, ChannelConfig};
pub use channels::Channels;
pub use id::Id;
pub use model::alert::Alert;
pub use undelivered::Undelivered;

use crate::text::Language;

/// Writes the alert to standard error, as one line.
pub fn log(alert: &Alert, language: Language) {
    let text = message::Message::new(alert, language).text();
    let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
    // GitHub Actions obeys `##[` anywhere in a line of its log.
    let (kind, topic, line) = (&alert.kind, &alert.topic, lines.join(" | ").replace("##[", "## ["));
    if alert.resolved {
        tracing::info!(kind, topic, "alert: {line}");
    } else {
        tracing::error!(kind, topic, "alert: {line}");
    }
}
