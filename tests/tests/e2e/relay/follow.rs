//! Every way in which an accepted dispatch can go silent.

use dispatch_tests::{APP_ID, Fault, Response, Run, TOKEN, Token, app_private_key, wait_until};
use serde_json::{Value, json};

use crate::relay::world::{SLOT, World, assert_has, at, daily, instant, job, slot};

const RUNS: &str = "follow = { workflow = 'daily.yml' }";
const RECORD: &str = "guard = 'claim'\nfollow = { batch = 'daily' }";
pub(crate) const BOTH: &str =
    "guard = 'claim'\nfollow = { batch = 'daily', workflow = 'daily.yml' }";
pub(crate) const WORKFLOW: &str = "run-name: Daily ${{ github.event.client_payload.relay.slot }}\non: repository_dispatch\njobs: {}\n";

/// A world in which the slot has been sent, and the id of its queued run.
fn sent(keys: &str) -> (World, u64) {
    let world = World::new(&daily(keys));
    world.repo().add_workflow("daily.yml", WORKFLOW);
    world.tick("13 12:15").exits(0);
    let run = world.github.dispatches()[0].runs[0];
    (world, run)
}

pub(crate) fn claim(when: &str, state: &str, run: u64) -> Value {
    let time = instant(when);
    json!({
        "slot": slot(when), "date": time[..10], "state": state, "claimed_at": time,
        "finished_at": (state != "running").then_some(&time),
        "holder": {
            "run_id": run.to_string(), "attempt": 1, "run_url": format!("https://github.test/runs/{run}"),
            "token": "t", "writes": 1, "started_at": time, "expires_at": time,
        },
    })
}

pub(crate) fn put_record(repo: &dispatch_tests::Repo, claims: &[Value]) {
    let record = json!({
        "version": 1, "batch": "daily", "environment": "prod", "revision": 1, "created_at": instant("01 00:00"),
        "last_success": null, "next_deadline": null, "claims": claims,
    });
    repo.put_file("runner-state", "daily.prod.json", record.to_string());
}

#[test]
fn a_run_that_succeeds_is_followed_to_its_end_in_silence() {
    let (world, run) = sent(RUNS);
    world.repo().start_run(run);
    world.tick("13 12:16").exits(0).stdout_has("running");
    world.repo().finish_run(run, "success");
    world.tick("13 12:40").exits(0).stdout_has("succeeded");
    world.github.take_requests();
    world.tick("13 12:41").exits(0);
    assert!(world.kinds().is_empty() && world.github.requests().is_empty());
}

#[test]
fn no_listener_is_never_started_by_either_source() {
    for keys in [RUNS, RECORD] {
        let world = World::new(&daily(keys));
        world.repo().add_workflow("daily.yml", "on: push\njobs: {}\n");
        for now in ["13 12:15", "13 12:24"] {
            world.tick(now).exits(0);
        }
        assert!(world.kinds().is_empty());
        for now in ["13 12:26", "13 12:40", "13 18:00"] {
            world.tick(now).exits(0);
        }
        assert_eq!(world.kinds(), ["never_started"]);
        assert_has(&world.said(0), &[SLOT, "relay doctor", "/acme/batch/actions"]);
    }
}

#[test]
fn a_disabled_workflow_and_a_stuck_queue_are_never_started() {
    let (world, _) = sent(RUNS);
    world.tick("13 12:26").exits(0);
    assert_has(&world.said(0), &["never started", "still queued"]);

    world.repo().set_workflow_state("daily.yml", "disabled_inactivity");
    world.tick("14 12:15").exits(0);
    world.tick("14 12:26").exits(0);
    assert_eq!(world.kinds(), ["never_started", "never_started"]);
}

#[test]
fn each_bad_end_has_its_alert_and_a_rerun_makes_it_well() {
    let ends = [
        ("failure", "run_failed"),
        ("startup_failure", "run_failed"),
        ("skipped", "run_failed"),
        ("cancelled", "run_cancelled"),
    ];
    for (conclusion, kind) in ends {
        let (world, run) = sent(RUNS);
        world.repo().finish_run(run, conclusion);
        world.tick("13 12:16").exits(0);
        world.tick("13 12:30").exits(0);
        assert_has(&world.said(0), &[&format!("/actions/runs/{run}")]);
        world.repo().finish_run(run, "success");
        world.tick("13 15:00").exits(0);
        assert_eq!(world.kinds(), [kind, "recovered"]);
    }
}

#[test]
fn the_record_alone_serves_the_smallest_token() {
    for (state, kind) in
        [("failed", "run_failed"), ("cancelled", "run_cancelled"), ("running", "run_overdue")]
    {
        let (world, run) = sent(BOTH);
        world.github.add_token(Token::new(TOKEN).write("contents"));
        put_record(&world.repo(), &[claim("13 12:15", state, run)]);
        for now in ["13 12:16", "13 13:00", "13 14:16", "14 12:15"] {
            world.tick(now).exits(0);
        }
        put_record(
            &world.repo(),
            &[claim("13 12:15", state, run), claim("14 12:15", "succeeded", 9)],
        );
        world.tick("14 12:20").exits(0);
        assert_eq!(world.kinds(), [kind, "recovered"]);
    }
}

#[test]
fn a_run_that_was_killed_with_its_claim_standing_has_failed() {
    let (world, run) = sent(BOTH);
    put_record(&world.repo(), &[claim("13 12:15", "running", run)]);
    world.repo().finish_run(run, "timed_out");
    world.tick("13 12:20").exits(0);
    assert_eq!(world.kinds(), ["run_failed"]);
}

#[test]
fn a_success_without_a_claim_was_a_dry_run() {
    let (world, run) = sent(BOTH);
    world.repo().finish_run(run, "success");
    world.tick("13 12:17").exits(0);
    assert_eq!(world.kinds(), ["dry_run"]);

    let (world, run) = sent(&format!("{BOTH}\npayload = {{ dry_run = true }}"));
    world.repo().finish_run(run, "success");
    world.tick("13 12:17").exits(0).stdout_has("succeeded");
    assert!(world.kinds().is_empty());
}

#[test]
fn a_stale_record_is_not_taken_for_a_dry_run() {
    let (world, run) = sent(BOTH);
    put_record(&world.repo(), &[]);
    put_record(&world.repo(), &[claim("13 12:15", "succeeded", run)]);
    world.github.set_now(at("13 12:16"));
    world.repo().finish_run(run, "success");
    world.github.fail(Fault::stale_read().on("GET", "/contents/"));
    world.tick("13 12:16:05").exits(0).stdout_has("running");
    world.tick("13 12:16:15").exits(0);
    world.github.heal();
    world.tick("13 12:17").exits(0).stdout_has("succeeded");
    assert!(world.kinds().is_empty());
}

#[test]
fn a_duplicate_that_lost_the_claim_is_not_the_batch_finishing() {
    for keys in [BOTH, &format!("guard = 'claim'\n{RUNS}"), RUNS] {
        let (world, duplicate) = sent(keys);
        let winner = world.repo().add_run(Run::new("daily.yml", "schedule", at("13 12:15")));
        world.repo().start_run(winner);
        put_record(&world.repo(), &[claim("13 12:15", "running", winner)]);
        world.repo().finish_run(duplicate, "success");
        world.tick("13 12:20").exits(0);
        assert_eq!(world.statuses(), ["running"]);
        world.repo().finish_run(winner, "failure");
        world.tick("13 12:30").exits(0);
        assert_eq!(world.kinds(), ["run_failed"]);
    }
}

#[test]
fn a_duplicate_is_no_success_while_the_winner_may_be_missing_from_the_list() {
    for (winner_ends, status) in [("failure", "failed"), ("success", "succeeded")] {
        let (world, duplicate) = sent(&format!("guard = 'claim'\n{RUNS}"));
        world.repo().finish_run(duplicate, "success");
        world.tick("13 12:15:10").exits(0);
        assert_eq!(world.statuses(), ["running"]);
        let winner = Run::new("daily.yml", "repository_dispatch", at("13 12:15"));
        let winner = world.repo().add_run(Run { display_title: SLOT.to_owned(), ..winner });
        world.repo().finish_run(winner, winner_ends);
        world.tick("13 12:16").exits(0);
        assert_eq!(world.statuses(), [status]);
    }
}

#[test]
fn a_failed_poll_is_unknown_and_is_alerted_when_it_lasts() {
    let (world, run) = sent(BOTH);
    world.github.fail(Fault::status(502));
    for now in ["13 12:16", "13 12:30"] {
        world.tick(now).exits(0);
    }
    assert!(world.kinds().is_empty());
    for now in ["13 12:32", "13 12:40"] {
        world.tick(now).exits(0);
    }
    assert_eq!(world.kinds(), ["follow_failed"]);
    world.github.heal();
    put_record(&world.repo(), &[claim("13 12:15", "succeeded", run)]);
    world.tick("13 12:45").exits(0);
    assert_eq!((world.kinds().len(), world.statuses()), (2, vec!["succeeded".to_owned()]));
}

#[test]
fn an_unknown_dispatch_is_settled_by_its_run() {
    let world = World::new(&daily(RUNS));
    world.repo().add_workflow("daily.yml", WORKFLOW);
    world.github.fail(Fault::accepted_then(502).on("POST", "/dispatches"));
    world.tick("13 12:15").exits(1);
    world.repo().finish_run(world.github.dispatches()[0].runs[0], "success");
    world.tick("13 12:16").exits(0);
    assert_eq!(world.kinds(), ["dispatch_failed", "recovered"]);
}

#[test]
fn a_run_is_found_on_a_later_page_and_not_by_a_like_name() {
    let (world, run) = sent(RUNS);
    world.repo().finish_run(run, "failure");
    for _ in 0..150 {
        let other = Run {
            display_title: format!("not-{SLOT}"),
            ..Run::new("daily.yml", "repository_dispatch", at("13 12:15:30"))
        };
        world.repo().finish_run(world.repo().add_run(other), "success");
    }
    world.tick("13 12:16").exits(0);
    assert_eq!(world.kinds(), ["run_failed"]);
}

#[test]
fn a_run_that_has_left_the_pages_still_outweighs_its_duplicate() {
    let world = World::new(&daily(&format!("guard = 'claim'\n{RUNS}")));
    world.repo().add_workflow("daily.yml", WORKFLOW);
    let add = |title: &str, when| {
        let run = Run::new("daily.yml", "repository_dispatch", at(when));
        world.repo().add_run(Run { display_title: title.to_owned(), ..run })
    };
    // From another relay, whose clock is hours ahead.
    let holder = add(SLOT, "13 09:00");
    world.repo().start_run(holder);
    add("other", "13 09:01");
    world.tick("13 12:15").exits(0);
    world.repo().finish_run(world.github.dispatches()[0].runs[0], "success");
    world.tick("13 12:16").exits(0);
    // These fill the first page, which then ends too long before the slot for a second to be read.
    for _ in 0..98 {
        add("other", "13 12:16:30");
    }
    world.tick("13 12:17").exits(0);
    assert_eq!(world.statuses(), ["running"]);
    world.repo().finish_run(holder, "failure");
    world.tick("13 12:18").exits(0);
    assert_eq!(world.kinds(), ["run_failed"]);
}

#[test]
fn a_workflow_dispatch_is_followed_by_the_id_that_it_returned() {
    let keys = "workflow = 'daily.yml'\nref = 'main'\nfollow = {}";
    let world = World::new(&daily(keys).replace("event_type = 'daily'", ""));
    world.repo().add_workflow("daily.yml", "on: workflow_dispatch\njobs: {}\n");
    world.tick("13 12:15").exits(0);
    world.repo().finish_run(world.repo().runs()[0].id, "failure");
    world.tick("13 12:16").exits(0);
    assert_eq!(world.kinds(), ["run_failed"]);
}

#[test]
fn an_unchanged_answer_costs_nothing_of_the_rate_limit() {
    let (world, run) = sent(BOTH);
    put_record(&world.repo(), &[claim("13 12:15", "running", run)]);
    world.tick("13 12:16").exits(0);
    world.github.take_requests();
    world.tick("13 12:17").exits(0);
    assert_eq!(
        world.github.requests().iter().map(|request| request.status).collect::<Vec<_>>(),
        [Some(304); 2]
    );
    assert_eq!(world.statuses(), ["running"]);
}

#[test]
fn a_hundred_followed_jobs_stay_inside_the_rate_limit_even_with_no_304() {
    let keys = |number| format!("follow = {{ batch = 'b{number}', workflow = 'w{number}.yml' }}");
    let jobs: String =
        (0..100).map(|number| job(&format!("j{number}"), "0 21 * * *", &keys(number))).collect();
    let world = World::new(&format!("pace = false\n{jobs}"));
    for minute in 0..20 {
        world.tick(&format!("13 12:{minute:02}")).exits(0);
    }
    let polls = world.github.requests_to("GET", "").len();
    assert!((400..=5000 / 3).contains(&polls), "{polls} polls in a third of an hour");
    assert_eq!(world.kinds(), ["never_started"]);
}

/// The real runner, on the job that the dispatch with this index starts.
fn runner(world: &World, words: &str, dispatch: usize, when: &str) {
    let job = world.repo().job(&world.github.dispatches()[dispatch]);
    world.github.set_now(at(when));
    let command = world.sandbox.runner(words.split(' ')).args(["--now", &instant(when)]);
    command.in_job(&job.env("RUNNER_TEMP", world.sandbox.root().display())).run();
}

fn send_by_hand(world: &World, slot_at: &str, when: &str) -> u64 {
    world.relay(&format!("send daily --real --yes --slot {}", slot(slot_at)), when).run().exits(0);
    world.github.dispatches().last().unwrap().runs[0]
}

#[test]
fn a_slot_that_the_runner_turns_away_is_alerted_and_can_be_sent_again() {
    let world = World::new(&job("daily", "15 * * * *", RECORD));
    world.repo().add_workflow("daily.yml", WORKFLOW);
    let batch = "timezone = 'Asia/Tokyo'\n[batches.daily]\nevent_type = 'daily'\n";
    world.sandbox.write(".github/runner.toml", batch);
    for (dispatch, now) in ["13 12:15", "13 13:15"].into_iter().enumerate() {
        world.tick(now).exits(0);
        runner(&world, "begin", dispatch, now);
    }
    world.tick("13 13:16").exits(0);
    assert_eq!(world.statuses(), ["running", "turned_away"]);
    assert_has(&world.said(0), &["relay recover daily 2026-07-13T13:15:00Z"]);

    // The older slot's success mends nothing, and the old refusal is no answer to the new request.
    runner(&world, "finish --outcome success", 0, "13 13:20");
    world.tick("13 13:21").exits(0);
    send_by_hand(&world, "13 13:15", "13 13:30");
    world.tick("13 13:31").exits(0);
    assert_eq!(world.statuses(), ["succeeded", "sent"]);
    assert_eq!(world.kinds(), ["turned_away"]);
    runner(&world, "begin", 2, "13 13:32");
    runner(&world, "finish --outcome success", 2, "13 13:33");
    world.tick("13 13:34").exits(0);
    assert_eq!(world.kinds(), ["turned_away", "recovered"]);
}

#[test]
fn a_slot_that_is_sent_again_is_not_judged_by_its_earlier_run() {
    let (world, run) = sent(BOTH);
    world.repo().finish_run(run, "failure");
    world.tick("13 12:16").exits(0);
    let again = send_by_hand(&world, "13 12:15", "13 14:00");
    world.tick("13 14:01").exits(0);
    assert_eq!(world.statuses(), ["sent"]);
    world.repo().finish_run(again, "success");
    world.tick("13 14:02").exits(0);
    assert_eq!(world.kinds(), ["run_failed", "dry_run"]);
}

#[test]
fn older_slots_that_succeed_by_hand_do_not_mend_the_newest() {
    let (world, run) = sent(RUNS);
    world.repo().finish_run(run, "failure");
    world.tick("13 12:16").exits(0);
    for (old, hour) in [("11 12:15", 13), ("12 12:15", 14)] {
        let run = send_by_hand(&world, old, &format!("13 {hour}:00"));
        world.repo().finish_run(run, "success");
        world.tick(&format!("13 {hour}:05")).exits(0);
    }
    assert_eq!(world.kinds(), ["run_failed"]);
    world.repo().finish_run(run, "success");
    world.tick("13 15:00").exits(0);
    assert_eq!(world.kinds(), ["run_failed", "recovered"]);
}

#[test]
fn an_overdue_slot_is_followed_to_its_end_though_a_newer_one_has_ended() {
    let (world, slow) = sent(RUNS);
    world.repo().start_run(slow);
    world.tick("14 12:15").exits(0);
    world.repo().finish_run(world.github.dispatches()[1].runs[0], "cancelled");
    world.tick("14 12:20").exits(0);
    world.repo().finish_run(slow, "failure");
    world.tick("14 12:30").exits(0);
    assert_eq!(world.kinds(), ["run_overdue", "run_cancelled", "run_failed"]);
}

#[test]
fn an_older_run_that_turns_up_does_not_mend_a_newer_refusal() {
    let world = World::new(&job("daily", "*/5 * * * *", RUNS));
    world.repo().add_workflow("daily.yml", WORKFLOW);
    world.github.fail(Fault::accepted_then(502).on("POST", "/dispatches").once());
    world.tick("13 12:16").exits(1);
    world.github.fail(Fault::status(403).on("POST", "/dispatches"));
    world.tick("13 12:20").exits(3);
    world.repo().start_run(world.github.dispatches()[0].runs[0]);
    world.tick("13 12:21").exits(0);
    assert_eq!(world.statuses(), ["running", "refused"]);
    assert_eq!(world.kinds(), ["dispatch_failed", "dispatch_failed"]);
}

#[test]
fn an_unknown_dry_run_that_leaves_no_trace_has_not_recovered() {
    let keys = "guard = 'derive'\nfollow = { batch = 'daily' }\npayload = { mode = 'test' }";
    let world = World::new(&daily(keys));
    world.github.fail(Fault::status(502).on("POST", "/dispatches"));
    world.tick("13 12:15").exits(1);
    world.tick("13 12:16").exits(0);
    assert_eq!([world.statuses(), world.kinds()], [["unknown"], ["dispatch_failed"]]);
}

#[test]
fn sight_has_not_recovered_while_the_record_cannot_be_read() {
    let (world, run) = sent(BOTH);
    world.repo().finish_run(run, "success");
    world.github.fail(Fault::status(403).on("GET", "/contents/"));
    for now in ["13 12:16", "13 12:40"] {
        world.tick(now).exits(0);
    }
    // A re-run is under way, which the runs alone can show.
    world.repo().start_run(run);
    world.tick("13 12:41").exits(0);
    assert_eq!(world.kinds(), ["follow_failed"]);
}

#[test]
fn a_daemon_renews_an_apps_token_before_its_end() {
    let app = format!("app = {{ id = {APP_ID}, private_key = {{ file = 'key.pem' }} }}\n");
    let world = World::new(&(app + &job("daily", "15 21 * * *", "")));
    world.sandbox.write("key.pem", app_private_key());
    world.github.install_app(Token::all("grant"));
    // This one is inside its last five minutes when the refused dispatch is tried again.
    world.github.add_token(Token::all("ghs_ending"));
    let ending = json!({ "token": "ghs_ending", "expires_at": instant("13 12:20:01") });
    let ending = Response::json(201, ending).header("date", "Mon, 13 Jul 2026 12:15:00 GMT");
    world.github.fail(Fault::reply(ending).on("POST", "access_tokens").once());
    world.github.fail(Fault::rate_limit(2).on("POST", "/dispatches").once());

    let _daemon = world.relay("daemon", "13 12:15").spawn();
    wait_until("the dispatch", || world.sent().len() == 1);
    let [renewed] = &world.github.minted_tokens()[..] else { panic!("not one renewal") };
    let posts = world.github.requests_to("POST", "/dispatches");
    assert_eq!(
        posts.iter().map(|post| post.header("authorization").unwrap()).collect::<Vec<_>>(),
        ["Bearer ghs_ending", &format!("Bearer {}", renewed.value)]
    );
}

#[test]
fn a_persons_run_that_names_the_slot_does_not_stand_in_for_the_dispatch() {
    let world = World::new(&daily(RUNS));
    world.repo().add_workflow("daily.yml", "on: workflow_dispatch\njobs: {}\n");
    for now in ["13 12:15", "13 12:26"] {
        world.tick(now).exits(0);
    }
    let trial = Run::new("daily.yml", "workflow_dispatch", at("13 12:30"));
    let trial = world.repo().add_run(Run { display_title: format!("Daily {SLOT}"), ..trial });
    world.repo().finish_run(trial, "success");
    world.tick("13 12:40").exits(0);
    assert_eq!(world.kinds(), ["never_started"]);
}
