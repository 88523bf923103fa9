//! What the checkout around a workflow file can tell: its repository, the runner's batches, and
//! the other workflows. All of it is optional, since the file may have been copied out alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use shared::config::read_text;
use shared::github::Repo;
use shared::schedule::{Cron, Schedule};
use shared::text::sanitize;
use shared::zone::Zone;

use crate::github::workflow::Workflow;

/// GitHub refuses a workflow file of half this size.
pub(super) const MAX_BYTES: u64 = 1024 * 1024;

/// The keys of `runner.toml` that bear on a cutover. Checking the rest is `runner check`'s job.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct RunnerConfig {
    timezone: Option<Zone>,
    #[serde(default)]
    state: State,
    #[serde(default)]
    batches: BTreeMap<String, BatchKeys>,
}

#[derive(Debug, Default, Deserialize)]
struct State {
    kind: Option<String>,
    repo: Option<String>,
}

#[derive(Debug, Deserialize)]
struct BatchKeys {
    event_type: Option<String>,
    schedule: Option<Cron>,
    timezone: Option<Zone>,
    calendar: Option<String>,
    on_day_off: Option<String>,
    offset: Option<i64>,
}

pub(super) struct Batch<'a> {
    pub(super) name: &'a str,
    pub(super) event_type: Option<&'a str>,
    pub(super) zone: Zone,
    /// Without its calendar.
    pub(super) schedule: Option<Schedule>,
    /// The keys that tie it to business days, which its job needs too.
    pub(super) calendar_keys: Vec<(&'static str, toml::Value)>,
}

impl RunnerConfig {
    pub(super) fn keeps_claims(&self) -> bool {
        self.state.kind.as_deref() != Some("none")
    }

    /// Whether the record is where the relay would look for it.
    pub(super) fn records_in(&self, repo: Option<&Repo>) -> bool {
        let here =
            |other: &String| repo.is_some_and(|repo| repo.to_string().eq_ignore_ascii_case(other));
        self.state.kind.as_deref().is_none_or(|kind| kind == "github")
            && self.state.repo.as_ref().is_none_or(here)
    }

    /// The batch that the runner picks for a `schedule` event: the one named, else the one with
    /// that cron line, else the only one.
    pub(super) fn batch(&self, named: Option<&str>, cron: Option<&Cron>) -> Option<Batch<'_>> {
        let mut batches = self.batches.iter();
        let (name, keys) = match named {
            Some(name) => self.batches.get_key_value(name)?,
            None if self.batches.len() == 1 => batches.next()?,
            None => batches.find(|(_, keys)| cron.is_some() && keys.schedule.as_ref() == cron)?,
        };
        let zone = keys.timezone.as_ref().or(self.timezone.as_ref()).cloned().unwrap_or(Zone::UTC);
        let calendar_keys = [
            keys.calendar.as_deref().map(|name| ("calendar", toml::Value::from(name))),
            keys.on_day_off.as_deref().map(|rule| ("on_day_off", toml::Value::from(rule))),
            keys.offset.map(|days| ("offset", toml::Value::from(days))),
        ];
        Some(Batch {
            name,
            event_type: keys.event_type.as_deref(),
            schedule: keys.schedule.clone().map(|cron| Schedule::every_day(cron, zone.clone())),
            zone,
            calendar_keys: calendar_keys.into_iter().flatten().collect(),
        })
    }
}

pub(crate) struct Checkout {
    root: PathBuf,
    file: PathBuf,
}

impl Checkout {
    pub(crate) fn around(file: &Path) -> Self {
        let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        let github = file.ancestors().find(|folder| folder.ends_with(".github"));
        let root = github.unwrap_or(&file).parent().unwrap_or(&file).to_owned();
        Self { root, file }
    }

    /// The repository of the remote `origin`. Only the end of its URL is kept: the rest may hold a token.
    pub(crate) fn origin(&self) -> Option<Repo> {
        let mut git = Command::new("git");
        let output =
            git.arg("-C").arg(&self.root).args(["remote", "get-url", "origin"]).output().ok()?;
        let url = String::from_utf8(output.stdout).ok().filter(|url| url.contains(':'))?;
        let mut parts =
            url.trim().trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
        let (name, owner) = (parts.next()?, parts.next()?);
        format!("{owner}/{name}").parse().ok()
    }

    pub(crate) fn runner_config(
        &self,
        workflow: &Workflow,
    ) -> Result<Option<RunnerConfig>, String> {
        let path = workflow.runner_call().map(|call| self.root.join(call.config_or_default()));
        let Some(path) = path.filter(|path| path.exists()) else { return Ok(None) };
        toml::from_str(&read_text(&path, MAX_BYTES)?).map(Some).map_err(|error| {
            let cause = sanitize(error.message());
            format!("{} cannot be read ({cause}); `runner check` shows where", path.display())
        })
    }

    /// The other workflows in the file's folder, by name.
    pub(crate) fn neighbours(&self) -> BTreeMap<String, Workflow> {
        let folder = self.file.parent().filter(|folder| folder.ends_with(".github/workflows"));
        let entries =
            folder.and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let is_yaml =
            |path: &Path| path.extension().is_some_and(|end| end == "yml" || end == "yaml");
        entries
            .filter(|entry| entry.path() != self.file && is_yaml(&entry.path()))
            .filter_map(|entry| {
                let workflow = Workflow::parse(&read_text(&entry.path(), MAX_BYTES).ok()?).ok()?;
                Some((entry.file_name().to_string_lossy().into_owned(), workflow))
            })
            .collect()
    }
}
