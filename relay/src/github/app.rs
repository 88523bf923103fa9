//! A GitHub App's installation tokens, each narrowed to one repository and renewed in time.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use chrono::{DateTime, TimeDelta};
use http::Method;
use relay_core::{Cause, Failure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use shared::cli::Stop;
use shared::github::{ApiUrl, Client, Reply, Repo};
use shared::http::NoReply;
use shared::secret::Secret;
use shared::time::{Clock, Timestamp};
use tokio::sync::Mutex;

use crate::config::{Credential, Job};

/// A token is not used this close to its end.
const MARGIN: TimeDelta = TimeDelta::minutes(5);

struct Minted {
    client: Client,
    /// By this host's clock.
    good: Range<Timestamp>,
}

/// Locked while a token is minted, so that jobs of one repository share it.
type Shared = Rc<Mutex<Option<Minted>>>;

#[derive(Default)]
pub(super) struct Installations(RefCell<HashMap<(Credential, Repo), Shared>>);

impl Installations {
    pub(super) async fn client(
        &self,
        job: &Job,
        as_app: impl FnOnce() -> Result<Client, Stop>,
        api: &ApiUrl,
        clock: Clock,
    ) -> Result<Client, Failure> {
        let shared = Rc::clone(self.0.borrow_mut().entry(key(job)).or_default());
        let mut minted = shared.lock().await;
        match minted.as_ref().filter(|minted| minted.good.contains(&clock.now())) {
            Some(minted) => Ok(minted.client.clone()),
            None => Ok(minted
                .insert(mint(&as_app()?, api, &job.repo, clock.now()).await?)
                .client
                .clone()),
        }
    }

    /// Drops a token that GitHub has turned down.
    pub(super) fn forget(&self, job: &Job) {
        self.0.borrow_mut().remove(&key(job));
    }
}

fn key(job: &Job) -> (Credential, Repo) {
    (job.credential.clone(), job.repo.clone())
}

async fn mint(app: &Client, api: &ApiUrl, repo: &Repo, now: Timestamp) -> Result<Minted, Failure> {
    // octocrab's refuses a null `account`, and its token needs `permissions`, which is optional.
    #[derive(Deserialize)]
    struct Installation {
        id: u64,
    }
    #[derive(Deserialize)]
    struct Token {
        token: String,
        expires_at: Timestamp,
    }
    let found = app.get(&format!("/repos/{repo}/installation")).await;
    let (Installation { id }, _) = read(found, "finding the App's installation", now)?;
    let narrowed = json!({ "repositories": [repo.name()] });
    let minted =
        app.send(Method::POST, &format!("/app/installations/{id}/access_tokens"), &narrowed).await;
    let (Token { token, expires_at }, reply) = read(minted, "getting the App's token", now)?;
    // The token's life is measured on GitHub's clock, in case ours disagrees.
    let issued = reply.header("date").and_then(|date| DateTime::parse_from_rfc2822(date).ok());
    let life = expires_at - issued.map_or(now, |issued| issued.to_utc());
    let token = Secret::renewed(&format!("installation {id} in {repo}"), token);
    Ok(Minted { client: Client::new(api, Some(&token))?, good: now..now + life - MARGIN })
}

fn read<T: DeserializeOwned>(
    reply: Result<Reply, NoReply>,
    step: &str,
    now: Timestamp,
) -> Result<(T, Reply), Failure> {
    let failure = match reply {
        Ok(reply) if reply.status.is_success() => match reply.json() {
            Ok(value) => return Ok((value, reply)),
            Err(what) => Failure::unreadable(what),
        },
        Ok(reply) => Failure::of(&reply, now),
        Err(no_reply) => no_reply.into(),
    };
    // However this ended, the dispatch itself has not left.
    let cause = if failure.cause.may_have_landed() { Cause::NoConnection } else { failure.cause };
    Err(Failure { cause, what: format!("{step}: {}", failure.what), ..failure })
}
