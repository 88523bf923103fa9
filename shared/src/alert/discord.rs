//! Discord, through a channel's webhook.

use std::path::Path;

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::message::{Message, utf16_len};
use super::web::{self, Reply, Request, Service};
use crate::cli::Stop;
use crate::secret::UrlSource;
use crate::text::Language;
use crate::time::Timestamp;

const MAX_CHARS: usize = 2000;
/// Markdown wherever they stand.
const MARKUP: &str = r"\*_~`|<>[]#";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Discord {
    /// The webhook's URL.
    pub(super) url: UrlSource,
    /// The language of this channel, if not that of the file.
    pub(super) language: Option<Language>,
}

impl Service for Discord {
    fn requests(&self, base: &Path, message: &Message, _: Timestamp) -> Result<Vec<Request>, Stop> {
        let given = web::address(&self.url, base)?;
        // Without `wait`, Discord answers before it knows whether the message was saved.
        let mut url = given.clone();
        let others = given.query_pairs().filter(|(key, _)| key != "wait");
        url.query_pairs_mut().clear().extend_pairs(others).append_pair("wait", "true");

        let parts = message.fit(|part| utf16_len(&content(part)) <= MAX_CHARS);
        let body = |part| json!({ "content": content(part), "allowed_mentions": { "parse": [] } });
        Ok(parts.iter().map(|part| Request::json(&url, body(part).to_string())).collect())
    }

    fn took(&self, reply: &Reply) -> bool {
        reply.has("id")
    }

    fn wait(&self, reply: &Reply, _: Timestamp) -> Option<TimeDelta> {
        #[derive(Deserialize)]
        struct Limited {
            retry_after: f64,
        }
        web::seconds(reply.json::<Limited>()?.retry_after)
    }
}

fn content(message: &Message) -> String {
    message.escaped(escape, |link| format!("<{link}>"))
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let marker = list_marker(line);
        for (at, c) in line.char_indices() {
            if MARKUP.contains(c) || marker == Some(at) {
                escaped.push('\\');
            }
            escaped.push(c);
        }
    }
    escaped
}

/// Where the `-` or the `.` is that would make `line` an item of a list.
fn list_marker(line: &str) -> Option<usize> {
    let rest = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    (rest.starts_with("- ") || rest.starts_with(". ")).then(|| line.len() - rest.len())
}
