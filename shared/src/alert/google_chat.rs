//! Google Chat, through a space's webhook.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::message::Message;
use super::web::{self, Reply, Request, Service};
use crate::cli::Stop;
use crate::secret::UrlSource;
use crate::text::Language;
use crate::time::Timestamp;

/// Of the whole request's body.
const MAX_BYTES: usize = 32_000;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GoogleChat {
    /// The webhook's URL, with its query.
    pub(super) url: UrlSource,
    /// The language of this channel, if not that of the file.
    pub(super) language: Option<Language>,
}

impl Service for GoogleChat {
    fn requests(&self, base: &Path, message: &Message, _: Timestamp) -> Result<Vec<Request>, Stop> {
        let url = web::address(&self.url, base)?;
        let parts = message.fit(|part| body(part).len() <= MAX_BYTES);
        Ok(parts.iter().map(|part| Request::json(&url, body(part))).collect())
    }

    fn took(&self, reply: &Reply) -> bool {
        reply.has("name")
    }
}

fn body(message: &Message) -> String {
    json!({ "text": message.escaped(disarm, Url::to_string) }).to_string()
}

/// Chat has no escapes, so markup gives way to its full-width twin. An underscore inside a word,
/// as in a job's name, is not markup.
fn disarm(text: &str) -> String {
    let twins = text.char_indices().map(|(at, c)| {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let in_word = |c: char| c.is_ascii_alphanumeric();
        match c {
            '<' => '＜',
            '>' => '＞',
            '*' => '＊',
            '~' => '～',
            '`' => '｀',
            '_' if !(before.ends_with(in_word) && after.starts_with(in_word)) => '＿',
            '-' if after.starts_with(' ') && starts_line(before) => '－',
            c => c,
        }
    });
    twins.collect()
}

fn starts_line(before: &str) -> bool {
    before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n')
}
