//! The next step of each alert and `status` line, taken as it is printed, works.

use std::collections::BTreeSet;
use std::path::Path;

use dispatch_tests::{Fault, Sandbox};
use regex::Regex;
use relay_core::Status;
use serde_json::Value;

use crate::relay::follow::{BOTH, claim, put_record};
use crate::relay::repair::{FORM, TRIGGER};
use crate::relay::with_runner::FOLLOW;
use crate::relay::world::{SLOT, World, daily, job};

const RUNS: &str = "follow = { workflow = 'daily.yml' }";
/// By then, each trouble below has come about.
const LATER: &str = "13 15:00";

type Trouble = (Status, &'static str, fn(&World));

/// Each way in which the slot of the 13th can go wrong, with the job's keys.
const TROUBLES: [Trouble; 19] = [
    (Status::Refused, "", |world| fail_once(world, 404)),
    (Status::Unknown, "", |world| fail_once(world, 502)),
    (Status::NeverStarted, "follow = { batch = 'daily' }", lose_run),
    (Status::GaveUp, "", |world| {
        drop(world.relay("tick", "13 12:15").env_remove("GITHUB_TOKEN").run())
    }),
    (Status::Missed, FOLLOW, |_| ()),
    (Status::Held, "yield_to_schedule = 'absent.yml'", |world| drop(world.tick("13 12:15"))),
    (Status::NeverStarted, FOLLOW, lose_run),
    (Status::NeverStarted, BOTH, |world| drop(world.tick("13 12:15"))),
    (Status::Failed, RUNS, |world| conclude(world, "failure")),
    (Status::Cancelled, RUNS, |world| conclude(world, "cancelled")),
    (Status::DryRun, BOTH, |world| conclude(world, "success")),
    (Status::Failed, FOLLOW, fail_task),
    (Status::Cancelled, FOLLOW, |world| recorded(world, "cancelled")),
    // The run fails before it claims the slot, and the batch has no record yet.
    (Status::Failed, BOTH, |world| conclude(world, "failure")),
    (Status::Failed, "follow = { batch = 'daily' }", fail_task),
    (Status::Failed, "guard = 'claim'\nfollow = { workflow = 'daily.yml' }", fail_task),
    (Status::Failed, "follow = { batch = 'daily', workflow = 'daily.yml' }", |world| {
        conclude(world, "failure")
    }),
    (Status::Overdue, FOLLOW, |world| recorded(world, "running")),
    (Status::TurnedAway, FOLLOW, |world| {
        let mut running = claim("12 12:15", "running", 1);
        running["holder"]["expires_at"] = "2026-07-13T13:00:00Z".into();
        put_record(&world.repo(), &[running]);
        world.tick("13 12:15");
        world.work("13 12:15:20").exits(0);
    }),
];

/// With the runner's form. This batch has no params.
fn workflow() -> String {
    format!("{TRIGGER}{FORM}").replace("      region: {default: east}\n", "")
}

fn fail_once(world: &World, status: u16) {
    world.github.fail(Fault::status(status).once());
    world.tick("13 12:15");
}

fn lose_run(world: &World) {
    world.repo().add_workflow("daily.yml", "on: push");
    world.tick("13 12:15");
    world.repo().add_workflow("daily.yml", &workflow());
}

fn fail_task(world: &World) {
    world.set_broken(true);
    world.tick("13 12:15");
    world.work("13 12:15:20").exits(1);
    world.set_broken(false);
}

fn conclude(world: &World, conclusion: &str) {
    world.tick("13 12:15");
    world.repo().finish_run(world.github.dispatches()[0].runs[0], conclusion);
}

fn recorded(world: &World, state: &str) {
    world.tick("13 12:15");
    let (run, _) = world.start_queued("13 12:15:20");
    if state != "running" {
        world.repo().finish_run(run, state);
    }
    let mut claim = claim("13 12:15", state, run);
    claim["tasks"] = serde_json::json!({ "load": { "state": "interrupted" } });
    put_record(&world.repo(), &[claim]);
}

/// The world after that trouble, with the hints of its last alert and of `status`.
fn troubled((status, keys, spoil): Trouble) -> (World, [String; 2]) {
    let world = World::with_batch(&daily(keys), "schedule = '15 21 * * *'");
    world.repo().add_workflow("daily.yml", &workflow());
    world.tick("13 12:00").exits(0);
    spoil(&world);
    world.tick(LATER);
    assert_eq!(world.statuses(), [status.to_string()]);
    let about_slot = |alert: &Value| alert["slots"][0] == SLOT;
    let alert = world.hook.messages().into_iter().rfind(about_slot).unwrap();
    let concerns = world.relay("status --json", LATER).run().exits(1).json()["concerns"].take();
    let hints = [&alert["hint"], &concerns[0]["hint"]].map(|it| it.as_str().unwrap().to_owned());
    (world, hints)
}

fn commands(hint: &str) -> impl Iterator<Item = &str> {
    hint.lines().filter_map(|line| Some(line.split_once(": relay ")?.1))
}

fn last_command(hint: &str) -> &str {
    commands(hint.lines().last().unwrap()).next().unwrap_or_else(|| panic!("{hint}"))
}

/// Types a command, agrees to what it shows, and plays GitHub's part in that.
fn follow_advice(world: &World, command: &str, keys: &str, now: &str) {
    let yes = (!command.ends_with("--yes")).then_some("--yes");
    if yes.is_some() {
        world.relay(command, now).run().exits(0).stdout_has("add --yes");
    }
    world.relay(command, now).args(yes).run().exits(0);
    let then = &format!("{now}:20");
    if command.starts_with("cancel") {
        world.repo().finish_run(world.repo().runs()[0].id, "cancelled");
    } else if keys.contains("batch") || keys.contains("claim") {
        world.work(then).exits(0);
    } else {
        world.repo().finish_run(world.start_queued(then).0, "success");
    }
}

#[test]
fn the_advice_on_each_bad_status_ends_it() {
    let covered = BTreeSet::from_iter(TROUBLES.map(|(status, ..)| status));
    assert_eq!(covered, Status::all().filter(|status| status.is_trouble()).collect());
    for trouble @ (status, keys, _) in TROUBLES {
        println!("{status} with {keys}");
        let (world, [of_alert, of_status]) = troubled(trouble);
        let command = last_command(&of_alert);
        assert_eq!(command, last_command(&of_status));
        world.configure("language = 'ja'", &daily(keys));
        let japanese = world.relay("status", LATER).run().stdout;
        assert_eq!(last_command(japanese.trim_end()), command);

        if let Some(cancel) = commands(&of_alert).find(|it| it.starts_with("cancel")) {
            follow_advice(&world, cancel, keys, "13 15:01");
        }
        follow_advice(&world, command, keys, "13 15:10");
        world.tick("13 15:25").exits(0);
        assert_eq!(world.problems("13 15:25"), [""; 0]);
    }
}

#[test]
fn the_runners_alert_names_the_relays_command_if_a_relay_sent_the_slot() {
    let alert =
        |world: &World| format!("[alerts.hook]\nkind = 'webhook'\nurl = '{}'", world.hook.url());
    let world = World::of_daily_batch("");
    let file = std::fs::read_to_string(world.sandbox.path(".github/runner.toml")).unwrap();
    world.sandbox.write(".github/runner.toml", format!("{file}\n{}", alert(&world)));
    world.repo().add_workflow("daily.yml", &workflow());
    fail_task(&world);
    let hint = world.hook.messages()[0]["hint"].take();
    follow_advice(&world, last_command(hint.as_str().unwrap()), FOLLOW, "13 15:01");
    assert_eq!(world.sandbox.lines("ran"), ["ran"]);

    world.set_broken(true);
    world.run_form(9, serde_json::json!({}), "14 12:20").exits(1);
    assert!(!world.said(world.kinds().len() - 1).contains("relay"));
}

#[test]
fn the_advice_on_several_missed_slots_sends_just_those() {
    let world = World::new(&daily(""));
    for now in ["11 12:15", "13 15:00"] {
        world.tick(now).exits(0);
    }
    let hint = world.hook.messages()[0]["hint"].as_str().unwrap().to_owned();
    let backfill = commands(&hint).find(|command| command.starts_with("backfill")).unwrap();
    world.relay(backfill, "13 15:01").arg("--yes").run().exits(0);
    assert_eq!((world.sent().len(), world.problems("13 15:02")), (3, vec![]));
}

#[test]
fn early_is_advised_only_where_check_takes_it() {
    let key = Regex::new(r#"early = "\w+""#).unwrap();
    for (cron, is_advised) in [("*/2 * * * *", false), ("*/10 * * * *", true)] {
        let world = World::new(&job("daily", cron, "catch_up = '1m'"));
        for now in ["13 12:19:30", "13 12:21:30"] {
            world.tick(now);
        }
        let advised = key.find(&world.said(0)).map(|it| it.as_str().to_owned());
        assert_eq!(advised.is_some(), is_advised, "{cron}");
        world.configure("", &job("daily", cron, &advised.unwrap_or_default()));
        world.sandbox.relay(["check"]).run().exits(0);
    }
}

pub(crate) fn sources(folder: &Path, found: &mut String) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            sources(&path, found);
        } else if path.extension().is_some_and(|end| end == "rs") {
            let text = std::fs::read_to_string(path).unwrap();
            found.extend(
                text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")),
            );
        }
    }
}

/// Also those of messages that no other test brings about.
#[test]
fn every_command_in_a_message_exists_with_its_flags_and_has_no_blank_to_fill() {
    let (root, mut text) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(""), String::new());
    ["relay", "runner", "shared"].into_iter().for_each(|part| sources(&root.join(part), &mut text));
    let command = Regex::new(r#"(?:[a-z]: |`)(relay|runner) ([a-z]+(?: (?:add|token|export|status|explain|serve))?)((?: [-{A-Z][^\s`"]*)*)[`"\\]"#).unwrap();
    let named: BTreeSet<[&str; 3]> =
        command.captures_iter(&text).map(|it| it.extract().1).collect();
    assert!(named.len() > 25, "{named:?}");
    let sandbox = Sandbox::new();
    for [program, words, rest] in named {
        let args = words.split(' ').chain(["--help"]);
        let help = if program == "relay" { sandbox.relay(args) } else { sandbox.runner(args) };
        let help = help.run().exits(0).stdout;
        assert!(!rest.contains(" DATE"), "{program} {words}{rest}");
        for flag in rest.split(' ').filter(|word| word.starts_with("--")) {
            assert!(help.contains(flag), "`{program} {words}` has no {flag}");
        }
    }
}
