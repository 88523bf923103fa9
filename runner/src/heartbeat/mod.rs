//! Heartbeats: telling a service outside GitHub that the batch is alive.

mod beat;
mod kintone;
mod ping;

use std::time::Duration;

pub(crate) use beat::{Beat, Pulse};
use futures_util::future::join_all;
pub(crate) use ping::Service;
use schemars::JsonSchema;
use serde::Deserialize;
use shared::alert::Undelivered;
use shared::config::{Problems, Section};
use shared::record::Environment;
use shared::secret::{ReadSecret, SecretSource, UrlSource};
use shared::text::{sanitize, suggest};

use crate::actions::base;

/// The waits before the second and the third try.
const BACKOFF: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

/// A monitor that is told of real runs, for each slot later than the last success.
///
/// It is tried three times. A failure is alerted, and changes neither the exit code nor the record.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum HeartbeatKeys {
    /// A GET at each success.
    Url(PingKeys),
    /// Healthchecks: start, success and failure, with the run's id.
    Healthchecks(PingKeys),
    /// An Uptime Kuma push monitor: success and failure.
    Kuma(PingKeys),
    /// Cronitor: start, success and failure, with the run's id.
    Cronitor(PingKeys),
    /// A record for each batch in a kintone app, updated at each success.
    ///
    /// Set a reminder on the deadline field, which each success moves on.
    Kintone(Box<kintone::Keys>),
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PingKeys {
    /// The address that the service gave for this check.
    url: UrlSource,
    /// The environments whose runs are told. The default is `["prod"]`.
    environments: Option<Vec<Environment>>,
    /// The batches whose runs are told. The default is all.
    batches: Option<Vec<String>>,
}

#[derive(Debug)]
pub(crate) struct Heartbeat {
    pub(crate) name: String,
    keys: HeartbeatKeys,
}

enum Target<'a> {
    Ping(Service, &'a PingKeys),
    Kintone(&'a kintone::Keys),
}

impl Heartbeat {
    pub(crate) fn parse(
        name: String,
        section: &Section,
        batches: &[String],
        problems: &mut Problems,
    ) -> Option<Self> {
        let heartbeat = Self { name, keys: section.parse(problems)? };
        let chosen = heartbeat.scope().1;
        for name in chosen.into_iter().flatten().filter(|name| !batches.contains(name)) {
            let fix = suggest(name, batches.iter().map(String::as_str));
            let message = format!("there is no batch `{}`; {fix}", sanitize(name));
            problems.push(section.problem("batches", message));
        }
        match heartbeat.target() {
            Target::Ping(..) if chosen.is_none() && batches.len() > 1 => {
                let message = "every batch pings this, so one can hide another's silence; \
                               choose with `batches`";
                problems.push(section.problem("", message).into_warning());
            }
            Target::Kintone(keys) if !keys.has_distinct_codes() => {
                problems.push(section.problem("fields", "give each part a field code of its own"));
            }
            _ => {}
        }
        Some(heartbeat)
    }

    fn target(&self) -> Target<'_> {
        match &self.keys {
            HeartbeatKeys::Url(keys) => Target::Ping(Service::Url, keys),
            HeartbeatKeys::Healthchecks(keys) => Target::Ping(Service::Healthchecks, keys),
            HeartbeatKeys::Kuma(keys) => Target::Ping(Service::Kuma, keys),
            HeartbeatKeys::Cronitor(keys) => Target::Ping(Service::Cronitor, keys),
            HeartbeatKeys::Kintone(keys) => Target::Kintone(keys),
        }
    }

    fn scope(&self) -> (Option<&[Environment]>, Option<&[String]>) {
        match self.target() {
            Target::Ping(_, keys) => (keys.environments.as_deref(), keys.batches.as_deref()),
            Target::Kintone(keys) => (keys.environments.as_deref(), keys.batches.as_deref()),
        }
    }

    pub(crate) fn secret_sources(&self) -> Vec<&SecretSource> {
        let (url, mut sources) = match self.target() {
            Target::Ping(_, keys) => (&keys.url, Vec::new()),
            Target::Kintone(keys) => (&keys.url, keys.credentials().collect()),
        };
        if let UrlSource::Kept(source) = url {
            sources.push(source);
        }
        sources
    }

    async fn send(&self, beat: &Beat<'_>) -> Result<(), Undelivered> {
        let (environments, batches) = self.scope();
        if !environments.unwrap_or(&[Environment::Prod]).contains(&beat.environment)
            || batches.is_some_and(|names| !names.iter().any(|name| name == beat.batch))
        {
            return Ok(());
        }
        match self.target() {
            Target::Ping(service, keys) => {
                let url = keys.url.read(base())?;
                with_retries(async || service.ping(&url, beat.pulse, Some(beat.entry)).await).await
            }
            Target::Kintone(keys) => with_retries(async || keys.send(beat).await).await,
        }
    }
}

/// Tells every heartbeat at once, and gives the failures by name.
pub(crate) async fn send_all<'a>(
    heartbeats: &'a [Heartbeat],
    beat: &Beat<'_>,
) -> Vec<(&'a str, Undelivered)> {
    let sends = heartbeats.iter().map(async |it| Some((&*it.name, it.send(beat).await.err()?)));
    join_all(sends).await.into_iter().flatten().collect()
}

/// Every heartbeat may be sent twice without harm.
pub(crate) async fn with_retries(
    send: impl AsyncFn() -> Result<(), Undelivered>,
) -> Result<(), Undelivered> {
    for wait in BACKOFF {
        match send().await {
            Err(failure) if !failure.permanent => tokio::time::sleep(wait).await,
            settled => return settled,
        }
    }
    send().await
}
