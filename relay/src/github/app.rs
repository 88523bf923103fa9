//! A GitHub App's installation tokens, each narrowed to one repository and renewed in time.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use chrono::DateTime;
use http::Method;
use relay_core::{Cause, Failure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shared::github::{ApiUrl, Client, Reply, Repo};
use shared::http::NoReply;
use shared::secret::Secret;
use shared::time::{Clock, Timestamp};
use tokio::sync::Mutex;

use super::app_token::{AppToken, Permissions};
use super::token_file::TokenFile;
use super::{credential, moved_to, repositories};
use crate::config::{App, Job};

/// A token, and the client that carries it.
pub(super) struct Access {
    pub(super) token: AppToken,
    pub(super) client: Client,
}

/// Locked while a token is minted, so that jobs of one repository share it.
type Shared = Rc<Mutex<Option<Rc<Access>>>>;

pub(super) struct Installations {
    api: ApiUrl,
    clock: Clock,
    /// Where tokens outlast the process, if they are to.
    pub(super) folder: Option<PathBuf>,
    held: RefCell<HashMap<(App, Repo), Shared>>,
}

impl Installations {
    pub(super) fn new(api: &ApiUrl, clock: Clock) -> Self {
        Self { api: api.clone(), clock, folder: None, held: RefCell::default() }
    }

    /// Access by a token that is good now and that `suits`: the one in hand, the one on disk, or
    /// else a new one.
    pub(super) async fn access(
        &self,
        (app, key): (&App, &Secret),
        job: &Job,
        suits: impl Fn(&AppToken) -> bool,
    ) -> Result<Rc<Access>, Failure> {
        let repo = &job.repo;
        let shared =
            Rc::clone(self.held.borrow_mut().entry((app.clone(), repo.clone())).or_default());
        let mut held = shared.lock().await;
        let serves = |token: &AppToken| token.is_good_at(self.clock.now()) && suits(token);
        if let Some(access) = held.as_ref().filter(|access| serves(&access.token)) {
            return Ok(Rc::clone(access));
        }
        let name = format!("App {:?} for {repo} at {}", app.id, self.api);
        let file = self.folder.as_ref().map(|folder| TokenFile::new(folder, &name, key));
        let token = match file.as_ref().and_then(TokenFile::read).filter(serves) {
            Some(kept) => kept,
            None => {
                let token =
                    mint_for_job(&as_app((app, key), &name, &self.api)?, job, self.clock).await?;
                file.inspect(|file| file.write(&token));
                token
            }
        };
        let client = Client::new(&self.api, Some(&token.secret(&format!("token of {name}"))))?;
        Ok(Rc::clone(held.insert(Rc::new(Access { token, client }))))
    }
}

/// octocrab's refuses a null `account`, and its token needs `permissions`, which is optional.
#[derive(Deserialize)]
struct Installation {
    id: u64,
    #[serde(default)]
    account: Value,
}

fn as_app((app, key): (&App, &Secret), name: &str, api: &ApiUrl) -> Result<Client, Failure> {
    // GitHub judges it by the real time, whatever the relay's clock was set to.
    let jwt = Secret::renewed(name, credential::sign(app, key, Clock::System.now())?);
    Ok(Client::new(api, Some(&jwt))?)
}

async fn mint_for_job(app: &Client, job: &Job, clock: Clock) -> Result<AppToken, Failure> {
    let mut found = app.get(&format!("/repos/{}/installation", job.repo)).await;
    if let Some(path) = found.as_ref().ok().and_then(|reply| moved_to(job, reply)) {
        found = app.get(path).await;
    }
    let (Installation { id, .. }, _) = read(found, "finding the App's installation", clock.now())?;
    let narrowed = match &job.origin {
        Some(origin) => json!({ "repository_ids": [origin.repo_id] }),
        None => json!({ "repositories": [job.repo.name()] }),
    };
    mint(app, id, &narrowed, clock).await
}

/// A token for all that the App is given of `owner`, which can only read.
pub(super) async fn mint_to_read(
    (app, key): (&App, &Secret),
    owner: &str,
    api: &ApiUrl,
    now: Timestamp,
) -> Result<Secret, Failure> {
    let name = format!("App {:?} for {owner} at {api}", app.id);
    let app = as_app((app, key), &name, api)?;
    let all: Vec<Installation> =
        repositories::pages(&app, "/app/installations?", |it| it, now).await?;
    let is_owners = |it: &&Installation| {
        it.account["login"].as_str().is_some_and(|login| login.eq_ignore_ascii_case(owner))
    };
    let installation = all.iter().find(is_owners).ok_or_else(|| Failure {
        cause: Cause::NotFound,
        what: format!("the App is not installed on {owner}; install it"),
        wait: None,
    })?;
    let narrowed = json!({ "permissions": { "contents": "read" } });
    let token = mint(&app, installation.id, &narrowed, Clock::System).await?;
    Ok(token.secret(&format!("token of {name}")))
}

async fn mint(app: &Client, id: u64, narrowed: &Value, clock: Clock) -> Result<AppToken, Failure> {
    #[derive(Deserialize)]
    struct Minted {
        token: String,
        expires_at: Timestamp,
        permissions: Option<Permissions>,
    }
    let minted =
        app.send(Method::POST, &format!("/app/installations/{id}/access_tokens"), narrowed).await;
    let now = clock.now();
    let (minted, reply) = read::<Minted>(minted, "getting the App's token", now)?;
    // The token's life is measured on GitHub's clock, in case ours disagrees.
    let issued = reply.header("date").and_then(|date| DateTime::parse_from_rfc2822(date).ok());
    let life = minted.expires_at - issued.map_or(now, |issued| issued.to_utc());
    Ok(AppToken::new(minted.token, minted.permissions, now, life))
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
