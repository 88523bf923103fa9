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

use serde::{Deserialize, Serialize};

pub use channel::{Channel, ChannelConfig};
pub use channels::Channels;
pub use id::Id;
pub use undelivered::Undelivered;

use crate::text::{Language, Text};

/// One message. Its texts are plain; each channel escapes them and fits them to its own limits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alert {
    /// What happened, for programs: a stable word in `snake_case`, such as `dispatch_failed`.
    pub kind: String,
    /// What it happened to, such as `relay/daily`. A recovery has the topic of its trouble.
    pub topic: String,
    /// Whether this is good news that ends the topic's trouble.
    pub resolved: bool,
    /// One line.
    pub summary: Text,
    pub detail: Text,
    /// The next step.
    pub hint: Text,
    /// Slot ids. A long run of them is given by its first and last, and `detail` says so.
    pub slots: Vec<String>,
    /// The page to look at.
    pub link: Option<String>,
    /// The repeats that only this recovery names, for a channel whose recoveries carry no text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_back: Option<Box<Self>>,
}

impl Alert {
    /// Writes the alert to standard error, as one line.
    pub fn log(&self, language: Language) {
        let text = message::Message::new(self, language).text();
        let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
        // GitHub Actions obeys `##[` anywhere in a line of its log.
        let (kind, topic, line) =
            (&self.kind, &self.topic, lines.join(" | ").replace("##[", "## ["));
        if self.resolved {
            tracing::info!(kind, topic, "alert: {line}");
        } else {
            tracing::error!(kind, topic, "alert: {line}");
        }
    }
}
