//! One `[sources.NAME]` table.

use chrono::TimeDelta;
use glob::{MatchOptions, Pattern};
use relay_core::alerts::SourceTrouble;
use serde::Deserialize;
use shared::config::{Document, Problem, Problems, Section};
use shared::github::Repo;
use shared::secret::SecretSource;
use shared::text::sanitize;
use shared::time::Span;

use super::standing::Standing;
use crate::config::job_keys::{self, FileContext};
use crate::config::{App, Follow, Job};

const DEFAULT_REFRESH: TimeDelta = TimeDelta::minutes(5);
const SHORTEST_REFRESH: TimeDelta = TimeDelta::minutes(1);
/// The keys that mean for each found job what they mean in a written one.
const JOB_KEYS: &[&str] =
    &["token", "app", "alerts", "catch_up", "early", "keep_open", "alert_after", "rerun"];
/// With those, this makes a whole job, so that they go through a written job's checks.
const REST_OF_A_JOB: &str = "repo = 'owner/name'\nevent_type = 'batch'\nschedule = '0 0 * * *'\n\
                             timezone = 'UTC'\nguard = 'claim'\nfollow.batch = 'batch'";

/// Where the relay finds jobs. Each batch with a `schedule` and an `event_type` in a repository's
/// `.github/runner.toml`, on its default branch, becomes the job `SOURCE.REPO.BATCH`, with
/// `guard = "claim"` and `follow`. A `[jobs.NAME]` for the same batch wins.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "a job's keys are read as a job; they stand here for the schema")]
pub(in crate::config) struct SourceKeys {
    /// The organisation or user whose repositories are read.
    owner: String,
    /// Which of them, by name without the owner; `*` stands for any text. The default is all.
    /// Archived ones and forks are always left out.
    repos: Option<Vec<String>>,
    /// Only those that have this topic.
    topic: Option<String>,
    /// How often a pass reads them again, after its dispatches. The default is 5m, and the least 1m.
    refresh: Option<Span>,
    /// A token for this source and its jobs. The default is that of `[github]`.
    token: Option<SecretSource>,
    /// A GitHub App for this source and its jobs. It must be installed on `owner`.
    app: Option<App>,
    /// The channels that hear of this source and its jobs. The default is all.
    alerts: Option<Vec<String>>,
    /// Each job's `catch_up`.
    catch_up: Option<Span>,
    /// Each job's `early`. It does not apply to one whose slots are within twice this of each other.
    early: Option<Span>,
    /// Each job's `keep_open`.
    keep_open: Option<bool>,
    /// Each job's `alert_after`.
    alert_after: Option<usize>,
    /// Each job's `rerun`.
    rerun: Option<u32>,
    #[serde(default)]
    follow: Deadlines,
}

/// When the run of a found job is late.
#[derive(Clone, Copy, Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SourceFollow")]
pub(super) struct Deadlines {
    /// How soon after the sending a run must have started. The default is 10m.
    start_within: Option<Span>,
    /// How soon after the sending it must have finished. The default is the batch's `grace`.
    finish_within: Option<Span>,
}

impl Deadlines {
    pub(super) fn follow(self, grace: Span) -> Follow {
        let start_within = self.start_within.unwrap_or(Follow::default().start_within);
        let finish_within = self.finish_within.unwrap_or(grace.max(start_within));
        Follow { start_within, finish_within, ..Follow::default() }
    }
}

#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) name: String,
    /// Its name in the ledger, which two files in one folder share.
    pub(crate) key: String,
    pub(crate) owner: String,
    repos: Option<Vec<Pattern>>,
    pub(crate) topic: Option<String>,
    pub(crate) refresh: TimeDelta,
    /// What all its jobs have in common, such as the credential and the channels.
    pub(crate) template: Job,
    pub(super) keep_open: Option<bool>,
    pub(super) deadlines: Deadlines,
    /// With no message yet.
    pub(super) at_table: Problem,
    pub(crate) standing: Standing,
}

impl Source {
    /// Whether `owner` and `repos` take it. GitHub's names ignore letter case.
    pub(crate) fn takes(&self, repo: &Repo) -> bool {
        let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        let matches = |pattern: &Pattern| pattern.matches_with(repo.name(), options);
        repo.is_owned_by(&self.owner) && self.repos.as_ref().is_none_or(|it| it.iter().any(matches))
    }

    pub(crate) fn why_not_taken(repo: &Repo) -> String {
        format!("the source's `owner` and `repos` do not take {repo}")
    }

    pub(in crate::config) fn without_standing(&self) -> Self {
        Self { standing: Standing::default(), ..self.clone() }
    }

    /// What its last refresh could not do.
    pub(in crate::config) fn warnings(&self) -> Vec<String> {
        let mut lines = SourceTrouble::ALL.map(|it| self.standing.lines(it)).concat();
        if !self.standing.is_listed && lines.is_empty() {
            lines.push("it has not been read yet; run `relay sync`".to_owned());
        }
        lines.iter().map(|line| format!("sources.{}: {line}", self.name)).collect()
    }

    /// When this changes, a refresh is due at once and reads every file again.
    pub(crate) fn selection(&self) -> String {
        let repos = Vec::from_iter(self.repos.iter().flatten().map(Pattern::as_str));
        serde_json::json!([env!("CARGO_PKG_VERSION"), self.owner, repos, self.topic]).to_string()
    }
}

/// Gives the source if it is valid, and reports every mistake if it is not. `file` is the
/// configuration's file name.
pub(in crate::config) fn compile(
    name: &str,
    section: Section,
    file: &str,
    context: &FileContext,
    all: &mut Problems,
) -> Option<Source> {
    let keys: SourceKeys = section.parse(all)?;
    let mut problems = Problems::default();
    for (key, message) in keys.mistakes(name) {
        problems.push(section.problem(key, message));
    }
    let (rest, at_table) = (Document::new("", REST_OF_A_JOB), section.problem("", ""));
    let mut section = section;
    section.keep_only(JOB_KEYS);
    let template = job_keys::compile(name, section.with(rest.root().0), context, &mut problems);
    let template = template.filter(|_| !problems.has_errors());
    all.append(problems);
    Some(Source {
        name: name.to_owned(),
        key: format!("{name}@{file}"),
        repos: keys.repos.map(|it| it.iter().flat_map(|text| Pattern::new(text)).collect()),
        owner: keys.owner,
        topic: keys.topic.map(|topic| topic.to_lowercase()),
        refresh: keys.refresh.map_or(DEFAULT_REFRESH, |span| span.0),
        template: template?,
        keep_open: keys.keep_open,
        deadlines: keys.follow,
        at_table,
        standing: Standing::default(),
    })
}

impl SourceKeys {
    /// What the types alone do not catch, by key.
    fn mistakes(&self, name: &str) -> Vec<(&'static str, String)> {
        let is_made_of = |text: &str, signs: &str| {
            !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
        };
        let mut found = Vec::new();
        if name.contains('.') {
            found.push(("", "a dot parts the names in SOURCE.REPO.BATCH; use `-` here".to_owned()));
        }
        // It is not quoted, since a URL may hold a token.
        if !is_made_of(&self.owner, "-_") {
            found.push((
                "owner",
                "write the organisation's or user's name alone, like \"acme\"".to_owned(),
            ));
        }
        if self.repos.as_ref().is_some_and(Vec::is_empty) {
            found.push((
                "repos",
                "this takes none; name some, or remove the key for all".to_owned(),
            ));
        }
        for text in self.repos.iter().flatten() {
            if !is_made_of(text, "-_.*?[]!") || Pattern::new(text).is_err() {
                let fix = "write a name without its owner, like \"reports\" or \"billing-*\"";
                found.push(("repos", format!("`{}` fits no repository; {fix}", sanitize(text))));
            }
        }
        if self.topic.as_ref().is_some_and(|topic| !is_made_of(topic, "-")) {
            found.push(("topic", "write one topic, in letters, digits and `-`".to_owned()));
        }
        if self.refresh.is_some_and(|span| span.0 < SHORTEST_REFRESH) {
            found.push(("refresh", format!("write {} or more", Span(SHORTEST_REFRESH))));
        }
        let Follow { start_within, finish_within, .. } = self.follow.follow(Span::default());
        if finish_within < start_within {
            let why = format!("this is less than `start_within` ({start_within}); allow more");
            found.push(("follow.finish_within", why));
        }
        found
    }
}
