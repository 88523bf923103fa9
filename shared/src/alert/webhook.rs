//! The alert as JSON, for a program of your own.

use std::path::Path;

use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use http::{HeaderMap, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::Url;
use uuid::Uuid;

use super::message::Message;
use super::web::{self, Reply, Request, Service};
use crate::cli::Stop;
use crate::secret::{ReadSecret, SecretSource, UrlSource};
use crate::text::Language;
use crate::time::Timestamp;

/// What Standard Webhooks asks a sender to stay under.
const MAX_BYTES: usize = 20_000;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    /// Where to POST.
    pub(super) url: UrlSource,
    /// Sent as `Authorization: Bearer`.
    pub(super) token: Option<SecretSource>,
    /// A Standard Webhooks signing secret: `whsec_` and base64.
    pub(super) secret: Option<SecretSource>,
    /// The language of this channel, if not that of the file.
    pub(super) language: Option<Language>,
}

impl Service for Webhook {
    fn requests(
        &self,
        base: &Path,
        message: &Message,
        now: Timestamp,
    ) -> Result<Vec<Request>, Stop> {
        let url = web::address(&self.url, base)?;
        let login = web::bearer(self.token.as_ref(), base)?;
        let key = self.secret.as_ref().map(|source| signing_key(source, base)).transpose()?;
        let parts = message.fit(|part| body(part).len() <= MAX_BYTES);
        let requests = parts.iter().map(body).map(|body| {
            let signature = key.as_ref().map(|key| signature_headers(key, &body, now));
            Request::json(&url, body).with(&login).with(&signature.unwrap_or_default())
        });
        Ok(requests.collect())
    }

    fn is_accepted(&self, _: &Reply) -> bool {
        true
    }
}

fn body(message: &Message) -> String {
    let body = json!({
        "kind": message.kind,
        "summary": message.summary,
        "detail": message.detail,
        "hint": message.hint,
        "slots": message.slots,
        "link": message.link.as_ref().map(Url::as_str),
        "topic": message.topic,
        "resolved": message.resolved,
    });
    body.to_string()
}

fn signing_key(source: &SecretSource, base: &Path) -> Result<hmac::Key, Stop> {
    let secret = source.read(base)?;
    let key = BASE64.decode(secret.expose().trim_start_matches("whsec_")).ok();
    let key = key.filter(|key| !key.is_empty()).ok_or_else(|| {
        Stop::credential(format!("{source} is not base64; make one with `openssl rand -base64 32`"))
    })?;
    Ok(hmac::Key::new(hmac::HMAC_SHA256, &key))
}

/// The id takes in the time: a receiver drops an id that it has seen, and the same words on
/// another day are another alert.
fn signature_headers(key: &hmac::Key, body: &str, now: Timestamp) -> HeaderMap {
    let timestamp = now.timestamp();
    let id = Uuid::new_v5(&Uuid::NAMESPACE_OID, format!("{timestamp}.{body}").as_bytes());
    let id = format!("msg_{}", id.simple());
    let headers = [
        ("webhook-signature", sign(key, &id, timestamp, body)),
        ("webhook-timestamp", timestamp.to_string()),
        ("webhook-id", id),
    ];
    let headers = headers.into_iter().filter_map(|(name, value)| {
        Some((HeaderName::from_static(name), HeaderValue::try_from(value).ok()?))
    });
    headers.collect()
}

fn sign(key: &hmac::Key, id: &str, timestamp: i64, body: &str) -> String {
    format!("v1,{}", BASE64.encode(hmac::sign(key, format!("{id}.{timestamp}.{body}").as_bytes())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::{
        self, LINK, SLOT, TOKEN, URL, always, config, message, only_request,
    };

    #[test]
    fn the_body_is_the_alert() {
        let request = only_request(&config::<Webhook>(&[URL]), &message());
        assert_eq!(request.headers.len(), 1);
        assert_eq!(
            testing::body(&request),
            json!({
                "kind": "dispatch_failed", "summary": "daily failed", "detail": "401", "hint": "Renew it.",
                "slots": [SLOT], "link": LINK, "topic": "relay/daily", "resolved": false,
            })
        );
    }

    /// The test vector of the Standard Webhooks libraries.
    #[test]
    fn the_signature_is_the_standards() {
        let key = hmac::Key::new(hmac::HMAC_SHA256, &BASE64.decode(TOKEN).unwrap());
        assert_eq!(
            sign(&key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, r#"{"test": 2432232314}"#),
            "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
        );
        let request =
            only_request(&config::<Webhook>(&[URL, "secret = { file = 'token' }"]), &message());
        let id = request.headers["webhook-id"].to_str().unwrap();
        assert_eq!(request.headers["webhook-timestamp"], "1614265330");
        assert_eq!(
            request.headers["webhook-signature"],
            sign(&key, id, 1_614_265_330, &request.body)
        );
    }

    #[test]
    fn any_message_fits_with_every_slot_in_the_list() {
        always(&config::<Webhook>(&[URL]), 20_000, |request| {
            assert!(request.body.len() <= 20_000);
            testing::body(request)["slots"].to_string()
        });
    }
}
