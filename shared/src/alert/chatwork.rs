//! Chatwork, through its API.

use std::path::Path;

use chrono::{DateTime, TimeDelta};
use schemars::JsonSchema;
use serde::Deserialize;
use url::form_urlencoded;

use super::Id;
use super::message::{Message, utf16_len};
use super::web::{self, Reply, Request, Service};
use crate::cli::Stop;
use crate::secret::{SecretSource, UrlSource};
use crate::text::Language;
use crate::time::Timestamp;

const API_URL: &str = "https://api.chatwork.com/v2";
const MAX_CHARS: usize = 65_535;
/// A room takes ten messages in this time, and no header tells of that limit.
const ROOM_WINDOW: TimeDelta = TimeDelta::seconds(10);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Chatwork {
    /// The room's number: what follows `#!rid` in its address.
    #[serde(alias = "room_id")]
    pub(super) room: Id,
    /// The API token of the account that posts.
    pub(super) token: SecretSource,
    /// The API's address, if not `https://api.chatwork.com/v2`.
    pub(super) url: Option<UrlSource>,
    /// The language of this channel, if not that of the file.
    pub(super) language: Option<Language>,
}

impl Service for Chatwork {
    fn requests(&self, base: &Path, message: &Message, _: Timestamp) -> Result<Vec<Request>, Stop> {
        let mut url = web::address_or(self.url.as_ref(), base, API_URL)?;
        let path = url.path().trim_end_matches('/');
        let root = path.split_once("/rooms/").map_or(path, |(root, _)| root);
        url.set_path(&format!("{}/v2/rooms/{}/messages", root.trim_end_matches("/v2"), self.room));
        let login = web::header("x-chatworktoken", web::token("", &self.token, base)?);

        let parts = message.fit(|part| utf16_len(&text(part)) <= MAX_CHARS);
        let requests = parts.iter().map(|part| {
            let mut form = form_urlencoded::Serializer::new(String::new());
            let body = form.append_pair("body", &text(part)).finish();
            Request::post(&url, "application/x-www-form-urlencoded", body).with(&login)
        });
        Ok(requests.collect())
    }

    fn is_accepted(&self, reply: &Reply) -> bool {
        reply.has("message_id")
    }

    fn wait(&self, reply: &Reply, now: Timestamp) -> Option<TimeDelta> {
        if reply.status != http::StatusCode::TOO_MANY_REQUESTS {
            return None;
        }
        if reply.header("x-ratelimit-remaining").is_some_and(|left| left != "0") {
            return Some(ROOM_WINDOW);
        }
        Some(DateTime::from_timestamp(reply.header("x-ratelimit-reset")?.parse().ok()?, 0)? - now)
    }
}

/// Every tag starts with `[`, and Chatwork has no escape for it.
fn text(message: &Message) -> String {
    message.escaped(
        |text| text.replace('[', "［").replace(']', "］"),
        |link| link.as_str().replace('[', "%5B").replace(']', "%5D"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::{TOKEN, always, config, now, only_request, reply, saying};

    fn at(path: &str) -> Chatwork {
        config(&[
            &format!("url = 'http://127.0.0.1:9{path}'"),
            "room = '42'",
            "token = { file = 'token' }",
        ])
    }

    #[test]
    fn it_posts_a_form_to_the_room_however_the_api_is_given() {
        for path in ["", "/v2", "/v2/", "/v2/rooms/42/messages"] {
            let request = only_request(&at(path), &saying("a&b=c"));
            assert_eq!(
                (request.url.path(), &*request.body),
                ("/v2/rooms/42/messages", "body=a%26b%3Dc")
            );
            assert_eq!(request.headers["x-chatworktoken"], TOKEN);
        }
    }

    #[test]
    fn the_rooms_limit_is_told_from_the_accounts() {
        let wait = |left| {
            let headers = [("x-ratelimit-remaining", left), ("x-ratelimit-reset", "1614265530")];
            at("").wait(&reply(429, &headers, ""), now()).unwrap().num_seconds()
        };
        assert_eq!((wait("0"), wait("250")), (200, 10));
    }

    #[test]
    fn any_message_fits_with_no_live_tag() {
        always(&at(""), 65_535, |request| {
            let (_, text) = form_urlencoded::parse(request.body.as_bytes()).next().unwrap();
            assert!((1..=65_535).contains(&utf16_len(&text)) && !text.contains('['));
            text.into_owned()
        });
    }
}
