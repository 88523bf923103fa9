//! Talking to GitHub Actions: the job's variables, annotations, step outputs and the summary.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use anyhow::Context;
use shared::batch::GitHubKeys;
use shared::cli::{Stop, Stream};
use shared::github::{ApiUrl, Repo};
use shared::secret::redact;
use shared::text::sanitize;

use crate::rules::Run;

/// A variable of the environment. An empty one counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Where relative paths start: the current folder, which in a job is the checkout.
pub(crate) fn base() -> &'static Path {
    Path::new("")
}

/// The repository of the records.
pub(crate) fn repo(keys: &GitHubKeys) -> Result<Repo, Stop> {
    given_or(&keys.repo, "GITHUB_REPOSITORY")?.ok_or_else(|| {
        Stop::bad_input(
            "outside GitHub Actions, say where the record is kept: in [state], write \
             kind = \"github\" with `repo`, or kind = \"file\" with `path`",
        )
    })
}

pub(crate) fn api_url(keys: &GitHubKeys) -> Result<ApiUrl, Stop> {
    Ok(given_or(&keys.api_url, "GITHUB_API_URL")?.unwrap_or_default())
}

fn given_or<T>(given: &Option<T>, name: &str) -> Result<Option<T>, Stop>
where
    T: Clone + std::str::FromStr<Err = String>,
{
    let value = given.clone().map(Ok).or_else(|| Some(variable(name)?.parse()));
    value.transpose().map_err(|why| Stop::bad_input(format!("{name}: {why}")))
}

pub(crate) fn in_actions() -> bool {
    variable("GITHUB_ACTIONS").as_deref() == Some("true")
}

pub(crate) fn attempt() -> Result<u32, Stop> {
    let Some(text) = variable("GITHUB_RUN_ATTEMPT") else { return Ok(1) };
    text.parse().ok().filter(|attempt| *attempt >= 1).ok_or_else(|| {
        Stop::bad_input(format!("GITHUB_RUN_ATTEMPT is `{}`; it counts from 1", sanitize(&text)))
    })
}

/// This process.
pub(crate) fn run() -> Result<Run, Stop> {
    let id = variable("GITHUB_RUN_ID").map(|id| sanitize(&id));
    let url = id.as_ref().zip(variable("GITHUB_REPOSITORY")).map(|(id, repo)| {
        let server = variable("GITHUB_SERVER_URL");
        format!("{}/{repo}/actions/runs/{id}", server.as_deref().unwrap_or("https://github.com"))
    });
    Ok(Run { id, attempt: attempt()?, url, token: random_token() })
}

pub(crate) fn random_token() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

/// Text for the job's log, in which `##[` starts a command anywhere in a line.
pub(crate) fn inert(text: impl Display) -> String {
    redact(&text.to_string()).replace("##[", "## [")
}

/// `text` as the value of a workflow command.
pub(crate) fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

/// The stream for everything that Actions is to read, and for the output of tasks. It is one
/// stream, since two have no common order: standard output, unless that is kept for JSON.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Console {
    pub(crate) json: bool,
}

impl Console {
    pub(crate) fn write(self, bytes: &[u8]) {
        self.stream().write(bytes);
    }

    /// Waits until the log's reader is not far behind.
    pub(crate) async fn room(self) {
        self.stream().room().await;
    }

    fn stream(self) -> Stream {
        if self.json { Stream::Err } else { Stream::Out }
    }

    /// An annotation shows in the job's log too, so it takes the log line's place.
    pub(crate) fn error(self, message: impl Display) {
        if in_actions() {
            self.annotate("error", message);
        } else {
            tracing::error!("{}", inert(message));
        }
    }

    pub(crate) fn warning(self, message: impl Display) {
        if in_actions() {
            self.annotate("warning", message);
        } else {
            tracing::warn!("{}", inert(message));
        }
    }

    pub(crate) fn annotate(self, level: &str, message: impl Display) {
        if in_actions() {
            self.write(format!("::{level}::{}\n", escape(&inert(message))).as_bytes());
        }
    }
}

/// Appends `text` to the file that `name` points to, if the job has one.
pub(crate) fn append(name: &str, text: &str) -> anyhow::Result<()> {
    let Some(path) = variable(name) else { return Ok(()) };
    let file = std::fs::OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write to {name} ({path})"))
}

/// `text` as a Markdown code block, inside which mentions and markup stay text.
pub(crate) fn code_block(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", redact(text.trim_end()))
}
