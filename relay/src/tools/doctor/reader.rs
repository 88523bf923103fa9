//! Reading one repository with one job's credential.

use http::StatusCode;
use relay_core::Failure;
use serde::de::DeserializeOwned;
use shared::github::Reply;
use shared::time::Clock;

use crate::config::Job;
use crate::github::Clients;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Depth {
    /// The self-check: a few requests for each repository.
    Daily,
    Full,
}

pub(super) struct Reader<'a> {
    pub(super) clients: &'a Clients,
    pub(super) job: &'a Job,
    pub(super) clock: Clock,
}

impl Reader<'_> {
    pub(super) fn accept(&self, reply: Reply) -> Result<Reply, Failure> {
        match reply.status {
            StatusCode::OK => Ok(reply),
            _ => Err(Failure::of(&reply, self.clock.now())),
        }
    }

    pub(super) async fn get(&self, path: &str) -> Result<Reply, Failure> {
        self.accept(self.clients.get(self.job, path, None).await?)
    }

    /// Reads something below the repository's own path.
    pub(super) async fn json<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        let reply = self.get(&format!("/repos/{}/{path}", self.job.repo)).await?;
        reply.json().map_err(Failure::unreadable)
    }
}
