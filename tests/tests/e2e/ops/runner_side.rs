//! What `relay doctor` makes of the repository's runner.toml.

use crate::ops::support::{Findings, RUNNER_TOML, World};

#[test]
fn the_payload_meets_the_runners_allowlist() {
    let world = World::new();
    world.append("payload = { region = 'west' }");
    world.doctor().exits(1).finds("runner.allowlist", "failed", "unknown key `region`");
    world.edit_committed(
        RUNNER_TOML,
        "event_type",
        "params = { region = ['east', 'west'] }\nevent_type",
    );
    world.doctor().exits(0).finds("runner.allowlist", "ok", "");
    world.edit("region = 'west'", "mode = 'test'");
    world.doctor().exits(0).finds("runner.allowlist", "warning", "dry run");
}

#[test]
fn slots_are_compared_with_the_repositorys_own_calendar_files() {
    let world = World::new();
    let calendar = "calendar = 'office'\n[calendars.office]\nfiles = ['days off/list.csv']";
    let holidays = "2030-01-01,New Year\n2030-12-25,Christmas\n";
    world.append(calendar);
    world.host.write("days off/list.csv", holidays);
    world.edit_committed(RUNNER_TOML, "[[", &format!("{calendar}\n[["));
    let doctor = || world.relay("doctor --json --now 2030-06-01T00:00:00Z").run().exits(0);

    doctor().finds("runner.slots", "not_made", "list.csv");
    world.repo.put_file("main", "days off/list.csv", holidays);
    doctor().finds("runner.slots", "ok", "agree");
    world.repo.put_file("main", "days off/list.csv", format!("{holidays}2030-08-14,Summer\n"));
    doctor().finds("runner.slots", "warning", "2030-08-14");

    let here = world.host.path("days off/list.csv");
    world.edit_committed(RUNNER_TOML, "days off/list.csv", here.to_str().unwrap());
    doctor().finds("runner.slots", "not_made", "outside the repository");
}

#[test]
fn another_zone_gives_other_slots() {
    let world = World::new();
    world.edit_committed(RUNNER_TOML, "UTC", "Asia/Tokyo");
    world.doctor().exits(0).finds("runner.slots", "warning", "`timezone`");
}

#[test]
fn the_dispatch_must_find_its_batch_and_a_claim_its_state() {
    let world = World::new();
    world.edit_committed(RUNNER_TOML, "[batches.daily]", "[state]\nkind = 'none'\n[batches.daily]");
    let report = world.doctor().exits(1).finds("runner.config", "failed", "no state");
    report.finds("follow.record", "warning", "does not keep");
    world.repo.put_file("main", RUNNER_TOML, "[batches.a]\n[batches.b]");
    world.doctor().exits(1).finds("runner.config", "failed", "no batch");
    world.repo.put_file("main", RUNNER_TOML, "[batches.a");
    world.doctor().finds("runner.config", "not_made", "runner.toml:1");
    world.repo.delete_file("main", RUNNER_TOML);
    world.doctor().finds("runner.config", "warning", "has no .github/runner.toml");
}

#[test]
fn follow_must_be_able_to_see() {
    let world = World::new();
    world.edit_workflow("run-name", "name");
    world.doctor().finds(
        "follow.runs",
        "warning",
        "run-name: ${{ github.event.client_payload.relay.slot }}",
    );
    world.edit("batch = 'daily'", "batch = 'nightly'");
    world.doctor().exits(1).finds("follow.record", "failed", "runs `daily`").finds(
        "follow.runs",
        "failed",
        "",
    );
}
