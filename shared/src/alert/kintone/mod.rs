//! kintone: a record for each failure, and the [`Client`] that heartbeats use too.

mod client;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

pub use client::{Access, Client, Fields, MAX_KEY_CHARS};

use super::message::Message;
use super::{Id, Undelivered};
use crate::cli::Stop;
use crate::secret::{SecretSource, UrlSource};
use crate::text::Language;
use crate::time::{Timestamp, iso};

/// Of one record's text. kintone takes more, but nobody would read it in a form.
const MAX_BYTES: usize = 64_000;
/// How long reading a new record back may take.
const READ_BACK_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kintone {
    /// The domain, such as `https://acme.cybozu.com`.
    pub(super) url: UrlSource,
    /// The app's number.
    pub(super) app: Id,
    /// An API token that may add records.
    pub(super) token: SecretSource,
    /// The number of the guest space that the app is in.
    guest_space: Option<Id>,
    /// `user:password`, for a domain behind Basic authentication.
    pub(super) basic_auth: Option<SecretSource>,
    /// The field code for each part of an alert that the app keeps.
    #[serde(deserialize_with = "field_codes")]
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
            client.add(&self.record(&part, now)).await?;
            // The record is in; a slow look at it must not have it sent again.
            let _ =
                tokio::time::timeout(READ_BACK_TIMEOUT, self.warn_of_unknown_codes(&client)).await;
        }
        Ok(())
    }

    /// kintone drops an unknown field silently. The token need not be allowed to look.
    async fn warn_of_unknown_codes(&self, client: &Client) {
        let codes: Vec<&str> = self.fields.values().map(String::as_str).collect();
        if let Ok(Some(kept)) = client.first("limit 1", &codes).await {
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
        self.fields.iter().map(|(part, code)| (code.clone(), value(*part))).collect()
    }
}

fn field_codes<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<Part, String>, D::Error> {
    let fields = BTreeMap::<Part, String>::deserialize(deserializer)?;
    let codes: BTreeSet<&str> = fields.values().map(|code| code.trim()).collect();
    if codes.is_empty() || codes.contains("") || codes.len() < fields.len() {
        return Err(de::Error::custom(
            r#"give each part a field code of its own, as in { summary = "title", detail = "body" }"#,
        ));
    }
    Ok(fields)
}
