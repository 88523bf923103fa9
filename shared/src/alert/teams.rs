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

    fn is_accepted(&self, reply: &Reply) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::{LINK, URL, always, body, config, message, only_request};

    #[test]
    fn the_card_is_runs_of_text_and_a_button() {
        let message = body(&only_request(&config::<Teams>(&[URL]), &message()));
        assert_eq!(message["type"], "message");
        assert_eq!(
            message["attachments"][0]["contentType"],
            "application/vnd.microsoft.card.adaptive"
        );
        let card = &message["attachments"][0]["content"];
        assert_eq!((&card["type"], &card["version"]), (&json!("AdaptiveCard"), &json!("1.4")));
        assert_eq!(
            card["body"][1],
            json!({ "type": "RichTextBlock", "inlines": [{ "type": "TextRun", "text": "401" }] })
        );
        assert_eq!(
            card["actions"],
            json!([{ "type": "Action.OpenUrl", "title": "Open", "url": LINK }])
        );
    }

    #[test]
    fn any_message_fits_in_blocks_that_know_no_markdown() {
        always(&config::<Teams>(&[URL]), 28_000, |request| {
            assert!(request.body.len() <= 28_000);
            let message = body(request);
            let blocks = message["attachments"][0]["content"]["body"].as_array().unwrap();
            assert!(blocks.iter().all(|block| block["inlines"][0]["type"] == "TextRun"));
            request.body.clone()
        });
    }
}
