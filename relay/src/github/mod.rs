//! The relay's requests to GitHub, each made once.

mod app;
pub(crate) mod credential;
mod observe;
#[allow(dead_code, reason = "the commands that list come next")]
pub(crate) mod repositories;
mod runs;
mod state_branch;
mod turns;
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
pub(crate) use state_branch::StateBranch;
use turns::{Limits, Turns};

use crate::config::{Config, Credential, Job, Mode, Target};

/// Together these stay under GitHub's limit of 100 requests at once.
const DISPATCHES: Limits = Limits { common: BURST, reserved: 16, reserved_each: 4 };
const READS: Limits = Limits { common: 14, reserved: 8, reserved_each: 2 };
/// Under the three seconds by which the daemon warms up ahead of a slot.
const WARM_UP_LIMIT: std::time::Duration = std::time::Duration::from_millis(2500);

/// Clients for every credential in use. Nothing is loaded until a request is due.
pub(crate) struct Clients {
    api_url: ApiUrl,
    base: PathBuf,
    clock: Clock,
    /// With the secret that each was built from, so that a rotated one is noticed.
    clients: RefCell<HashMap<Credential, (Secret, Client)>>,
    installations: app::Installations,
    /// Apart from reads, so that slow polls never hold up a dispatch.
    dispatches: Turns,
    reads: Turns,
}

impl Clients {
    pub(crate) fn new(config: &Config, clock: Clock) -> Self {
        Self {
            api_url: config.api_url.clone(),
            base: config.base.clone(),
            clock,
            clients: RefCell::default(),
            installations: app::Installations::default(),
            dispatches: Turns::new(DISPATCHES),
            reads: Turns::new(READS),
        }
    }

    /// A client that may act on the job's repository.
    pub(crate) async fn client(&self, job: &Job) -> Result<Client, Failure> {
        let secret = job.credential.source().read(&self.base)?;
        let Credential::App(app) = &job.credential else {
            return self.with_token(&job.credential, secret);
        };
        let as_app = || {
            // GitHub judges it by the real time, whatever the relay's clock was set to.
            let jwt = credential::sign(app, &secret, Clock::System.now())?;
            let jwt = Secret::renewed(&format!("App {:?} for {}", app.id, job.repo), jwt);
            Client::new(&self.api_url, Some(&jwt))
        };
        self.installations.client(job, as_app, &self.api_url, self.clock).await
    }

    fn with_token(&self, credential: &Credential, token: Secret) -> Result<Client, Failure> {
        let mut clients = self.clients.borrow_mut();
        if let Some((_, client)) = clients.get(credential).filter(|(known, _)| *known == token) {
            return Ok(client.clone());
        }
        let client = Client::new(&self.api_url, Some(&token))?;
        clients.insert(credential.clone(), (token, client.clone()));
        Ok(client)
    }

    /// Sends one dispatch, once.
    pub(crate) async fn dispatch(&self, job: &Job, envelope: &Envelope, mode: Mode) -> Answer {
        let _turn = self.dispatches.take(&job.repo).await;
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
        let _turn = self.reads.take(&job.repo).await;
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
            let _turn = self.dispatches.take(&job.repo).await;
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
