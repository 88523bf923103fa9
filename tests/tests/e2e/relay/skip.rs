//! `relay skip`, with the real runner, a `schedule` and a second relay.

use dispatch_tests::{Cmd, Fault, Job, Output};
use serde_json::{Value, json};

use crate::relay::with_runner::FOLLOW;
use crate::relay::world::{World, assert_has, daily, instant, job, slot};

const BRANCH: &str = "runner-state";
const RECORD: &str = "daily.prod.json";
const SKIPS: &str = "daily.prod.skips.json";

impl World {
    fn skip(&self, rest: &str, when: &str) -> Output {
        self.relay(&format!("skip daily {rest}"), when)
            .env("USER", "ana")
            .env_remove("SUDO_USER")
            .run()
    }

    /// The same jobs, with a ledger of their own.
    fn second_relay(&self, command: &str, when: &str) -> Cmd {
        let text = std::fs::read_to_string(self.sandbox.path("relay.toml")).unwrap();
        self.sandbox.write("second/relay.toml", text);
        self.relay(&format!("{command} --config second/relay.toml"), when)
    }

    fn health(&self, when: &str) -> Output {
        let runner = self.sandbox.runner(["health", "--now", &instant(when)]);
        runner.in_job(&Job::schedule("0 * * * *")).env("GITHUB_API_URL", self.github.url()).run()
    }

    /// All that a watchdog which knows nothing of skips goes by.
    fn stored_deadline(&self) -> Value {
        self.repo().json(BRANCH, RECORD)["next_deadline"].take()
    }

    fn times_run(&self) -> usize {
        std::fs::read_to_string(self.sandbox.path("ran")).map_or(0, |text| text.lines().count())
    }

    /// Leaves the record as the first release would, which drops the fields that it does not know.
    fn age_record(&self) {
        let mut record = self.repo().json(BRANCH, RECORD);
        record.as_object_mut().unwrap().retain(|field, _| !field.contains("skips"));
        self.repo().put_file(BRANCH, RECORD, record.to_string());
    }
}

fn after_one_day() -> World {
    let world = World::of_daily_batch("");
    world.run_day(12, true);
    world
}

#[test]
fn a_closure_is_not_run_by_anyone_and_no_watchdog_fires() {
    let world = after_one_day();
    let closure = "2026-07-13..2026-07-14 --reason stocktaking";
    let writes = world.repo().commits(BRANCH).len();
    world.skip(closure, "12 13:00").exits(0).stdout_has("add --yes");
    assert_eq!(world.repo().commits(BRANCH).len(), writes);

    let done = world.skip(&format!("{closure} --yes --json"), "12 13:00").exits(0).json();
    assert_eq!((&done["reach"], &done["warnings"]), (&json!("every_sender"), &json!([])));
    assert_eq!(done["slots"][1]["slot"], slot("14 12:15"));
    assert_eq!(world.stored_deadline(), instant("15 14:15"));
    crate::released::record_shape::assert_readable(&world.repo().json(BRANCH, RECORD));
    let status = world.relay("status --json", "12 13:01").run().exits(0).json();
    assert_eq!(status["jobs"][0]["next"], instant("15 12:15"));

    world.tick("13 12:15").exits(0);
    let fallback = Job::schedule("15 12 * * *").run_id(50);
    world.run_batch(&fallback, "13 12:40").exits(0).stdout_has("stocktaking (by ana)");
    assert_eq!(
        [&fallback.outputs()["outcome"], &fallback.outputs()["real_run"]],
        ["skipped", "false"]
    );
    world.run_form(51, json!({ "slot": "2026-07-13" }), "13 12:50").exits(2);
    world.relay("send daily --real --yes", "13 12:55").run().exits(2).stderr_has("--undo");
    // No pass comes in time for the 14th, which is still not missed.
    world.tick("15 00:00").exits(0);
    world.health("15 14:14").exits(0);
    world.health("15 14:16").exits(1);

    world.run_day(15, true);
    assert_eq!(world.statuses(), ["succeeded", "skipped", "skipped", "succeeded"]);
    assert_eq!((world.times_run(), world.sent().len(), world.kinds().len()), (2, 2, 0));
    let history = world.sandbox.relay(["history"]).run().exits(0).stdout;
    assert_has(&history, &["> skip", "2026-07-13..2026-07-14: stocktaking (by ana)"]);
}

#[test]
fn the_run_before_a_closure_sets_the_deadline_past_it_whoever_sends_it() {
    for by_relay in [true, false] {
        let world = after_one_day();
        world.skip("2026-07-14 --reason closed --yes", "12 13:00").exits(0);
        assert_eq!(world.stored_deadline(), instant("13 14:15"));
        if by_relay {
            world.run_day(13, true);
            assert_eq!(world.github.dispatches()[1].payload["relay"]["next"], instant("15 12:15"));
        } else {
            world.run_batch(&Job::schedule("15 12 * * *").run_id(50), "13 12:40").exits(0);
        }
        assert_eq!(world.stored_deadline(), instant("15 14:15"));
        world.skip("2026-07-14 --undo --yes", "13 13:00").exits(0).stdout_has("is to run");
        assert_eq!(world.stored_deadline(), instant("14 14:15"));
        world.health("14 14:16").exits(1);
    }
}

#[test]
fn a_second_relay_that_sends_it_is_sent_away_and_raises_no_alarm() {
    // With no record, the skip has to make the branch too.
    for world in [after_one_day(), World::of_daily_batch("")] {
        let runs = world.times_run();
        world.second_relay("tick", "13 12:00").run().exits(0);
        world.skip("2026-07-13 --reason closed --yes", "13 12:10").exits(0);
        world.second_relay("tick", "13 12:15").run().exits(0);
        world.run_dispatch(runs, "13 12:15:20").exits(0);
        world
            .second_relay("tick", "13 12:30")
            .run()
            .exits(0)
            .stdout_has("skipped: closed (by ana)");
        world.second_relay("status", "13 12:31").run().exits(0);
        assert_eq!((world.times_run(), world.kinds().len()), (runs, 0));
    }
}

#[test]
fn skipping_a_failed_slot_closes_its_problem_until_that_is_undone() {
    let world = after_one_day();
    world.run_day(13, false);
    world.health("13 15:00").exits(1);
    world.skip("2026-07-13 --reason paper --yes", "13 15:00").exits(0).stdout_has("is closed");
    world.tick("13 15:05").exits(0);
    assert_eq!(
        (world.problems("13 15:05").len(), world.statuses().pop().unwrap()),
        (0, "skipped".into())
    );
    world.health("13 15:05").exits(0);
    let recovery = json!({ "mode": "recovery", "target": "failed", "slot": slot("13 12:15") });
    world.set_broken(false);
    world.run_form(60, recovery.clone(), "13 15:06").exits(2);

    world.skip("2026-07-13 --undo --yes", "13 15:10").exits(0);
    assert_eq!(world.problems("13 15:10"), [slot("13 12:15")]);
    assert_eq!(world.statuses()[1], "failed");
    world.run_form(61, recovery, "13 15:11").exits(0);
    world.tick("13 15:15").exits(0);
    assert_eq!(world.problems("13 15:15"), [""; 0]);
}

#[test]
fn a_runner_that_is_too_old_is_named_and_what_it_runs_is_alerted() {
    let world = after_one_day();
    world.age_record();
    world.skip("2026-07-13 --reason closed --yes", "12 13:00").exits(0).stdout_has("too old");
    world.tick("13 12:15").exits(0);
    let skips = world.repo().file(BRANCH, SKIPS).unwrap();
    world.repo().delete_file(BRANCH, SKIPS);
    world.run_batch(&Job::schedule("15 12 * * *").run_id(50), "13 12:40").exits(0);
    world.repo().put_file(BRANCH, SKIPS, skips);
    world.tick("13 12:45").exits(0);
    assert_eq!(
        (world.kinds(), &*world.statuses()[1]),
        (vec!["skip_ignored".to_owned()], "succeeded")
    );
}

#[test]
fn without_a_record_the_ledger_keeps_it_even_through_its_loss() {
    let world = World::new(&job("daily", "15 * * * *", ""));
    world.tick("13 12:00").exits(0);
    let one = format!("{} --reason closed --yes", slot("13 13:15"));
    world.skip(&one, "13 12:00").exits(0).stdout_has("only this relay");
    assert!(world.github.requests_to("PUT", "/contents").is_empty());
    std::fs::remove_file(world.sandbox.path("relay.db")).unwrap();
    for now in ["13 12:15", "13 13:15", "13 14:15"] {
        world.tick(now);
    }
    assert_eq!(world.sent(), [slot("13 12:15"), slot("13 14:15")]);

    let undo = format!("{} --undo --yes", slot("13 13:15"));
    world.skip(&undo, "13 14:20").exits(0).stdout_has("is past");
    assert_eq!(world.statuses(), ["unknown", "sent", "missed", "sent"]);
}

#[test]
fn a_lost_reply_is_harmless_and_a_refusal_changes_nothing() {
    let world = after_one_day();
    world.github.fail(Fault::status(403).on("PUT", "skips").once());
    world.skip("2026-07-13 --reason a --yes", "12 13:00").exits(3).stderr_has("Contents: write");
    world.run_day(13, true);
    world.github.fail(Fault::reply_lost().on("PUT", "skips").once());
    world.skip("2026-07-14 --reason b --yes", "13 13:00").exits(0);
    assert_eq!(world.repo().json(BRANCH, SKIPS)["skips"].as_array().unwrap().len(), 1);
}

#[test]
fn skips_that_cannot_be_read_stop_the_run_and_are_not_overwritten() {
    let world = after_one_day();
    for (text, why) in [("{", "damaged"), (r#"{"version": 2}"#, "upgrade")] {
        world.repo().put_file(BRANCH, SKIPS, text);
        let run = world.run_batch(&Job::schedule("15 12 * * *").run_id(50), "13 12:40").exits(1);
        assert_has(&(run.stdout + &run.stderr), &[SKIPS, why]);
        world.skip("2026-07-14 --reason a --yes", "13 13:00").exits(1).stderr_has(why);
        assert_eq!(
            (world.times_run(), world.repo().file(BRANCH, SKIPS).unwrap()),
            (1, text.into())
        );
    }
}

#[test]
fn a_request_that_makes_no_sense_says_why() {
    let world = after_one_day();
    world.configure("", &daily(FOLLOW).replace("* * *", "* * SUN-FRI"));
    for (rest, why) in [
        ("2026-07-14..2026-07-13 --reason a", "swap"),
        ("2026-07-14..2062-07-15 --reason a", "longer than a year"),
        ("tomorrow --reason a", "neither a date"),
        ("2026-07-18 --reason a", "relay explain daily 2026-07-18"),
        ("2026-07-12 --reason a", "already run"),
        ("2026-07-14 --reason=\t", "--reason is empty"),
        ("2026-07-14 --undo", "has no skip"),
    ] {
        world.skip(&format!("{rest} --yes"), "12 13:00").exits(2).stderr_has(why);
    }
    assert_eq!(world.repo().file(BRANCH, SKIPS), None);
}

#[test]
fn skipping_the_last_bad_slot_of_a_frequent_job_does_not_hide_the_one_before() {
    let world = World::new(&job("daily", "0 * * * *", "catch_up = '5m'"));
    world.tick("13 10:00").exits(0);
    world.tick("13 12:30").exits(0);
    assert_eq!(world.problems("13 12:30"), [slot("13 12:00")]);
    world.skip(&format!("{} --reason closed --yes", instant("13 12:00")), "13 12:31").exits(0);
    assert_eq!(world.problems("13 12:32"), [slot("13 11:00")]);
}
