//! One `[alerts.NAME]` table, of any kind.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::hmac;
use schemars::JsonSchema;
use serde::Deserialize;

use super::chatwork::Chatwork;
use super::discord::Discord;
use super::email::Email;
use super::google_chat::GoogleChat;
use super::kintone::Kintone;
use super::message::Message;
use super::ntfy::Ntfy;
use super::pagerduty::PagerDuty;
use super::slack::Slack;
use super::teams::Teams;
use super::web::{self, Service};
use super::webhook::Webhook;
use super::{Alert, Heard, Undelivered};
use crate::cli::Stop;
use crate::secret::{ReadSecret, SecretSource, UrlSource};
use crate::text::Language;
use crate::time::Timestamp;

/// For one try, whole: room for a mail server's slow greeting, or for ten paced messages.
const TRY_TIMEOUT: Duration = Duration::from_secs(25);

/// Two destinations share a hash once in four billion times, and it says too little to lead back to
/// a secret.
const HASH_BYTES: usize = 4;

/// Where alerts go.
///
/// A channel with a mistake is reported and left out, and the others still work. A message that is
/// too long loses detail first, and then goes on in up to ten messages. Text from GitHub or a task
/// never becomes a mention or markup. A try takes 25 seconds at most, and follows no redirect.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum ChannelConfig {
    /// Mail, by SMTP.
    ///
    /// - `smtp://` needs STARTTLS, on port 587 by default. On loopback, it uses port 25 and
    ///   STARTTLS if that is offered, unless `?tls=required` is added.
    /// - `smtps://` is TLS from the start, on port 465.
    /// - `smtp://…?tls=none` is plain text, on port 25. A local server with a self-signed
    ///   certificate needs it.
    ///
    /// In a password, write `/` as `%2F`, `#` as `%23`, `?` as `%3F` and `%` as `%25`. A letter
    /// counts as delivered if any recipient is accepted. Mail does not use `HTTPS_PROXY`.
    Email(Email),
    /// JSON, to a program of your own.
    ///
    /// The body has `kind`, `summary`, `detail`, `hint`, `slots`, `link`, `topic` and `resolved`.
    /// `topic` is what the alert is about, such as `relay/daily`, and `resolved` is true when its
    /// trouble ends. Later releases may add fields. Any 2xx counts as delivered.
    Webhook(Webhook),
    /// A Slack channel.
    Slack(Slack),
    /// A Discord channel.
    Discord(Discord),
    /// A Microsoft Teams channel or chat.
    ///
    /// The flow can still fail after it has taken the request.
    Teams(Teams),
    /// A Google Chat space.
    GoogleChat(GoogleChat),
    /// An ntfy topic.
    ///
    /// Anyone who knows an unprotected topic can read it, so keep it secret and hard to guess.
    Ntfy(Ntfy),
    /// A PagerDuty service: trouble opens an incident and a recovery resolves it.
    ///
    /// Repeats join the open incident. Resolve one by hand if its slot is never run.
    Pagerduty(PagerDuty),
    /// A Chatwork room.
    ///
    /// A token has full access to its account, so give the alerts an account of their own.
    Chatwork(Chatwork),
    /// A record in a kintone app for each failure.
    ///
    /// `fields` maps `summary`, `kind`, `topic`, `link` and `status` to text fields; `detail`,
    /// `hint`, `slots` and `message` to text areas; and `at` to a date and time. Only with `status`
    /// does a recovery add a record too. Do not use a Rich text field, which would read the text as
    /// HTML. The token works only after Update App.
    Kintone(Kintone),
}

/// What every kind has, under whatever keys.
struct Common<'a> {
    kind: &'static str,
    language: Option<Language>,
    url: Option<&'a UrlSource>,
    secrets: [Option<&'a SecretSource>; 2],
    route: Route<'a>,
}

enum Route<'a> {
    Web(&'a dyn Service),
    Email(&'a Email),
    Kintone(&'a Kintone),
}

impl ChannelConfig {
    #[rustfmt::skip]
    fn common(&self) -> Common<'_> {
        use Route::Web;
        let (kind, language, url, secrets, route) = match self {
            Self::Email(c) => ("email", c.language, Some(&c.url), [None, None], Route::Email(c)),
            Self::Webhook(c) => ("webhook", c.language, Some(&c.url), [c.token.as_ref(), c.secret.as_ref()], Web(c)),
            Self::Slack(c) => ("slack", c.language, Some(&c.url), [None, None], Web(c)),
            Self::Discord(c) => ("discord", c.language, Some(&c.url), [None, None], Web(c)),
            Self::Teams(c) => ("teams", c.language, Some(&c.url), [None, None], Web(c)),
            Self::GoogleChat(c) => ("google-chat", c.language, Some(&c.url), [None, None], Web(c)),
            Self::Ntfy(c) => ("ntfy", c.language, Some(&c.url), [c.token.as_ref(), None], Web(c)),
            Self::Pagerduty(c) => ("pagerduty", c.language, c.url.as_ref(), [Some(&c.routing_key), None], Web(c)),
            Self::Chatwork(c) => ("chatwork", c.language, c.url.as_ref(), [Some(&c.token), None], Web(c)),
            Self::Kintone(c) => ("kintone", c.language, Some(&c.url), [Some(&c.token), c.basic_auth.as_ref()], Route::Kintone(c)),
        };
        Common { kind, language, url, secrets, route }
    }
}

/// A channel that is ready to use. Its secrets are read anew at each try.
#[derive(Clone, Debug)]
pub struct Channel(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    name: String,
    config: ChannelConfig,
    language: Language,
    base: PathBuf,
}

impl Channel {
    pub(super) fn new(name: String, config: ChannelConfig, usual: Language, base: &Path) -> Self {
        let language = config.common().language.unwrap_or(usual);
        Self(Arc::new(Inner { name, config, language, base: base.to_owned() }))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn kind(&self) -> &'static str {
        self.0.config.common().kind
    }

    /// The variables and files that this channel reads.
    pub fn secret_sources(&self) -> Vec<&SecretSource> {
        let common = self.0.config.common();
        let url = match common.url {
            Some(UrlSource::Kept(source)) => Some(source),
            Some(UrlSource::Written(_)) | None => None,
        };
        url.into_iter().chain(common.secrets.into_iter().flatten()).collect()
    }

    /// Does all that comes before the network: can the secrets be read, and do they make sense?
    pub fn check_secrets(&self) -> Result<(), Stop> {
        self.prepare().map_err(|stop| Stop {
            message: format!("alerts.{}: {}", self.name(), stop.message),
            ..stop
        })
    }

    /// A mistake in what the file itself says, as opposed to the secrets that it points to.
    pub(super) fn mistake(&self) -> Option<Stop> {
        let is_written = !matches!(self.0.config.common().url, Some(UrlSource::Kept(_)));
        self.prepare().err().filter(|stop| is_written && stop.exit == crate::cli::Exit::BadInput)
    }

    fn prepare(&self) -> Result<(), Stop> {
        let base = &self.0.base;
        match self.0.config.common().route {
            Route::Web(service) => {
                service.requests(base, &Message::default(), Timestamp::default()).map(drop)
            }
            Route::Email(email) => email.check(base),
            Route::Kintone(kintone) => kintone.client(base).map(drop),
        }
    }

    /// Whether alerts on several topics may share a message. An incident or a record has one.
    pub fn folds_topics(&self) -> bool {
        !matches!(self.0.config, ChannelConfig::Pagerduty(_) | ChannelConfig::Kintone(_))
    }

    /// Whether this channel leads to one of those destinations.
    pub fn is_among(&self, heard: &Heard) -> bool {
        !heard.is_empty() && self.hash(&heard.salt).is_some_and(|hash| heard.by.contains(&hash))
    }

    /// Adds the destination that this channel leads to.
    pub fn add_to(&self, heard: &mut Heard) {
        heard.by.extend(self.hash(&heard.salt));
    }

    fn hash(&self, salt: &str) -> Option<String> {
        let key = hmac::Key::new(hmac::HMAC_SHA256, salt.as_bytes());
        let tag = hmac::sign(&key, self.destination().ok()?.join("\n").as_bytes());
        Some(tag.as_ref()[..HASH_BYTES].iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// All that decides who gets a message, whatever the channel is called.
    fn destination(&self) -> Result<Vec<String>, Stop> {
        let Inner { config, base, .. } = &*self.0;
        let read = |source: &SecretSource| source.read(base).map(|it| it.expose().to_owned());
        let place = match config {
            // A mail server's URL holds a password, and does not change who reads the mail.
            ChannelConfig::Email(email) => return Ok(email.addresses()),
            ChannelConfig::Webhook(it) => it.token.as_ref().map(read).transpose()?,
            ChannelConfig::Pagerduty(it) => Some(read(&it.routing_key)?),
            ChannelConfig::Ntfy(it) => it.topic.clone(),
            ChannelConfig::Chatwork(it) => Some(it.room.to_string()),
            ChannelConfig::Kintone(it) => Some(it.app.to_string()),
            ChannelConfig::Slack(_)
            | ChannelConfig::Discord(_)
            | ChannelConfig::Teams(_)
            | ChannelConfig::GoogleChat(_) => None,
        };
        let url = config.common().url.map(|url| url.read(base)).transpose()?;
        Ok([self.kind().to_owned()].into_iter().chain(url.map(String::from)).chain(place).collect())
    }

    /// One try, bounded in time.
    pub async fn deliver(&self, alert: &Alert, now: Timestamp) -> Result<(), Undelivered> {
        // First, so that the channel's own secrets are known and masked in the message.
        self.prepare()?;
        let (base, message) = (&self.0.base, &Message::new(alert, self.0.language));
        let delivery = async {
            match self.0.config.common().route {
                Route::Web(service) => web::deliver(service, base, message, now).await,
                Route::Email(email) => email.deliver(base, message, now).await,
                Route::Kintone(kintone) => kintone.deliver(base, message, now).await,
            }
        };
        tokio::time::timeout(TRY_TIMEOUT, delivery).await.unwrap_or_else(|_| {
            Err(Undelivered::transient(format!("no answer in {}s", TRY_TIMEOUT.as_secs())))
        })
    }
}
