//! Reading a job's token or key, and finding out offline whether it can be used.

use std::collections::HashSet;
use std::path::Path;

use chrono::TimeDelta;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::json;
use shared::cli::Stop;
use shared::github::Client;
use shared::secret::{ReadSecret, Secret};
use shared::time::{Clock, Timestamp};

use crate::config::{App, Config, Credential};

/// GitHub takes ten minutes at most, and this leaves a minute each way for a clock that is off.
const JWT_AGE: TimeDelta = TimeDelta::minutes(1);
const JWT_LIFE: TimeDelta = TimeDelta::minutes(9);

/// Fails if the secret is missing, or no request could be made with it.
pub(crate) fn check(credential: &Credential, base: &Path) -> Result<(), Stop> {
    check_secret(credential, &credential.source().read(base)?)
}

/// What is wrong with the secrets that are at hand. A missing one may be set where the timer runs.
pub(crate) fn unusable(config: &Config) -> Vec<String> {
    let mut seen = HashSet::new();
    let distinct =
        config.jobs_and_templates().map(|job| &job.credential).filter(|it| seen.insert(*it));
    let fault = |it: &Credential| check_secret(it, &it.source().read(&config.base).ok()?).err();
    distinct.filter_map(fault).map(|stop| stop.message).collect()
}

fn check_secret(credential: &Credential, secret: &Secret) -> Result<(), Stop> {
    match credential {
        Credential::App(app) => sign(app, secret, Clock::System.now()).map(drop),
        Credential::Token(source) => Client::check_token(secret)
            .map_err(|stop| Stop::credential(format!("{source}: {stop}"))),
    }
}

/// The App's own token, which is good only for minting installation tokens.
pub(super) fn sign(app: &App, key: &Secret, now: Timestamp) -> Result<String, Stop> {
    // A key that has been through JSON or a one-line variable has its line ends written out.
    let pem = key.expose().replace(r"\r", "").replace(r"\n", "\n");
    let (issued, expires) = ((now - JWT_AGE).timestamp(), (now + JWT_LIFE).timestamp());
    let claims = json!({ "iss": app.id, "iat": issued, "exp": expires });
    EncodingKey::from_rsa_pem(pem.as_bytes())
        .and_then(|key| jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key))
        .map_err(|_| {
            Stop::credential(format!(
                "{}: the App's private key is not an RSA key in PEM form; use the whole .pem file that GitHub issued",
                app.private_key
            ))
        })
}
