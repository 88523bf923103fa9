//! The environment of one Actions job.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{REPO, TOKEN, refused_url};

const FILES: [&str; 3] = ["GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV"];

/// Steps that share a job share its files. Until [`Job::api`] is called, the API refuses connections.
pub struct Job {
    files: TempDir,
    variables: BTreeMap<String, String>,
}

impl Job {
    /// `event` is the whole text of the event file.
    pub fn new(event_name: &str, event: impl ToString) -> Self {
        let mut job = Self { files: TempDir::new().unwrap(), variables: BTreeMap::new() };
        for name in FILES {
            job = job.file(name, "");
        }
        job.file("GITHUB_EVENT_PATH", &event.to_string())
            .env("CI", "true")
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_EVENT_NAME", event_name)
            .env("GITHUB_SERVER_URL", "https://github.com")
            .env("GITHUB_REPOSITORY", REPO)
            .env("GITHUB_REF", "refs/heads/main")
            .env("GITHUB_TOKEN", TOKEN)
            .api(&refused_url())
            .run_id(1)
            .attempt(1)
    }

    pub fn repository_dispatch(event_type: &str, client_payload: Value) -> Self {
        let event =
            json!({"action": event_type, "branch": "main", "client_payload": client_payload});
        Self::new("repository_dispatch", event)
    }

    pub fn workflow_dispatch(inputs: Value) -> Self {
        Self::new("workflow_dispatch", json!({"inputs": inputs, "ref": "refs/heads/main"}))
    }

    pub fn schedule(cron: &str) -> Self {
        Self::new("schedule", json!({"schedule": cron}))
    }

    pub fn api(self, url: &str) -> Self {
        self.env("GITHUB_API_URL", url)
    }

    pub fn token(self, token: &str) -> Self {
        self.env("GITHUB_TOKEN", token)
    }

    pub fn run_id(self, id: u64) -> Self {
        self.env("GITHUB_RUN_ID", id)
    }

    /// Above 1 for a re-run.
    pub fn attempt(self, attempt: u32) -> Self {
        self.env("GITHUB_RUN_ATTEMPT", attempt)
    }

    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.insert(name.to_owned(), value.to_string());
        self
    }

    fn file(self, variable: &str, content: &str) -> Self {
        let path = self.files.path().join(variable);
        fs::write(&path, content).unwrap();
        self.env(variable, path.display())
    }

    pub fn variables(&self) -> &BTreeMap<String, String> {
        &self.variables
    }

    /// `GITHUB_OUTPUT` as GitHub reads it: the last value wins, and a malformed file is an error.
    pub fn outputs(&self) -> BTreeMap<String, String> {
        parse(&self.read("GITHUB_OUTPUT"))
    }

    /// What the steps so far have put in `GITHUB_ENV`.
    pub fn exported(&self) -> BTreeMap<String, String> {
        parse(&self.read("GITHUB_ENV"))
    }

    pub fn summary(&self) -> String {
        self.read("GITHUB_STEP_SUMMARY")
    }

    fn read(&self, variable: &str) -> String {
        fs::read_to_string(self.files.path().join(variable)).unwrap()
    }
}

fn parse(file: &str) -> BTreeMap<String, String> {
    let mut values = BTreeMap::new();
    let mut lines = file.lines();
    while let Some(line) = lines.find(|line| !line.is_empty()) {
        if let Some((name, end)) = line.split_once("<<").filter(|(name, _)| !name.contains('=')) {
            assert!(lines.clone().any(|line| line == end), "{name} has no closing delimiter");
            let value: Vec<_> = lines.by_ref().take_while(|line| *line != end).collect();
            values.insert(name.to_owned(), value.join("\n"));
        } else {
            let (name, value) = line.split_once('=').unwrap_or_else(|| panic!("bad line {line:?}"));
            values.insert(name.to_owned(), value.to_owned());
        }
    }
    values
}
