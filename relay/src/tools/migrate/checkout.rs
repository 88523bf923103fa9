//! What the checkout around a workflow file can tell: its repository, the runner's batches, and
//! the other workflows. All of it is optional, since the file may have been copied out alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use shared::batch::RunnerFile;
use shared::config::{Document, read_text};
use shared::github::Repo;
use shared::schedule::Rule;
use shared::text::sanitize;

use crate::github::workflow::Workflow;

/// GitHub refuses a workflow file of half this size.
pub(super) const MAX_BYTES: u64 = 1024 * 1024;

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
    ) -> Result<Option<RunnerFile<Rule>>, String> {
        let path = workflow.runner_call().map(|call| self.root.join(call.config_or_default()));
        let Some(path) = path.filter(|path| path.exists()) else { return Ok(None) };
        let document = Document::new(&path, read_text(&path, MAX_BYTES)?);
        RunnerFile::read_for_relay(&document).map(Some).map_err(|problem| {
            let cause = sanitize(&problem.message);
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
