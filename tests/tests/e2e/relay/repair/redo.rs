use dispatch_tests::{Cmd, Fault, Signal, TOKEN, Token, wait_until};
use serde_json::json;

use super::batch;
use crate::relay::world::{World, assert_has};

impl World {
    /// Monday to Wednesday have succeeded.
    fn of_three_days(runner_toml: &str) -> Self {
        let world = Self::of_three_tasks("");
        world.sandbox.write(".github/runner.toml", runner_toml);
        world.repo().put_file("main", ".github/runner.toml", runner_toml);
        for day in 13..=15 {
            world.tick(&format!("{day} 12:15")).exits(0);
            world.work(&format!("{day} 12:15:20")).exits(0);
            world.tick(&format!("{day} 12:16")).exits(0);
        }
        std::fs::remove_file(world.sandbox.path("ran")).unwrap();
        world
    }

    fn redo(&self, flags: &str, when: &str) -> Cmd {
        let command = format!("backfill daily --from 2026-07-13 --to 2026-07-15 --redo {flags}");
        self.relay(command.trim(), when)
    }

    /// Runs the `nth` dispatch once it has come.
    fn work_on(&self, nth: usize, when: &str) -> dispatch_tests::Output {
        self.github.wait_for_dispatches(nth);
        self.work(when)
    }
}

const FROM_LOAD: [&str; 6] =
    ["13 load", "13 report", "14 load", "14 report", "15 load", "15 report"];

#[test]
fn it_lists_first_goes_oldest_first_and_is_not_repeated_unasked() {
    let world = World::of_three_days(&batch());
    let writes = world.github.writes();
    let listed = world.redo("--from-task load", "16 01:00").run().exits(0);
    listed.stdout_has("2026-07-14  redo    load, report").stdout_has("To run 3 of these");
    assert_eq!(world.github.writes(), writes);

    let redo = world.redo("--from-task load --yes --reason rates", "16 01:00").spawn();
    (4..=6).for_each(|nth| drop(world.work_on(nth, "16 01:00").exits(0)));
    redo.wait().exits(0).stdout_has("[3/3]");
    assert_eq!(world.ran(), FROM_LOAD);
    world.sandbox.relay(["history"]).run().stdout_has("from task load: rates");
    assert!(world.kinds().is_empty() && world.problems("16 01:05").is_empty());

    // The record knows, so a relay with another ledger does too.
    world.configure("ledger = 'other.db'", &crate::relay::world::daily(super::FOLLOW));
    let again = "--again 2026-07-16T01:00:00Z";
    world.redo("--from-task load --yes", "16 02:00").run().exits(0).stdout_has(again);
    let by_the_hosts_clock = "--from-task load --again 2026-07-16T01:00:01Z --yes";
    world.redo(by_the_hosts_clock, "16 02:00").run().exits(2).stderr_has("later than any");
    assert_eq!(world.posts(), 6);
    let lines = world.redo(&format!("--from-task load {again} --json"), "16 02:00").run().json();
    assert_eq!(
        (&lines[2]["action"], &lines[2]["tasks"]),
        (&json!("redo"), &json!(["load", "report"]))
    );
}

#[test]
fn after_an_interruption_no_date_is_repeated() {
    let world = World::of_three_days(&batch());
    let redo = world.redo("--from-task load --yes", "16 01:00").spawn();
    world.work_on(4, "16 01:00").exits(0);
    world.github.wait_for_dispatches(5);
    redo.stop(Signal::SIGKILL);

    let redo = world.redo("--from-task load --yes", "16 01:01").spawn();
    (5..=6).for_each(|nth| drop(world.work_on(nth, "16 01:01").exits(0)));
    redo.wait().exits(0);
    assert_eq!((world.ran(), world.posts()), (FROM_LOAD.map(String::from).to_vec(), 6));
}

#[test]
fn a_request_that_arrives_twice_runs_once() {
    let world = World::of_three_days(&batch());
    world.github.fail(Fault::reply_lost().on("POST", "/dispatches").once());
    let redo =
        world.relay("backfill daily --from 2026-07-13 --to 2026-07-13 --redo --yes", "16 01:00");
    let redo = redo.spawn();
    world.work_on(4, "16 01:00").exits(0);
    redo.wait().exits(0);
    assert_eq!(world.posts(), 4);

    let again =
        dispatch_tests::Dispatch { runs: vec![9999], ..world.github.dispatches()[3].clone() };
    world.run_batch(&world.repo().job(&again), "16 01:10").exits(0).stdout_has("duplicate");
    assert_eq!(world.ran(), super::ALL_OF_MONDAY);
}

#[test]
fn a_redo_that_fails_stops_and_recover_finishes_it_with_its_old_window() {
    let incremental = batch()
        .replace("name = 'load'", "name = 'load'\nincremental = true\nsince = '1d'")
        .replace("DATE load", "DATE load $BATCH_SINCE");
    let world = World::of_three_days(&incremental);
    world.break_task("load");
    let redo = world.redo("--from-task load --yes", "16 01:00").spawn();
    world.work_on(4, "16 01:00").exits(1);
    redo.wait().exits(1).stdout_has("The redo failed").stdout_has("relay recover daily");
    assert_eq!(world.kinds(), ["repair_failed"]);
    world.redo("--from-task load --yes", "16 01:05").run().exits(1).stdout_has("is unfinished");
    assert_eq!(world.posts(), 4);

    world.fix_task("load");
    world.recover("--yes", "16 01:10").exits(0).stdout_has("This runs `load`, `report`.");
    world.work("16 01:10").exits(0);
    let redo = world.redo("--from-task load --yes", "16 01:15").spawn();
    (6..=7).for_each(|nth| drop(world.work_on(nth, "16 01:15").exits(0)));
    redo.wait().exits(0);
    let day = |day: u32| [format!("{day} load {}T12:15:00Z", day - 1), format!("{day} report")];
    assert_eq!(world.ran(), [13, 14, 15].map(day).concat());
}

#[test]
fn todays_slot_goes_first_if_a_redo_could_outlast_its_catch_up() {
    let world = World::of_three_days(&batch());
    let redo = world.redo("--from-task report --yes", "16 12:14:59").spawn();
    wait_until("the redo waits", || redo.stderr().contains("16T12:15:00Z goes first"));
    world.tick("16 12:15").exits(0);
    (4..=7).for_each(|nth| drop(world.work_on(nth, "16 12:15").exits(0)));
    redo.wait().exits(0);
    let today = ["16 extract", "16 load", "16 report"];
    assert_eq!(world.ran(), [today, ["13 report", "14 report", "15 report"]].concat());
}

#[test]
fn todays_slot_is_sent_between_two_dates() {
    let world = World::of_three_days(&batch().replace("params =", "timeout = '10m'\nparams ="));
    let redo = world.redo("--from-task report --yes", "16 12:15").spawn();
    world.github.wait_for_dispatches(4);
    world.tick("16 12:15:01").exits(0);
    assert_eq!(world.posts(), 4);
    (4..=7).for_each(|nth| drop(world.work_on(nth, "16 12:15").exits(0)));
    redo.wait().exits(0);
    let ran = ["13 report", "16 extract", "16 load", "16 report", "14 report", "15 report"];
    assert_eq!(world.ran(), ran);
}

#[test]
fn slots_that_have_not_succeeded_are_left_alone() {
    let world = World::of_three_tasks("");
    world.fail_monday();
    let said = world.redo("--yes", "16 01:00").run().exits(1);
    said.stdout_has("it has not succeeded: relay recover").stdout_has("it has not run");
    assert_eq!(world.posts(), 1);
}

#[test]
fn what_cannot_be_redone_is_refused_with_its_fix() {
    let world = World::of_three_days(&batch());
    let refused = |flags: &str, why: &str| {
        world.redo(flags, "16 01:00").run().exits(2).stderr_has(why);
    };
    refused("--from-task lod --yes", "`load`");
    refused("--again 2026-07-16T00:59:59Z --yes", "later than any earlier redo");
    world.github.add_token(Token::new(TOKEN).write("contents").read("actions"));
    world.redo("--yes", "16 01:00").run().exits(3).stdout_has("the permission Actions: write");

    let toml = |text: String| world.repo().put_file("main", ".github/runner.toml", text);
    toml(batch().replace("params =", "timeout = '30h'\nparams ="));
    refused("", "relay pause daily");
    toml("timezone = 'Asia/Tokyo'\n[batches.daily]\n".to_owned());
    refused("", "no tasks");
    world.repo().add_workflow("daily.yml", super::TRIGGER);
    refused("", "needs the workflow's form");
    assert!(!world.sandbox.exists("ran"));
}

#[test]
fn another_redo_in_between_does_not_make_a_resumed_one_repeat_a_date() {
    let world = World::of_three_days(&batch());
    for (first, flags) in [(4, "--from-task load --yes"), (7, "--from-task report --yes")] {
        let redo = world.redo(flags, "16 01:00").spawn();
        (first..first + 3).for_each(|nth| drop(world.work_on(nth, "16 01:00").exits(0)));
        redo.wait().exits(0);
    }
    world.redo("--from-task load", "16 01:10").run().exits(0).stdout_has("nothing to redo");
}

#[test]
fn a_redo_that_fails_is_alerted_as_such_even_for_an_optional_task() {
    let optional = batch().replace("name = 'report'", "name = 'report'\noptional = true");
    for (runner_toml, step) in [(batch(), "relay recover daily"), (optional, "relay show daily")] {
        let world = World::of_three_days(&runner_toml);
        world.break_task("report");
        let redo = world.redo("--from-task report --yes", "16 01:00").spawn();
        world.work_on(4, "16 01:00");
        redo.wait().exits(1).stdout_has("task `report` failed");
        assert_eq!(world.kinds(), ["repair_failed"]);
        assert_has(&world.said(0), &["the redo failed", step]);
    }
}

#[test]
fn an_optional_task_that_had_failed_counts_if_and_only_if_it_is_redone() {
    let optional = batch().replace("name = 'report'", "name = 'report'\noptional = true");
    let without =
        batch().split("[[batches.daily.tasks]]\nname = 'report'").next().map(String::from);
    for (runner_toml, exit) in [(optional.clone(), 1), (without.unwrap(), 0)] {
        let world = World::of_three_tasks("");
        world.sandbox.write(".github/runner.toml", &optional);
        world.break_task("report");
        world.tick("13 12:15").exits(0);
        world.work("13 12:15:20").exits(0);
        world.tick("13 12:16").exits(0);
        world.sandbox.write(".github/runner.toml", &runner_toml);
        world.repo().put_file("main", ".github/runner.toml", runner_toml);

        let command = "backfill daily --from 2026-07-13 --to 2026-07-13 --redo --yes";
        for flags in [" --from-task load", ""] {
            let redo = || world.relay(&format!("{command}{flags}"), "14 01:00");
            let (nth, first) = (world.posts() + 1, redo().spawn());
            world.work_on(nth, "14 01:00");
            first.wait().exits(exit);
            redo().run().exits(exit);
            assert_eq!(world.posts(), nth);
        }
    }
}

#[test]
fn waiting_behind_a_redo_is_not_green_with_an_optional_task_undone() {
    let optional = batch().replace("name = 'extract'", "name = 'extract'\noptional = true");
    let optional = optional.replace("needs = ['extract']", "");
    let world = World::of_three_tasks("");
    world.sandbox.write(".github/runner.toml", &optional);
    world.repo().put_file("main", ".github/runner.toml", optional);
    world.break_task("extract");
    world.tick("13 12:15").exits(0);
    world.work("13 12:15:20").exits(0);
    world.tick("13 12:16").exits(0);

    let redo = "backfill daily --from 2026-07-13 --to 2026-07-13 --redo --from-task report --yes";
    let redo = world.relay(redo, "13 13:00").spawn();
    world.github.wait_for_dispatches(2);
    let forms = || world.github.requests_to("GET", ".github/workflows/daily.yml").len();
    let before = forms();
    let waiting = world.relay("recover daily 2026-07-13 --yes --wait", "13 13:00").spawn();
    // Its plan and its performance each read the workflow once.
    wait_until("the wait", || forms() >= before + 2);
    world.work("13 13:00");
    redo.wait().exits(0);
    waiting.wait().exits(1);
}
