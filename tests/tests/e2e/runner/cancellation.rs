//! A cancellation while GitHub stalls: people hear first, and the runner is gone before it is killed.

use std::time::{Duration, Instant};

use dispatch_tests::{Fault, Process, Signal, wait_until};

use super::*;

/// As Actions does it. Gives the exit code.
#[track_caller]
fn cancel(mut process: Process) -> i32 {
    let killed_at = Instant::now() + Duration::from_secs(10);
    process.signal(Signal::SIGTERM);
    wait_until("an exit or the kill", || !process.is_running() || Instant::now() > killed_at);
    assert!(!process.is_running(), "Actions would have killed it:\n{}", process.stderr());
    process.wait().code
}

/// Starts `command`, with GitHub stalling from its first request with this method on.
fn stall_at(team: &Team, method: &str, command: Cmd) -> Process {
    team.github.take_requests();
    team.github.fail(Fault::stall().on(method, RECORD));
    team.github.fail(Fault::stall().on("*", "/issues"));
    let process = command.spawn();
    wait_until("the stall", || !team.github.requests_to(method, RECORD).is_empty());
    process
}

/// Each case waits for seconds, so they wait together.
fn each<T: Send>(cases: impl IntoIterator<Item = T>, test: impl Fn(T) + Sync) {
    std::thread::scope(|scope| {
        for case in cases {
            scope.spawn(|| test(case));
        }
    });
}

#[test]
fn while_the_slot_is_being_claimed() {
    each([("run", "GET"), ("run", "PUT"), ("begin", "GET"), ("begin", "PUT")], |(verb, method)| {
        let (team, job) = (Team::daily(), late(1));
        assert_eq!(cancel(stall_at(&team, method, team.step(&[verb], &job, ON_TIME))), 1);
        assert_eq!(team.alert_kinds(), ["run_not_started"], "{verb} {method}");
        assert!(team.ran().is_empty() && !job.outputs().contains_key("real_run"));
    });
}

#[test]
fn during_a_task_that_will_not_stop() {
    let (team, job) = (Team::with(&[task("a", &format!("trap '' TERM; {HOLD}"), "")]), late(1));
    let run = team.step(&["run"], &job, ON_TIME).spawn();
    wait_until("the task to start", || team.sandbox.exists("held"));
    team.github.fail(Fault::stall());
    assert_eq!(cancel(run), 1);
    assert_eq!(team.alert_kinds(), ["run_cancelled", "record_failed"]);
}

#[test]
fn between_two_tasks_it_warns_against_repeating_the_first() {
    let (team, job) = (Team::with(&[task("a", HOLD, ""), task("b", "", "")]), late(1));
    let run = team.step(&["run"], &job, ON_TIME).spawn();
    wait_until("the task to start", || team.sandbox.exists("held"));
    team.github.take_requests();
    team.github.fail(Fault::stall().times(2));
    team.sandbox.write("go", "");
    team.github.wait_for_requests(1);
    assert_eq!(cancel(run), 1);
    assert_eq!(team.alert_kinds(), ["record_failed"]);
    team.run(&advice::forms(&team.last_hint(), 2)[0], NEXT_DAY).exits(0);
    assert_eq!(team.ran(), ["a", "b"]);
}

#[test]
fn while_finish_reads_or_writes() {
    let cases = [
        ("GET", "failure", &["record_failed"][..]),
        ("PUT", "success", &["record_failed"]),
        ("PUT", "cancelled", &["run_cancelled", "record_failed"]),
    ];
    each(cases, |(method, outcome, kinds)| {
        let (team, job) = (Team::new(DAILY), late(1));
        team.step(&["begin"], &job, ON_TIME).run().exits(0);
        let finish = team.step(&["finish", "--outcome", outcome], &job, ON_TIME);
        assert_eq!(cancel(stall_at(&team, method, finish)), 1);
        assert_eq!(team.alert_kinds(), kinds, "{method} {outcome}");
    });
}

#[test]
fn a_channel_that_stalls_costs_neither_the_record_nor_the_issue() {
    let (team, job) = (Team::with(&[task("a", HOLD, "")]), late(1));
    team.hook.fail(Fault::stall());
    let run = team.step(&["run"], &job, ON_TIME).spawn();
    wait_until("the task to start", || team.sandbox.exists("held"));
    assert_eq!(cancel(run), 1);
    let claim = &team.record()["claims"][0];
    assert!(claim["state"] == "cancelled" && claim["holder"]["heard"].is_null(), "{claim}");
    assert_eq!(team.repo().issues().len(), 1);
}

#[test]
fn begin_gives_back_a_claim_that_it_has_not_handed_over() {
    let monitor = Sink::start();
    monitor.fail(Fault::stall().once());
    let beat = format!("[heartbeats.h]\nkind = 'cronitor'\nurl = '{}'\n", monitor.url());
    let (team, job) = (Team::new(&format!("{DAILY}{beat}")), late(1));
    let begin = team.step(&["begin"], &job, ON_TIME).spawn();
    monitor.wait_for_requests(1);
    assert_eq!(cancel(begin), 1);
    assert_eq!(job.outputs()["real_run"], "false");
    assert_eq!(team.alert_kinds(), ["run_cancelled"]);
    assert_eq!(team.record()["claims"][0]["state"], "cancelled");
}
