//! All that the stand-in knows.

use std::collections::{BTreeMap, HashMap};

use chrono::TimeDelta;
use serde::Serialize;
use serde_json::Value;
use shared::time::{Clock, Timestamp};

use super::Token;
use super::git::Git;
use super::workflow::Workflow;

pub(super) const WORKFLOWS: &str = ".github/workflows/";
const HOURLY_LIMIT: u32 = 5000;
/// Above 2^32, as real run ids are.
const FIRST_RUN_ID: u64 = 20_000_000_001;

pub(super) struct World {
    pub(super) url: String,
    pub(super) prefix: &'static str,
    pub(super) clock: Clock,
    pub(super) repos: Vec<Repository>,
    /// The owners that are people. Any other is an organisation.
    pub(super) users: Vec<String>,
    pub(super) tokens: HashMap<String, Token>,
    pub(super) installation: Option<Token>,
    pub(super) minted: Vec<Token>,
    /// How long a minted token is refused, and with which status.
    pub(super) new_token_delay: (TimeDelta, u16),
    pub(super) rate_limit: Option<u32>,
    quotas: HashMap<Option<String>, Quota>,
    /// When each account wrote. `None` while writes are not limited.
    pub(super) recent_writes: Option<HashMap<String, Vec<Timestamp>>>,
    pub(super) dispatches: Vec<Dispatch>,
}

#[derive(Default)]
pub(super) struct Quota {
    pub(super) used: u32,
    pub(super) reset: Timestamp,
}

impl World {
    pub(super) fn new(prefix: &'static str) -> Self {
        Self {
            url: String::new(),
            prefix,
            clock: Clock::System,
            repos: Vec::new(),
            users: Vec::new(),
            tokens: HashMap::new(),
            installation: None,
            minted: Vec::new(),
            new_token_delay: (TimeDelta::zero(), 401),
            rate_limit: prefix.is_empty().then_some(HOURLY_LIMIT),
            quotas: HashMap::new(),
            recent_writes: None,
            dispatches: Vec::new(),
        }
    }

    /// The current hour's account of a token, or of callers who have none.
    pub(super) fn quota(&mut self, token: Option<&str>) -> &mut Quota {
        let (now, hour) = (self.clock.now(), TimeDelta::hours(1));
        let quota = self.quotas.entry(token.map(str::to_owned)).or_default();
        if !(quota.reset - hour..quota.reset).contains(&now) {
            *quota = Quota { used: 0, reset: now + hour };
        }
        quota
    }
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub private: bool,
    pub default_branch: String,
    pub has_issues: bool,
    /// An archived repository refuses every write.
    pub archived: bool,
    pub fork: bool,
    pub topics: Vec<String>,
    /// Lists lack it, as when their pages shift while they are read.
    pub is_missed_by_lists: bool,
    /// GraphQL gives null for its files, beside an error of this type.
    pub graphql_error: Option<&'static str>,
    pub rules: Rules,
}

/// What guards the branches. Each holds for every branch but the default one.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// The rules of one ruleset, by GitHub's names: `pull_request`, `creation`, `deletion`…
    pub ruleset: Vec<String>,
    /// A classic protection that asks for a pull request. No list of rules shows it.
    pub classic: bool,
    /// A private repository on the Free plan can have neither.
    pub free_plan: bool,
}

pub(super) struct Repository {
    pub(super) id: u64,
    pub(super) name: String,
    pub(super) former_names: Vec<String>,
    pub(super) is_deleted: bool,
    pub(super) settings: Settings,
    pub(super) created_at: Timestamp,
    pub(super) git: Git,
    /// By file name; `active` where absent.
    pub(super) workflow_states: BTreeMap<String, String>,
    pub(super) runs: Vec<Run>,
    runs_added: u64,
    /// The runs whose new attempt the hook has yet to hear of.
    pub(super) reruns_to_start: Vec<u64>,
    pub(super) issues: Vec<Issue>,
}

impl Repository {
    pub(super) fn new(index: usize, name: &str, now: Timestamp) -> Self {
        let mut git = Git::default();
        git.write("main", "README.md", Some(format!("# {name}\n").into()), "Start");
        let default_branch = "main".to_owned();
        Self {
            id: 1000 + index as u64,
            name: name.to_owned(),
            former_names: Vec::new(),
            is_deleted: false,
            settings: Settings {
                private: true,
                default_branch,
                has_issues: true,
                ..Settings::default()
            },
            created_at: now - TimeDelta::days(3650),
            git,
            workflow_states: BTreeMap::new(),
            runs: Vec::new(),
            runs_added: 0,
            reruns_to_start: Vec::new(),
            issues: Vec::new(),
        }
    }

    pub(super) fn answers_to(&self, name: &str) -> bool {
        let mut names = self.former_names.iter().chain([&self.name]);
        !self.is_deleted && names.any(|known| known.eq_ignore_ascii_case(name))
    }

    pub(super) fn is_of(&self, owner: &str) -> bool {
        self.name.split_once('/').is_some_and(|(own, _)| own.eq_ignore_ascii_case(owner))
    }

    /// The workflows on the default branch.
    pub(super) fn workflows(&self) -> Vec<Workflow> {
        let branch = &self.settings.default_branch;
        let paths = self.git.head(branch).into_iter().flat_map(|head| self.git.tree(head).keys());
        paths
            .filter_map(|path| path.strip_prefix(WORKFLOWS))
            .filter(|file| {
                !file.contains('/') && (file.ends_with(".yml") || file.ends_with(".yaml"))
            })
            .filter_map(|file| self.workflow_at(branch, file))
            .collect()
    }

    pub(super) fn workflow_at(&self, reference: &str, file: &str) -> Option<Workflow> {
        let yaml = self.git.file(reference, &format!("{WORKFLOWS}{file}"))?;
        let state = self.workflow_states.get(file).map_or("active", String::as_str);
        Some(Workflow::parse(file, state, yaml))
    }

    pub(super) fn add_run(&mut self, run: Run) -> u64 {
        let id = if run.id == 0 { FIRST_RUN_ID + self.runs_added } else { run.id };
        self.runs_added += 1;
        self.runs.push(Run { id, ..run });
        id
    }

    pub(super) fn add_issue(&mut self, issue: Issue) -> u64 {
        let number = self.issues.len() as u64 + 1;
        self.issues.push(Issue { number, ..issue });
        number
    }
}

/// A dispatch that was accepted.
#[derive(Clone, Debug, Serialize)]
pub struct Dispatch {
    pub repo: String,
    /// `repository_dispatch` or `workflow_dispatch`.
    pub event: &'static str,
    /// The event type, or the workflow's file name.
    pub name: String,
    /// The `client_payload` or the `inputs`, as they were sent.
    pub payload: Value,
    /// The branch or tag that runs.
    pub reference: String,
    /// When it arrived, by the machine's clock.
    pub at: Timestamp,
    /// The runs that it started: none if no enabled workflow listens.
    pub runs: Vec<u64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// 0 until the repository gives it one.
    pub id: u64,
    /// The file's name, such as `daily.yml`.
    pub workflow: String,
    pub event: String,
    pub display_title: String,
    pub branch: String,
    pub status: String,
    pub conclusion: Option<String>,
    pub attempt: u32,
    pub created_at: Timestamp,
    pub started_at: Timestamp,
    pub updated_at: Timestamp,
    /// With none, the run has one job, `batch`, which ends as it does.
    #[serde(skip)]
    pub jobs: Vec<RunJob>,
    /// Whether GitHub has been asked to cancel it.
    pub is_cancelling: bool,
}

#[derive(Clone, Debug)]
pub struct RunJob {
    pub name: String,
    /// `None` until it has ended.
    pub conclusion: Option<String>,
    pub log: String,
}

impl Run {
    /// A queued run on `main`.
    pub fn new(workflow: &str, event: &str, created_at: Timestamp) -> Self {
        Self {
            id: 0,
            workflow: workflow.to_owned(),
            event: event.to_owned(),
            display_title: workflow.to_owned(),
            branch: "main".to_owned(),
            status: "queued".to_owned(),
            conclusion: None,
            attempt: 1,
            created_at,
            started_at: created_at,
            updated_at: created_at,
            jobs: Vec::new(),
            is_cancelling: false,
        }
    }

    /// Adds a job that has ended, in place of any of that name.
    pub fn with_job(mut self, name: &str, conclusion: &str, log: &str) -> Self {
        self.jobs.retain(|job| job.name != name);
        let (name, conclusion) = (name.to_owned(), Some(conclusion.to_owned()));
        self.jobs.push(RunJob { name, conclusion, log: log.to_owned() });
        self
    }

    pub(super) fn all_jobs(&self) -> Vec<RunJob> {
        let (name, conclusion) = ("batch".to_owned(), self.conclusion.clone());
        let only = RunJob { name, conclusion, log: String::new() };
        if self.jobs.is_empty() { vec![only] } else { self.jobs.clone() }
    }

    pub fn titled(self, display_title: &str) -> Self {
        Self { display_title: display_title.to_owned(), ..self }
    }

    pub fn in_progress(self) -> Self {
        Self { status: "in_progress".to_owned(), conclusion: None, ..self }
    }

    pub fn concluded(self, conclusion: &str) -> Self {
        Self { status: "completed".to_owned(), conclusion: Some(conclusion.to_owned()), ..self }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Issue {
    /// 0 until the repository gives it one.
    pub number: u64,
    pub title: String,
    pub body: String,
    /// Who opened it. Those made through the API are by `github-actions[bot]`.
    pub author: String,
    pub open: bool,
    pub labels: Vec<String>,
    pub comments: Vec<String>,
    /// Pull requests appear in lists of Issues.
    pub pull_request: bool,
}

impl Issue {
    /// An open Issue, by a person.
    pub fn new(title: &str, body: &str) -> Self {
        let (title, body, author) = (title.to_owned(), body.to_owned(), "octocat".to_owned());
        Self { title, body, author, open: true, ..Self::default() }
    }
}
