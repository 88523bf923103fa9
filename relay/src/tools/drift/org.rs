//! The scheduled workflows of all an owner's repositories, the latest first.

use std::cmp::Reverse;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use relay_core::Cause;
use serde::Serialize;
use shared::cli::{Exit, Stop, table};
use shared::github::Repo;
use shared::text::sanitize;

use super::report::{Report, figures};
use super::{Args, Survey};
use crate::github::repositories;
use crate::tools::progress::Progress;

/// Keeps most workflows to one page of runs.
const DAYS: u16 = 30;
/// Few enough to stay under GitHub's limit of 900 reads a minute.
const AT_ONCE: usize = 4;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Owner(String);

impl FromStr for Owner {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let repo = format!("{text}/any").parse::<Repo>();
        repo.map(|repo| Self(repo.owner().to_owned()))
            .map_err(|_| "write the name of an organisation or a user alone, such as acme")
    }
}

#[derive(Serialize)]
pub(crate) struct Ranking {
    org: Owner,
    days: u16,
    /// How many were read.
    repositories: usize,
    workflows: Vec<Ranked>,
    unread: Vec<Unread>,
}

#[derive(Serialize)]
struct Ranked {
    repo: Repo,
    #[serde(flatten)]
    report: Report,
}

#[derive(Serialize)]
struct Unread {
    repo: Repo,
    why: String,
}

/// A repository that cannot be read is named, and sets the exit code.
pub(crate) async fn rank(
    args: &Args,
    org: &Owner,
    config: &Path,
) -> anyhow::Result<(Ranking, Exit)> {
    let days = args.days.unwrap_or(DAYS);
    let survey = Survey::new(args, Some(days), config)?;
    let repos = repositories_of(org, &survey).await?;
    let reads = repos.iter().map(|repo| survey.reports(repo, None));
    let results = Progress::OnTerminal.read_all(reads, AT_ONCE).await;

    let (mut workflows, mut unread) = (Vec::new(), Vec::new());
    for (repo, result) in repos.iter().zip(results) {
        match result {
            Ok(reports) => workflows
                .extend(reports.into_iter().map(|report| Ranked { repo: repo.clone(), report })),
            Err(stop) => unread.push(Unread { repo: repo.clone(), why: stop.message }),
        }
    }
    workflows.sort_by_key(|it| {
        let series = it.report.series();
        Reverse((series.lateness.map(|it| (it.median_seconds, it.worst_seconds)), series.never))
    });
    let exit = if unread.is_empty() { Exit::Done } else { Exit::Failed };
    let repositories = repos.len() - unread.len();
    Ok((Ranking { org: org.clone(), days, repositories, workflows, unread }, exit))
}

/// Archived ones run no `schedule`, and in a fork it is off at first.
async fn repositories_of(Owner(owner): &Owner, survey: &Survey) -> Result<Vec<Repo>, Stop> {
    let fix = "check the spelling, and that GITHUB_TOKEN holds a token that can see them";
    let listed =
        repositories::of_owner(&survey.client, owner, survey.now).await.map_err(|failure| {
            let message = format!("cannot list the repositories of {owner}: {}", failure.what);
            match failure.cause {
                Cause::NotFound => Stop::bad_input(format!("{message}; {fix}")),
                cause => Stop { exit: cause.exit(), message },
            }
        })?;
    if listed.is_empty() {
        return Err(Stop::bad_input(format!("GitHub shows no repositories of {owner}; {fix}")));
    }
    Ok(listed.into_iter().filter(|it| !it.archived && !it.fork).map(|it| it.repo).collect())
}

impl fmt::Display for Ranking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { org: Owner(owner), days, repositories, workflows, unread } = self;
        let row = |Ranked { repo, report }: &Ranked| {
            let [_, runs, median, p95, worst, never] = figures(&report.series());
            let (repo, file) = (repo.name().to_owned(), sanitize(&report.workflow));
            [repo, file, runs, median, p95, worst, never, report.uncertain.to_string()]
        };
        if !workflows.is_empty() {
            let header = [
                "repository",
                "workflow",
                "runs",
                "median",
                "p95",
                "worst",
                "never came",
                "uncertain",
            ];
            writeln!(f, "{}\n", table(header, workflows.iter().map(row)))?;
        }
        let count = workflows.len();
        writeln!(
            f,
            "Scheduled workflows: {count}. Repositories of {owner} read: {repositories}. Days: {days}."
        )?;
        // A rate limit gives all the rest one reason.
        for alike in unread.chunk_by(|one, other| one.why == other.why) {
            let more = if alike.len() > 1 {
                format!(" and {} more", alike.len() - 1)
            } else {
                String::new()
            };
            writeln!(f, "Left out: {}{more}: {}", alike[0].repo, alike[0].why)?;
        }
        Ok(())
    }
}
