//! PagerDuty, through the Events API v2.

use std::path::Path;

use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::message::{Message, cut};
use super::web::{self, Reply, Request, Service};
use crate::cli::Stop;
use crate::secret::{ReadSecret, SecretSource, UrlSource};
use crate::text::Language;
use crate::time::Timestamp;

const EVENTS_URL: &str = "https://events.pagerduty.com/v2/enqueue";
const MAX_BYTES: usize = 512_000;
const MAX_SUMMARY_CHARS: usize = 1024;
const MAX_KEY_BYTES: usize = 255;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PagerDuty {
    /// The integration key of an Events API v2 integration.
    #[serde(alias = "token")]
    pub(super) routing_key: SecretSource,
    /// Where events go, if not to `https://events.pagerduty.com/v2/enqueue`.
    pub(super) url: Option<UrlSource>,
    /// The severity of every incident. The default is `error`.
    #[serde(default)]
    severity: Severity,
    /// The language of this channel, if not that of the file.
    pub(super) language: Option<Language>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Severity {
    Critical,
    #[default]
    Error,
    Warning,
    Info,
}

impl Service for PagerDuty {
    fn requests(&self, base: &Path, message: &Message, _: Timestamp) -> Result<Vec<Request>, Stop> {
        let mut url = web::address_or(self.url.as_ref(), base, EVENTS_URL)?;
        if url.path() == "/" {
            url.set_path("/v2/enqueue");
        }
        let routing_key = self.routing_key.read(base)?;
        let (routing_key, key) = (routing_key.expose(), dedup_key(message));
        if message.resolved {
            let event =
                json!({ "routing_key": routing_key, "event_action": "resolve", "dedup_key": key });
            return Ok(vec![Request::json(&url, event.to_string())]);
        }
        let trigger = |part: &Message| {
            let links: Vec<_> =
                part.link.iter().map(|link| json!({ "href": link.as_str() })).collect();
            let event = json!({
                "routing_key": routing_key,
                "event_action": "trigger",
                "dedup_key": key,
                "payload": {
                    "summary": cut(&part.summary, MAX_SUMMARY_CHARS),
                    "source": key.split('/').next(),
                    "severity": self.severity,
                    "class": part.kind,
                    "custom_details": { "detail": part.detail, "hint": part.hint, "slots": part.slots },
                },
                "links": links,
            });
            event.to_string()
        };
        let parts = message.fit(|part| trigger(part).len() <= MAX_BYTES);
        Ok(parts.iter().map(|part| Request::json(&url, trigger(part))).collect())
    }

    fn is_accepted(&self, reply: &Reply) -> bool {
        reply.status == StatusCode::ACCEPTED
    }
}

/// The topic. One that is too long ends in its hash, so that two never share an incident.
fn dedup_key(message: &Message) -> String {
    let topic = if message.topic.is_empty() { &message.kind } else { &message.topic };
    if topic.len() <= MAX_KEY_BYTES {
        return topic.clone();
    }
    let hash = Uuid::new_v5(&Uuid::NAMESPACE_OID, topic.as_bytes()).to_string();
    format!("{}{hash}", &topic[..topic.floor_char_boundary(MAX_KEY_BYTES - hash.len())])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::{LINK, SLOT, TOKEN, body, config, message, only_request};

    fn pagerduty() -> PagerDuty {
        config(&["url = 'http://127.0.0.1:9'", "token = { file = 'token' }"])
    }

    #[test]
    fn a_recovery_resolves_what_its_trouble_triggered() {
        let request = only_request(&pagerduty(), &message());
        assert_eq!(request.url.path(), "/v2/enqueue");
        assert_eq!(
            body(&request),
            json!({
                "routing_key": TOKEN, "event_action": "trigger", "dedup_key": "relay/daily",
                "payload": {
                    "summary": "daily failed", "source": "relay", "severity": "error", "class": "dispatch_failed",
                    "custom_details": { "detail": "401", "hint": "Renew it.", "slots": [SLOT] },
                },
                "links": [{ "href": LINK }],
            })
        );
        assert_eq!(
            body(&only_request(&pagerduty(), &Message { resolved: true, ..message() })),
            json!({ "routing_key": TOKEN, "event_action": "resolve", "dedup_key": "relay/daily" })
        );
    }

    #[test]
    fn long_topics_keep_keys_of_their_own() {
        let [a, b] = ["a", "b"]
            .map(|end| dedup_key(&Message { topic: "あ".repeat(99) + end, ..message() }));
        assert!(a != b && a.len() <= 255);
    }

    #[test]
    fn a_huge_message_is_cut_to_both_limits() {
        let huge =
            Message { summary: "あ".repeat(2000), detail: "\"".repeat(300_000), ..message() };
        let request = only_request(&pagerduty(), &huge);
        assert!(request.body.len() <= 512_000 && request.body.contains(SLOT));
        let request = only_request(&pagerduty(), &Message { detail: String::new(), ..huge });
        assert_eq!(body(&request)["payload"]["summary"], "あ".repeat(1023) + "…");
    }
}
