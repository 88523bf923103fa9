//! What GitHub remembers of a workflow's `schedule`: its runs, and the cron lines behind them.

use std::cell::OnceCell;
use std::collections::HashSet;

use http::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use shared::cli::Stop;
use shared::github::{Client, Reply, Repo, WorkflowPage, encode};
use shared::schedule::Rule;
use shared::text::sanitize;
use shared::time::{Span, Timestamp};

use crate::github::workflow::{CronLine, Workflow, contents_path};

/// Two thousand runs, for a third of the hourly allowance of a caller with no token.
const MAX_PAGES: usize = 20;

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Run {
    id: u64,
    event: String,
    /// Not `run_started_at`, which a re-run moves.
    pub(super) created_at: Timestamp,
    pub(super) html_url: Option<String>,
    head_sha: Option<String>,
}

pub(crate) struct History {
    pub(crate) lines: Vec<CronLine>,
    /// Whether the default branch still has those lines.
    pub(super) current: bool,
    /// Oldest first.
    pub(super) runs: Vec<Run>,
    /// How many older runs were left out for having other cron lines.
    pub(super) under_other_lines: usize,
    pub(super) cut_short: bool,
}

impl History {
    /// Where the runs' own commits are gone, the jobs that took over still have their instants.
    pub(crate) fn fall_back_on<'a>(&mut self, rules: impl Iterator<Item = &'a Rule>) {
        if self.lines.is_empty() && !self.runs.is_empty() {
            let lines = rules.flat_map(|rule| {
                rule.cron.iter().map(|cron| CronLine {
                    cron: cron.to_string(),
                    timezone: Some(rule.zone.to_string()),
                })
            });
            (self.lines, self.current) = (lines.collect(), false);
        }
    }
}

pub(crate) struct Reader<'a> {
    pub(crate) client: &'a Client,
    pub(crate) repo: &'a Repo,
    /// Runs are wanted from `since` up to `now`.
    pub(crate) since: Option<Timestamp>,
    pub(crate) now: Timestamp,
    /// Set once GitHub has said that it is used up. Asking on could get the token banned.
    pub(crate) rate_limit: &'a OnceCell<Stop>,
}

impl Reader<'_> {
    pub(crate) async fn workflow_files(&self) -> Result<Vec<String>, Stop> {
        let mut files = Vec::new();
        for number in 1..=MAX_PAGES {
            let (page, more) = self.page::<WorkflowPage>("workflows", number, "").await?;
            files.extend(page.workflows.iter().filter_map(|it| it.file_name().map(str::to_owned)));
            if !more {
                break;
            }
        }
        Ok(files)
    }

    /// The file on the default branch, or at a commit. The inner error is a file that cannot be parsed.
    pub(crate) async fn workflow(
        &self,
        file: &str,
        commit: Option<&str>,
    ) -> Result<Option<Result<Workflow, String>>, Stop> {
        let query = commit.map(|commit| format!("?ref={}", encode(commit))).unwrap_or_default();
        let reply = self.get(&(contents_path(self.repo, file) + &query)).await?;
        Ok(reply.as_ref().map(Workflow::from_contents))
    }

    /// `today` is the cron lines on the default branch. The lines that count are those of the
    /// newest run, so that a report can still be had after an edit or the cutover.
    pub(crate) async fn history(&self, file: &str, today: &[CronLine]) -> Result<History, Stop> {
        let (mut runs, cut_short) = self.runs(file).await?;
        let newest = match runs.last() {
            Some(run) => self.lines_of(file, run).await?,
            None => None,
        };
        let mut under_other_lines = 0;
        if let Some(lines) = &newest {
            under_other_lines = self.first_run_with(lines, file, &runs).await?;
            runs.drain(..under_other_lines);
        }
        let lines = newest.unwrap_or_else(|| today.to_vec());
        Ok(History { current: lines == today, lines, runs, under_other_lines, cut_short })
    }

    /// Filters here, because a list that GitHub filters can lag by days.
    async fn runs(&self, file: &str) -> Result<(Vec<Run>, bool), Stop> {
        #[derive(Deserialize)]
        struct Page {
            workflow_runs: Vec<Run>,
        }
        let list = format!("workflows/{}/runs", encode(file));
        let what = format!("the workflow `{}` in ", sanitize(file));
        // A run that starts between two requests pushes another onto the next page too.
        let (mut runs, mut seen, mut wanted) = (Vec::new(), HashSet::new(), true);
        for number in 1..=MAX_PAGES {
            let (Page { workflow_runs }, more) = self.page(&list, number, &what).await?;
            wanted =
                more && workflow_runs.last().is_some_and(|run| Some(run.created_at) >= self.since);
            let scheduled = workflow_runs
                .into_iter()
                .filter(|run| run.event == "schedule" && run.created_at <= self.now);
            runs.extend(scheduled.filter(|run| seen.insert(run.id)));
            if !wanted {
                break;
            }
        }
        runs.sort_by_key(|run| run.created_at);
        Ok((runs, wanted))
    }

    async fn lines_of(&self, file: &str, run: &Run) -> Result<Option<Vec<CronLine>>, Stop> {
        let Some(commit) = run.head_sha.as_deref() else { return Ok(None) };
        let workflow = self.workflow(file, Some(commit)).await?.and_then(Result::ok);
        Ok(workflow.filter(Workflow::has_schedule).map(|workflow| workflow.schedules().to_vec()))
    }

    /// A binary search that tries the oldest run first, as most workflows never change their lines.
    async fn first_run_with(
        &self,
        lines: &[CronLine],
        file: &str,
        runs: &[Run],
    ) -> Result<usize, Stop> {
        let (mut low, mut high, mut probe) = (0, runs.len() - 1, 0);
        while low < high {
            if self.lines_of(file, &runs[probe]).await?.is_none_or(|then| then == lines) {
                high = probe;
            } else {
                low = probe + 1;
            }
            probe = low.midpoint(high);
        }
        Ok(low)
    }

    async fn page<T: DeserializeOwned>(
        &self,
        list: &str,
        number: usize,
        what: &str,
    ) -> Result<(T, bool), Stop> {
        let repo = self.repo;
        let reply =
            self.get(&format!("/repos/{repo}/actions/{list}?per_page=100&page={number}")).await?;
        let reply = reply.ok_or_else(|| {
            Stop::bad_input(format!(
                "GitHub cannot find {what}{repo}; check the spelling, and for a private repository \
                 set GITHUB_TOKEN to a token that can read its Actions and Contents"
            ))
        })?;
        Ok((reply.json().map_err(Stop::failed)?, reply.has_next_page()))
    }

    async fn get(&self, path: &str) -> Result<Option<Reply>, Stop> {
        let repo = self.repo;
        if let Some(stop) = self.rate_limit.get() {
            return Err(stop.clone());
        }
        let reply = self
            .client
            .get(path)
            .await
            .map_err(|why| Stop::failed(format!("cannot read {repo}: {why}")))?;
        if let Some(wait) = reply.rate_limited(self.now) {
            let stop = Stop::failed(format!(
                "GitHub's rate limit is used up; try again in {}, or set GITHUB_TOKEN if it is not set",
                Span(wait)
            ));
            return Err(self.rate_limit.get_or_init(|| stop).clone());
        }
        match reply.status {
            StatusCode::OK => Ok(Some(reply)),
            StatusCode::NOT_FOUND => Ok(None),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(Stop::credential(format!(
                "cannot read {repo}: {reply}; set GITHUB_TOKEN to a token that can read its Actions and Contents"
            ))),
            status if status.is_redirection() => {
                Err(Stop::bad_input(format!("{repo} has moved; give its new name")))
            }
            _ => Err(Stop::failed(format!("cannot read {repo}: {reply}"))),
        }
    }
}
