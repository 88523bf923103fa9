//! Changing a file on the branch that holds the records, by compare-and-swap.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Method;
use relay_core::{Cause, Failure};
use serde::Deserialize;
use serde_json::{Value, json};
use shared::cli::Stop;
use shared::github::{Client, Contents, Reply};
use shared::record::{self, BRANCH};

use super::Clients;
use crate::config::Job;

/// The waits between tries, in milliseconds. Together they outlast a stale read.
const WAITS: [u64; 6] = [0, 250, 1000, 2000, 4000, 8000];

/// Why a try came to nothing.
enum Setback {
    /// Another may do better. A write may have landed all the same.
    Passing(String),
    Lasting(Stop),
}

pub(crate) struct StateBranch<'a> {
    pub(crate) clients: &'a Clients,
    pub(crate) job: &'a Job,
}

impl StateBranch<'_> {
    /// Gives `edit` the file as it is, and writes the text that it returns, if any. After a lost
    /// race or a lost reply it is asked again, so it must be safe to repeat.
    pub(crate) async fn change<T>(
        &self,
        file: &str,
        mut edit: impl FnMut(Option<&[u8]>) -> Result<(Option<String>, T), String>,
    ) -> Result<T, Stop> {
        let mut last = String::new();
        for wait in WAITS {
            tokio::time::sleep(Duration::from_millis(wait)).await;
            match self.try_change(file, &mut edit).await {
                Ok(result) => return Ok(result),
                Err(Setback::Lasting(stop)) => return Err(stop),
                Err(Setback::Passing(why)) => last = why,
            }
        }
        Err(Stop::failed(format!("cannot write {file} in {}: {last}", self.job.repo)))
    }

    async fn try_change<T>(
        &self,
        file: &str,
        edit: &mut impl FnMut(Option<&[u8]>) -> Result<(Option<String>, T), String>,
    ) -> Result<T, Setback> {
        let path = format!("/repos/{}/contents/{file}", self.job.repo);
        let read = self.clients.get(self.job, &format!("{path}?ref={BRANCH}"), None).await;
        let old: Option<Contents> = match read.map_err(|failure| self.setback(failure))? {
            reply if reply.status == 200 => Some(reply.json().map_err(Setback::Passing)?),
            reply if reply.status == 404 => None,
            reply => return Err(self.refusal(&reply)),
        };
        let bytes = old.as_ref().map(Contents::bytes).transpose();
        let (text, result) = bytes
            .and_then(|bytes| edit(bytes.as_deref()))
            .map_err(|why| Setback::Lasting(Stop::failed(format!("{file} on {BRANCH}: {why}"))))?;
        let Some(text) = text else { return Ok(result) };
        let mut body = json!({
            "message": record::commit_message(format_args!("Update {file} from the relay")),
            "content": BASE64_STANDARD.encode(text),
            "branch": BRANCH,
        });
        if let Some(old) = &old {
            body["sha"] = old.sha.as_str().into();
        }
        let reply = self.send(Method::PUT, &path, &body).await?;
        match reply.status.as_u16() {
            200 | 201 => Ok(result),
            404 if old.is_none() => {
                self.make_branch().await?;
                Err(Setback::Passing(reply.to_string()))
            }
            _ => Err(self.refusal(&reply)),
        }
    }

    async fn make_branch(&self) -> Result<(), Setback> {
        #[derive(Deserialize)]
        struct Object {
            sha: String,
        }
        let post = async |kind: &str, body: Value| {
            let path = format!("/repos/{}/git/{kind}", self.job.repo);
            let reply = self.send(Method::POST, &path, &body).await?;
            if reply.status == 201 { Ok(reply) } else { Err(self.refusal(&reply)) }
        };
        let sha = |reply: Reply| reply.json().map(|it: Object| it.sha).map_err(Setback::Passing);
        let tree = sha(post("trees", record::first_tree()).await?)?;
        let commit = sha(post("commits", record::first_commit(&tree)).await?)?;
        post("refs", json!({ "ref": format!("refs/heads/{BRANCH}"), "sha": commit })).await?;
        Ok(())
    }

    async fn send(&self, method: Method, path: &str, body: &Value) -> Result<Reply, Setback> {
        let send = async |client: &Client| client.send(method.clone(), path, body).await;
        self.clients.request(self.job, send).await.map_err(|it| self.setback(it))
    }

    fn refusal(&self, reply: &Reply) -> Setback {
        match record::blocked_write(&self.job.repo, reply) {
            Some(why) => Setback::Lasting(Stop::failed(why)),
            None if reply.is_rule_time_out() => Setback::Passing(reply.to_string()),
            None => self.setback(Failure::of(reply, self.clients.clock.now())),
        }
    }

    fn setback(&self, Failure { cause, what, .. }: Failure) -> Setback {
        let repo = &self.job.repo;
        let fix = match cause {
            Cause::Permission | Cause::NotFound => {
                format!("Give the job's credential the permission Contents: write on {repo}.")
            }
            Cause::NoCredential | Cause::BadToken | Cause::Moved | Cause::RateLimit => {
                relay_core::alerts::likely_cause(self.job, cause).en
            }
            // A lost race is a 409 or a 422.
            _ => return Setback::Passing(what),
        };
        let message = format!("cannot write to {BRANCH} in {repo}: {what}. {fix}");
        Setback::Lasting(Stop { exit: cause.exit(), message })
    }
}
