//! `send` and `backfill`.

use std::sync::{Arc, Mutex};

use dispatch_tests::{Fault, Response, Signal, TOKEN, Token};
use serde_json::Value;

use crate::relay::follow::{BOTH, WORKFLOW, claim, put_record};
use crate::relay::world::{SLOT, World, daily, job, slot};

fn actions(lines: &Value) -> Vec<&str> {
    lines.as_array().unwrap().iter().map(|line| line["action"].as_str().unwrap()).collect()
}

#[test]
fn a_test_dispatch_needs_a_guard_and_has_a_slot_of_its_own() {
    let world = World::new(&daily(""));
    world.relay("send daily", "13 12:15").run().exits(2).stderr_has("would be a real run");
    assert_eq!(world.posts(), 0);

    world.configure("", &daily("guard = 'derive'\npayload = { mode = 'run' }"));
    world.relay("send daily", "13 12:15").run().exits(0);
    world.tick("13 12:15").exits(0);
    let modes: Vec<Value> =
        world.github.dispatches().iter().map(|dispatch| dispatch.payload["mode"].clone()).collect();
    assert_eq!(modes, ["test", "run"]);
    assert_ne!(world.sent()[0], SLOT);
}

#[test]
fn wait_prints_the_runs_outcome_or_else_the_page() {
    let world = World::new(&daily(BOTH));
    world.repo().add_workflow("daily.yml", WORKFLOW);
    world.github.on_dispatch(|repo, dispatch| repo.finish_run(dispatch.runs[0], "failure"));
    world
        .relay("send daily --wait", "13 01:00")
        .run()
        .exits(1)
        .stdout_has("failed")
        .stdout_has("/actions/runs/");
    world.github.add_token(Token::new(TOKEN).write("contents"));
    world
        .relay("send daily --wait", "13 02:00")
        .run()
        .exits(0)
        .stdout_has("/actions/workflows/daily.yml");
}

#[test]
fn a_real_slot_goes_only_with_yes_and_only_once() {
    let world = World::new(&daily(""));
    world
        .relay("send daily --real", "13 12:16")
        .run()
        .exits(0)
        .stdout_has(SLOT)
        .stdout_has("--yes");
    assert_eq!(world.posts(), 0);
    world.relay("send daily --real --yes", "13 12:16").run().exits(0);
    world.tick("13 12:17").exits(0);
    world.relay("send daily --real --yes", "13 12:18").run().exits(2).stderr_has("--again");
    assert_eq!(world.sent(), [SLOT]);
    world.relay("send daily --real --yes --again", "13 12:18").run().exits(0);
    assert_eq!(world.github.dispatches()[1].payload["relay"]["attempt"], 2);
}

#[test]
fn a_slot_is_named_by_id_or_date_and_must_be_one() {
    let world = World::new(&daily("calendar = 'JP'"));
    let send = |named: &str| {
        world.relay(&format!("send daily --real --yes --slot {named}"), "15 00:00").run()
    };
    send(SLOT).exits(0);
    send("2026/7/14").exits(0);
    for (named, why) in [
        ("2026-07-12", "no slot then"),
        ("2026-07-16", "not due yet"),
        ("x@2026-07-13T12:15:00Z", "not a slot of"),
    ] {
        send(named).exits(2).stderr_has(why);
    }
    assert_eq!(world.sent(), [slot("13 12:15"), slot("14 12:15")]);
}

#[test]
fn a_claimed_slot_needs_recovery() {
    let world = World::new(&daily(BOTH));
    put_record(&world.repo(), &[claim("13 12:15", "failed", 7)]);
    world
        .relay("send daily --real --yes --again", "13 13:00")
        .run()
        .exits(2)
        .stderr_has("relay recover");
    assert_eq!(world.posts(), 0);
}

#[test]
fn backfill_lists_first_then_sends_oldest_first_waiting_for_each() {
    let world = World::new(&daily(BOTH));
    world.repo().add_workflow("daily.yml", WORKFLOW);
    let claims = Arc::new(Mutex::new(vec![
        claim("10 12:15", "succeeded", 1),
        claim("12 12:15", "failed", 2),
    ]));
    put_record(&world.repo(), &claims.lock().unwrap());
    let command = "backfill daily --from 2026-07-10 --to 2026-07-20 --json";
    let listed = world.relay(command, "15 00:00").run().exits(0).json();
    assert_eq!(
        (actions(&listed), world.posts()),
        (vec!["skip", "send", "needs_recovery", "send", "send"], 0)
    );

    // The first is not finished, so nothing else may leave; then the command is interrupted.
    let backfill = world.relay(&format!("{command} --yes"), "15 00:00").spawn();
    dispatch_tests::wait_until("two polls", || world.github.requests_to("GET", "/runs").len() >= 2);
    world
        .relay(&format!("{command} --yes"), "15 00:00")
        .run()
        .exits(1)
        .stderr_has("another backfill");
    // Not SIGINT: tests that a shell starts in the background inherit it as ignored.
    backfill.stop(Signal::SIGTERM);
    assert_eq!(world.sent(), [slot("11 12:15")]);

    claims.lock().unwrap().push(claim("11 12:15", "succeeded", 3));
    put_record(&world.repo(), &claims.lock().unwrap());
    world.github.on_dispatch(move |repo, dispatch| {
        let mut claims = claims.lock().unwrap();
        claims.push(claim(
            &dispatch.payload["relay"]["slot"].as_str().unwrap()[6..],
            "succeeded",
            dispatch.runs[0],
        ));
        put_record(repo, &claims);
    });
    world
        .relay(&format!("{command} --yes"), "15 00:01")
        .run()
        .exits(1)
        .stderr_has("[5/5]")
        .stderr_has("relay recover");
    assert_eq!(world.sent(), [slot("11 12:15"), slot("13 12:15"), slot("14 12:15")]);
}

#[test]
fn backfill_stops_at_a_failure_and_repeats_nothing() {
    let world = World::new(&daily("follow = { workflow = 'daily.yml' }"));
    world.repo().add_workflow("daily.yml", WORKFLOW);
    world.github.on_dispatch(|repo, dispatch| repo.finish_run(dispatch.runs[0], "failure"));
    let command = "backfill daily --from 2026-07-13 --to 2026-07-14 --yes";
    world.relay(command, "15 00:00").run().exits(1).stderr_has("stopped");
    assert_eq!(world.sent(), [SLOT]);
    world.relay(command, "15 00:01").run().exits(1);
    assert_eq!(world.sent(), [slot("13 12:15"), slot("14 12:15")]);
    world
        .relay("backfill daily --from 2020-01-01 --to 2026-01-01", "15 00:00")
        .run()
        .exits(2)
        .stderr_has("in parts");
}

#[test]
fn a_resend_that_is_refused_does_not_unsend_the_slot() {
    let world = World::new(&daily(""));
    world.tick("13 12:15").exits(0);
    world.github.fail(Fault::status(404).on("POST", "/dispatches").once());
    world.relay("send daily --real --yes --again", "13 13:00").run().exits(1);
    world
        .relay("send daily --real --yes", "13 13:01")
        .run()
        .exits(2)
        .stderr_has("before that, sent");
    world
        .relay("backfill daily --from 2026-07-13 --to 2026-07-13 --yes", "13 13:02")
        .run()
        .exits(0);
    assert_eq!(world.sent(), [SLOT]);
}

#[test]
fn a_send_that_fails_for_want_of_a_token_leaves_nothing_for_a_pass() {
    let world = World::new(&daily("token = { file = 'token' }"));
    world.relay("send daily --real --yes", "13 14:00").run().exits(3);
    world.sandbox.write("token", TOKEN);
    world.tick("13 14:01").exits(0);
    assert_eq!(world.posts(), 0);
    world.relay("send daily --real --yes", "13 14:02").run().exits(0);
}

#[test]
fn a_date_whose_other_slot_waits_for_a_retry_is_under_way() {
    let world = World::new(&daily(""));
    world.tick("13 00:00").exits(0);
    world.configure("", &job("daily", "0 23 * * *", ""));
    let limit = Fault::reply(Response::new(429).header("retry-after", "600"));
    world.github.fail(limit.on("POST", "/dispatches").once());
    world.tick("13 14:00").exits(1);
    let command = format!("send daily --real --yes --slot {SLOT}");
    world.relay(&command, "13 14:01").run().exits(2).stderr_has("under way");
    world.tick("13 14:11").exits(0);
    assert_eq!(world.sent(), [slot("13 14:00")]);
}

#[test]
fn a_run_that_is_slow_to_leave_the_queue_is_not_doubled() {
    let world = World::new(&daily("follow = { workflow = 'daily.yml' }"));
    world.repo().add_workflow("daily.yml", WORKFLOW);
    world.tick("13 12:15").exits(0);
    world.tick("13 12:30").exits(0);
    assert_eq!(world.statuses(), ["never_started"]);
    world.relay("send daily --real --yes", "13 12:31").run().exits(2).stderr_has("--again");
}

#[test]
fn an_occurrence_that_a_calendar_moved_after_its_slot_is_not_backfilled() {
    let monthly = |off: &str| {
        let keys = "guard = 'claim'\ncalendar = 'office'\non_day_off = 'next'";
        job("daily", "15 21 13 * *", keys) + &format!("[calendars.office]\noff = ['{off}']")
    };
    let world = World::new(&monthly("2026-01-01"));
    world.tick("13 12:15").exits(0);
    world.configure("", &monthly("2026-07-13"));
    world.tick("14 12:15").exits(0).stdout_has("skipped");
    world
        .relay("backfill daily --from 2026-07-01 --to 2026-07-31 --yes", "15 00:00")
        .run()
        .exits(0);
    world.relay("send daily --real --yes", "15 00:00").run().exits(2).stderr_has("--again");
    assert_eq!(world.sent(), [SLOT]);
}
