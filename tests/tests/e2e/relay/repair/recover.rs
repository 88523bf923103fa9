use dispatch_tests::{Fault, TOKEN, Token, wait_until};
use serde_json::json;

use super::ALL_OF_MONDAY;
use crate::relay::world::{SLOT, World, assert_has, daily, instant};

#[test]
fn a_failed_night_is_finished_through_the_form() {
    let world = World::of_three_tasks("payload = { region = 'west' }");
    world.fail_monday();
    let writes = world.github.writes();
    world.recover("", "13 13:00").exits(0).stdout_has("This runs `load`, `report`.");
    assert_eq!(world.github.writes(), writes);

    let recover = world.relay("recover daily 2026-07-13 --yes --reason disk", "13 13:00");
    recover.env("USER", "ana").run().exits(0).stdout_has("The recovery was sent");
    let form = json!({
        "mode": "recovery", "target": "failed", "slot": SLOT, "environment": "prod",
        "confirm_dml": "true", "dry_run": "false", "region": "west",
    });
    assert_eq!(world.github.dispatches()[1].payload, form);
    world.work("13 13:01").exits(0);
    world.tick("13 13:02").exits(0);
    assert_eq!(world.ran(), ALL_OF_MONDAY);
    assert_eq!(world.kinds(), ["run_failed", "recovered"]);
    assert!(world.problems("13 13:02").is_empty());
    let history = world.sandbox.relay(["history"]).run().exits(0);
    history.stdout_has(&format!("{SLOT}: disk (by ana)"));

    world.recover("--yes", "13 13:03").exits(0).stdout_has("nothing to recover");
    assert_eq!(world.posts(), 2);
}

#[test]
fn a_task_that_succeeded_runs_again_only_by_name() {
    let world = World::of_three_tasks("");
    world.fail_monday();
    world.recover("--task lod --yes", "13 13:00").exits(2).stdout_has("`load`");
    world.recover("--task extract --yes", "13 13:00").exits(0).stdout_has("a second time");
    world.work("13 13:01").exits(0);
    world.recover("--task load --yes", "13 13:02").exits(0);
    world.work("13 13:03").exits(0);
    // The last that is not done goes by `failed`, which is harmless twice.
    world.recover("--task report --yes", "13 13:04").exits(0);
    assert_eq!(world.github.dispatches()[3].payload["target"], "failed");
    world.work("13 13:05").exits(0);
    assert_eq!(world.ran(), ["13 extract", "13 extract", "13 load", "13 report"]);
}

#[test]
fn an_unclaimed_slot_is_sent_once_and_needs_no_permission_on_actions() {
    let world = World::of_three_tasks("");
    world.github.add_token(Token::new(TOKEN).write("contents"));
    world.recover("--yes", "13 18:00").exits(0).stdout_has("the whole batch runs");
    world.recover("--yes", "13 18:00:10").exits(1).stdout_has("under way");
    assert_eq!(world.sent(), [SLOT]);
}

#[test]
fn people_who_recover_at_once_send_one_request() {
    let world = World::of_three_tasks("");
    world.fail_monday();
    let people =
        [(); 4].map(|()| world.relay("recover daily 2026-07-13 --yes", "13 13:00").spawn());
    let codes = people.map(|it| it.wait().code);
    assert_eq!(codes.iter().filter(|code| **code == 0).count(), 1, "{codes:?}");

    // A second relay has only GitHub to go by.
    world.configure("ledger = 'other.db'", &daily(super::FOLLOW));
    world.recover("--yes", "13 13:00:10").exits(1).stdout_has("under way");
    assert_eq!(world.posts(), 2);
}

#[test]
fn a_request_whose_reply_is_lost_is_not_sent_again() {
    for (fault, is_taken) in [(Fault::reply_lost(), true), (Fault::dropped(), false)] {
        let world = World::of_three_tasks("");
        world.fail_monday();
        world.github.fail(fault.on("POST", "/dispatches").once());
        world.recover("--yes", "13 13:00").exits(1).stdout_has("may have been taken");
        world.recover("--yes", "13 13:01").exits(1).stdout_has("not sent again");
        if is_taken {
            world.work("13 13:02").exits(0);
        }
        world.tick("13 13:11").exits(0);
        assert_eq!(world.posts(), 2);
        assert_eq!(world.kinds()[1], if is_taken { "recovered" } else { "repair_failed" });
        world.recover("--yes", "13 13:12").exits(0);
        assert_eq!(world.posts(), if is_taken { 2 } else { 3 });
    }
}

#[test]
fn a_recovery_that_fails_is_alerted_and_fails_the_wait() {
    let world = World::of_three_tasks("");
    world.fail_monday();
    world.break_task("report");
    let waiting = world.relay("recover daily 2026-07-13 --yes --wait", "13 12:20").spawn();
    world.github.wait_for_dispatches(2);
    world.work("13 12:20:05").exits(1);
    waiting.wait().exits(1).stdout_has("The recovery failed: task `report` failed");
    assert_eq!(world.kinds(), ["run_failed", "repair_failed"]);
}

#[test]
fn a_workflows_own_jobs_are_rerun() {
    let world = World::of_own_jobs("");
    let own_jobs = |outcome: &str, when: &str| {
        let (id, job) = world.start_queued(when);
        for step in [&["begin", "daily"][..], &["finish", "daily", "--outcome", outcome]] {
            world.sandbox.runner(step).args(["--now", &instant(when)]).in_job(&job).run();
        }
        assert_eq!(world.repo().runs()[0].status, "in_progress");
        id
    };
    world.tick("13 12:15").exits(0);
    let id = own_jobs("failure", "13 12:15:20");
    world.recover("--yes", "13 12:15:30").exits(1).stdout_has("under way");
    world.repo().finish_run(id, "failure");
    world.tick("13 12:16").exits(0);

    world.recover("--task a --yes", "13 13:00").exits(2).stdout_has("needs the workflow's form");
    world.recover("--yes", "13 13:00").exits(0).stdout_has("Jobs that succeeded do not");
    assert_eq!(world.github.requests_to("POST", &format!("/{id}/rerun-failed-jobs")).len(), 1);
    world.repo().finish_run(own_jobs("success", "13 13:01"), "success");
    world.tick("13 13:02").exits(0);
    assert_eq!((world.statuses(), world.posts()), (vec!["succeeded".to_owned()], 1));
}

#[test]
fn a_run_too_old_to_rerun_is_not_put_down_to_a_permission() {
    let world = World::of_own_jobs("");
    world.fail_monday();
    let recover = world.relay("recover daily 2026-07-13 --yes", "13 13:00");
    world.github.set_now(instant("2026-09-01T00:00:00Z").parse().unwrap());
    recover.run().exits(1).stdout_has("over a month ago").never_says("Actions: write");
}

#[test]
fn a_job_with_no_record_is_recovered_by_its_run() {
    let world = World::new(&daily("follow = { workflow = 'daily.yml' }"));
    world.repo().add_workflow("daily.yml", super::TRIGGER);
    world.tick("13 12:15").exits(0);
    world.repo().finish_run(world.start_queued("13 12:15:20").0, "failure");
    world.tick("13 12:16").exits(0);
    world.recover("--yes", "20 00:00").exits(0);
    world.repo().finish_run(world.start_queued("20 00:01").0, "success");
    world.recover("--yes --wait", "20 00:02").exits(0).stdout_has("nothing to recover");
    world.tick("20 00:02").exits(0);
    assert_eq!((world.reruns(), &*world.statuses()[0]), (1, "succeeded"));
}

#[test]
fn the_missing_permission_is_named_with_its_fix() {
    let world = World::of_three_tasks("");
    world.fail_monday();
    world.github.add_token(Token::new(TOKEN).write("contents").read("actions"));
    let refused = world.recover("--yes", "13 13:00").exits(3);
    assert_has(&refused.both(), &["403", "the permission Actions: write"]);
    let finding = || {
        let report = world.sandbox.relay(["doctor", "--json"]).run().json();
        let findings = report["findings"].as_array().unwrap();
        findings.iter().find(|it| it["id"] == "token.repair").unwrap().to_string()
    };
    assert_has(&finding(), &["\"warning\"", "the permission Actions: write"]);
    world.configure("", &daily(&format!("{}\nrerun = 1", super::FOLLOW)));
    assert_has(&finding(), &["\"failed\"", "`rerun`"]);

    world.github.add_token(Token::all(TOKEN));
    assert_has(&finding(), &["\"ok\""]);
    world.recover("--yes", "13 13:01").exits(0);
}

#[test]
fn a_slot_that_falls_due_waits_for_a_recovery() {
    let world = World::of_three_tasks("");
    world.fail_monday();
    world.recover("--yes", "14 12:14").exits(0);
    world.tick("14 12:15").exits(0);
    assert_eq!(world.posts(), 2);
    world.work("14 12:15:30").exits(0);
    world.tick("14 12:16").exits(0);
    assert_eq!(world.sent()[2], "daily@2026-07-14T12:15:00Z");
}

#[test]
fn a_task_is_not_asked_for_before_what_it_needs_nor_taken_for_done_by_another_repair() {
    let world = World::of_three_tasks("");
    world.fail_monday();
    world.recover("--task report --yes", "13 13:00").exits(2).stdout_has("needs `load`");
    world.recover("--yes", "13 13:00").exits(0);
    world.recover("--task extract --yes --wait", "13 13:00").exits(1).stdout_has("under way");
    let skip = world.relay("skip daily 2026-07-13 --reason closed", "13 13:00").run();
    skip.stdout_has("is under way, and is not stopped");
    assert_eq!(world.posts(), 2);
}

#[test]
fn waiting_behind_a_request_for_one_task_is_not_green_with_others_undone() {
    let world = World::of_three_tasks("");
    world.fail_monday();
    world.recover("--task extract --yes", "13 13:00").exits(0);
    let reads = || world.github.requests_to("GET", "daily.prod.json").len();
    let before = reads();
    let waiting = world.relay("recover daily 2026-07-13 --yes --wait", "13 13:00").spawn();
    // Its plan and its performance each look once, and then it waits.
    wait_until("the wait", || reads() > before + 2);
    world.work("13 13:00");
    waiting.wait().exits(1).stdout_has("the slot is not finished");
}

#[test]
fn a_skip_does_not_close_a_slot_under_a_recovery() {
    let world = World::of_three_tasks("");
    world.fail_monday();
    world.recover("--yes", "13 13:00").exits(0);
    world.relay("skip daily 2026-07-13 --reason closed --yes", "13 13:01").run().exits(0);
    world.tick("13 13:01:30");
    assert_eq!(world.statuses(), ["failed"]);
    world.work("13 13:02");
    world.tick("13 13:10");
    assert_eq!((world.statuses(), world.ran().len()), (vec!["skipped".to_owned()], 1));
}

#[test]
fn a_written_job_that_follows_another_batch_does_not_send_an_old_slot_again() {
    let world = World::of_three_tasks("");
    world.fail_monday();
    world.configure("", &daily(&super::FOLLOW.replace("batch = 'daily'", "batch = 'sales'")));
    for when in ["13 12:30", "13 13:00"] {
        world.recover("--yes", when).exits(2).stdout_has("no claim would stop a second run");
        world.tick(when);
    }
    assert_eq!(world.posts(), 1);
}
