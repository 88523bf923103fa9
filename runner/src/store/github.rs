//! A record on the state branch. Its version is its blob's `sha`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use http::Method;
use serde::Deserialize;
use serde_json::json;
use shared::batch::GitHubKeys;
use shared::cli::Stop;
use shared::github::{Client, Reply, Repo};
use shared::http::NoReply;
use shared::record::{self, BRANCH, Record};
use shared::secret::ReadSecret;
use shared::skips::Skips;
use shared::time::{Clock, Span};

use super::swap::{Fault, Snapshot, Swap};
use crate::actions::base;

pub(super) struct Branch {
    client: Client,
    repo: Repo,
    name: String,
    clock: Clock,
    is_made: bool,
}

#[derive(Deserialize)]
struct Object {
    sha: String,
}

impl Branch {
    pub(super) fn open(keys: &GitHubKeys, name: String, clock: Clock) -> Result<Self, Stop> {
        let (repo, api) = (crate::actions::repo(keys)?, crate::actions::api_url(keys)?);
        let token = keys.token().read(base()).map_err(|stop| {
            Stop::credential(format!(
                "{stop}. In a workflow, give the step `env: GITHUB_TOKEN: ${{{{ github.token }}}}`"
            ))
        })?;
        let client = Client::new(&api, Some(&token))?;
        Ok(Self { client, repo, name, clock, is_made: false })
    }

    pub(super) async fn read(&self) -> Result<Option<Snapshot>, Fault> {
        let read = self.read_file(&self.name, Record::from_contents).await?;
        Ok(read.map(|(record, version)| Snapshot { record, version }))
    }

    pub(super) async fn read_skips(&self, name: &str) -> Result<Skips, Fault> {
        Ok(self.read_file(name, Skips::from_contents).await?.unwrap_or_default().0)
    }

    async fn read_file<T>(
        &self,
        name: &str,
        parse: fn(&Reply) -> Result<T, String>,
    ) -> Result<Option<T>, Fault> {
        let path = format!("/repos/{}/contents/{name}?ref={BRANCH}", self.repo);
        let reply = self.client.get(&path).await?;
        match reply.status.as_u16() {
            // A body that was cut short says nothing about the file.
            200 if reply.json::<Object>().is_err() => Err(passing("the answer was cut short")),
            200 => parse(&reply)
                .map(Some)
                .map_err(|why| Fault::Lasting(Stop::failed(format!("{name} on {BRANCH}: {why}")))),
            404 => Ok(None),
            _ => Err(self.fault(&reply)),
        }
    }

    pub(super) async fn swap(&mut self, old: Option<&str>, record: &Record) -> Result<Swap, Fault> {
        #[derive(Deserialize)]
        struct Written {
            content: Object,
        }
        let subject = format!("Update {} to revision {}", self.name, record.revision);
        let mut body = json!({
            "message": record::commit_message(subject),
            "content": BASE64.encode(record.to_json()),
            "branch": BRANCH,
        });
        if let Some(sha) = old {
            body["sha"] = sha.into();
        }
        let path = format!("/repos/{}/contents/{}", self.repo, self.name);
        let reply = self.client.send(Method::PUT, &path, &body).await?;
        match reply.status.as_u16() {
            200 | 201 => {
                Ok(Swap::Took { version: reply.json::<Written>().map_err(passing)?.content.sha })
            }
            // This file changed, or only the branch moved: a fresh read tells which.
            409 if reply.violated_rule().is_none() => Ok(Swap::Lost { why: reply.to_string() }),
            422 if old.is_none() && reply.message().contains("sha") => {
                Ok(Swap::Lost { why: reply.to_string() })
            }
            404 if old.is_none() && !self.is_made => {
                self.make_branch().await?;
                Ok(Swap::Lost { why: format!("{BRANCH} had to be made first") })
            }
            404 => Err(passing(reply)),
            _ => Err(self.fault(&reply)),
        }
    }

    async fn make_branch(&mut self) -> Result<(), Fault> {
        let tree = self.make("trees", record::first_tree()).await?;
        let commit = self.make("commits", record::first_commit(&tree)).await?;
        let body = json!({ "ref": format!("refs/heads/{BRANCH}"), "sha": commit });
        let reply = self.post("refs", &body).await?;
        self.is_made = reply.status == 201
            || (reply.status == 422 && reply.message().contains("already exists"));
        if self.is_made { Ok(()) } else { Err(self.fault(&reply)) }
    }

    async fn make(&self, kind: &str, body: serde_json::Value) -> Result<String, Fault> {
        let reply = self.post(kind, &body).await?;
        if reply.status != 201 {
            return Err(self.fault(&reply));
        }
        Ok(reply.json::<Object>().map_err(passing)?.sha)
    }

    async fn post(&self, kind: &str, body: &serde_json::Value) -> Result<Reply, NoReply> {
        self.client.send(Method::POST, &format!("/repos/{}/git/{kind}", self.repo), body).await
    }

    fn fault(&self, reply: &Reply) -> Fault {
        if let Some(wait) = reply.rate_limited(self.clock.now()) {
            return Fault::Passing { why: reply.to_string(), wait: Some(Span(wait).to_std()) };
        }
        if reply.is_rule_time_out() {
            return passing(reply);
        }
        if let Some(why) = record::blocked_write(&self.repo, reply) {
            return Fault::Lasting(Stop::failed(why));
        }
        let said = format!("the record in {}: GitHub answered {reply}", self.repo);
        Fault::Lasting(match reply.status.as_u16() {
            401 => Stop::credential(format!("{said}; the token is wrong or has expired")),
            403 | 404 => Stop::credential(format!(
                "{said}; check the repository's name, and give the job `permissions: contents: write`"
            )),
            300..400 => {
                Stop::failed(format!("{said}; if it was renamed, correct `repo` in [state]"))
            }
            400..500 => Stop::failed(format!(
                "{said}; check that no protection rule covers the branch {BRANCH}"
            )),
            _ => return passing(reply),
        })
    }
}

fn passing(why: impl ToString) -> Fault {
    Fault::Passing { why: why.to_string(), wait: None }
}

impl From<NoReply> for Fault {
    fn from(no_reply: NoReply) -> Self {
        passing(no_reply)
    }
}
