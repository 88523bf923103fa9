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

    fn is_accepted(&self, reply: &Reply) -> bool {
        reply.has("name")
    }
}

fn body(message: &Message) -> String {
    json!({ "text": message.escaped(escape_markup, Url::to_string) }).to_string()
}

/// Chat has no escapes, so markup becomes its full-width form. An underscore inside a word,
/// as in a job's name, is not markup.
fn escape_markup(text: &str) -> String {
    let lookalikes = text.char_indices().map(|(at, c)| {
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
    lookalikes.collect()
}

fn starts_line(before: &str) -> bool {
    before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::{URL, always, config, string};

    #[test]
    fn markup_is_escaped_and_names_are_kept() {
        assert_eq!(
            escape_markup("<users/all> _a_ my_job *b*\n- c - d"),
            "＜users/all＞ ＿a＿ my_job ＊b＊\n－ c - d"
        );
    }

    #[test]
    fn any_message_fits_with_no_live_markup() {
        always(&config::<GoogleChat>(&[URL]), 32_000, |request| {
            assert!(request.body.len() <= 32_000);
            let text = string(request, "text");
            assert!(!text.contains(['<', '>', '*', '~', '`']) && !text.contains(" _"));
            text
        });
    }
}
