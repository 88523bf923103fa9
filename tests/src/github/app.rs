//! The one GitHub App: its key, and the check of its JWT.

use std::sync::LazyLock;

use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use rcgen::{KeyPair, PKCS_RSA_SHA256, RsaKeySize};
use serde_json::Value;
use shared::time::Timestamp;

pub const APP_ID: u64 = 4242;
pub const APP_CLIENT_ID: &str = "Iv23liStandIn4242abc";
const LONGEST_JWT_SECONDS: i64 = 600;

static KEY: LazyLock<KeyPair> =
    LazyLock::new(|| KeyPair::generate_rsa_for(&PKCS_RSA_SHA256, RsaKeySize::_2048).unwrap());

/// In PEM form; generated once for each process.
pub fn app_private_key() -> String {
    KEY.serialize_pem()
}

pub(super) fn verify(jwt: &str, now: Timestamp) -> Result<(), &'static str> {
    let claims = signed_claims(jwt).ok_or("A JSON web token could not be decoded")?;
    let now = now.timestamp();
    let issuers: [Value; 3] = [APP_ID.into(), APP_ID.to_string().into(), APP_CLIENT_ID.into()];
    if !issuers.contains(&claims["iss"]) {
        return Err("Integration not found");
    }
    if claims["iat"].as_i64().is_none_or(|issued| issued > now) {
        return Err("'Issued at' claim ('iat') must be in the past");
    }
    match claims["exp"].as_i64().map(|expires| expires - now) {
        Some(1..=LONGEST_JWT_SECONDS) => Ok(()),
        _ => Err("'Expiration time' claim ('exp') must be within the next ten minutes"),
    }
}

fn signed_claims(jwt: &str) -> Option<Value> {
    let decode = |part| BASE64_URL_SAFE_NO_PAD.decode(part).ok();
    let json = |part| serde_json::from_slice::<Value>(&decode(part)?).ok();
    let (signed, signature) = jwt.rsplit_once('.')?;
    let (header, claims) = signed.split_once('.')?;
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, KEY.public_key_raw());
    key.verify(signed.as_bytes(), &decode(signature)?).ok()?;
    json(claims).filter(|_| json(header).is_some_and(|header| header["alg"] == "RS256"))
}
