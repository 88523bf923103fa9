//! ntfy, hosted or your own.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::message::{Message, cut};
use super::web::{self, Reply, Request, Service};
use crate::cli::Stop;
use crate::secret::{SecretSource, UrlSource};
use crate::text::Language;
use crate::time::Timestamp;

/// One byte more and the text becomes an attachment, or is refused.
const MAX_MESSAGE_BYTES: usize = 4095;
/// Of the whole request's body.
const MAX_BODY_BYTES: usize = 8000;
/// More than a phone shows, and under 1 KB in any script.
const TITLE_CHARS: usize = 200;
const MAX_TOPIC_CHARS: usize = 64;
/// "High": a long vibration and a pop-over.
const TROUBLE_PRIORITY: u8 = 4;
/// ntfy's default.
const RECOVERY_PRIORITY: u8 = 3;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ntfy {
    /// The topic's URL, or the server's if `topic` is given.
    pub(super) url: UrlSource,
    /// The topic, unless `url` ends in it.
    topic: Option<String>,
    /// An access token, for a protected topic.
    pub(super) token: Option<SecretSource>,
    /// The priority of trouble, from 1 to 5. The default is 4.
    #[schemars(range(min = 1, max = 5))]
    priority: Option<u8>,
    /// The language of this channel, if not that of the file.
    pub(super) language: Option<Language>,
}

impl Ntfy {
    /// The server's root, and the topic. JSON sent to the topic's own URL is published raw.
    fn target(&self, base: &Path) -> Result<(Url, String), Stop> {
        let mut url = web::address(&self.url, base)?;
        let path = url.path().trim_end_matches('/').to_owned();
        let (parent, last) = path.rsplit_once('/').unwrap_or_default();
        let (root, topic) = match self.topic.as_deref() {
            Some(topic) if topic != last => (path.as_str(), topic),
            _ => (parent, last),
        };
        let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        if !(1..=MAX_TOPIC_CHARS).contains(&topic.len()) || !topic.chars().all(allowed) {
            return Err(Stop::bad_input(
                "a topic is 1 to 64 letters, digits, `-` or `_`; end `url` in one, or set `topic`",
            ));
        }
        url.set_path(&format!("{root}/"));
        Ok((url, topic.to_owned()))
    }
}

impl Service for Ntfy {
    fn requests(&self, base: &Path, message: &Message, _: Timestamp) -> Result<Vec<Request>, Stop> {
        let (url, topic) = self.target(base)?;
        let login = web::bearer(self.token.as_ref(), base)?;
        let (priority, tag) = match self.priority.unwrap_or(TROUBLE_PRIORITY) {
            0 | 6.. => return Err(Stop::bad_input("`priority` must be from 1 to 5")),
            priority if message.resolved => (priority.min(RECOVERY_PRIORITY), "white_check_mark"),
            priority => (priority, "warning"),
        };
        let body = |part: &Message| {
            let mut body = json!({
                "topic": topic,
                "title": cut(&part.summary, TITLE_CHARS),
                "message": text(part),
                "priority": priority,
                "tags": [tag],
            });
            if let Some(link) = &part.link {
                body["click"] = link.as_str().into();
            }
            body.to_string()
        };
        let parts = message.fit(|part| {
            text(part).len() <= MAX_MESSAGE_BYTES && body(part).len() <= MAX_BODY_BYTES
        });
        Ok(parts.iter().map(|part| Request::json(&url, body(part)).with(&login)).collect())
    }

    fn took(&self, reply: &Reply) -> bool {
        reply.has("id")
    }
}

/// Repeats the summary only if the title cannot hold it, or ntfy would show "triggered".
fn text(message: &Message) -> String {
    let body = message.body();
    if body.is_empty() || message.summary.chars().count() > TITLE_CHARS {
        message.text()
    } else {
        body
    }
}
