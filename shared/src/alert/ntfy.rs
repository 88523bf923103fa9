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
const TROUBLE_PRIORITY: i64 = 4;
/// ntfy's default.
const RECOVERY_PRIORITY: i64 = 3;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ntfy {
    /// The topic's URL, or the server's if `topic` is given.
    pub(super) url: UrlSource,
    /// The topic, unless `url` ends in it.
    pub(super) topic: Option<String>,
    /// An access token, for a protected topic.
    pub(super) token: Option<SecretSource>,
    /// The priority of trouble, from 1 to 5. The default is 4.
    priority: Option<Priority>,
    /// The language of this channel, if not that of the file.
    pub(super) language: Option<Language>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "i64")]
#[schemars(inline, extend("minimum" = 1, "maximum" = 5))]
struct Priority(i64);

impl TryFrom<i64> for Priority {
    type Error = &'static str;

    fn try_from(level: i64) -> Result<Self, Self::Error> {
        (1..=5).contains(&level).then_some(Self(level)).ok_or("write a number from 1 to 5")
    }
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
        let (priority, tag) = match self.priority.map_or(TROUBLE_PRIORITY, |given| given.0) {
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

    fn is_accepted(&self, reply: &Reply) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::{
        TOKEN, URL, always, body, config, message, only_request, saying, string,
    };

    #[test]
    fn json_goes_to_the_root_however_the_topic_is_given() {
        for (path, topic, root) in [
            ("/ops", "", "/"),
            ("/ops/", "", "/"),
            ("", "topic = 'ops'", "/"),
            ("/ops", "topic = 'ops'", "/"),
            ("/ntfy/ops", "", "/ntfy/"),
            ("/ntfy", "topic = 'ops'", "/ntfy/"),
        ] {
            let ntfy: Ntfy = config(&[&format!("url = 'http://127.0.0.1:9{path}'"), topic]);
            let request = only_request(&ntfy, &message());
            assert_eq!((request.url.path(), &*string(&request, "topic")), (root, "ops"), "{path}");
        }
    }

    #[test]
    fn trouble_is_louder_than_a_recovery() {
        let ntfy: Ntfy = config(&[URL, "token = { file = 'token' }"]);
        let request = only_request(&ntfy, &saying("down"));
        assert_eq!(request.headers["authorization"], format!("Bearer {TOKEN}"));
        assert_eq!(
            body(&request),
            json!({ "topic": "hook", "title": "down", "message": "down", "priority": 4, "tags": ["warning"] })
        );
        assert_eq!(
            body(&only_request(&ntfy, &Message { resolved: true, ..message() }))["priority"],
            3
        );
    }

    #[test]
    fn any_message_fits_both_limits() {
        always(&config::<Ntfy>(&[URL]), 4095, |request| {
            let text = string(request, "message");
            assert!(text.len() <= 4095 && request.body.len() <= 8192);
            text
        });
    }
}
