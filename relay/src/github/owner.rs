//! Signing in to read all the repositories of one owner.

use std::time::Duration;

use relay_core::{Cause, Failure};
use shared::github::Client;
use shared::secret::ReadSecret;
use shared::time::Timestamp;

use super::app;
use super::repositories::{self, Listed};
use crate::config::{Config, Credential};

/// An App's new token can be refused for some seconds.
const NEW_TOKEN_WAITS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];

/// It shares no turns with the jobs' clients, so that a refresh holds up none of their requests.
pub(crate) struct OwnerClient {
    owner: String,
    is_app: bool,
    pub(super) rest: Client,
    pub(super) graphql: Client,
    pub(super) now: Timestamp,
}

impl OwnerClient {
    pub(crate) async fn sign_in(
        config: &Config,
        credential: &Credential,
        owner: &str,
        now: Timestamp,
    ) -> Result<Self, Failure> {
        let (api, mut token) = (&config.api_url, credential.source().read(&config.base)?);
        if let Credential::App(app) = credential {
            token = app::mint_to_read((app, &token), owner, api, now).await?;
        }
        Ok(Self {
            owner: owner.to_owned(),
            is_app: matches!(credential, Credential::App(_)),
            rest: Client::new(api, Some(&token))?,
            graphql: Client::new(&api.of_graphql(), Some(&token))?,
            now,
        })
    }

    pub(crate) async fn repositories(&self) -> Result<Vec<Listed>, Failure> {
        if !self.is_app {
            return repositories::of_owner(&self.rest, &self.owner, self.now).await;
        }
        let list = || repositories::of_installation(&self.rest, &self.owner, self.now);
        for wait in NEW_TOKEN_WAITS {
            match list().await {
                Err(Failure { cause: Cause::BadToken | Cause::Permission, .. }) => {}
                listed => return listed,
            }
            tokio::time::sleep(wait).await;
        }
        list().await
    }
}
