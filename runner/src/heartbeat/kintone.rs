//! A record for each batch in a kintone app, on whose deadline a reminder can be set.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;
use shared::alert::kintone::{Access, Client, Fields};
use shared::alert::{Id, Undelivered};
use shared::record::Environment;
use shared::secret::{SecretSource, UrlSource};
use shared::text::sanitize;
use shared::time::{iso, parse_instant};

use super::beat::{Beat, Pulse, refused};
use crate::actions::base;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "KintoneHeartbeat")]
pub(crate) struct Keys {
    /// The domain, such as `https://acme.cybozu.com`.
    pub(super) url: UrlSource,
    /// The app's number.
    app: Id,
    /// An API token that may view, add and edit records.
    token: SecretSource,
    /// The number of the guest space that the app is in.
    guest_space: Option<Id>,
    /// `user:password`, for a domain behind Basic authentication.
    basic_auth: Option<SecretSource>,
    /// The field code for each value that the app keeps.
    fields: Codes,
    /// The environments whose runs are told. The default is `["prod"]`.
    pub(super) environments: Option<Vec<Environment>>,
    /// The batches whose runs are told. The default is all.
    pub(super) batches: Option<Vec<String>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Codes {
    /// A one-line text that prohibits duplicates. It holds the batch's name; in dev, `NAME.dev`.
    key: String,
    /// A date and time: when the last success finished.
    finished_at: Option<String>,
    /// A date and time: when the batch becomes overdue.
    next_deadline: Option<String>,
    /// A text: the run's id.
    run_id: Option<String>,
    /// A text or link: the run's page.
    run_url: Option<String>,
    /// A text: the slot's id.
    slot: Option<String>,
}

impl Keys {
    pub(super) fn credentials(&self) -> impl Iterator<Item = &SecretSource> {
        std::iter::once(&self.token).chain(&self.basic_auth)
    }

    pub(super) fn has_distinct_codes(&self) -> bool {
        let Codes { key, finished_at, next_deadline, run_id, run_url, slot } = &self.fields;
        let others = [finished_at, next_deadline, run_id, run_url, slot].into_iter().flatten();
        let mut seen = BTreeSet::new();
        others.chain([key]).all(|code| !code.is_empty() && seen.insert(code))
    }

    /// Upserts, then reads back: kintone answers 200 to a field code that it does not know.
    pub(super) async fn send(&self, beat: &Beat<'_>) -> Result<(), Undelivered> {
        if beat.pulse != Pulse::Success {
            return Ok(());
        }
        let access = Access {
            url: &self.url,
            app: self.app,
            token: &self.token,
            guest_space: self.guest_space,
            basic_auth: self.basic_auth.as_ref(),
        };
        let client = Client::new(access, base())?;
        let key = match beat.environment {
            Environment::Prod => beat.batch.to_owned(),
            Environment::Dev => format!("{}.dev", beat.batch),
        };
        let sent = self.values(beat);
        client.upsert(&self.fields.key, &key, &sent).await?;
        let codes: Vec<&str> = sent.keys().map(String::as_str).collect();
        let kept = client.read(&self.fields.key, &key, &codes).await?.unwrap_or_default();
        match sent.iter().find(|(code, value)| !kept.get(*code).is_some_and(|it| same(it, value))) {
            None => Ok(()),
            Some((code, _)) => {
                let (app, code) = (self.app, sanitize(code));
                let fix = "check that code in `fields`, and the field's type";
                Err(refused(format!("app {app} did not keep the value of `{code}`; {fix}"), true))
            }
        }
    }

    fn values(&self, beat: &Beat<'_>) -> Fields {
        let (codes, entry) = (&self.fields, beat.entry);
        let values = [
            (&codes.finished_at, entry.finished_at.map(iso)),
            (&codes.next_deadline, beat.next_deadline.map(iso)),
            (&codes.run_id, entry.holder.run_id.clone()),
            (&codes.run_url, entry.holder.run_url.clone()),
            (&codes.slot, Some(entry.slot.to_string())),
        ];
        let pair = |(code, value): (&Option<String>, Option<String>)| {
            Some((code.clone()?, value.unwrap_or_default()))
        };
        values.into_iter().filter_map(pair).collect()
    }
}

/// kintone keeps a date and time to the minute.
fn same(kept: &str, sent: &str) -> bool {
    let minute = |text| parse_instant(text).ok().map(|at| at.timestamp() / 60);
    kept == sent || minute(kept).is_some_and(|kept| minute(sent) == Some(kept))
}
