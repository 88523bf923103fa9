//! The corpus, run by act before and after it is guarded.
//!
//! Every job runs on this machine, whatever system or container it names. act cannot re-run only the
//! failed jobs; `guard_recovery` covers that.

use std::thread;

use dispatch_tests::act::Act;
use dispatch_tests::{GitHub, Job, Output, REPO, Sandbox};
use regex::Regex;
use serde_json::{Value, json};

use crate::cutover::guard::{FOLDER, checkout, corpus, guard};
use crate::cutover::team::{CRON, night};
use crate::workflows::support::copy;

const MACHINES: [&str; 6] =
    ["ubuntu-22.04", "windows-latest", "windows-2022", "macos-latest", "macos-14", "self-hosted"];
/// The workflow of another repository that the corpus calls.
const ARCHIVE: &str = "on:
  workflow_call:
    inputs:
      keep: { type: boolean }
jobs:
  archive:
    runs-on: ubuntu-latest
    steps:
      - run: work archive-${{ inputs.keep }}
";

/// The runs of one workflow. Its `work NAME` notes the name, and fails if it is the broken one.
struct Runs<'a> {
    sandbox: &'a Sandbox,
    act: Act<'a>,
    github: GitHub,
    file: &'a str,
}

impl<'a> Runs<'a> {
    fn of(sandbox: &'a Sandbox, file: &'a str) -> Self {
        let (root, path) = (sandbox.root().display(), format!("{FOLDER}/{file}"));
        let docker = Regex::new(r"(?m)^ +(container|services|db|image):.*\n").unwrap();
        sandbox.write(&path, &*docker.replace_all(&sandbox.read(&path), ""));
        sandbox.write(format!("shared/{FOLDER}/archive.yml"), ARCHIVE);
        sandbox.write("broken", "");
        let act = Act::new(sandbox)
            .with(MACHINES.map(|label| format!("--platform={label}=-self-hosted")))
            .with([format!("--local-repository=acme/shared@v2={root}/shared")]);
        act.add_program(
            "work",
            &format!("cd '{root}'; echo $1 >>ran; [ $1 != \"$(cat broken)\" ]"),
        );
        // It is called as `pwsh -command . FILE`.
        act.add_program("pwsh", r#"eval "$(grep '^work ' "$3")""#);
        act.set_now(night(13, 1));
        Self { sandbox, act, github: GitHub::start(), file }
    }

    fn break_work(&self, name: &str) {
        self.sandbox.write("broken", name);
    }

    /// Gives the work that the run did, sorted.
    fn run(&self, job: Job) -> (Output, String) {
        self.sandbox.write("ran", "");
        let output = self.act.run(self.file, &job.api(&self.github.url()));
        let mut ran = self.sandbox.lines("ran");
        ran.sort();
        (output, ran.join(" "))
    }

    #[track_caller]
    fn work(&self, job: Job, exit: i32) -> String {
        let (output, work) = self.run(job);
        // GitHub looks at a job's `if` before its matrix. act stumbles over that of a skipped job.
        let has_stumbled =
            work.is_empty() && output.stderr.contains("Error while evaluating matrix");
        output.exits(if has_stumbled { 1 } else { exit });
        work
    }

    fn state(&self, batch: &str, day: u32) -> Value {
        let record = self.github.repo(REPO).json("runner-state", &format!("{batch}.prod.json"));
        let mut claims = record["claims"].as_array().unwrap().iter();
        let claim = claims.find(|it| it["slot"].as_str().unwrap().contains(&format!("07-{day}T")));
        claim.unwrap()["state"].clone()
    }
}

/// A checkout with that workflow guarded, and the names of its batches.
fn guarded(file: &str, flags: &[&str]) -> (Sandbox, Vec<String>) {
    let sandbox = checkout();
    guard(&sandbox, &format!("{FOLDER}/{file}"), &[&["--write"], flags].concat()).exits(0);
    let config: toml::Table = sandbox.read(".github/runner.toml").parse().unwrap();
    let batches = config["batches"].as_table().unwrap().keys().cloned().collect();
    (sandbox, batches)
}

fn dispatch(batch: &str, payload: Value, run_id: u64) -> Job {
    Job::repository_dispatch(&format!("{batch}-scheduled"), payload).run_id(run_id)
}

fn slot(batch: &str, day: u32, run_id: u64) -> Job {
    dispatch(batch, json!({"relay": {"slot": format!("job@2026-07-{day}T12:15:00Z")}}), run_id)
}

fn other_event(name: &str) -> Job {
    match name {
        "workflow_dispatch" => Job::workflow_dispatch(json!({"note": "by hand", "dry_run": false})),
        "repository_dispatch" => Job::repository_dispatch("deploy", json!({"anything": 1})),
        _ => Job::new(name, json!({"ref": "refs/heads/main", "action": "opened"})),
    }
}

/// What the workflow did before it was guarded is what it must do now.
fn compare_with_the_original(file: &str, text: &str) {
    let (original, (sandbox, batches)) = (checkout(), guarded(file, &[]));
    let (before, after) = (Runs::of(&original, file), Runs::of(&sandbox, file));
    let triggers = yaml_serde::from_str::<Value>(text).unwrap()["on"].take();

    let others = triggers.as_object().unwrap().keys();
    for name in others.filter(|name| !["schedule", "workflow_call"].contains(&name.as_str())) {
        let work = before.work(other_event(name), 0);
        assert_ne!(work, "", "{name}");
        assert_eq!(after.work(other_event(name), 0), work, "{name}");
    }
    assert_eq!(after.work(dispatch(&batches[0], json!({"mode": "test"}), 1), 0), "", "a test");
    assert_eq!(after.github.writes(), 0);

    for (batch, line) in batches.iter().zip(triggers["schedule"].as_array().unwrap()) {
        let scheduled = || Job::schedule(line["cron"].as_str().unwrap());
        let every_leg = before.work(scheduled(), 0);
        assert_ne!(every_leg, "");
        assert_eq!(after.work(slot(batch, 12, 2), 0), every_leg, "a dispatch");
        assert_eq!(after.work(slot(batch, 12, 3), 0), "", "a duplicate");

        after.break_work(every_leg.split(' ').next().unwrap());
        after.work(slot(batch, 13, 4), 1);
        // When a called workflow fails, act ends the run without its `always()` jobs.
        let failed = if text.contains("uses: ./") { "running" } else { "failed" };
        assert_eq!([12, 13].map(|day| after.state(batch, day)), ["succeeded", failed]);
        after.break_work("");
    }
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_each_guarded_workflow_does_its_work_once_and_other_events_run_as_before() {
    let mut workflows = Vec::from_iter(corpus());
    workflows.retain(|(_, text)| text.contains("cron:") && !text.starts_with("# refused"));
    assert_eq!(workflows.len(), 26);
    let mut failed = Vec::new();
    for some in workflows.chunks(4) {
        thread::scope(|scope| {
            let threads = Vec::from_iter(some.iter().map(|(path, text)| {
                let file = path.rsplit('/').next().unwrap();
                let thread = thread::Builder::new().name(file.to_owned());
                (file, thread.spawn_scoped(scope, || compare_with_the_original(file, text)))
            }));
            for (file, thread) in threads {
                failed.extend(thread.unwrap().join().err().map(|_| file));
            }
        });
    }
    assert!(failed.is_empty(), "{failed:?}");
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_with_the_action_a_late_schedule_run_finds_the_slot_taken() {
    let (sandbox, _) = guarded("pipeline.yml", &["--action", "./runner"]);
    copy(&sandbox, &["Cargo.toml", "runner/action.yml", "runner/action-install.sh"]);
    let runs = Runs::of(&sandbox, "pipeline.yml");
    let every_leg = "east-monday extract invoice tell west-monday";
    assert_eq!(runs.work(slot("pipeline", 13, 1), 0), every_leg);
    assert_eq!(runs.work(Job::schedule(CRON).run_id(2), 0), "");
    assert_eq!(runs.state("pipeline", 13), "succeeded");
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_rerunning_all_jobs_after_a_failed_leg_repeats_nothing() {
    let (sandbox, _) = guarded("pipeline.yml", &[]);
    let runs = Runs::of(&sandbox, "pipeline.yml");
    runs.break_work("east-monday");
    assert_eq!(runs.work(slot("pipeline", 13, 1), 1), "east-monday extract tell west-monday");
    assert_eq!(runs.work(slot("pipeline", 13, 1).attempt(2), 1), "");
    assert_eq!(runs.state("pipeline", 13), "failed");
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_a_lone_job_that_failed_runs_again() {
    let (sandbox, _) = guarded("single.yml", &[]);
    let runs = Runs::of(&sandbox, "single.yml");
    runs.break_work("close");
    assert_eq!(runs.work(Job::schedule(CRON), 1), "close");
    runs.break_work("");
    assert_eq!(runs.work(Job::schedule(CRON).attempt(2), 0), "close");
    assert_eq!(runs.state("single", 13), "succeeded");
}
