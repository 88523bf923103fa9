//! The re-run button, and `mode = recovery`.

use dispatch_tests::{Signal, wait_until};
use shared::verdict::State;

use super::*;

const UNTIL_MENDED: &str = "test -e mended";

fn broken() -> Team {
    let team = Team::with(&[
        task("a", "", ""),
        task("b", UNTIL_MENDED, ""),
        task("c", "", "needs = ['b']"),
        task("d", "", ""),
    ]);
    team.run(&late(1), ON_TIME).exits(1);
    assert_eq!(team.ran(), ["a", "b", "d"]);
    assert_eq!(team.verdict(SLOT), State::Failed);
    team.sandbox.write("ran", "");
    team.sandbox.write("mended", "");
    team
}

/// Forty tasks, whose run was killed in the 39th.
fn killed(keys_of_39: &str) -> Team {
    let one =
        |n| if n == 39 { task("t39", HOLD, keys_of_39) } else { task(&format!("t{n}"), "", "") };
    let team = Team::with(&(1..=40).map(one).collect::<Vec<_>>());
    let job = late(1);
    let run = team.step(&["run"], &job, ON_TIME).spawn();
    wait_until("the 39th task to start", || team.sandbox.exists("held"));
    run.stop(Signal::SIGKILL);
    team.sandbox.write("go", "");
    team.sandbox.write("ran", "");
    team
}

#[test]
fn a_rerun_repeats_what_failed_or_was_skipped_and_a_duplicate_nothing() {
    let team = broken();
    team.run(&relayed(SLOT, 2), ON_TIME).exits(0);
    team.run(&relayed(SLOT, 2).attempt(2), ON_TIME).exits(0);
    team.run(&late(1), ON_TIME).exits(2).stderr_has("same_attempt");
    assert!(team.ran().is_empty());
    team.run(&late(1).attempt(2), NEXT_DAY).exits(0);
    assert_eq!(team.ran(), ["b", "c"]);
    assert_eq!(team.record()["last_success"]["slot"], SLOT);
}

#[test]
fn recovering_task_by_task_moves_the_switch_with_the_last() {
    let team = broken();
    team.run(&recovery("c", 2), NEXT_DAY).exits(2).stderr_has("needs `b`");
    team.run(&recovery("b", 3), NEXT_DAY).exits(0).stdout_has("still incomplete");
    assert_eq!(team.record()["last_success"], Value::Null);
    team.run(&recovery("b", 3).attempt(2), NEXT_DAY).exits(0);
    team.run(&recovery("c", 4), NEXT_DAY).exits(0);
    assert_eq!(team.ran(), ["b", "c"]);
    assert_eq!(team.verdict(SLOT), State::Succeeded);
    assert_eq!(team.record()["last_success"]["run_id"], "4");
}

#[test]
fn completing_an_older_slot_leaves_the_switch_where_it_is() {
    let team = broken();
    team.run(&late(2), NEXT_DAY).exits(0);
    let before = team.record();
    let inputs = json!({ "mode": "recovery", "target": "failed", "slot": "2026-07-13" });
    team.run(&manual(inputs, 3), NEXT_DAY).exits(0);
    assert_eq!(team.ran()[4..], ["b", "c"]);
    assert_eq!(team.verdict(SLOT), State::Succeeded);
    for key in ["last_success", "next_deadline"] {
        assert_eq!(team.record()[key], before[key]);
    }
}

#[test]
fn a_task_that_was_cut_off_repeats_only_on_a_recovery() {
    let team = killed("");
    let history = team.ask(&["history", "--json"], NEXT_DAY).json();
    assert_eq!(history[0]["note"], "t39: interrupted");
    team.run(&late(1).attempt(2), ON_TIME).exits(1).stdout_has("interrupted");
    assert_eq!(team.ran(), ["t40"]);
    team.run(&recovery("failed", 2), ON_TIME).exits(0);
    assert_eq!(team.ran(), ["t40", "t39"]);
    assert_eq!(team.verdict(SLOT), State::Succeeded);
}

#[test]
fn an_idempotent_task_that_was_cut_off_repeats_on_a_rerun() {
    let team = killed("idempotent = true");
    team.run(&late(1).attempt(2), ON_TIME).exits(0);
    assert_eq!(team.ran(), ["t39", "t40"]);
}

#[test]
fn the_next_slot_tells_of_a_run_that_died() {
    let team = killed("");
    team.run(&late(2), NEXT_DAY).exits(0);
    assert_eq!(team.hook.messages()[0]["kind"], "run_abandoned");
    assert_eq!(team.hook.messages()[0]["slots"], json!([SLOT]));
    assert_eq!(team.verdict(SLOT), State::Failed);
}

#[test]
fn a_holder_whose_claim_was_taken_over_starts_nothing_more() {
    let hold_once = format!("test -e held || {{ {HOLD}; }}");
    let team = Team::with(&[task("a", &hold_once, ""), task("b", "", "")]);
    let job = late(1);
    let slow = team.step(&["run"], &job, ON_TIME).spawn();
    wait_until("the task to start", || team.sandbox.exists("held"));
    team.run(&recovery("failed", 2), NEXT_DAY).exits(0);
    team.sandbox.write("go", "");
    slow.wait().exits(1).stderr_has("expired");
    assert_eq!(team.ran(), ["a", "a", "b"]);
}

#[test]
fn a_slot_that_is_not_due_yet_cannot_be_recovered() {
    let team = Team::with(&[task("a", "", ""), task("b", "", "")]);
    team.run(&late(1), ON_TIME).exits(0);
    let inputs = json!({ "mode": "recovery", "target": "a", "slot": "2026-07-14" });
    team.run(&manual(inputs, 2), "2026-07-14T01:00:00Z").exits(2).stderr_has("not due yet");
    team.run(&late(3), NEXT_DAY).exits(0);
    assert_eq!(team.ran(), ["a", "b", "a", "b"]);
}

#[test]
fn a_command_killed_under_its_shell_is_in_doubt_and_does_not_repeat() {
    let script = "set -e\nsh -c 'kill -KILL $$'\necho unreached";
    let team = Team::with(&[task("post", script, "retries = 2\nbackoff = '10ms'")]);
    team.run(&late(1), ON_TIME).exits(1).stdout_has("exit code 137");
    team.run(&late(1).attempt(2), ON_TIME).exits(1).stdout_has("interrupted");
    assert_eq!(team.ran(), ["post"]);
}
