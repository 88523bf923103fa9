//! One glob for many jobs, in each command that takes one.

use dispatch_tests::Fault;
use serde_json::Value;

use crate::relay::world::{World, job};

const BILLING: [&str; 2] = ["acme.billing-eu", "acme.billing-us"];

/// Every job has missed the slot of the 13th.
fn world() -> World {
    let names = BILLING.into_iter().chain(["acme.reports"]);
    let world =
        World::new(&String::from_iter(names.map(|it| {
            job(it, "15 21 * * *", "").replace(&format!(".{it}]"), &format!(".'{it}']"))
        })));
    for now in ["13 12:00", "13 15:00"] {
        world.tick(now).exits(0);
    }
    world
}

fn jobs(list: &Value) -> Vec<&str> {
    let mut jobs =
        Vec::from_iter(list.as_array().unwrap().iter().map(|it| it["job"].as_str().unwrap()));
    jobs.sort_unstable();
    jobs.dedup();
    jobs
}

#[test]
fn a_glob_shows_just_the_jobs_that_match() {
    let world = world();
    let json = |command: &str| {
        world.relay(&format!("{command} acme.billing-* --json"), "13 15:01").run().json()
    };
    let status = json("status");
    for list in [&status["jobs"], &status["concerns"], &json("history"), &json("plan")] {
        assert_eq!(jobs(list), BILLING);
    }
    assert_eq!(json("plan")[0]["at"], "2026-07-14T12:15:00Z");
    let doctor = json("doctor")["findings"].to_string();
    assert!(
        BILLING.iter().all(|it| doctor.contains(it)) && !doctor.contains("acme.reports"),
        "{doctor}"
    );
}

#[test]
fn a_glob_steers_just_the_jobs_that_match_and_always_gives_a_list() {
    let world = world();
    let json =
        |command: &str| world.relay(&format!("{command} --json"), "13 15:01").run().exits(0).json();
    assert_eq!(json("ack acme.billing-eu")["job"], BILLING[0]);
    assert_eq!(jobs(&json("ack acme.billing-* 2026-07-13")), BILLING[1..]);
    assert_eq!(world.problems("13 15:02"), ["acme.reports@2026-07-13T12:15:00Z"]);
    world.relay("ack acme.billing-* 2026-07-13", "13 15:02").run().exits(2);

    assert_eq!(jobs(&json("pause acme.billing-??")), BILLING);
    assert_eq!(jobs(&json("resume *-[e]u")), BILLING[..1]);
    assert_eq!(jobs(&json("skip acme.[br]* 2026-07-15 --reason closed --yes")).len(), 3);
    assert_eq!(jobs(&json("skip *reports 2026-07-15 --undo --yes")), ["acme.reports"]);
    assert_eq!(
        json("plan acme.billing-eu")[1]["skipped"].as_str().map(|it| it.starts_with("closed")),
        Some(true)
    );
    for now in ["14 12:15", "15 12:15"] {
        world.tick(now).exits(0);
    }
    let mut sent = Vec::from_iter(world.sent().into_iter().map(|id| id.replace("T12:15:00Z", "")));
    sent.sort();
    assert_eq!(
        sent,
        ["acme.billing-eu@2026-07-14", "acme.reports@2026-07-14", "acme.reports@2026-07-15"]
    );
}

#[test]
fn a_glob_that_matches_nothing_or_is_malformed_is_refused() {
    let world = world();
    for command in ["status", "history", "doctor", "plan", "pause", "resume", "ack"] {
        world.relay(&format!("{command} other.*"), "13 15:01").run().exits(2).stderr_has("matches");
        world
            .relay(&format!("{command} acme.[b"), "13 15:01")
            .run()
            .exits(2)
            .stderr_has("not a glob");
    }
}

#[test]
fn one_repository_that_refuses_a_skip_does_not_cost_the_others_theirs() {
    let keys = |name| job(name, "15 21 * * *", &format!("follow = {{ batch = '{name}' }}"));
    let world = World::new(&["first", "second"].map(keys).concat());
    world.github.fail(Fault::status(403).on("PUT", "first.prod"));
    let output = world.relay("skip * 2026-07-14 --reason closed --yes --json", "13 15:00").run();
    let done = output.exits(3).stderr_has("first: ").json();
    assert_eq!([&done[0]["done"], &done[1]["done"]], [false, true]);
}
