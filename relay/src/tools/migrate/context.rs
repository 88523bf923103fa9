//! What a migration is given: the workflow, and what the checkout around it can tell. All of the
//! latter is optional, since the file may have been copied out alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use shared::batch::RunnerFile;
use shared::config::Document;
use shared::github::Repo;
use shared::schedule::Rule;
use shared::text::sanitize;
use shared::time::Timestamp;
use yaml_serde::Value;

use super::checkout::{Checkout, Neighbour, absolute, split_mark, tree_of, workflows_in};
use crate::config::WorkflowFile;
use crate::github::workflow::{Workflow, work_jobs};

pub(super) const RUNNER_TOML: &str = ".github/runner.toml";

pub(super) struct Context {
    pub(super) file: WorkflowFile,
    /// As the user typed it.
    pub(super) path: String,
    pub(super) workflow: Workflow,
    pub(super) now: Timestamp,
    pub(super) repo: Option<Repo>,
    pub(super) event_type: Option<String>,
    pub(super) job: Option<String>,
    /// The jobs that relay.toml has, each with its repository.
    pub(super) known_jobs: Vec<(String, Repo)>,
    /// The folder that holds `.github`.
    pub(super) root: Option<PathBuf>,
    pub(super) runner: Option<RunnerFile<Rule>>,
    /// The other workflows in the file's folder, by name.
    pub(super) neighbours: BTreeMap<String, Rc<Neighbour>>,
    /// Reads the repository's own actions.
    pub(super) checkout: Checkout,
}

pub(super) struct OtherFile {
    pub(super) path: PathBuf,
    pub(super) text: String,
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
            job: None,
            known_jobs: Vec::new(),
            root: None,
            runner: None,
            neighbours: BTreeMap::new(),
            checkout: Checkout::default(),
        })
    }

    /// Adds what the checkout around the file can tell.
    pub(super) fn within(self, checkout: &Checkout) -> Result<Self, String> {
        let file = absolute(Path::new(&self.path));
        let github = file.ancestors().find(|folder| folder.ends_with(".github"));
        let top = github.unwrap_or(&file).parent().unwrap_or(&file);
        let mut runner = None;
        if let Some(path) = self.workflow.runner_call().map(|it| top.join(it.config_or_default())) {
            runner =
                checkout.read_if_there(&path)?.map(|it| runner_file(&path, &it)).transpose()?;
        }
        let (repo, root) = (self.repo.or_else(|| origin(top)), github.map(|_| top.to_owned()));
        let (neighbours, checkout) = (neighbours(&file, checkout), checkout.clone());
        Ok(Self { repo, root, runner, neighbours, checkout, ..self })
    }

    /// The workflows of the folder that `tree` calls, and those that they call.
    pub(super) fn called(&self, tree: &Value) -> BTreeMap<&str, &Neighbour> {
        let (mut found, mut callers) = (BTreeMap::new(), vec![tree]);
        while let Some(caller) = callers.pop() {
            let files = work_jobs(caller).filter_map(|job| job.called_file());
            for (name, other) in files.filter_map(|file| self.neighbours.get_key_value(file)) {
                if found.insert(name.as_str(), &**other).is_none() {
                    callers.push(&other.tree);
                }
            }
        }
        found
    }

    /// Those, and the repository's own actions that any of them uses. Names start at the folder.
    pub(super) fn called_or_used(&self, tree: &Value) -> BTreeMap<String, OtherFile> {
        let (called, mut found) = (self.called(tree), BTreeMap::new());
        let trees = called.values().map(|it| &it.tree).chain([tree]);
        let mut uses = Vec::from_iter(trees.flat_map(used_by));
        while let Some(folder) = uses.pop() {
            let Some((name, action)) = self.own_action(&folder) else { continue };
            let tree = tree_of(&action.text);
            if found.insert(name, action).is_none() {
                uses.extend(tree.iter().flat_map(used_by));
            }
        }
        let as_file = |it: &Neighbour| OtherFile { path: it.path.clone(), text: it.text.clone() };
        found.extend(called.into_iter().map(|(name, it)| (name.to_owned(), as_file(it))));
        found
    }

    /// `tree`, and those of all the files that it calls or uses.
    pub(super) fn trees(&self, tree: &Value) -> Vec<Value> {
        let others = self.called_or_used(tree).into_values().filter_map(|it| tree_of(&it.text));
        [tree.clone()].into_iter().chain(others).collect()
    }

    pub(super) fn own_action(&self, uses: &str) -> Option<(String, OtherFile)> {
        let folder = uses.strip_prefix("./").filter(|it| !it.split('/').any(|it| it == ".."))?;
        ["action.yml", "action.yaml"].into_iter().find_map(|file| {
            let file = Path::new(folder.trim_start_matches('/')).join(file);
            let path = self.root.as_ref()?.join(&file);
            let text = self.checkout.read(&path).ok()?;
            Some((format!("../../{}", file.display()), OtherFile { path, text }))
        })
    }

    /// What `github.workflow` and `workflow_run` call it.
    pub(super) fn name(&self, tree: &Value) -> String {
        let path = || format!(".github/workflows/{}", self.file);
        tree["name"].as_str().map_or_else(path, str::to_owned)
    }
}

/// Of a workflow's own jobs, or of a composite action.
pub(super) fn steps(tree: &Value) -> impl Iterator<Item = &Value> {
    let holders = work_jobs(tree).map(|job| job.keys).chain([&tree["runs"]]);
    holders.filter_map(|it| it["steps"].as_sequence()).flatten()
}

pub(super) fn used_by(tree: &Value) -> Vec<String> {
    steps(tree).filter_map(|step| Some(step["uses"].as_str()?.to_owned())).collect()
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

pub(super) fn runner_file(path: &Path, text: &str) -> Result<RunnerFile<Rule>, String> {
    RunnerFile::read_for_relay(&Document::new(path, split_mark(text).1)).map_err(|problem| {
        let cause = sanitize(&problem.message);
        format!("{} cannot be read ({cause}); `runner check` shows where", path.display())
    })
}

fn neighbours(file: &Path, checkout: &Checkout) -> BTreeMap<String, Rc<Neighbour>> {
    let folder = file.parent().filter(|folder| folder.ends_with(".github/workflows"));
    let paths = folder.map(workflows_in).unwrap_or_default().into_iter();
    let read =
        |path: PathBuf| Some((path.file_name()?.to_str()?.to_owned(), checkout.parse(path)?));
    paths.filter(|path| path != file).filter_map(read).collect()
}
