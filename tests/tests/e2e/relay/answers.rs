//! The table of answers to a dispatch.

use dispatch_tests::{Fault, Options, PROXIED_HOST, Proxy, Response, Signal, Token, wait_until};
use serde_json::json;

use crate::relay::world::{SLOT, Spoiler, World, assert_has, daily};

const CLAIM: &str = "guard = 'claim'";

fn failing(keys: &str, fault: Fault) -> World {
    let world = World::new(&daily(keys));
    world.github.fail(fault.on("POST", "/dispatches"));
    world
}

#[test]
fn a_refusal_is_alerted_with_its_likely_cause_and_never_sent_again() {
    let cases: [(Spoiler, i32, &[&str]); 5] = [
        (
            |world| world.github.revoke_token(dispatch_tests::TOKEN),
            3,
            &["401", "Bad credentials", "expired"],
        ),
        (
            |world| world.github.add_token(Token::new(dispatch_tests::TOKEN).write("actions")),
            3,
            &["403", "Contents: write", "not Actions", "contents=write"],
        ),
        (|world| world.github.fail(Fault::status(404)), 1, &["404", "wrong or was renamed"]),
        (|world| world.repo().rename("acme/new"), 1, &["307", "renamed"]),
        (|world| world.github.fail(Fault::status(422)), 1, &["422", "payload"]),
    ];
    for (spoil, code, words) in cases {
        let world = World::new(&daily(CLAIM));
        spoil(&world);
        world.tick("13 12:15").exits(code);
        world.tick("13 12:20").exits(0);
        assert_eq!(
            (world.github.requests().len(), world.statuses()),
            (1, vec!["refused".to_owned()])
        );
        assert_eq!(world.kinds(), ["dispatch_failed"]);
        assert_has(&world.said(0), words);
        assert_has(&world.said(0), &["204 alone never proves a run", SLOT]);
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let world = World::new(&daily(""));
    let moved = Response::new(301).header("location", format!("{}/rate_limit", world.github.url()));
    world.github.fail(Fault::reply(moved).once());
    world.tick("13 12:15").exits(1);
    assert_eq!((world.github.requests().len(), world.statuses()), (1, vec!["refused".to_owned()]));
}

#[test]
fn an_unknown_outcome_is_not_sent_again_without_a_claim() {
    let faults = [
        Fault::accepted_then(502),
        Fault::status(500),
        Fault::status(200),
        Fault::status(410),
        Fault::reply_lost(),
    ];
    for fault in faults {
        let world = failing("guard = 'derive'", fault);
        world.tick("13 12:15").exits(1);
        world.tick("13 12:30").exits(0);
        assert_eq!((world.posts(), world.statuses()), (1, vec!["unknown".to_owned()]));
        assert_eq!(world.kinds(), ["dispatch_failed"]);
        assert_has(&world.said(0), &["may have started", "could run twice"]);
    }
}

#[test]
fn a_silent_server_is_an_unknown_outcome() {
    let world = failing("", Fault::hang());
    world.tick("13 12:15").exits(1);
    assert_eq!((world.posts(), world.statuses()), (1, vec!["unknown".to_owned()]));
}

#[test]
fn with_a_claim_it_is_sent_again_after_the_alert() {
    let world = failing(CLAIM, Fault::accepted_then(502).once());
    world.tick("13 12:15").exits(0);
    assert_eq!(world.sent(), [SLOT, SLOT]);
    assert_eq!(world.github.dispatches()[1].payload["relay"]["attempt"], 2);
    assert_eq!(world.kinds(), ["dispatch_failed", "recovered"]);
    assert!(world.hook.requests()[0].at < world.github.requests()[1].at);
}

#[test]
fn retries_are_bounded_and_their_end_is_told() {
    let world = failing(CLAIM, Fault::status(503));
    world.tick("13 12:15").exits(1);
    world.tick("13 12:30").exits(0);
    assert_eq!(
        (world.posts(), world.kinds()),
        (4, vec!["dispatch_failed".into(), "dispatch_gave_up".into()])
    );
}

#[test]
fn no_connection_is_tried_again_even_without_a_claim() {
    let world = World::new(&daily(""));
    world.github.go_down();
    let tick = world.relay("tick", "13 12:15").spawn();
    world.hook.wait_for_requests(1);
    world.github.come_up();
    tick.wait().exits(0);
    assert_eq!(
        (world.sent(), world.kinds()),
        (vec![SLOT.into()], vec!["dispatch_failed".into(), "recovered".into()])
    );
}

#[test]
fn retry_after_is_honoured_inside_the_pass() {
    let world = failing("", Fault::rate_limit(4).once());
    world.tick("13 12:15").exits(0);
    let requests = world.github.requests();
    assert!((requests[1].at - requests[0].at).num_seconds() >= 4);
}

#[test]
fn a_long_wait_is_left_to_later_passes_within_catch_up() {
    let world = failing("", Fault::rate_limit(600).once());
    world.tick("13 12:15").exits(1);
    world.tick("13 12:24").exits(0);
    assert_eq!(world.posts(), 1);
    world.tick("13 12:26").exits(0);
    assert_eq!(
        (world.sent(), world.kinds()),
        (vec![SLOT.into()], vec!["dispatch_failed".into(), "recovered".into()])
    );

    let world = failing("", Fault::rate_limit(600).once());
    world.tick("13 12:15").exits(1);
    world.tick("13 13:30").exits(0);
    assert_eq!(
        (world.posts(), world.kinds()),
        (1, vec!["dispatch_failed".into(), "dispatch_gave_up".into()])
    );
}

#[test]
fn a_crash_after_the_request_left_is_alerted_by_the_next_pass() {
    for (keys, posts, kinds) in
        [("", 1, &["dispatch_failed"][..]), (CLAIM, 2, &["dispatch_failed", "recovered"])]
    {
        let world = failing(keys, Fault::hang().once());
        let tick = world.relay("tick", "13 12:15").spawn();
        wait_until("the request", || world.posts() == 1);
        tick.stop(Signal::SIGKILL);
        world.tick("13 12:15:10");
        assert_eq!(world.posts(), posts);
        assert_eq!(world.kinds(), kinds);
        assert_has(&world.said(0), &["stopped with the request under way"]);
    }
}

#[test]
fn a_workflow_dispatch_sends_only_its_inputs_and_the_slot() {
    let keys = "workflow = 'daily.yml'\nref = 'main'\nslot_input = 'slot'\ninputs = { environment = 'prod', confirm_dml = true }";
    for enterprise in [false, true] {
        let world = World::with(
            Options { enterprise, ..Options::default() },
            &daily(keys).replace("event_type = 'daily'", ""),
        );
        let inputs = "{ slot: {}, environment: {}, confirm_dml: { type: boolean } }";
        world.repo().add_workflow(
            "daily.yml",
            &format!("on:\n  workflow_dispatch:\n    inputs: {inputs}\njobs: {{}}\n"),
        );
        let report = world.relay("tick --json", "13 12:15").run().exits(0).json();
        assert_eq!(
            world.github.dispatches()[0].payload,
            json!({ "confirm_dml": "true", "environment": "prod", "slot": SLOT })
        );
        assert_eq!(report["slots"][0]["run_url"].is_string(), !enterprise);
    }
}

#[test]
fn the_hosts_ca_store_decides_whom_to_trust() {
    let world =
        World::with(Options { tls: true, enterprise: true, ..Options::default() }, &daily(""));
    world.sandbox.relay(["ping"]).run().exits(1).stdout_has("no connection");
    assert!(world.github.requests().is_empty());
    world.relay("tick", "13 12:15").trust_test_ca().run().exits(0);
    assert_eq!(world.github.requests()[0].path, "/api/v3/repos/acme/batch/dispatches");
}

#[test]
fn a_proxy_from_the_environment_is_used() {
    let world = World::with(Options { tls: true, ..Options::default() }, "");
    let (proxy, api) = (Proxy::to(&world.github), format!("https://{PROXIED_HOST}"));
    world.sandbox.write(
        "relay.toml",
        format!("timezone = 'UTC'\n[github]\napi_url = '{api}'\n{}", daily("guard = 'derive'")),
    );
    world
        .sandbox
        .relay(["send", "daily"])
        .env("HTTPS_PROXY", proxy.url())
        .trust_test_ca()
        .run()
        .exits(0);
    assert_eq!((proxy.tunnels(), world.sent().len()), (vec![format!("{PROXIED_HOST}:443")], 1));
}

#[test]
fn a_resend_that_waits_is_dropped_when_the_job_loses_its_claim() {
    let world =
        failing(CLAIM, Fault::reply(Response::new(503).header("retry-after", "600")).once());
    world.tick("13 12:15").exits(1);
    world.configure("", &daily(""));
    world.tick("13 12:26").exits(0);
    assert_eq!((world.posts(), world.statuses()), (1, vec!["unknown".to_owned()]));
    assert_eq!(world.kinds(), ["dispatch_failed", "dispatch_gave_up"]);
}
