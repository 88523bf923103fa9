//! Microsoft Teams, through a Workflows webhook.

use std::path::Path;

use http::StatusCode;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::message::Message;
use super::web::{self, Reply, Request, Service};
use crate::cli::Stop;
use crate::secret::UrlSource;
use crate::text::Language;
use crate::time::Timestamp;

/// Teams takes "about 28 KB" with its own wrapping, and a flow fails after it has answered 202.
const MAX_BYTES: usize = 24_000;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Teams {
    /// The URL of the workflow's webhook trigger, with its query.
    pub(super) url: UrlSource,
    /// The language of this channel, if not that of the file.
    pub(super) language: Option<Language>,
}

impl Service for Teams {
    fn requests(&self, base: &Path, message: &Message, _: Timestamp) -> Result<Vec<Request>, Stop> {
        let url = web::address(&self.url, base)?;
        let parts = message.fit(|part| card(part).len() <= MAX_BYTES);
        Ok(parts.iter().map(|part| Request::json(&url, card(part))).collect())
    }

    fn took(&self, reply: &Reply) -> bool {
        matches!(reply.status, StatusCode::ACCEPTED | StatusCode::OK)
    }
}

/// A `TextRun`, unlike a `TextBlock`, renders no Markdown; a mention would need an entity too.
fn card(message: &Message) -> String {
    let block = |run| json!({ "type": "RichTextBlock", "inlines": [run] });
    let title = block(json!({ "type": "TextRun", "text": message.summary, "weight": "Bolder" }));
    let prose = message.prose();
    let paragraphs = prose.split("\n\n").filter(|paragraph| !paragraph.is_empty());
    let paragraphs = paragraphs.map(|text| block(json!({ "type": "TextRun", "text": text })));
    let open = crate::text!("Open", "開く");
    let actions = message.link.iter().map(|link| {
        json!({ "type": "Action.OpenUrl", "title": open.get(message.language), "url": link.as_str() })
    });
    let card = json!({
        "type": "AdaptiveCard",
        "version": "1.4",
        "body": std::iter::once(title).chain(paragraphs).collect::<Vec<_>>(),
        "actions": actions.collect::<Vec<_>>(),
    });
    let attachment =
        json!({ "contentType": "application/vnd.microsoft.card.adaptive", "content": card });
    json!({ "type": "message", "attachments": [attachment] }).to_string()
}
