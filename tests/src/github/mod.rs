//! The stand-in for GitHub: state that tests arrange and inspect, and the REST API over it.

mod api;
mod app;
mod git;
mod journal;
mod repo;
mod shapes;
mod state;
mod token;
mod workflow;

use std::ops::Deref;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;

pub use app::{APP_CLIENT_ID, APP_ID, app_private_key};
use chrono::TimeDelta;
use journal::Journal;
pub use repo::Repo;
use shared::time::{Clock, Timestamp};
pub use state::{Dispatch, Issue, Rules, Run, Settings};
use state::{Repository, World};
pub use token::Token;

use crate::net::Service;
use crate::{Options, Request, Response, Server, wait_until};

/// The private repository that every stand-in starts with.
pub const REPO: &str = "acme/batch";
/// The token that every stand-in starts with. It may do anything.
pub const TOKEN: &str = "github_pat_standin";

type Hook = Arc<dyn Fn(&Repo, &Dispatch) + Send + Sync>;

/// Its request log and its faults are those of [`Server`].
pub struct GitHub {
    server: Server,
    backend: Arc<Backend>,
}

struct Backend {
    world: Arc<Mutex<World>>,
    journal: Mutex<Option<Journal>>,
    hook: Mutex<Option<Hook>>,
    hooks_running: Mutex<Vec<JoinHandle<()>>>,
}

impl GitHub {
    pub fn start() -> Self {
        Self::with(Options::default())
    }

    pub fn with(options: Options) -> Self {
        let prefix = if options.enterprise { "/api/v3" } else { "" };
        let backend = Arc::new(Backend {
            world: Arc::new(Mutex::new(World::new(prefix))),
            journal: Mutex::new(Journal::from_environment()),
            hook: Mutex::default(),
            hooks_running: Mutex::default(),
        });
        let github = Self { server: Server::start(options, backend.clone()), backend };
        github.world().url = format!("{}{prefix}", github.server.url());
        github.add_token(Token::all(TOKEN));
        github.repo(REPO);
        github
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.backend.world.lock().unwrap()
    }

    /// The value for `api_url` or `GITHUB_API_URL`.
    pub fn url(&self) -> String {
        self.world().url.clone()
    }

    /// The repository `owner/name`, made on first mention: private, with a README on `main`.
    pub fn repo(&self, name: &str) -> Repo {
        let mut world = self.world();
        let index = world.repos.iter().position(|repo| repo.name == name).unwrap_or_else(|| {
            let repo = Repository::new(world.repos.len(), name, world.clock.now());
            world.repos.push(repo);
            world.repos.len() - 1
        });
        Repo::new(self.backend.world.clone(), index)
    }

    /// Makes an owner a person. Any other is an organisation.
    pub fn add_user(&self, login: &str) {
        self.world().users.push(login.to_owned());
    }

    /// Replaces any token with the same value.
    pub fn add_token(&self, token: Token) {
        self.world().tokens.insert(token.value.clone(), token);
    }

    pub fn revoke_token(&self, value: &str) {
        self.world().tokens.remove(value);
    }

    /// Installs the App [`APP_ID`], with the permissions and repositories of `grant`. Its key is
    /// [`app_private_key`].
    pub fn install_app(&self, grant: Token) {
        self.world().installation = Some(grant);
    }

    /// Refuses each minted token for a while, with 401 or 403, as GitHub does until all of its
    /// servers know it.
    pub fn delay_new_tokens(&self, delay: TimeDelta, status: u16) {
        self.world().new_token_delay = (delay, status);
    }

    /// The installation tokens that the App has been given, oldest first.
    pub fn minted_tokens(&self) -> Vec<Token> {
        self.world().minted.clone()
    }

    /// Requests an hour for each token: 5,000 at first, or no limit on Enterprise Server.
    pub fn set_rate_limit(&self, limit: Option<u32>) {
        self.world().rate_limit = limit;
    }

    /// From now on, refuses an account's writes past 80 a minute or 500 an hour.
    pub fn limit_writes(&self) {
        self.world().recent_writes.get_or_insert_default();
    }

    /// What this token has spent of the current hour's limit.
    pub fn rate_used(&self, token: &str) -> u32 {
        self.world().quota(Some(token)).used
    }

    /// Sets the clock behind the `Date` header, expiry and every time stamp. It runs on from there.
    pub fn set_now(&self, now: Timestamp) {
        self.world().clock = Clock::new(Some(now));
    }

    pub fn now(&self) -> Timestamp {
        self.world().clock.now()
    }

    /// The dispatches that were accepted, oldest first, whether or not the sender heard so.
    pub fn dispatches(&self) -> Vec<Dispatch> {
        self.world().dispatches.clone()
    }

    #[track_caller]
    pub fn wait_for_dispatches(&self, count: usize) -> Vec<Dispatch> {
        wait_until(&format!("{count} dispatches"), || self.world().dispatches.len() >= count);
        self.dispatches()
    }

    /// Calls `hook` on a thread of its own for each accepted dispatch, even one that no workflow
    /// listens for, and again when its run is re-run. [`Repo::job`] gives the job to run.
    pub fn on_dispatch(&self, hook: impl Fn(&Repo, &Dispatch) + Send + Sync + 'static) {
        *self.backend.hook.lock().unwrap() = Some(Arc::new(hook));
    }

    /// Waits for the hooks that are running, and fails if any has panicked.
    pub fn settle(&self) {
        let next = || self.backend.hooks_running.lock().unwrap().pop();
        while let Some(hook) = next() {
            assert!(hook.join().is_ok(), "a dispatch hook panicked");
        }
    }

    /// Appends each exchange to this file, as JSON Lines, in place of `STANDIN_LOG_DIR`.
    pub fn log_to(&self, path: &Path) {
        *self.backend.journal.lock().unwrap() = Some(Journal::open(path));
    }
}

impl Deref for GitHub {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Service for Backend {
    fn answer(&self, request: &Request, stale: bool) -> Response {
        let mut world = self.world.lock().unwrap();
        let known = world.dispatches.len();
        let response = api::answer(&mut world, request, stale);
        let rerun = world
            .repos
            .iter_mut()
            .find_map(|it| Some((it.reruns_to_start.pop()?, it.name.clone())));
        let replayed = rerun.and_then(|(id, repo)| {
            let first = world.dispatches.iter().find(|it| it.repo == repo && it.runs.contains(&id));
            Some(Dispatch { runs: vec![id], ..first?.clone() })
        });
        if let Some(dispatch) = world.dispatches.get(known).or(replayed.as_ref())
            && let Some(hook) = self.hook.lock().unwrap().clone()
        {
            let index = world.repos.iter().position(|repo| repo.name == dispatch.repo).unwrap();
            let (repo, dispatch) = (Repo::new(self.world.clone(), index), dispatch.clone());
            let thread = std::thread::spawn(move || hook(&repo, &dispatch));
            self.hooks_running.lock().unwrap().push(thread);
        }
        response
    }

    fn finish(&self, request: &Request, mut response: Option<&mut Response>, forged: bool) {
        let world = self.world.lock().unwrap();
        if let Some(response) = &mut response {
            let date = world.clock.now().format("%a, %d %b %Y %T GMT").to_string();
            response.headers.entry("date").or_insert(date.parse().unwrap());
        }
        if let Some(journal) = &mut *self.journal.lock().unwrap()
            && !request.path.starts_with(api::LOG_HOST)
        {
            journal.append(world.prefix, request, response.as_deref(), forged);
        }
    }
}
