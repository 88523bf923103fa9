//! `begin` and `finish`, around a workflow's own steps.

use dispatch_tests::Fault;
use shared::verdict::State;

use super::*;

fn begin(team: &Team, job: &Job) -> bool {
    team.step(&["begin"], job, ON_TIME).run().exits(0);
    job.outputs()["real_run"] == "true"
}

fn finish(team: &Team, job: &Job, outcome: &str) {
    team.step(&["finish", "--outcome", outcome], job, ON_TIME).run().exits(0);
}

#[test]
fn only_the_holder_finishes_even_among_the_jobs_of_one_run() {
    let team = Team::new(DAILY);
    let job = |run_id, folder: &str| {
        team.sandbox.write(format!("{folder}/.keep"), "");
        relayed(SLOT, run_id).env("RUNNER_TEMP", team.sandbox.path(folder).display())
    };
    let (winner, sibling, duplicate) = (job(1, "a"), job(1, "b"), job(2, "c"));
    assert!(begin(&team, &winner));
    team.step(&["begin"], &sibling, ON_TIME).run().exits(2).stderr_has("same_attempt");
    assert!(!begin(&team, &duplicate));
    for loser in [sibling, duplicate] {
        finish(&team, &loser, "success");
    }
    assert_eq!(team.verdict(SLOT), State::Running);
    team.github.fail(Fault::stale_read().on("GET", RECORD).once());
    finish(&team, &winner, "success");
    finish(&team, &winner, "failure");
    assert_eq!(team.verdict(SLOT), State::Succeeded);
}

#[test]
fn failed_steps_repeat_on_a_rerun_and_cancelled_ones_only_on_a_recovery() {
    let team = Team::new(DAILY);
    assert!(begin(&team, &late(1)));
    finish(&team, &late(1), "failure");
    assert!(begin(&team, &late(1).attempt(2)));
    finish(&team, &late(1).attempt(2), "cancelled");
    assert_eq!(team.verdict(SLOT), State::Cancelled);
    assert_eq!(team.alert_kinds(), ["run_failed", "run_cancelled"]);
    team.step(&["begin"], &late(1).attempt(3), ON_TIME).run().exits(1).stdout_has("real_run=false");

    let job = recovery("upload", 2);
    assert!(begin(&team, &job));
    assert_eq!((&*job.outputs()["target"], &*job.outputs()["slot"]), ("upload", SLOT));
    finish(&team, &job, "success");
    assert_eq!(team.record()["last_success"]["slot"], SLOT);
}

#[test]
fn a_dry_run_makes_no_request_at_either_end() {
    let (team, job) = (Team::new(DAILY), dispatch(json!({ "mode": "test" }), 1));
    assert!(!begin(&team, &job));
    finish(&team, &job, "failure");
    assert!(team.github.requests().is_empty() && team.hook.requests().is_empty());
}

#[test]
fn an_outcome_is_alerted_when_finish_cannot_read_the_record() {
    let (team, job) = (Team::new(DAILY), late(1));
    assert!(begin(&team, &job));
    team.github.fail(Fault::rate_limit(3600).on("GET", RECORD));
    team.step(&["finish", "--outcome", "failure"], &job, ON_TIME).run().exits(1);
    assert_eq!(team.alert_kinds(), ["record_failed"]);
    assert!(team.repo().issues()[0].body.contains("steps: failed"));
}

#[test]
fn with_no_state_finish_still_tells_heartbeats_and_people() {
    let monitor = Sink::start();
    let beat = format!("[heartbeats.h]\nkind = 'cronitor'\nurl = '{}'\n", monitor.url());
    let team = Team::new(&format!("{DAILY}[state]\nkind = 'none'\n{beat}"));
    team.sandbox.write("temp/.keep", "");
    for (run_id, outcome) in [(1, "failure"), (2, "success")] {
        let job = late(run_id).env("RUNNER_TEMP", team.sandbox.path("temp").display());
        assert!(begin(&team, &job));
        finish(&team, &job, outcome);
    }
    let said = |key| -> Vec<String> {
        monitor.requests().iter().map(|request| request.param(key).unwrap()).collect()
    };
    assert_eq!(said("state"), ["run", "fail", "run", "complete"]);
    assert_eq!(said("series")[0], said("series")[1]);
    assert_eq!(team.alert_kinds(), ["run_failed", "run_recovered"]);
    assert!(team.repo().paths(BRANCH).is_empty());
}
