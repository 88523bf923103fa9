//! One claim for all the jobs of a workflow. Each call is another job, on another machine.
//!
//! "Re-run failed jobs" is a `finish` of a later attempt with no `begin`; "Re-run all jobs" has both.

use dispatch_tests::Fault;
use shared::verdict::State;

use super::*;

const NEXT_SLOT: &str = "daily@2026-07-14T12:15:00Z";

fn attempt(number: u32) -> Job {
    relayed(SLOT, 1).attempt(number)
}

fn begin(team: &Team, job: &Job, now: &str) -> Output {
    team.step(&["begin", "--all-jobs"], job, now).run()
}

fn finish(team: &Team, job: &Job, jobs: &str, now: &str) -> Output {
    team.step(&["finish", "--jobs", jobs], job, now).run()
}

/// A team whose slot's first attempt ended with these results, and not well.
fn after(jobs: &str) -> Team {
    let team = Team::new(DAILY);
    begin(&team, &attempt(1), ON_TIME).exits(0).stdout_has("real_run=true");
    finish(&team, &attempt(1), jobs, ON_TIME).exits(1);
    team
}

#[test]
fn the_slot_succeeds_only_if_work_was_done_and_none_is_owed() {
    for (jobs, state) in [
        ("a=success b/*=success", State::Succeeded),
        ("a=success b=skipped runner-cancelled=skipped", State::Succeeded),
        ("a=success runner-cancelled=success", State::Succeeded),
        ("a=success b=skipped runner-cancelled=success", State::Cancelled),
        ("a=success b=cancelled", State::Cancelled),
        ("a=failure b=cancelled", State::Failed),
        ("runner-begin=success a=skipped", State::Failed),
    ] {
        let team = Team::new(DAILY);
        begin(&team, &attempt(1), ON_TIME).exits(0);
        finish(&team, &attempt(1), jobs, ON_TIME).exits(i32::from(state != State::Succeeded));
        assert_eq!(team.verdict(SLOT), state, "{jobs}");
    }
    let team = Team::new(DAILY);
    finish(&team, &attempt(1), "a=success b=", ON_TIME).exits(2).stderr_has("`b=`");
}

#[test]
fn a_rerun_of_the_failed_jobs_is_recorded_however_it_ends() {
    let team = after("a=success b/*=failure");
    let alert = team.hook.messages()[0].to_string();
    assert!(alert.contains("failed: `b`") && alert.contains("Re-run failed jobs"), "{alert}");
    finish(&team, &attempt(2), "a=success b/*=cancelled", ON_TIME).exits(1);
    assert_eq!(team.verdict(SLOT), State::Cancelled);
    team.github.fail(Fault::stale_read().on("GET", RECORD).once());
    finish(&team, &attempt(3), "a=success b/*=success", ON_TIME).exits(0);
    assert_eq!(team.record()["last_success"]["slot"], SLOT);
    assert_eq!(team.alert_kinds(), ["run_failed", "run_cancelled", "run_recovered"]);

    finish(&team, &attempt(4), "a=failure b/*=success", ON_TIME)
        .exits(0)
        .stdout_has("a second time");
    begin(&team, &attempt(5), ON_TIME).exits(0).stdout_has("real_run=false");
    assert_eq!(team.verdict(SLOT), State::Succeeded);
}

#[test]
fn no_other_run_gets_a_slot_whose_jobs_could_start_again() {
    let team = after("a=failure");
    begin(&team, &relayed(SLOT, 2), ON_TIME).exits(0).stdout_has("real_run=false");
    begin(&team, &relayed(SLOT, 2).attempt(2), ON_TIME).exits(0).stdout_has("real_run=false");
    for target in ["failed", "steps"] {
        let form = recovery(target, 3);
        team.step(&["begin"], &form, NEXT_DAY).run().exits(2).stderr_has("stays with run 1");
    }
    assert_eq!(team.record()["claims"][0]["holder"]["run_id"], "1");
}

#[test]
fn rerunning_all_jobs_is_refused_where_it_would_repeat_work() {
    for jobs in ["a=success b=failure", "a/*=failure", "a=cancelled"] {
        let team = after(jobs);
        let record = team.record();
        begin(&team, &attempt(2), ON_TIME).exits(2).stderr_has("repeat the work of `a`");
        // GitHub can hand on the first attempt's outputs, which starts this job.
        finish(&team, &attempt(2), "runner-begin=failure a=skipped", ON_TIME).exits(0);
        assert_eq!(team.record(), record, "{jobs}");
    }
}

#[test]
fn rerunning_all_jobs_needs_every_earlier_attempt_to_have_reported() {
    let team = after("a=failure b=skipped");
    begin(&team, &attempt(3), ON_TIME).exits(2).stderr_has("never reported");

    let team = after("a=failure b=skipped");
    begin(&team, &attempt(2), ON_TIME).exits(0).stdout_has("real_run=true");
    begin(&team, &attempt(3), ON_TIME).exits(2).stderr_has("never reported");
}

#[test]
fn a_rerun_that_had_to_wait_for_another_slot_can_be_tried_again() {
    let (team, next) = (after("a=failure"), relayed(NEXT_SLOT, 2));
    begin(&team, &next, NEXT_DAY).exits(0);
    begin(&team, &attempt(2), NEXT_DAY).exits(2).stderr_has("still_running");
    finish(&team, &next, "a=success", NEXT_DAY).exits(0);
    begin(&team, &attempt(3), NEXT_DAY).exits(0).stdout_has("real_run=true");
}

#[test]
fn a_late_outcome_is_recorded_and_leaves_the_running_slot_alone() {
    for late in [1, 2] {
        let team = Team::new(DAILY);
        begin(&team, &attempt(1), ON_TIME).exits(0);
        begin(&team, &relayed(NEXT_SLOT, 2), NEXT_DAY).exits(0);
        assert_eq!(team.verdict(SLOT), State::Failed);
        finish(&team, &attempt(late), "a=success", NEXT_DAY).exits(0);
        assert_eq!(
            [SLOT, NEXT_SLOT].map(|it| team.verdict(it)),
            [State::Succeeded, State::Running]
        );
    }
}

#[test]
fn finish_in_a_job_of_its_own_takes_skipped_and_a_later_attempt() {
    let team = Team::new(DAILY);
    let end = |job: &Job, outcome| {
        team.step(&["finish", "--outcome", outcome], job, ON_TIME).run().exits(0);
        team.record()["claims"][0]["tasks"]["steps"]["state"].clone()
    };
    team.step(&["begin"], &attempt(1), ON_TIME).run().exits(0);
    assert_eq!(end(&attempt(1), "skipped"), "failed");
    assert_eq!(end(&attempt(2), "cancelled"), "interrupted");
    assert_eq!(end(&attempt(3), "failure"), "interrupted");
    assert_eq!(end(&attempt(4), "success"), "succeeded");
}
