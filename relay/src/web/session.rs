//! The cookie that keeps a browser signed in.
//!
//! It is its own time of expiry, signed with the token. So it does not give the token away, it
//! outlasts a restart with nothing stored, and it ends when the token does.

use aws_lc_rs::hmac::{self, HMAC_SHA256};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use chrono::TimeDelta;
use http::{HeaderMap, header};
use shared::secret::Secret;
use shared::time::Timestamp;

const NAME: &str = "relay_session";
/// A month on call.
const LIFETIME: TimeDelta = TimeDelta::days(30);

pub(super) struct Session {
    expires: i64,
    signature: Vec<u8>,
}

impl Session {
    pub(super) fn is_of(&self, token: &Secret) -> bool {
        hmac::verify(&key(token), &signed_part(self.expires), &self.signature).is_ok()
    }
}

/// Those that have not expired. Relays under different prefixes of one host each set their own.
pub(super) fn offered(headers: &HeaderMap, now: Timestamp) -> Vec<Session> {
    let read = |cookie: &str| {
        let (expires, signature) = cookie.strip_prefix(NAME)?.strip_prefix('=')?.split_once('.')?;
        let expires = expires.parse().ok().filter(|expires| now.timestamp() < *expires)?;
        Some(Session { expires, signature: BASE64.decode(signature).ok()? })
    };
    let lines = headers.get_all(header::COOKIE).iter();
    let cookies = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    cookies.filter_map(|cookie| read(str::from_utf8(cookie).ok()?.trim())).collect()
}

/// A `Set-Cookie` value.
pub(super) fn begin(token: &Secret, now: Timestamp, is_https: bool) -> String {
    let expires = (now + LIFETIME).timestamp();
    let signature = BASE64.encode(hmac::sign(&key(token), &signed_part(expires)));
    cookie(&format!("{expires}.{signature}"), LIFETIME) + if is_https { "; Secure" } else { "" }
}

pub(super) fn end() -> String {
    cookie("", TimeDelta::zero())
}

/// With no `Path`, it holds below whatever prefix a proxy adds. `Lax` lets a link in an alert carry it.
fn cookie(value: &str, lifetime: TimeDelta) -> String {
    format!("{NAME}={value}; Max-Age={}; HttpOnly; SameSite=Lax", lifetime.num_seconds())
}

fn key(token: &Secret) -> hmac::Key {
    hmac::Key::new(HMAC_SHA256, token.expose().as_bytes())
}

fn signed_part(expires: i64) -> Vec<u8> {
    format!("{NAME} until {expires}").into_bytes()
}
