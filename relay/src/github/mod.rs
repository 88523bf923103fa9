//! The relay's requests to GitHub, each made once.

mod app;
mod observe;
mod runs;
pub(crate) mod workflow;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use http::Method;
pub(crate) use observe::Observer;
use relay_core::{Answer, BURST, Cause, Failure};
use shared::github::{ApiUrl, Client, Reply};
use shared::payload::Envelope;
use shared::secret::ReadSecret;
use shared::secret::Secret;
use shared::time::Clock;
use tokio::sync::Semaphore;

use crate::config::{Config, Credential, Job, Mode, Target};

/// With the dispatches, this stays under GitHub's limit of 100 requests at once.
const READS_AT_ONCE: usize = 20;
/// Under the three seconds by which the daemon warms up ahead of a slot.
const WARM_UP_LIMIT: std::time::Duration = std::time::Duration::from_millis(2500);

/// Clients for every credential in use. Nothing is loaded until a request is due.
pub(crate) struct Hub {
    api_url: ApiUrl,
    base: PathBuf,
    clock: Clock,
    /// With the secret that each was built from, so that a rotated one is noticed.
    clients: RefCell<HashMap<Credential, (Secret, Client)>>,
    installations: app::Installations,
    /// Apart from reads, so that slow polls never hold up a dispatch.
    dispatches: Semaphore,
    reads: Semaphore,
}

impl Hub {
    pub(crate) fn new(config: &Config, clock: Clock) -> Self {
        Self {
            api_url: config.api_url.clone(),
            base: config.base.clone(),
            clock,
            clients: RefCell::default(),
            installations: app::Installations::default(),
            dispatches: Semaphore::new(BURST),
            reads: Semaphore::new(READS_AT_ONCE),
        }
    }

    /// A client that may act on the job's repository.
    pub(crate) async fn client(&self, job: &Job) -> Result<Client, Failure> {
        let own = self.signed_in(&job.credential)?;
        match &job.credential {
            Credential::Token(_) => Ok(own),
            Credential::App(_) => {
                self.installations.client(job, &own, &self.api_url, self.clock).await
            }
        }
    }

    fn signed_in(&self, credential: &Credential) -> Result<Client, Failure> {
        let secret = credential.source().read(&self.base)?;
        let mut clients = self.clients.borrow_mut();
        if let Some((_, client)) = clients.get(credential).filter(|(known, _)| *known == secret) {
            return Ok(client.clone());
        }
        let client = match credential {
            Credential::Token(_) => Client::new(&self.api_url, Some(&secret)),
            Credential::App(app) => Client::for_app(&self.api_url, app.id, &secret),
        }?;
        clients.insert(credential.clone(), (secret, client.clone()));
        Ok(client)
    }

    /// Sends one dispatch, once.
    pub(crate) async fn dispatch(&self, job: &Job, envelope: &Envelope, mode: Mode) -> Answer {
        let _turn = self.dispatches.acquire().await;
        let mut body = job.target.body_in(mode, envelope);
        // Older Enterprise Servers do not know the flag.
        if matches!(job.target, Target::Workflow { .. })
            && !self.api_url.to_string().ends_with("/api/v3")
        {
            body["return_run_details"] = true.into();
        }
        let answer = match self.client(job).await {
            Ok(client) => {
                let reply = client.send(Method::POST, &job.target.path(&job.repo), &body).await;
                Answer::read(&job.target, reply, self.clock.now())
            }
            Err(failure) => Answer::Failed(failure),
        };
        if matches!(answer, Answer::Failed(Failure { cause: Cause::BadToken, .. })) {
            self.installations.forget(job);
        }
        answer
    }

    /// Reads `path` with the job's credential. Any status is a reply.
    pub(crate) async fn get(
        &self,
        job: &Job,
        path: &str,
        etag: Option<&str>,
    ) -> Result<Reply, Failure> {
        let _turn = self.reads.acquire().await;
        let reply = self.client(job).await?.get_if_changed(path, etag).await?;
        if reply.status == http::StatusCode::UNAUTHORIZED {
            self.installations.forget(job);
        }
        Ok(reply)
    }

    /// Opens a connection and readies the job's credential, by a request that costs no rate limit.
    pub(crate) async fn warm_up(&self, job: &Job) {
        let ask = async {
            // A dispatch's turn, as a read's would open too few connections. It is given back before the slot.
            let _turn = self.dispatches.acquire().await;
            Ok::<_, Failure>(self.client(job).await?.get("/rate_limit").await?)
        };
        if let Ok(Err(failure)) = tokio::time::timeout(WARM_UP_LIMIT, ask).await {
            tracing::debug!(
                job = job.name,
                "could not connect ahead of the slot: {}",
                failure.what
            );
        }
    }
}
