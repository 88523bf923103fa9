//! Slack, through an incoming webhook.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::message::{Message, utf16_len};
use super::web::{self, Reply, Request, Service};
use crate::cli::Stop;
use crate::secret::UrlSource;
use crate::text::Language;
use crate::time::Timestamp;

/// Slack cuts a longer text silently.
const MAX_CHARS: usize = 40_000;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Slack {
    /// The incoming webhook's URL.
    pub(super) url: UrlSource,
    /// The language of this channel, if not that of the file.
    pub(super) language: Option<Language>,
}

impl Service for Slack {
    fn requests(&self, base: &Path, message: &Message, _: Timestamp) -> Result<Vec<Request>, Stop> {
        let url = web::address(&self.url, base)?;
        let parts = message.fit(|part| utf16_len(&text(part)) <= MAX_CHARS);
        let body = |part| json!({ "text": text(part), "mrkdwn": false, "unfurl_links": false });
        Ok(parts.iter().map(|part| Request::json(&url, body(part).to_string())).collect())
    }

    fn is_accepted(&self, reply: &Reply) -> bool {
        reply.body.trim() == "ok"
    }
}

/// Slack decodes these three entities and no other. Every mention starts with `<`.
fn text(message: &Message) -> String {
    message.text().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::{URL, always, body, config, only_request, saying, string};

    #[test]
    fn a_mention_is_sent_as_text() {
        assert_eq!(
            body(&only_request(&config::<Slack>(&[URL]), &saying("<!channel> & *co*"))),
            json!({ "text": "&lt;!channel&gt; &amp; *co*", "mrkdwn": false, "unfurl_links": false })
        );
    }

    #[test]
    fn any_message_fits_with_its_entities_whole() {
        always(&config::<Slack>(&[URL]), 40_000, |request| {
            let text = string(request, "text");
            assert!(utf16_len(&text) <= 40_000);
            let bare = text.replace("&lt;", "").replace("&gt;", "").replace("&amp;", "");
            assert!(!bare.contains(['<', '>', '&']));
            text
        });
    }
}
