//! The relay's requests to GitHub, each made once, unless it was refused for its token.

mod app;
mod app_token;
pub(crate) mod credential;
pub(crate) mod files;
mod observe;
mod owner;
pub(crate) mod repositories;
mod runs;
mod state_branch;
mod steer;
mod token_file;
mod turns;
pub(crate) mod workflow;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use app_token::{AppToken, Remedy};
use http::Method;
pub(crate) use observe::Observer;
pub(crate) use owner::OwnerClient;
use relay_core::{Answer, Failure};
use shared::github::{ApiUrl, Client, Reply};
use shared::http::NoReply;
use shared::payload::Envelope;
use shared::secret::ReadSecret;
use shared::secret::Secret;
use shared::time::{Clock, Span, Timestamp};
pub(crate) use state_branch::StateBranch;
use turns::{Limits, Turns};

use crate::config::{Config, Credential, Job, Mode, Target};

/// How many dispatches can be under way at once, whatever their repositories.
pub(crate) const CONNECTIONS: usize = 60;
/// Together these stay under GitHub's limit of 100 requests at once.
const DISPATCHES: Limits = Limits { common: CONNECTIONS, reserved: 16, reserved_each: 4 };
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
            installations: app::Installations::new(&config.api_url, clock),
            dispatches: Turns::new(DISPATCHES),
            reads: Turns::new(READS),
        }
    }

    /// Lets an App's tokens outlast the process.
    pub(crate) fn keeping_tokens_in(mut self, folder: &Path) -> Self {
        self.installations.folder = Some(folder.to_owned());
        self
    }

    /// Makes a request with the job's credential. It is repeated only after a 401 or a 403 to an
    /// App's token, when GitHub has certainly not carried it out.
    pub(crate) async fn request(
        &self,
        job: &Job,
        send: impl AsyncFn(&Client) -> Result<Reply, NoReply>,
    ) -> Result<Reply, Failure> {
        let secret = job.credential.source().read(&self.base)?;
        let Credential::App(app) = &job.credential else {
            return Ok(send(&self.with_token(&job.credential, secret)?).await?);
        };
        let (began, mut is_renewed) = (self.clock.now(), false);
        let mut access = self.installations.access((app, &secret), job, |_| true).await?;
        loop {
            let reply = send(&access.client).await?;
            match access.token.remedy(&reply, began, self.clock.now()) {
                Some(Remedy::Wait(wait)) => {
                    tracing::debug!(job = job.name, "the App's new token met {reply}; waiting");
                    tokio::time::sleep(Span(wait).to_std()).await;
                }
                Some(Remedy::Renew) if !is_renewed => {
                    let is_newer = |it: &AppToken| it.minted_at > access.token.minted_at;
                    access = self.installations.access((app, &secret), job, is_newer).await?;
                    is_renewed = true;
                }
                _ => return Ok(reply),
            }
        }
    }

    /// Sees that an App's token is at hand, and is still good at `until`.
    pub(crate) async fn mint_ahead(&self, job: &Job, until: Timestamp) {
        let Credential::App(app) = &job.credential else { return };
        let mint = async {
            let (_turn, key) =
                (self.reads.take(&job.repo).await, app.private_key.read(&self.base)?);
            self.installations.access((app, &key), job, |it| it.is_good_at(until)).await
        };
        if let Err(failure) = mint.await {
            tracing::debug!(job = job.name, "no token ahead of the slot: {}", failure.what);
        }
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
        self.dispatch_to(job, &job.target, job.target.body_in(mode, envelope)).await
    }

    async fn dispatch_to(&self, job: &Job, target: &Target, mut body: serde_json::Value) -> Answer {
        let _turn = self.dispatches.take(&job.repo).await;
        // Older Enterprise Servers do not know the flag.
        if matches!(target, Target::Workflow { .. })
            && !self.api_url.to_string().ends_with("/api/v3")
        {
            body["return_run_details"] = true.into();
        }
        let path = target.path(&job.repo);
        let send = async |client: &Client| {
            let reply = client.send(Method::POST, &path, &body).await?;
            let Some(path) = moved_to(job, &reply) else { return Ok(reply) };
            client.send(Method::POST, path, &body).await
        };
        match self.request(job, send).await {
            Ok(reply) => Answer::read(target, &reply, self.clock.now()),
            Err(failure) => Answer::Failed(failure),
        }
    }

    /// Reads `path` with the job's credential. Any status is a reply.
    pub(crate) async fn get(
        &self,
        job: &Job,
        path: &str,
        etag: Option<&str>,
    ) -> Result<Reply, Failure> {
        let _turn = self.reads.take(&job.repo).await;
        self.request(job, async |client| client.get_if_changed(path, etag).await).await
    }

    /// Opens a connection and readies the job's credential, by a request that costs no rate limit.
    pub(crate) async fn warm_up(&self, job: &Job) {
        let ask = async {
            // A dispatch's turn, as a read's would open too few connections. It is given back before the slot.
            let _turn = self.dispatches.take(&job.repo).await;
            self.request(job, async |client| client.get("/rate_limit").await).await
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

/// Where a found job's request is to be made again, if its repository was renamed since the last
/// refresh. A redirected request was not carried out, and the id shows that it is the same repository.
fn moved_to<'a>(job: &Job, reply: &'a Reply) -> Option<&'a str> {
    let location = reply.header("location").filter(|_| reply.status.is_redirection())?;
    let start = location.find(&format!("/repositories/{}/", job.origin.as_ref()?.repo_id))?;
    Some(&location[start..])
}
