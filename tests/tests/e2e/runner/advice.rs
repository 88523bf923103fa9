//! The next step that a message gives, taken word for word, must finish the slot.

use dispatch_tests::{Fault, Signal, wait_until};
use regex::Regex;

use super::*;

/// What a person enters for each "Run workflow with …" in `text`, and nothing more.
pub(super) fn forms(text: &str, run_id: u64) -> Vec<Job> {
    let form = Regex::new(r"Run workflow with (.*?)\.(?:\s|$)").unwrap();
    let jobs = form.captures_iter(text).zip(run_id..).map(|(found, run_id)| {
        let inputs = found[1].split(", ").map(|pair| pair.split_once(" = ").unwrap());
        Job::workflow_dispatch(inputs.collect()).run_id(run_id)
    });
    let jobs: Vec<Job> = jobs.collect();
    assert!(!jobs.is_empty(), "there is no form in: {text}");
    jobs
}

impl Team {
    pub(super) fn last_hint(&self) -> String {
        self.hook.messages().pop().unwrap()["hint"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn finish_by(&self, job: &Job, now: &str) {
        self.sandbox.write("go", "");
        self.run(job, now).exits(0);
        assert_eq!(self.record()["last_success"]["slot"], SLOT);
    }
}

fn failing() -> Team {
    Team::with(&[task("a", "", ""), task("b", "test -e go", "")])
}

#[test]
fn after_a_failure_in_the_alert_the_issue_the_summary_and_the_watchdog() {
    let places: [fn(&Team, &Job) -> String; 4] = [
        |team, _| team.last_hint(),
        |team, _| team.repo().issues().remove(0).body,
        |_, job| job.summary(),
        |team, _| team.ask(&["health"], ON_TIME.replace(":15:", ":47:").as_str()).exits(1).stdout,
    ];
    for read in places {
        let (team, job) = (failing(), late(1));
        team.run(&job, ON_TIME).exits(1);
        team.finish_by(&forms(&read(&team, &job), 2)[0], NEXT_DAY);
        assert_eq!(team.ran(), ["a", "b", "b"]);
    }
    let team = failing();
    team.run(&late(1), ON_TIME).exits(1);
    let hint = "Check what the failed task wrote, and fix the cause. Re-run the job";
    assert!(team.last_hint().starts_with(hint));
    team.finish_by(&late(1).attempt(2), ON_TIME);
}

#[test]
fn after_a_failure_in_dev_it_stays_in_dev() {
    let team = failing();
    team.run(&Job::workflow_dispatch(json!({ "confirm_dml": true })), ON_TIME).exits(1);
    team.sandbox.write("go", "");
    team.run(&forms(&team.last_hint(), 2)[0], NEXT_DAY).exits(0);
    assert_eq!(team.ran(), ["a", "b", "b"]);
    assert!(team.repo().file(BRANCH, RECORD).is_none());
}

#[test]
fn after_a_cancellation_or_a_kill_it_names_the_task_and_no_rerun() {
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        let (team, job) = (Team::with(&[task("a", "", ""), task("b", HOLD, "")]), late(1));
        let run = team.step(&["run"], &job, ON_TIME).spawn();
        wait_until("the task to start", || team.sandbox.exists("held"));
        run.stop(signal);
        team.sandbox.write("go", "");
        if signal == Signal::SIGKILL {
            team.run(&late(1).attempt(2), ON_TIME).exits(1);
        }
        let hint = team.last_hint();
        assert!(hint.contains("`b`") && !hint.to_lowercase().contains("re-run"), "{hint}");
        team.finish_by(&forms(&hint, 2)[0], ON_TIME);
        assert_eq!(team.ran(), ["a", "b", "b"]);
    }
}

#[test]
fn after_a_run_that_did_not_start_it_keeps_the_params() {
    let tasks = task("a", "echo $BATCH_PARAM_REGION >> ran", "");
    let team = Team::new(&format!("{DAILY}params = {{ region = ['east', 'west'] }}\n{tasks}"));
    team.github.fail(Fault::status(401).once());
    team.run(&dispatch(json!({ "region": "west" }), 1), ON_TIME);
    team.finish_by(&forms(&team.last_hint(), 2)[0], NEXT_DAY);
    assert_eq!(team.ran(), ["a", "west"]);
}

#[test]
fn after_a_refused_event() {
    let team = Team::daily();
    team.run(&dispatch(json!({ "mode": "tset" }), 1), ON_TIME).exits(2);
    team.finish_by(&forms(&team.last_hint(), 2)[0], ON_TIME);
}

#[test]
fn after_a_run_by_hand_that_finds_the_slot_taken() {
    let team = failing();
    team.run(&late(1), ON_TIME).exits(1);
    let refusal = team.run(&manual(json!({}), 2), ON_TIME).exits(2).stderr;
    team.finish_by(&forms(&refusal, 3)[0], ON_TIME);
}

#[test]
fn after_a_claim_whose_answer_never_came() {
    let (team, job) = (Team::daily(), late(2));
    team.run(&late(1), "2026-07-12T12:15:20Z").exits(0);
    team.github.fail(Fault::hang().on("PUT", RECORD).once());
    let run = team.step(&["run"], &job, ON_TIME).spawn();
    wait_until("the claim to land", || team.record()["claims"][1].is_object());
    run.stop(Signal::SIGINT).exits(1);
    let [first, otherwise] = &forms(&team.last_hint(), 3)[..] else { panic!("two forms") };
    assert!(team.run(first, ON_TIME).both().contains("is taken by run 2"));
    team.finish_by(otherwise, NEXT_DAY);
    assert_eq!(team.ran(), ["sum", "sum"]);
}

#[test]
fn a_secret_that_is_a_common_word_is_masked_in_output_and_spoils_no_advice() {
    let keys = "include_output = true\nenv = { A = { env = 'A' }, B = { env = 'B' } }";
    let script = "echo \"pin=$B, login $A, unfailed\"; test -e go";
    let team = Team::with(&[task("sum", script, keys)]);
    let with_secrets = |job: Job| job.env("A", "failed").env("B", "42x");
    team.run(&with_secrets(late(1)), ON_TIME).exits(1);
    let detail = &team.hook.messages()[0]["detail"];
    assert_eq!(detail, "sum: failed (exit code 1)\n  | pin=***, login ***, unfailed");
    team.finish_by(&with_secrets(forms(&team.last_hint(), 2).remove(0)), ON_TIME);
}
