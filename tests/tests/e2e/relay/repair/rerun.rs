use dispatch_tests::{Fault, TOKEN, Token};

use super::ALL_OF_MONDAY;
use crate::relay::world::{World, assert_has, daily};

#[test]
fn a_rerun_that_succeeds_repeats_no_task_and_wakes_nobody() {
    let world = World::of_three_tasks("rerun = 2");
    world.break_task("load");
    world.tick("13 12:15").exits(0);
    // The record says that it failed, while the run is still tidying up.
    let (id, job) = world.start_queued("13 12:15:20");
    world.run_batch(&job, "13 12:15:20").exits(1);
    world.tick("13 12:16").exits(0);
    assert_eq!(world.reruns(), 0);
    world.repo().finish_run(id, "failure");
    world.fix_task("load");
    world.tick("13 12:18").exits(0);
    world.work("13 12:19").exits(0);
    world.tick("13 12:20").exits(0);
    assert_eq!((world.ran(), world.reruns()), (ALL_OF_MONDAY.map(String::from).to_vec(), 1));
    assert!(world.kinds().is_empty() && world.problems("13 12:20").is_empty());
}

#[test]
fn it_gives_up_with_one_alert() {
    let world = World::of_three_tasks("rerun = 2");
    world.break_task("load");
    world.tick("13 12:15").exits(0);
    for minute in [16, 20, 24] {
        assert!(world.kinds().is_empty());
        world.work(&format!("13 12:{minute}")).exits(1);
        world.tick(&format!("13 12:{}", minute + 2)).exits(0);
    }
    world.tick("13 13:00").exits(0);
    assert_eq!((world.reruns(), world.kinds()), (2, vec!["run_failed".to_owned()]));
    assert_has(&world.said(0), &["gave up at re-run 2", "task `load` failed"]);
}

#[test]
fn a_rerun_that_is_refused_or_lost_ends_in_the_alert() {
    let refused = World::of_three_tasks("rerun = 3");
    refused.github.add_token(Token::new(TOKEN).write("contents").read("actions"));
    refused.fail_monday();
    assert_has(&refused.said(0), &["task `load` failed", "Actions: write"]);

    let lost = World::of_three_tasks("rerun = 3");
    lost.github.fail(Fault::dropped().on("POST", "/rerun"));
    lost.fail_monday();
    for when in ["13 12:20", "13 12:27", "13 12:40"] {
        lost.tick(when).exits(0);
    }
    assert_eq!((lost.reruns(), lost.kinds()), (1, vec!["run_failed".to_owned()]));
}

#[test]
fn a_job_that_was_stopped_midway_is_left_to_a_person() {
    let world = World::of_three_tasks("rerun = 1");
    world.break_task("load");
    world.tick("13 12:15").exits(0);
    world.work("13 12:15:20").exits(1);
    let id = world.repo().runs()[0].id;
    world
        .repo()
        .update_run(id, |run| run.with_job("a", "failure", "").with_job("b", "cancelled", ""));
    world.tick("13 12:16").exits(0);
    assert_eq!(world.reruns(), 0);
    assert_has(&world.said(0), &["job `b` was stopped midway"]);
}

#[test]
fn the_key_is_checked() {
    for (keys, why) in [
        ("rerun = 4", "0 to 3"),
        ("rerun = 1", "guard = \"claim\""),
        ("rerun = 1\nguard = 'claim'", "add `follow`"),
    ] {
        assert_has(
            &World::new(&daily(keys)).sandbox.relay(["check"]).run().exits(2).both(),
            &[why],
        );
    }
}
