//! A batch whose days off only the relay knows.

use dispatch_tests::{Job, Output};
use serde_json::{Value, json};

use super::with_runner::FOLLOW;
use super::world::{World, instant, job};

/// Monday 20 July 2026 is a holiday in Japan.
fn world(schedule: &str, shift: &str) -> World {
    let job = job("daily", schedule, &format!("{FOLLOW}\ncalendar = 'office'\n{shift}"));
    World::with_batch(
        &format!("{job}[calendars.office]\ncountry = 'JP'"),
        &format!("schedule = '{schedule}'\ncalendar = 'relay:office'\n{shift}"),
    )
}

fn record(world: &World) -> Value {
    world
        .repo()
        .json("runner-state", &shared::record::path("daily", shared::record::Environment::Prod))
}

fn health(world: &World, when: &str) -> Output {
    let command = world.sandbox.runner(["health", "--now", &instant(when)]);
    let command = command.env("GITHUB_REPOSITORY", dispatch_tests::REPO);
    command.env("GITHUB_API_URL", world.github.url()).run()
}

#[test]
fn the_deadline_is_the_relays_and_no_fallback_runs_on_a_holiday() {
    let world = world("15 21 * * *", "");
    world.sandbox.runner(["check"]).run().exits(0);
    world.run_day(17, true);
    assert_eq!(record(&world)["next_deadline"], instant("21 14:15"));

    let fallback = world.run_batch(&Job::schedule("15 12 * * *").run_id(7), "20 12:30").exits(0);
    assert!(fallback.to_string().contains("only the relay knows"), "{fallback}");
    let bare = Job::repository_dispatch("daily", json!({})).run_id(8);
    assert!(world.run_batch(&bare, "20 12:30").exits(2).to_string().contains("give a date"));
    world.run_form(9, json!({}), "20 12:30").exits(2);
    assert_eq!(world.sandbox.read("ran"), "ran\n");
    health(&world, "21 14:00").exits(0);
    health(&world, "21 14:30").exits(1);
}

#[test]
fn a_moved_slot_is_one_piece_of_work_by_either_of_its_dates() {
    let world = world("15 21 20 * *", "on_day_off = 'next'");
    world.run_form(7, json!({"slot": "2026-07-21"}), "21 09:00").exits(0);
    assert_eq!(record(&world)["claims"][0]["slot"], "daily@2026-07-21T12:15:00Z");
    world.run_day(21, true);
    assert_eq!(world.sandbox.read("ran"), "ran\n");
    health(&world, "2026-08-21T00:00:00Z").exits(0);

    let world = self::world("15 21 20 * *", "on_day_off = 'previous'");
    world.run_day(17, true);
    world.run_form(7, json!({"slot": "2026-07-20"}), "20 13:00");
    assert_eq!(world.sandbox.read("ran"), "ran\n");
}
