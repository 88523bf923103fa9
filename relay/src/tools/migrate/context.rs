//! What a migration is given: the workflow, and what the checkout around it can tell. All of the
//! latter is optional, since the file may have been copied out alone.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use shared::batch::RunnerFile;
use shared::config::{Document, read_text};
use shared::github::Repo;
use shared::schedule::Rule;
use shared::text::sanitize;
use shared::time::Timestamp;

use crate::config::WorkflowFile;
use crate::github::workflow::Workflow;

/// GitHub refuses a workflow file of half this size.
pub(super) const MAX_BYTES: u64 = 1024 * 1024;

pub(super) struct Context {
    pub(super) file: WorkflowFile,
    /// As the user typed it.
    pub(super) path: String,
    pub(super) workflow: Workflow,
    pub(super) now: Timestamp,
    pub(super) repo: Option<Repo>,
    pub(super) event_type: Option<String>,
    pub(super) runner: Option<RunnerFile<Rule>>,
    /// The other workflows in the file's folder, by name.
    pub(super) neighbours: BTreeMap<String, Workflow>,
}

impl Context {
    /// The file alone. Nothing is read from the disk.
    pub(super) fn new(path: &Path, text: &str, now: Timestamp) -> Result<Self, String> {
        Ok(Self {
            file: path.file_name().unwrap_or_default().to_string_lossy().into_owned().try_into()?,
            path: path.display().to_string(),
            workflow: Workflow::parse(text)?,
            now,
            repo: None,
            event_type: None,
            runner: None,
            neighbours: BTreeMap::new(),
        })
    }

    /// Adds what the checkout around `file` can tell.
    pub(super) fn with_checkout(self, file: &Path) -> Result<Self, String> {
        let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        let github = file.ancestors().find(|folder| folder.ends_with(".github"));
        let root = github.unwrap_or(&file).parent().unwrap_or(&file);
        let config = self.workflow.runner_call().map(|call| root.join(call.config_or_default()));
        let runner = config.as_deref().filter(|path| path.exists()).map(runner_file).transpose()?;
        let repo = self.repo.or_else(|| origin(root));
        Ok(Self { repo, runner, neighbours: neighbours(&file), ..self })
    }
}

/// The repository of the remote `origin`. Only the end of its URL is kept: the rest may hold a token.
fn origin(root: &Path) -> Option<Repo> {
    let mut git = Command::new("git");
    let output = git.arg("-C").arg(root).args(["remote", "get-url", "origin"]).output().ok()?;
    let url = String::from_utf8(output.stdout).ok().filter(|url| url.contains(':'))?;
    let mut parts = url.trim().trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
    let (name, owner) = (parts.next()?, parts.next()?);
    format!("{owner}/{name}").parse().ok()
}

fn runner_file(path: &Path) -> Result<RunnerFile<Rule>, String> {
    let document = Document::new(path, read_text(path, MAX_BYTES)?);
    RunnerFile::read_for_relay(&document).map_err(|problem| {
        let cause = sanitize(&problem.message);
        format!("{} cannot be read ({cause}); `runner check` shows where", path.display())
    })
}

fn neighbours(file: &Path) -> BTreeMap<String, Workflow> {
    let folder = file.parent().filter(|folder| folder.ends_with(".github/workflows"));
    let entries = folder.and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let is_yaml = |path: &Path| path.extension().is_some_and(|end| end == "yml" || end == "yaml");
    entries
        .filter(|entry| entry.path() != file && is_yaml(&entry.path()))
        .filter_map(|entry| {
            let workflow = Workflow::parse(&read_text(&entry.path(), MAX_BYTES).ok()?).ok()?;
            Some((entry.file_name().to_string_lossy().into_owned(), workflow))
        })
        .collect()
}
