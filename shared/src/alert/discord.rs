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

    fn is_accepted(&self, reply: &Reply) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::{
        LINK, URL, always, body, config, now, only_request, reply, saying, string,
    };

    #[test]
    fn it_waits_for_the_answer_and_pings_nobody() {
        let discord: Discord =
            config(&[r#"url = "http://127.0.0.1:9/hook?wait=false&thread_id=7""#]);
        let request = only_request(&discord, &saying("@everyone <@1> [a](b)"));
        assert_eq!(request.url.query(), Some("thread_id=7&wait=true"));
        assert_eq!(
            body(&request),
            json!({ "content": r"@everyone \<@1\> \[a\](b)", "allowed_mentions": { "parse": [] } })
        );
    }

    #[test]
    fn a_dash_or_a_dot_is_escaped_only_where_it_starts_a_list() {
        assert_eq!(escape("- a - b\n 12. c. d\n2026-07-13"), "\\- a - b\n 12\\. c. d\n2026-07-13");
    }

    #[test]
    fn a_limit_gives_its_wait_in_the_body() {
        let wait =
            config::<Discord>(&[URL]).wait(&reply(429, &[], r#"{"retry_after":1.5}"#), now());
        assert_eq!(wait, Some(TimeDelta::milliseconds(1500)));
    }

    #[test]
    fn any_message_fits_with_no_live_markup() {
        let escapes = regex::Regex::new(r"\\([[:punct:]])").unwrap();
        always(&config::<Discord>(&[URL]), 2000, |request| {
            let content = string(request, "content");
            assert!(utf16_len(&content) <= 2000);
            let prose = content.trim_end_matches(&format!("<{LINK}>"));
            assert!(
                !escapes
                    .replace_all(prose, "")
                    .contains(['\\', '*', '_', '~', '`', '|', '<', '>', '[', '#'])
            );
            escapes.replace_all(prose, "$1").into_owned()
        });
    }
}
