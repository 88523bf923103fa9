//! Every way in which the state branch can answer.

use dispatch_tests::{Fault, Response, Signal, Token, wait_until};

use super::*;

/// A team whose record exists, from the day before.
fn seasoned() -> Team {
    let team = Team::with(&[task("a", "", ""), task("b", "", "")]);
    team.run(&late(50), "2026-07-12T12:15:20Z").exits(0);
    team.sandbox.write("ran", "");
    team.github.take_requests();
    team
}

#[test]
fn any_write_may_fail_landed_or_not_and_each_task_still_runs_once() {
    let faults: [fn() -> Fault; 5] = [
        Fault::branch_moved,
        Fault::reply_lost,
        Fault::dropped,
        || Fault::accepted_then(502),
        || Fault::status(500),
    ];
    for (fault, write) in faults.into_iter().flat_map(|fault| (0..3).map(move |at| (fault, at))) {
        let team = seasoned();
        team.github.fail(fault().on("PUT", RECORD).after(write).once());
        team.run(&late(1), ON_TIME).exits(0);
        assert_eq!(team.ran(), ["a", "b"]);
        assert_eq!(team.record()["last_success"]["slot"], SLOT);
        assert_eq!(team.record()["revision"], 6, "each change lands exactly once");
    }
}

#[test]
fn a_write_that_landed_is_found_behind_stale_reads() {
    for write in 0..3 {
        let team = seasoned();
        team.github.fail(Fault::accepted_then(502).on("PUT", RECORD).after(write).once());
        team.github.fail(Fault::stale_read().on("GET", RECORD).after(1).times(2));
        team.run(&late(1), ON_TIME).exits(0);
        assert_eq!(team.ran(), ["a", "b"]);
        assert_eq!(team.record()["revision"], 6);
    }
}

#[test]
fn a_stale_read_or_a_stale_404_wins_no_claim() {
    for (has_record, refusal) in [(false, 422), (true, 409)] {
        let team = Team::new(DAILY);
        if has_record {
            team.step(&["begin"], &late(50), "2026-07-12T12:15:20Z").run().exits(0);
        }
        team.step(&["begin"], &late(1), ON_TIME).run().exits(0).stdout_has("real_run=true");
        team.github.take_requests();
        team.github.fail(Fault::stale_read().on("GET", RECORD).times(2));
        team.step(&["begin"], &relayed(SLOT, 2), ON_TIME)
            .run()
            .exits(0)
            .stdout_has("real_run=false");
        assert_eq!(team.github.requests_to("PUT", RECORD)[0].status, Some(refusal));
    }
}

#[test]
fn a_resent_dispatch_looks_again_before_it_calls_the_record_absent() {
    let team = Team::new(DAILY);
    team.step(&["begin"], &late(1), ON_TIME).run().exits(0);
    team.github.fail(Fault::stale_read().on("GET", RECORD).once());
    let resent = dispatch(json!({ "relay": { "slot": SLOT, "attempt": 2 } }), 2);
    team.step(&["begin"], &resent, ON_TIME).run().exits(0).stdout_has("real_run=false");
}

#[test]
fn a_claim_that_cannot_be_written_runs_nothing_and_alerts() {
    let team = seasoned();
    team.github.add_token(Token::new("reads-only").read("contents"));
    team.run(&late(1).token("reads-only"), ON_TIME).exits(3).stderr_has("contents: write");
    team.run(&late(2).token(""), ON_TIME).exits(3).stderr_has("GITHUB_TOKEN");
    team.github.fail(Fault::status(422).on("PUT", RECORD));
    team.run(&late(3), ON_TIME).exits(1).stderr_has("nothing ran");
    assert!(team.ran().is_empty());
    assert_eq!(team.alert_kinds(), ["run_not_started"; 3]);
}

#[test]
fn a_rule_that_forbids_the_write_is_named_at_once() {
    for (team, ruleset, words) in [
        (seasoned(), Some("pull_request"), "(Changes must be made through a pull request)"),
        (seasoned(), None, "(Changes must be made through a pull request)"),
        (Team::daily(), Some("creation"), "creations being restricted"),
    ] {
        team.repo().set(|it| {
            it.rules.ruleset.extend(ruleset.map(str::to_owned));
            it.rules.classic = ruleset.is_none();
        });
        team.run(&late(1), ON_TIME).exits(1).stderr_has(words).stderr_has("exclude that branch");
        assert_eq!(team.github.requests_to("PUT", RECORD).len(), 1);
        assert!(team.ran().is_empty());
        assert_eq!(team.alert_kinds(), ["run_not_started"]);
        assert!(team.hook.messages()[0].to_string().contains(words));
    }
}

#[test]
fn rules_that_github_had_no_time_to_check_are_tried_again() {
    let team = seasoned();
    let message = "Repository rule violations found\n\nTimed out validating rule, please try again";
    for status in [409, 403] {
        team.github.fail(Fault::reply(Response::error(status, message)).on("PUT", RECORD).once());
    }
    team.run(&late(1), ON_TIME).exits(0);
    assert_eq!(team.ran(), ["a", "b"]);
}

#[test]
fn no_commit_on_the_branch_starts_another_services_build() {
    let repo = seasoned().repo();
    let commits = repo.commits(BRANCH);
    assert_eq!(commits.len(), 4, "the root, the claim and two tasks");
    assert!(commits.iter().all(|message| message.starts_with("[skip ci] ")), "{commits:?}");
    assert_eq!(repo.json(BRANCH, "vercel.json"), json!({ "git": { "deploymentEnabled": false } }));
}

#[test]
fn a_task_does_not_start_until_the_one_before_is_on_record() {
    let team = seasoned();
    team.github.fail(Fault::status(403).on("PUT", RECORD).after(1).once());
    team.run(&late(1), ON_TIME).exits(1);
    assert_eq!(team.ran(), ["a"]);
    team.run(&late(1).attempt(2), ON_TIME).exits(0);
    assert_eq!(team.ran(), ["a", "b"]);
}

#[test]
fn a_finish_that_cannot_be_recorded_is_alerted_with_what_was_done() {
    let team = seasoned();
    team.github.fail(Fault::status(403).on("PUT", RECORD).after(2));
    team.run(&late(1), ON_TIME).exits(3);
    assert_eq!(team.alert_kinds(), ["record_failed"]);
    assert!(team.hook.messages()[0]["detail"].as_str().unwrap().contains("b: succeeded"));
}

#[test]
fn a_rate_limit_is_waited_out() {
    let team = seasoned();
    team.github.fail(Fault::rate_limit(1).on("PUT", RECORD).once());
    team.run(&late(1), ON_TIME).exits(0);
    let writes = team.github.requests_to("PUT", RECORD);
    assert!((writes[1].at - writes[0].at).num_seconds() >= 1);
}

#[test]
fn a_record_that_cannot_be_read_is_left_alone() {
    let huge = format!("{{\"version\": 1, \"x\": \"{}\"}}", "x".repeat(1_100_000));
    for (content, why) in [("", "damaged"), ("{\"version\": 2}", "upgrade"), (&huge, "over 1 MB")] {
        let team = Team::daily();
        team.repo().put_file(BRANCH, RECORD, content);
        team.run(&late(1), ON_TIME).exits(1).stderr_has(why);
        assert!(team.ran().is_empty() && team.github.requests_to("PUT", RECORD).is_empty());
    }
}

#[test]
fn forty_tasks_stay_inside_the_write_limit() {
    for (keys, most) in [("", 41), ("idempotent = true", 2)] {
        let tasks: Vec<String> = (1..=40).map(|n| task(&format!("t{n}"), "", keys)).collect();
        let team = Team::with(&tasks);
        team.run(&late(1), ON_TIME).exits(0);
        assert_eq!(team.ran().len(), 40);
        assert_eq!(team.record()["revision"], most);
        assert!(team.github.writes() <= most + 4, "one refusal, and three to make the branch");
    }
}

#[test]
fn compacting_the_branch_does_not_disturb_a_run() {
    let team = Team::with(&[task("a", HOLD, ""), task("b", "", "")]);
    let job = late(1);
    let run = team.step(&["run"], &job, ON_TIME).spawn();
    wait_until("the task to start", || team.sandbox.exists("held"));
    let record = team.repo().file(BRANCH, RECORD).unwrap();
    team.repo().delete_branch(BRANCH);
    team.repo().put_file(BRANCH, RECORD, record);
    team.sandbox.write("go", "");
    run.wait().exits(0);
    assert_eq!(team.record()["last_success"]["slot"], SLOT);
}

#[test]
fn a_set_clock_never_reaches_real_state() {
    let team = Team::with(&[task("sum", "", "")]);
    team.sandbox
        .runner(["run", "--event", "schedule", "--now", ON_TIME])
        .run()
        .exits(2)
        .stderr_has("--now");
    assert!(team.ran().is_empty());
}

#[test]
fn a_long_outage_ends_the_run_and_a_rerun_goes_on_where_it_stopped() {
    let team = seasoned();
    team.github.fail(Fault::status(503).on("PUT", RECORD).after(1).times(7));
    team.run(&late(1), ON_TIME).exits(1).stdout_has("no further task will start");
    assert_eq!(team.ran(), ["a"]);
    assert_eq!(team.alert_kinds(), ["run_failed"]);
    team.run(&late(1).attempt(2), ON_TIME).exits(0);
    assert_eq!(team.ran(), ["a", "b"]);
}

#[test]
fn an_outage_at_the_claim_runs_nothing_and_alerts() {
    for (fault, tries) in [(Fault::status(503), 7), (Fault::rate_limit(3600), 1)] {
        let team = seasoned();
        team.github.fail(fault.on("PUT", RECORD));
        team.run(&late(1), ON_TIME).exits(1).stderr_has("out of reach");
        assert!(team.ran().is_empty());
        assert_eq!(team.github.requests_to("PUT", RECORD).len(), tries);
        assert_eq!(team.alert_kinds(), ["run_not_started"]);
    }
}

#[test]
fn a_cancellation_does_not_wait_out_a_rate_limit() {
    for (times, alert) in [(1, "run_cancelled"), (usize::MAX, "record_failed")] {
        let (team, job) = (seasoned(), late(1));
        team.github.fail(Fault::rate_limit(89).on("PUT", RECORD).after(1).times(times));
        let run = team.step(&["run"], &job, ON_TIME).spawn();
        wait_until("the wait to start", || run.stderr().contains("trying the record again"));
        run.stop(Signal::SIGINT).exits(1);
        assert_eq!(team.ran(), ["a"]);
        assert_eq!(team.alert_kinds(), [alert]);
    }
}
