//! A test's handle on one repository.

use std::sync::{Arc, Mutex};

use super::state::{Repository, WORKFLOWS, World};
use super::{Dispatch, Issue, Run, Settings, Token, shapes};
use crate::Job;

/// What is done through it makes no request and needs no token.
#[derive(Clone)]
pub struct Repo {
    world: Arc<Mutex<World>>,
    index: usize,
}

impl Repo {
    pub(super) fn new(world: Arc<Mutex<World>>, index: usize) -> Self {
        Self { world, index }
    }

    fn with<T>(&self, act: impl FnOnce(&mut Repository) -> T) -> T {
        act(&mut self.world.lock().unwrap().repos[self.index])
    }

    pub fn set(&self, change: impl FnOnce(&mut Settings)) {
        self.with(|repo| change(&mut repo.settings));
    }

    /// The old name then redirects: 301 for a read, 307 for a write.
    pub fn rename(&self, name: &str) {
        self.with(|repo| repo.former_names.push(std::mem::replace(&mut repo.name, name.into())));
    }

    pub fn delete(&self) {
        self.with(|repo| repo.is_deleted = true);
    }

    /// Commits a file. A new branch starts as an orphan.
    pub fn put_file(&self, branch: &str, path: &str, content: impl Into<Vec<u8>>) {
        self.with(|repo| repo.git.write(branch, path, Some(content.into()), "Write a file"));
    }

    pub fn delete_file(&self, branch: &str, path: &str) {
        self.with(|repo| repo.git.write(branch, path, None, "Delete a file"));
    }

    /// Without any branch, the repository is empty.
    pub fn delete_branch(&self, branch: &str) {
        self.with(|repo| repo.git.refs.remove(&format!("heads/{branch}")));
    }

    pub fn file(&self, branch: &str, path: &str) -> Option<String> {
        self.with(|repo| Some(String::from_utf8_lossy(repo.git.file(branch, path)?).into_owned()))
    }

    #[track_caller]
    pub fn json(&self, branch: &str, path: &str) -> serde_json::Value {
        let Some(file) = self.file(branch, path) else {
            panic!("{branch} has no {path}, only {:?}", self.paths(branch))
        };
        serde_json::from_str(&file).unwrap()
    }

    /// Every file on a branch; none if the branch is absent.
    pub fn paths(&self, branch: &str) -> Vec<String> {
        self.with(|Repository { git, .. }| {
            git.head(branch).into_iter().flat_map(|head| git.tree(head).keys()).cloned().collect()
        })
    }

    /// The messages of a branch's commits, newest first.
    pub fn commits(&self, branch: &str) -> Vec<String> {
        self.with(|Repository { git, .. }| {
            let commits = git.head(branch).into_iter().flat_map(|head| git.ancestry(head));
            commits.map(|sha| git.commits[sha].message.clone()).collect()
        })
    }

    /// Commits `.github/workflows/FILE` to the default branch. A dispatch that its `on:` takes
    /// starts a queued run, titled by its `run-name:`.
    pub fn add_workflow(&self, file: &str, yaml: &str) {
        let branch = self.with(|repo| repo.settings.default_branch.clone());
        self.put_file(&branch, &format!("{WORKFLOWS}{file}"), yaml);
    }

    /// `active`, `disabled_manually`, `disabled_inactivity` and so on.
    pub fn set_workflow_state(&self, file: &str, state: &str) {
        self.with(|repo| repo.workflow_states.insert(file.to_owned(), state.to_owned()));
    }

    /// Gives the run's id.
    pub fn add_run(&self, run: Run) -> u64 {
        self.with(|repo| repo.add_run(run))
    }

    /// In the order that they were added.
    pub fn runs(&self) -> Vec<Run> {
        self.with(|repo| repo.runs.clone())
    }

    /// Changes a run, whose `updated_at` becomes the stand-in's time unless `change` sets it.
    pub fn update_run(&self, id: u64, change: impl FnOnce(Run) -> Run) {
        let updated_at = self.world.lock().unwrap().clock.now();
        self.with(|repo| {
            let run = repo.runs.iter_mut().find(|run| run.id == id).expect("no run has that id");
            *run = change(Run { updated_at, ..run.clone() });
        });
    }

    pub fn start_run(&self, id: u64) {
        self.update_run(id, |run| Run { started_at: run.updated_at, ..run.in_progress() });
    }

    pub fn finish_run(&self, id: u64, conclusion: &str) {
        self.update_run(id, |run| run.concluded(conclusion));
    }

    pub fn delete_run(&self, id: u64) {
        self.with(|repo| repo.runs.retain(|run| run.id != id));
    }

    /// Gives the Issue's number.
    pub fn add_issue(&self, issue: Issue) -> u64 {
        self.with(|repo| repo.add_issue(issue))
    }

    /// Open and closed, oldest first.
    pub fn issues(&self) -> Vec<Issue> {
        self.with(|repo| repo.issues.clone())
    }

    /// The job that GitHub would start for a dispatch, with the whole event file and a
    /// `GITHUB_TOKEN` of its own. Its run id is that of the dispatch's first run, or else made up.
    pub fn job(&self, dispatch: &Dispatch) -> Job {
        let mut world = self.world.lock().unwrap();
        let run_id = dispatch.runs.first().copied();
        let run_id = run_id.unwrap_or(dispatch.at.timestamp_micros().cast_unsigned());
        let repo = &world.repos[self.index];
        let mut event = shapes::event(repo, dispatch);
        event["repository"] = shapes::repository(&world.url, repo);
        event["sender"] = shapes::user(&world.url, "octocat");
        let token = Token::all(&format!("ghs_job_{}_{run_id}", repo.id)).only(&repo.name);
        let job = Job::new(dispatch.event, event)
            .api(&world.url)
            .token(&token.value)
            .run_id(run_id)
            .attempt(repo.runs.iter().find(|run| run.id == run_id).map_or(1, |run| run.attempt))
            .env("GITHUB_REPOSITORY", &repo.name)
            .env("GITHUB_REF", format!("refs/heads/{}", dispatch.reference));
        world.tokens.insert(token.value.clone(), Token { installation: true, ..token });
        job
    }
}
