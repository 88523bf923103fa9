//! kintone: a record for each failure, and the [`Client`] that heartbeats use too.

mod client;

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

pub use client::{Access, Client, Fields, MAX_KEY_CHARS};

use super::message::Message;
use super::{Id, Undelivered};
use crate::cli::Stop;
use crate::secret::{SecretSource, UrlSource};
use crate::text::Language;
use crate::time::Timestamp;
use crate::time::iso;

/// Of one record's text. kintone takes more, but nobody would read it in a form.
const MAX_BYTES: usize = 64_000;
/// How long reading a new record back may take.
const LOOK_BACK: std::time::Duration = std::time::Duration::from_secs(3);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kintone {
    /// The domain, such as `https://acme.cybozu.com`.
    pub(super) url: UrlSource,
    /// The app's number.
    app: Id,
    /// An API token that may add records.
    pub(super) token: SecretSource,
    /// The number of the guest space that the app is in.
    guest_space: Option<Id>,
    /// `user:password`, for a domain behind Basic authentication.
    pub(super) basic_auth: Option<SecretSource>,
    /// The field code for each part of an alert that the app keeps.
    fields: BTreeMap<Part, String>,
    /// The language of this channel, if not that of the file.
    pub(super) language: Option<Language>,
}

/// What a field of the app can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Part {
    Summary,
    Detail,
    Hint,
    Slots,
    Link,
    /// All of the above as one text.
    Message,
    Kind,
    Topic,
    /// When the alert was delivered.
    At,
    /// `failed` or `resolved`.
    Status,
}

impl Kintone {
    pub(super) fn client(&self, base: &Path) -> Result<Client, Stop> {
        let codes = self.record(&Message::default(), Timestamp::default());
        if codes.is_empty() || codes.contains_key("") || codes.len() < self.fields.len() {
            return Err(Stop::bad_input(
                r#"`fields` needs a field code of its own for each part, as in { summary = "title", detail = "body" }"#,
            ));
        }
        let access = Access {
            url: &self.url,
            app: self.app,
            token: &self.token,
            guest_space: self.guest_space,
            basic_auth: self.basic_auth.as_ref(),
        };
        Client::new(access, base)
    }

    pub(super) async fn deliver(
        &self,
        base: &Path,
        message: &Message,
        now: Timestamp,
    ) -> Result<(), Undelivered> {
        let client = self.client(base)?;
        // With nothing to tell them apart by, a recovery would be counted as one more failure.
        if message.resolved && !self.fields.contains_key(&Part::Status) {
            return Ok(());
        }
        for part in message.fit(|part| part.text().len() <= MAX_BYTES) {
            let id = client.add(&self.record(&part, now)).await?;
            // The record is in; a slow look at it must not have it sent again.
            let _ = tokio::time::timeout(LOOK_BACK, self.warn_of_unknown_codes(&client, id)).await;
        }
        Ok(())
    }

    /// kintone drops an unknown field without a word. The token need not be allowed to look.
    async fn warn_of_unknown_codes(&self, client: &Client, id: Id) {
        let codes: Vec<&str> = self.fields.values().map(String::as_str).collect();
        if let Ok(Some(kept)) = client.read("$id", &id.to_string(), &codes).await {
            for code in codes.into_iter().filter(|code| !kept.contains_key(*code)) {
                tracing::warn!(
                    "kintone app {} has no field with the code {code:?}; correct `fields`",
                    self.app
                );
            }
        }
    }

    fn record(&self, message: &Message, now: Timestamp) -> Fields {
        let value = |part| match part {
            Part::Summary => message.summary.clone(),
            Part::Detail => message.detail.clone(),
            Part::Hint => message.hint.clone(),
            Part::Slots => message.slots.join(", "),
            Part::Link => message.link.as_ref().map(ToString::to_string).unwrap_or_default(),
            Part::Message => message.text(),
            Part::Kind => message.kind.clone(),
            Part::Topic => message.topic.clone(),
            Part::At => iso(now),
            Part::Status => if message.resolved { "resolved" } else { "failed" }.to_owned(),
        };
        self.fields.iter().map(|(part, code)| (code.trim().to_owned(), value(*part))).collect()
    }
}
