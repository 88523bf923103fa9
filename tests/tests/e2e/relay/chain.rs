//! Jobs that wait for each other. Each has the batch of its own name, and times are in UTC.

use serde_json::{Value, json};

use crate::relay::follow::claim;
use crate::relay::world::{World, assert_has, instant, job};

fn followed(name: &str, schedule: &str, keys: &str) -> String {
    let follow = format!("guard = 'claim'\nfollow = {{ batch = '{name}', finish_within = '9h' }}");
    job(name, schedule, &format!("timezone = 'UTC'\n{follow}\n{keys}"))
}

fn id(name: &str, when: &str) -> String {
    format!("{name}@{}", instant(when))
}

impl World {
    /// `extract` at 02:00, and `load` after it, with these keys.
    fn chain(schedule: &str, keys: &str) -> Self {
        let load = followed("load", schedule, &format!("after = ['extract']\n{keys}"));
        Self::new(&(followed("extract", "0 2 * * *", "") + &load))
    }

    /// Writes the batch's record with these claims. Each state that a claim can move on to has a
    /// longer name than the last, so that their lengths give a rising revision.
    fn record(&self, name: &str, claims: &[(&str, &str)]) {
        let entry = |(when, state): &(&str, &str)| {
            let mut entry = claim(when, state, 1);
            entry["slot"] = id(name, when).into();
            entry
        };
        let weight = |(_, state): &(&str, &str)| if *state == "running" { 1 } else { state.len() };
        let record = json!({
            "version": 1, "batch": name, "environment": "prod", "created_at": instant("01 00:00"),
            "revision": claims.iter().map(weight).sum::<usize>(), "last_success": null,
            "next_deadline": null, "claims": Vec::from_iter(claims.iter().map(entry)),
        });
        self.repo().put_file("runner-state", &format!("{name}.prod.json"), record.to_string());
    }

    fn sent_of(&self, name: &str) -> Vec<String> {
        self.sent().into_iter().filter(|slot| slot.starts_with(name)).collect()
    }

    fn last_of(&self, name: &str, when: &str) -> Value {
        self.relay(&format!("status {name} --json"), when).run().json()["jobs"][0]["last"].clone()
    }

    /// `extract` has failed on the 13th, and `load` is blocked since 03:00.
    fn held_up(keys: &str) -> Self {
        let world = Self::chain("0 3 * * *", keys);
        world.tick("13 02:00").exits(0);
        world.record("extract", &[("13 02:00", "failed")]);
        world.ticks(&["13 02:10", "13 03:00"]);
        world
    }
}

#[test]
fn a_slot_leaves_in_the_pass_that_sees_the_success_however_long_after_catch_up() {
    let world = World::chain("0 3 * * *", "catch_up = '10m'");
    world.tick("13 02:00").exits(0);
    world.record("extract", &[("13 02:00", "running")]);
    world.tick("13 02:30").exits(0);
    let waits = format!("blocked: waits for {} (running)", id("extract", "13 02:00"));
    world.relay("tick --dry-run", "13 03:00").run().stdout_has(&waits);
    world.tick("13 03:00").exits(0).stdout_has(&waits);
    world.relay("status", "13 03:01").run().exits(0).stdout_has("waits for extract@");
    world.relay("explain load 2026-07-13", "13 03:01").run().stdout_has(&waits);
    world.sandbox.relay(["history", "--status", "blocked"]).run().stdout_has("load");
    let need =
        json!([{ "job": "extract", "slot": id("extract", "13 02:00"), "status": "running" }]);
    assert_eq!(world.last_of("load", "13 03:01")["waits_for"], need);

    world.record("extract", &[("13 02:00", "succeeded")]);
    world.tick("13 08:00").exits(0);
    assert_eq!(world.sent_of("load"), [id("load", "13 03:00")]);
    assert_eq!(world.github.dispatches()[1].payload["relay"]["date"], "2026-07-13");
    assert_eq!(world.kinds(), [""; 0]);
}

#[test]
fn catch_up_holds_for_a_slot_that_had_nothing_to_wait_for() {
    let world = World::chain("0 3 * * *", "");
    world.tick("13 02:00").exits(0);
    world.record("extract", &[("13 02:00", "succeeded")]);
    world.ticks(&["13 02:10", "13 04:01"]);
    assert_eq!((world.sent_of("load").len(), world.kinds()), (0, vec!["missed".to_owned()]));
}

#[test]
fn one_alert_names_all_that_a_failure_holds_up_and_its_repair_releases_the_chain() {
    let world = World::held_up(&followed("report", "0 3 * * *", "after = ['load']"));
    assert_eq!(world.kinds(), ["run_failed"]);
    assert_has(&world.said(0), &["This holds up: load, report."]);

    world.record("extract", &[("13 02:00", "succeeded")]);
    world.tick("13 09:00").exits(0);
    assert_eq!(world.sent().last(), Some(&id("load", "13 03:00")));
    world.record("load", &[("13 03:00", "succeeded")]);
    world.tick("13 09:05").exits(0);
    assert_eq!(world.sent()[2..], [id("report", "13 03:00")]);
    assert_eq!(world.kinds(), ["run_failed", "recovered"]);
}

#[test]
fn nothing_sends_a_slot_by_hand_without_what_it_needs_unless_forced() {
    let need = format!("{} (failed)", id("extract", "13 02:00"));
    let commands = [
        ("recover load 2026-07-13", 2),
        ("send load --real", 2),
        ("backfill load --from 2026-07-13 --to 2026-07-13", 1),
    ];
    // While it waits, and after its `wait` has run out.
    for ((command, refusal), now) in
        commands.into_iter().flat_map(|it| [(it, "13 04:00"), (it, "13 20:00")])
    {
        let keys = "after = ['extract']\ntimezone = 'UTC'";
        let world =
            World::new(&(followed("extract", "0 2 * * *", "") + &job("load", "0 3 * * *", keys)));
        world.tick("13 02:00").exits(0);
        world.record("extract", &[("13 02:00", "failed")]);
        world.ticks(&["13 02:10", "13 03:00", now]);
        let run = |flags: &str| world.relay(&format!("{command}{flags}"), now).run();
        run("").exits(0).stdout_has(&need);
        let refused = run(" --yes").exits(refusal);
        assert_has(&(refused.stdout + &refused.stderr), &[&need, "--force"]);
        run(" --force").exits(0).stdout_has(&format!("without {need}"));
        assert_eq!(world.sent_of("load"), [""; 0]);

        run(" --force --yes").exits(0);
        world.sandbox.relay(["history"]).run().stdout_has(&format!("forced without {need}"));
        world.record("extract", &[("13 02:00", "succeeded")]);
        world.ticks(&["13 20:10", "13 20:20"]);
        assert_eq!(world.sent_of("load"), [id("load", "13 03:00")]);
    }
}

#[test]
fn show_and_status_lead_to_the_upstream_and_a_repair_that_no_pass_has_seen_counts() {
    let world = World::held_up("wait = '1h'");
    let repair = "relay recover extract 2026-07-13";
    world.relay("status load", "13 03:10").run().exits(0).stdout_has(repair);
    world.tick("13 04:10").exits(0);
    assert!(
        world.hook.messages()[1]["hint"].as_str().unwrap().ends_with("recover load 2026-07-13")
    );
    let shown = world.relay("show load --json", "13 04:20").run().exits(0).json();
    assert_eq!(shown["waits_for"][0]["slot"], id("extract", "13 02:00"));
    assert_eq!(shown["next"], repair);

    world.record("extract", &[("13 02:00", "succeeded")]);
    world.relay("show load", "13 04:30").run().stdout_has("Next: relay recover load 2026-07-13");
    world.relay("recover load 2026-07-13 --yes", "13 04:30").run().exits(0);
    assert_eq!(world.sent_of("load"), [id("load", "13 03:00")]);
}

#[test]
fn explain_says_what_a_coming_slot_will_wait_for() {
    let close = job("close", "0 8 1 * *", "after = ['extract']");
    let world = World::new(&(followed("extract", "0 2 * * 1-5", "") + &close));
    let (first, last) = (id("extract", "01 02:00"), id("extract", "31 02:00"));
    let explained = world.relay("explain close 2026-08-01", "13 00:00").run().exits(0);
    explained.stdout_has(&format!("It waits for 23 slots of extract, from {first} to {last}."));
}

#[test]
fn an_acknowledged_or_paused_slot_is_not_done_and_a_wait_that_runs_out_is_a_problem() {
    let acknowledged = World::held_up("wait = '2h'");
    acknowledged.relay("ack extract", "13 03:10").run().exits(0);
    let paused = World::chain("0 3 * * *", "wait = '2h'");
    paused.relay("pause extract", "13 01:00").run().exits(0);
    paused.ticks(&["13 02:00", "13 03:00"]);
    for (world, status) in [(acknowledged, "failed"), (paused, "paused")] {
        world.tick("13 04:59").exits(0);
        let before = world.kinds().len();
        world.tick("13 05:01").exits(0);
        assert_eq!(world.kinds()[before..], ["blocked"]);
        assert_has(&world.said(before), &[&format!("{} ({status})", id("extract", "13 02:00"))]);
        assert_eq!(world.problems("13 05:02"), [id("load", "13 03:00")]);

        world.record("extract", &[("13 02:00", "succeeded")]);
        world.ticks(&["13 05:10", "13 05:20"]);
        assert_eq!(world.sent_of("load"), [""; 0]);
    }
}

#[test]
fn a_skipped_slot_counts_as_done_and_a_blocked_one_can_be_skipped() {
    let world = World::held_up(&followed("report", "0 3 * * *", "after = ['extract']"));
    for job in ["report", "extract"] {
        world
            .relay(&format!("skip {job} 2026-07-13 --reason closed --yes"), "13 04:00")
            .run()
            .exits(0);
    }
    world.tick("13 04:01").exits(0);
    assert_eq!(world.sent()[1..], [id("load", "13 03:00")]);
}

#[test]
fn a_weekly_job_in_another_zone_waits_for_every_day_since_its_last_slot() {
    let close = job("close", "0 12 * * THU", "after = ['extract']");
    let world = World::new(&(followed("extract", "0 2 * * *", "") + &close));
    let mut claims = [("14 02:00", "failed"), ("15 02:00", "succeeded"), ("16 02:00", "succeeded")];
    for (day, (when, _)) in claims.iter().enumerate() {
        world.tick(when).exits(0);
        world.record("extract", &claims[..=day]);
        world.tick(&when.replace(":00", ":10")).exits(0);
    }
    world.tick("16 03:00").exits(0);
    let last = world.last_of("close", "16 03:01");
    assert_eq!(last["note"], format!("waits for {} (failed)", id("extract", "14 02:00")));
    claims[0].1 = "succeeded";
    world.record("extract", &claims);
    world.tick("16 03:30").exits(0);
    assert_eq!(world.sent_of("close"), [id("close", "16 03:00")]);
}

#[test]
fn slots_from_before_the_relay_knew_the_job_go_by_its_record() {
    let done = [("10 02:00", "succeeded"), ("11 02:00", "succeeded"), ("12 02:00", "succeeded")];
    for (claims, alert) in [
        (&[][..], None),
        (&[done[2], ("13 02:00", "succeeded")], None),
        (&[done[1], ("12 02:00", "failed"), ("13 02:00", "succeeded")], Some("run_failed")),
        (&[done[0], done[1], ("13 02:00", "succeeded")], Some("missed")),
    ] {
        let world = World::chain("0 3 * * MON", "");
        if !claims.is_empty() {
            world.record("extract", claims);
        }
        world.tick("13 03:00").exits(0);
        assert_eq!(world.kinds(), Vec::from_iter(alert), "{claims:?}");
        assert_eq!(world.sent().len(), usize::from(alert.is_none()), "{claims:?}");
        if alert.is_some() {
            assert_has(&world.said(0), &[&id("extract", "12 02:00"), "This holds up: load."]);
            world.record("extract", &[done[0], done[1], done[2], ("13 02:00", "succeeded")]);
            world.tick("13 03:30").exits(0);
            assert_eq!(world.sent(), [id("load", "13 03:00")]);
        }
    }
}

#[test]
fn slots_that_waited_for_the_same_input_become_one_and_others_leave_in_turn() {
    let hourly = World::chain("0 3-5 * * *", "");
    hourly.ticks(&["13 02:00", "13 03:00", "13 04:00", "13 05:00"]);
    hourly.record("extract", &[("13 02:00", "succeeded")]);
    hourly.tick("13 05:30").exits(0);
    assert_eq!(hourly.sent_of("load"), [id("load", "13 05:00")]);
    assert_eq!(hourly.kinds().last().unwrap(), "missed");

    let daily = World::held_up("wait = '3d'");
    daily.ticks(&["14 02:00", "14 03:00"]);
    daily.record("extract", &[("13 02:00", "succeeded"), ("14 02:00", "succeeded")]);
    daily.ticks(&["14 04:00", "14 04:01"]);
    assert_eq!(daily.sent_of("load"), [id("load", "13 03:00")]);
    daily.record("load", &[("13 03:00", "succeeded")]);
    daily.tick("14 04:05").exits(0);
    assert_eq!(daily.sent_of("load"), [id("load", "13 03:00"), id("load", "14 03:00")]);
}

#[test]
fn check_refuses_only_the_jobs_whose_links_are_wrong_and_what_comes_after_them_waits() {
    let after = |name, other| followed(name, "0 3 * * *", &format!("after = ['{other}']"));
    let jobs = [after("a", "b"), after("b", "a"), after("c", "plian"), after("d", "plain")];
    let world = World::new(&(jobs.concat() + &after("e", "a") + &job("plain", "0 12 * * *", "")));
    let refusal = world.relay("check", "13 00:00").run().exits(2).stderr.clone();
    assert_has(
        &refusal,
        &[
            "jobs.b.after: these wait for each other: a → b → a",
            "jobs.c.after: there is no job `plian`; did you mean `plain`?",
            "jobs.d.after: `plain` has no `follow`",
        ],
    );
    assert!(!refusal.contains("jobs.e"), "{refusal}");
    world.tick("13 03:00").exits(2).stdout_has("waits for a (the job has a mistake)");
    assert_eq!(world.sent(), [id("plain", "13 03:00")]);
}

#[test]
fn a_release_without_chains_finds_a_held_slot_and_an_alert_to_send() {
    let world = World::held_up("");
    let read =
        |sql: &str| world.ledger().query_row(sql, [], |row| row.get::<_, String>(0)).unwrap();
    let row = "SELECT status || (row ->> 'status') || ifnull(row ->> 'wake_at', '') FROM slots WHERE job = 'load'";
    assert_eq!(read(row), "heldheld");
    let state = "SELECT state FROM jobs WHERE name = 'load'";
    assert_has(&read(state), &["this release cannot wait", &id("load", "13 03:00")]);
    world.record("extract", &[("13 02:00", "succeeded")]);
    world.tick("13 04:00").exits(0);
    assert!(!read(state).contains("this release cannot wait"));
}

#[test]
fn alert_after_and_keep_open_hide_nothing_that_holds_a_job_up() {
    let quiet = "alert_after = 3\nkeep_open = false";
    let load =
        followed("load", "30 4 * * *", &format!("after = ['extract']\nwait = '1h'\n{quiet}"));
    let world = World::new(&(followed("extract", "0 2,3 * * *", quiet) + &load));
    world.ticks(&["13 01:00", "13 02:00"]);
    world.record("extract", &[("13 02:00", "failed")]);
    world.ticks(&["13 02:10", "13 03:00"]);
    world.record("extract", &[("13 02:00", "failed"), ("13 03:00", "succeeded")]);
    world.ticks(&["13 03:10", "13 04:30"]);
    world.relay("status extract", "13 04:30").run().exits(1);
    world
        .relay("ack extract", "13 04:31")
        .run()
        .stdout_has("still wait for an acknowledged slot: load");
    world.tick("13 05:31");
    let kinds = world.kinds();
    assert_eq!([kinds.first().unwrap(), kinds.last().unwrap()], ["run_failed", "blocked"]);
}

#[test]
fn each_day_that_waited_for_a_weekly_job_is_sent() {
    let load = followed("load", "0 3 * * *", "after = ['extract']\nwait = '5d'");
    let world = World::new(&(followed("extract", "0 2 * * MON", "") + &load));
    world.tick("13 02:00").exits(0);
    world.record("extract", &[("13 02:00", "failed")]);
    world.ticks(&["13 02:10", "13 03:00", "14 03:00"]);
    world.record("extract", &[("13 02:00", "succeeded")]);
    world.ticks(&["14 09:00"]);
    world.record("load", &[("13 03:00", "succeeded")]);
    world.ticks(&["14 09:10"]);
    assert_eq!(world.sent_of("load"), [id("load", "13 03:00"), id("load", "14 03:00")]);
}

#[test]
fn a_job_that_yields_cannot_be_waited_for() {
    let extract =
        job("extract", "0 2 * * *", "follow = { workflow = 'a.yml' }\nyield_to_schedule = 'a.yml'");
    let world = World::new(&(extract + &followed("load", "0 3 * * *", "after = ['extract']")));
    world.sandbox.relay(["check"]).run().exits(2).stderr_has("has `yield_to_schedule`");
}

#[test]
fn a_job_that_is_renamed_while_it_runs_still_releases_the_next() {
    let world = World::chain("0 3 * * *", "");
    world.tick("13 02:00").exits(0);
    world.record("extract", &[("13 02:00", "running")]);
    world.tick("13 02:10").exits(0);
    let renamed = followed("extract", "0 2 * * *", "").replace("jobs.extract", "jobs.fetch");
    world.configure("", &(renamed + &followed("load", "0 3 * * *", "after = ['fetch']")));
    world.ticks(&["13 02:20", "13 03:00"]);
    assert!(world.sent_of("load").is_empty());
    world.record("extract", &[("13 02:00", "succeeded")]);
    world.tick("13 03:10").exits(0);
    assert_eq!(world.sent_of("load"), [id("load", "13 03:00")]);
}
