//! Signals, process groups, and output.

use std::io::Read;
use std::process::Stdio;

use dispatch_tests::{Log, Signal, wait_until};
use shared::verdict::State;

use super::*;

/// A child that shrugs off SIGTERM, under a parent that does not.
const STUBBORN: &str = "sh -c 'trap \"\" TERM; echo $$ > pid; touch held; exec sleep 60' & wait";

fn wait_for_the_end_of(team: &Team) {
    let pid = team.sandbox.read("pid");
    wait_until("the grandchild to end", || {
        let state = team.sandbox.command("sh").arg("-c");
        let state = state.arg(format!("cat /proc/{}/stat", pid.trim())).run();
        state.code != 0 || state.stdout.contains(") Z ")
    });
}

#[test]
fn a_signal_ends_the_whole_group_and_is_recorded() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let team = Team::with(&[task("a", STUBBORN, ""), task("b", "", "")]);
        let job = late(1);
        let run = team.step(&["run"], &job, ON_TIME).spawn();
        wait_until("the task to start", || team.sandbox.exists("held"));
        run.stop(signal).exits(1);
        wait_for_the_end_of(&team);
        assert_eq!(team.verdict(SLOT), State::Cancelled);
        assert_eq!(team.alert_kinds(), ["run_cancelled"]);
        team.run(&late(1).attempt(2), ON_TIME).exits(1);
        assert_eq!(team.ran(), ["a", "b"]);
    }
}

#[test]
fn the_batchs_time_out_ends_the_group_and_starts_nothing_more() {
    let tasks = [task("a", STUBBORN, ""), task("b", "", ""), FILE_STATE.into()].concat();
    let team = Team::new(&format!("{DAILY}timeout = '4s'\n{tasks}"));
    team.run(&late(1), ON_TIME).exits(1).stdout_has("timed out with the batch");
    wait_for_the_end_of(&team);
    assert_eq!(team.ran(), ["a"]);
}

#[test]
fn what_a_task_leaves_running_does_not_hold_up_the_batch() {
    let team = Team::with(&[task("a", "sleep 600 & echo $! > pid", "")]);
    team.run(&late(1), ON_TIME).exits(0).stderr_has("left behind");
    wait_for_the_end_of(&team);
}

#[test]
fn a_log_that_nobody_reads_stops_neither_a_time_out_nor_a_signal() {
    for (keys, alert) in [("timeout = '2s'", "run_failed"), ("", "run_cancelled")] {
        let flood = "echo $PPID > runner; head -c 200000 /dev/zero; touch held; yes";
        let (team, job) = (Team::with(&[task("a", flood, keys)]), late(1));
        let (_unread, log) = std::io::pipe().unwrap();
        let mut run = team.step(&["run"], &job, ON_TIME);
        let mut child = run.command().stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        if keys.is_empty() {
            wait_until("the pipe to fill", || team.sandbox.exists("held"));
            team.sandbox.command("sh").args(["-c", "kill $(cat runner)"]).run().exits(0);
        }
        wait_until("the runner to exit", || child.try_wait().unwrap().is_some());
        assert_eq!(child.wait().unwrap().code(), Some(1));
        assert_eq!(team.alert_kinds(), [alert]);
        assert!(team.record()["claims"][0]["finished_at"].is_string());
    }
}

#[test]
fn output_is_fenced_on_one_stream_with_a_fresh_token() {
    let script = r"echo '::error::a'; printf 'x ##[error]b\r::warning::c' >&2";
    let team = Team::with(&[task("a", script, ""), task("b", script, "")]);
    let output = team.run(&late(1), ON_TIME).exits(0);
    let starts = output.stdout.lines().filter_map(|line| line.strip_prefix("::stop-commands::"));
    let tokens: Vec<&str> = starts.collect();
    assert!(tokens.len() == 2 && tokens[0] != tokens[1] && tokens[0].len() >= 32);
    let mut outside = output.both();
    for token in tokens {
        let fenced = format!(
            "::stop-commands::{token}\n::error::a\nx ##[error]b\r::warning::c\n::{token}::\n"
        );
        assert!(output.stdout.contains(&fenced), "{output}");
        outside = outside.replace(&fenced, "");
    }
    assert!(!outside.contains("##[") && !outside.contains("::error"), "{outside}");
}

#[test]
fn a_tasks_mask_is_honoured_and_no_other_command() {
    let script = r"
        echo '::add-mask::first-s3cret'; echo 'got first-s3cret'; echo '::error::a'
        printf 'progress\r  ::ADD-' >&2; sleep 0.2; printf 'MASK::100%%25-s3cret\r\n' >&2
        echo 'x ##[add-mask]old-s3cret'; echo '::add-mask::upper-s3cret%0A::error::s3cret'
        echo 'got 100%-s3cret old-s3cret upper-s3cret'; echo '::add-mask::'; echo '##[error]b'
        printf '::add-mask::last-s3cret'; exit 3";
    let later = task("b", "echo got last-s3cret first-s3cret", "");
    let team = Team::with(&[task("a", script, "include_output = true"), later]);
    let log = Log::read(&team.run(&late(1), ON_TIME).exits(1).stdout);
    assert_eq!(
        log.commands,
        [&["warning"][..], &["add-mask"; 5], &["error"]].concat(),
        "the first and the last are the runner's"
    );
    for line in ["got ***", "got *** *** ***", "got *** ***", "progress", "::error::a"] {
        assert!(log.shown.lines().any(|shown| shown == line), "no {line} in {log:?}");
    }
    let sent = format!("{} {:?} {:?}", team.record(), team.hook.messages(), team.repo().issues());
    assert!(sent.contains("got ***"), "{sent}");
    assert!(!sent.contains("s3cret") && !log.shown.contains("s3cret"), "{sent} {log:?}");
}

#[test]
fn no_part_of_an_endless_mask_is_shown() {
    let script = "printf ::add-mask::; head -c 600000 /dev/zero | tr '\\0' Z; echo; echo done";
    let log =
        Log::read(&Team::with(&[task("a", script, "")]).run(&late(1), ON_TIME).exits(0).stdout);
    assert!(!log.shown.contains("ZZ") && log.shown.contains("done\n"));
}

#[test]
#[cfg(target_os = "linux")]
fn one_endless_line_of_a_gigabyte_leaves_the_runner_small() {
    const MEASURE: &str = "grep VmHWM /proc/$PPID/status >> peak";
    let team = Team::with(&[
        task("before", MEASURE, ""),
        task("flood", "head -c 1073741824 /dev/zero", "include_output = true"),
        task("after", MEASURE, ""),
        FILE_STATE.into(),
    ]);
    let mut run = team.sandbox.runner(["run", "--event", "schedule", "--now", ON_TIME]);
    let mut child = run.command().stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut stdout, mut chunk, mut total) = (child.stdout.take().unwrap(), vec![0; 1 << 16], 0);
    while let length @ 1.. = stdout.read(&mut chunk).unwrap() {
        total += length;
    }
    assert!(child.wait().unwrap().success() && total > 1 << 30);
    let peak = team.sandbox.read("peak");
    let kilobytes: Vec<u32> =
        peak.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    // By growth, since most of an unoptimised build's memory is its own code.
    assert!(kilobytes[1] - kilobytes[0] < 8_000, "{peak}");
}
