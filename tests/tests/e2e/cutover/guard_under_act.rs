//! Guarded workflows of the corpus, run by act. It cannot re-run only the failed jobs.

use dispatch_tests::act::Act;
use dispatch_tests::{GitHub, Job, REPO, Sandbox};
use serde_json::{Value, json};

use crate::cutover::guard::{FOLDER, checkout, guard};
use crate::cutover::team::{CRON, night};

/// A checkout whose `./work NAME` notes its name, and fails if there is a file `fail-NAME`.
fn guarded(file: &str) -> Sandbox {
    let sandbox = checkout();
    let root = sandbox.root().display();
    sandbox.script("work", &format!("cd '{root}' && echo \"$1\" >> ran && test ! -e \"fail-$1\""));
    guard(&sandbox, &format!("{FOLDER}/{file}"), &["--write"]).exits(0);
    sandbox
}

struct Runs<'a> {
    sandbox: &'a Sandbox,
    act: Act<'a>,
    github: GitHub,
    file: &'a str,
}

impl<'a> Runs<'a> {
    fn of(sandbox: &'a Sandbox, file: &'a str) -> Self {
        let act = Act::new(sandbox).with(["--platform=windows-latest=-self-hosted"]);
        act.set_now(night(13, 1));
        Self { sandbox, act, github: GitHub::start(), file }
    }

    /// The work that the run did, sorted.
    #[track_caller]
    fn work(&self, job: Job, exit: i32) -> String {
        self.sandbox.write("ran", "");
        self.act.run(self.file, &job.api(&self.github.url())).exits(exit);
        let mut ran = self.sandbox.lines("ran");
        ran.sort();
        ran.join(" ")
    }

    fn state(&self, batch: &str) -> Value {
        let record = self.github.repo(REPO).json("runner-state", &format!("{batch}.prod.json"));
        record["claims"].as_array().unwrap().last().unwrap()["state"].clone()
    }
}

fn dispatch(batch: &str, payload: Value, run_id: u64) -> Job {
    Job::repository_dispatch(&format!("{batch}-scheduled"), payload).run_id(run_id)
}

fn slot(batch: &str, run_id: u64) -> Job {
    dispatch(batch, json!({"relay": {"slot": "job@2026-07-13T12:15:00Z"}}), run_id)
}

const EVERY_LEG: &str = "east-monday extract invoice tell west-monday";

#[test]
#[ignore = "conformance: needs act"]
fn conformance_a_dispatch_runs_every_leg_once_and_a_duplicate_or_a_test_none() {
    let sandbox = guarded("pipeline.yml");
    let runs = Runs::of(&sandbox, "pipeline.yml");
    assert_eq!(runs.work(dispatch("pipeline", json!({"mode": "test"}), 1), 0), "");
    assert_eq!(runs.work(slot("pipeline", 2), 0), EVERY_LEG);
    assert_eq!(runs.state("pipeline"), "succeeded");
    assert_eq!(runs.work(slot("pipeline", 3), 0), "");
    assert_eq!(runs.work(Job::schedule(CRON).run_id(4), 0), "");
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_other_events_run_as_before_and_ask_github_nothing() {
    let sandbox = guarded("pipeline.yml");
    let runs = Runs::of(&sandbox, "pipeline.yml");
    for job in [
        Job::new("push", json!({"ref": "refs/heads/main"})),
        Job::workflow_dispatch(json!({"note": "by hand"})),
        Job::repository_dispatch("deploy", json!({"anything": 1})),
    ] {
        assert_eq!(runs.work(job, 0), "east-monday extract tell west-monday");
    }
    assert!(runs.github.requests().is_empty());
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_a_failed_leg_fails_the_slot_and_rerunning_all_repeats_nothing() {
    let sandbox = guarded("pipeline.yml");
    let runs = Runs::of(&sandbox, "pipeline.yml");
    sandbox.write("fail-east-monday", "");
    assert_eq!(runs.work(slot("pipeline", 1), 1), "east-monday extract tell west-monday");
    assert_eq!(runs.work(slot("pipeline", 1).attempt(2), 1), "");
    assert_eq!(runs.state("pipeline"), "failed");
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_a_lone_job_that_failed_runs_again() {
    let sandbox = guarded("single.yml");
    let (runs, fail) = (Runs::of(&sandbox, "single.yml"), sandbox.write("fail-close", ""));
    assert_eq!(runs.work(Job::schedule(CRON), 1), "close");
    std::fs::remove_file(fail).unwrap();
    assert_eq!(runs.work(Job::schedule(CRON).attempt(2), 0), "close");
    assert_eq!(runs.state("single"), "succeeded");
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_a_called_workflow_and_a_cron_line_see_the_schedule() {
    let sandbox = guarded("calls-local.yml");
    let runs = Runs::of(&sandbox, "calls-local.yml");
    assert_eq!(runs.work(slot("calls-local", 1), 0), "export publish");
    assert_eq!(runs.state("calls-local"), "succeeded");
    assert_eq!(runs.work(slot("calls-local", 2), 0), "");

    let sandbox = guarded("by-line.yml");
    let runs = Runs::of(&sandbox, "by-line.yml");
    assert_eq!(runs.work(slot("by-line-2", 1), 0), "monthly");
    assert_eq!(runs.work(Job::schedule(CRON).run_id(2), 0), "daily");
    assert_eq!([runs.state("by-line-1"), runs.state("by-line-2")], ["succeeded"; 2]);
}
