//! All the channels of one file.

use std::path::Path;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::Instant;

use super::log::log;
use super::{Alert, Channel, Undelivered};
use crate::config::{Problems, Section};
use crate::text::Language;
use crate::time::{Span, Timestamp};

/// The waits before the second and the third try of a broadcast.
const BACKOFF: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3)];
/// A broadcast starts no try later than this: its caller is about to exit.
const RETRY_WINDOW: Duration = Duration::from_secs(12);

/// The `[alerts.*]` tables of one file, in its order.
#[derive(Clone, Debug, Default)]
pub struct Channels {
    valid: Vec<Channel>,
    declared: Vec<String>,
    language: Language,
}

impl Channels {
    /// Takes `[alerts.*]` and the top-level `language` out of `root`. A channel with a mistake is
    /// reported and left out; the others work. A relative file starts at `base`.
    pub fn take(root: &mut Section, base: &Path, problems: &mut Problems) -> Self {
        let language = root.take_value("language", problems).unwrap_or_default();
        let mut channels = Self { language, ..Self::default() };
        for (name, section) in root.take_named("alerts", problems) {
            channels.declared.push(name.clone());
            let Some(config) = section.parse(problems) else { continue };
            let channel = Channel::new(name, config, language, base);
            match channel.mistake() {
                Some(mistake) => problems.push(section.problem("", mistake)),
                None => channels.valid.push(channel),
            }
        }
        channels
    }

    pub fn iter(&self) -> impl Iterator<Item = &Channel> {
        self.valid.iter()
    }

    pub fn get(&self, name: &str) -> Option<&Channel> {
        self.iter().find(|channel| channel.name() == name)
    }

    pub fn is_empty(&self) -> bool {
        self.valid.is_empty()
    }

    /// Whether the file has a table of this name, even one that was left out.
    pub fn declares(&self, name: &str) -> bool {
        self.declared.iter().any(|declared| declared == name)
    }

    /// The file's language. A channel may have its own.
    pub fn language(&self) -> Language {
        self.language
    }

    /// For callers with no outbox: sends to all channels at once, with a short retry, and gives
    /// the failures by channel. If no channel takes the alert, it goes to standard error.
    pub async fn broadcast(&self, alert: &Alert, now: Timestamp) -> Vec<(String, Undelivered)> {
        self.broadcast_noting(alert, now, |_| {}).await
    }

    /// The same, with a call of `taken` as soon as a channel has the alert.
    pub async fn broadcast_noting(
        &self,
        alert: &Alert,
        now: Timestamp,
        taken: impl Fn(&Channel),
    ) -> Vec<(String, Undelivered)> {
        let tries = self.iter().filter(|it| !it.is_among(&alert.heard)).map(async |channel| {
            let sent = deliver_with_retries(channel, alert, now).await;
            Some((channel.name().to_owned(), sent.map(|()| taken(channel)).err()?))
        });
        let failures: Vec<_> = join_all(tries).await.into_iter().flatten().collect();
        if failures.len() == self.valid.len() {
            log(alert, self.language);
        }
        failures
    }
}

async fn deliver_with_retries(
    channel: &Channel,
    alert: &Alert,
    now: Timestamp,
) -> Result<(), Undelivered> {
    let (start, mut backoff) = (Instant::now(), BACKOFF.into_iter());
    loop {
        let Err(failure) = channel.deliver(alert, now + start.elapsed()).await else {
            return Ok(());
        };
        let asked = Span(failure.retry_after.unwrap_or_default()).to_std();
        match backoff.next().map(|wait| wait.max(asked)) {
            Some(wait) if !failure.permanent && start.elapsed() + wait <= RETRY_WINDOW => {
                tokio::time::sleep(wait).await;
            }
            _ => return Err(failure),
        }
    }
}
