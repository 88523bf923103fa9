//! What `relay doctor` makes of the repository's runner.toml.

use dispatch_tests::{REPO, Sandbox};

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
fn a_ruleset_that_forbids_the_claim_is_found() {
    let world = World::new();
    let under = |rules: &str| {
        world.repo.set(|it| it.rules.ruleset = rules.split(' ').map(str::to_owned).collect());
        world.doctor()
    };
    under("deletion non_fast_forward").exits(0).finds("state.rules", "ok", "");
    under("commit_message_pattern").exits(0).finds("state.rules", "warning", "may be refused");
    under("creation").exits(1).finds("state.rules", "failed", "`creation`");
    world.repo.put_file("runner-state", "README.md", "");
    under("creation").exits(0).finds("state.rules", "ok", "");
    let late = format!("{}pull_request", "deletion ".repeat(100));
    under(&late).exits(1).finds(
        "state.rules",
        "failed",
        "`pull_request` (ruleset 42 of acme/batch)",
    );

    world.edit_committed(
        RUNNER_TOML,
        "[batches.daily]",
        "state.token.env = 'OWN'\n[batches.daily]",
    );
    under("update").exits(0).finds("state.rules", "warning", "may bypass");
    world.repo.set(|it| it.rules.free_plan = true);
    world.doctor().exits(0).finds("state.rules", "ok", "");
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

#[test]
fn the_batch_must_take_the_jobs_type_even_when_the_step_names_it() {
    let world = World::new();
    world.edit_workflow("runner run", "runner run daily");
    world.edit_committed(RUNNER_TOML, "'daily-scheduled'", "['a', 'b']");
    world.doctor().exits(1).finds("runner.config", "failed", "only `a`, `b`");
    world.edit_committed(RUNNER_TOML, "'b'", "'daily-scheduled'");
    world.edit_committed(
        RUNNER_TOML,
        "[batches.daily]",
        "batches.x.event_type = 'x'\n[batches.daily]",
    );
    world.edit_workflow("exec runner", "runner run x\n      - run: runner");
    world.doctor().exits(0).finds("runner.config", "ok", "`daily`");
}

#[test]
fn a_begin_that_nothing_heeds_and_a_windows_job_fail() {
    let world = World::new();
    world.edit_workflow("runner run", "runner begin\n        id: slot\n      - run: ./sum");
    world.doctor().exits(1).finds("workflow.gate", "failed", "real_run");
    world.edit_workflow("./sum", "./sum\n        if: steps.slot.outputs.real_run == 'true'");
    world.doctor().exits(0).finds("workflow.gate", "ok", "");
    world.edit_workflow("    steps:", "    runs-on: [self-hosted, Windows]\n    steps:");
    world.doctor().exits(1).finds("workflow.platform", "failed", "Windows");
    let matrix = "${{ matrix.os }}\n    strategy: {matrix: {os: [windows-2025]}}";
    world.edit_workflow("[self-hosted, Windows]", matrix);
    world.doctor().exits(1).finds("workflow.platform", "failed", "Windows");
}

#[test]
fn the_workflows_cron_line_is_held_against_the_batchs() {
    for (line, other_batch, exit, verdict, words) in [
        ("cron: 0 9 * * *", "", 0, "ok", ""),
        ("{cron: 0 18 * * *, timezone: Asia/Tokyo}", "", 0, "ok", ""),
        ("cron: 30 9 * * *", "", 0, "warning", "differs"),
        ("cron: 0 8 * * *", "", 1, "failed", "would not run the slot"),
        ("cron: 0 9 * * 1", "", 1, "failed", "would not run the slot"),
        ("cron: 30 9 * * *", "[batches.other]\n", 1, "failed", "no single batch"),
    ] {
        let world = World::new();
        world.edit(&world.schedule, "0 9 * * *");
        world.edit_committed(RUNNER_TOML, &world.schedule, "0 9 * * *");
        world.edit_committed(
            RUNNER_TOML,
            "[batches.daily]",
            &format!("{other_batch}[batches.daily]"),
        );
        world.edit_workflow("\non:", &format!("\non:\n  schedule:\n    - {line}"));
        world.doctor().exits(exit).finds("runner.cron", verdict, words);
    }
}

#[test]
fn a_second_slot_of_a_day_that_the_batch_turns_away_fails() {
    let world = World::new();
    world.edit(&world.schedule, "0 9,21 * * *");
    world.doctor().exits(1).finds("runner.slots", "failed", "turned away");
}

#[test]
fn two_jobs_of_one_batch_must_not_want_one_claim_for_different_work() {
    for (minute, region, verdict, words, is_seen_offline) in [
        ("0", "west", "failed", "different `region`", true),
        ("30", "east", "failed", "different times", false),
        ("0", "east", "ok", "", false),
    ] {
        let world = World::new();
        world.edit_committed(RUNNER_TOML, "[[", "params.region = ['east', 'west']\n[[");
        let schedule = world.schedule.replacen('0', minute, 1);
        world.append(&format!(
            "payload.region = 'east'\n[jobs.second]\nrepo = '{REPO}'\nevent_type = 'daily-scheduled'\n\
             schedule = '{schedule}'\nguard = 'claim'\npayload.region = '{region}'"
        ));
        world.relay("doctor daily --json").run().finds("runner.shared", verdict, words);
        let checked = world.relay("check").run().exits(0);
        assert_eq!(checked.stderr.contains("only one of them runs"), is_seen_offline, "{checked}");
    }
}

#[test]
fn init_and_check_name_the_rare_slot_that_a_day_off_drops() {
    let now = ["--now", "2026-07-01T00:00:00Z"];
    for (line, dropped) in [
        ("0 18 L * *", Some("2026-10-31")),
        ("0 9 * * 1", Some("2026-07-20")),
        ("0 9 * * 1,4", None),
    ] {
        for file in ["relay.toml", RUNNER_TOML] {
            let folder = Sandbox::new();
            let warns = |args: &[&str]| {
                let command =
                    if file == RUNNER_TOML { folder.runner(args) } else { folder.relay(args) };
                let said = command.args(now).run().exits(0).both();
                assert_eq!(said.contains("never runs"), said.contains("add on_day_off"), "{said}");
                said.split_once("the slot of ").map(|(_, rest)| rest[..10].to_owned())
            };
            assert_eq!(
                warns(&["init", "--schedule", line, "--calendar", "JP"]).as_deref(),
                dropped
            );
            assert_eq!(warns(&["check"]).as_deref(), dropped);
            folder.write(
                file,
                folder.read(file).replace("\ncalendar", "\non_day_off = 'skip'\ncalendar"),
            );
            assert_eq!(warns(&["check"]), None);
        }
    }
}
