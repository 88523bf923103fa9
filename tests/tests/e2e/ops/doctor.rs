//! From the configuration to the workflow.

use chrono::TimeDelta;
use dispatch_tests::{APP_ID, Fault, REPO, Response, Sink, TOKEN, Token, app_private_key};

use crate::ops::support::{Findings, RUNNER_TOML, WORKFLOW, World, now};

#[test]
fn a_sound_path_passes_and_nothing_is_written() {
    let world = World::new();
    let report = world.doctor().exits(0).never_says(TOKEN).json();
    let findings = report["findings"].as_array().unwrap().iter();
    let remarks: Vec<_> = findings.filter(|it| it["verdict"] != "ok").map(|it| &it["id"]).collect();
    assert_eq!(remarks, ["heartbeat.source", "timer.ticking", "token.write"], "{report:#}");
    assert_eq!(report["ok"], true);
    // Its one request that is no read asks to cancel a run that does not exist.
    assert_eq!(world.github.requests_to("POST", "/runs/9007199254740991/cancel").len(), 1);
    assert_eq!((world.github.writes(), world.hook.requests().len()), (1, 0));
    assert!(!world.host.exists("relay.db"));
    world.relay("doctor daily").run().exits(0).stdout_has("0 failed, 2 with a warning, 1 not made");
    world.relay("doctor dialy").run().exits(2).stderr_has("did you mean `daily`");
}

#[test]
fn the_token_is_judged() {
    let world = World::new();
    let missing = world.relay("doctor --json").env_remove("GITHUB_TOKEN").run();
    missing.exits(3).finds("token.works", "failed", "GITHUB_TOKEN");

    world.github.add_token(Token::all(TOKEN).expires(now() + TimeDelta::hours(10 * 24 + 1)));
    world.doctor().exits(0).finds("token.expiry", "warning", "10d");
    world.github.add_token(Token::new(TOKEN));
    let bare = world.doctor().exits(3).finds("token.write", "failed", "Contents: write");
    bare.finds("workflow.listens", "not_made", "Contents: read");
    world.github.revoke_token(TOKEN);
    world.doctor().exits(3).finds("token.works", "failed", "401").finds(
        "repo.reachable",
        "not_made",
        "",
    );
}

#[test]
fn a_classic_token_needs_its_scope() {
    let world = World::new();
    let metadata = serde_json::json!({ "private": true, "default_branch": "main" });
    let reply = Response::json(200, metadata).header("x-oauth-scopes", "gist, public_repo");
    world.github.fail(Fault::reply(reply).once());
    world.doctor().exits(3).finds("token.write", "failed", "scope `repo`");
}

#[test]
fn what_the_smallest_token_cannot_see_is_not_made() {
    let world = World::new();
    world.github.add_token(Token::new(TOKEN).write("contents"));
    let report = world.doctor().exits(0).finds("workflow.enabled", "not_made", "Actions: read");
    report.finds("follow.runs", "warning", "Actions: read").finds("follow.record", "ok", "");
    world.edit("batch = 'daily', ", "");
    world.doctor().exits(1).finds("follow.runs", "failed", "Actions: read");
}

#[test]
fn an_app_does_not_expire() {
    let world = World::new();
    world.github.install_app(Token::all("grant"));
    world.host.write("app.pem", app_private_key());
    world.edit(
        "[github]",
        &format!("[github]\napp = {{ id = {APP_ID}, private_key = {{ file = 'app.pem' }} }}"),
    );
    world.doctor().exits(0).finds("token.expiry", "ok", "renewed");
}

#[test]
fn the_repository_is_judged() {
    let world = World::new();
    world.repo.set(|settings| settings.archived = true);
    world.doctor().exits(1).finds("repo.reachable", "failed", "archived");
    world.repo.rename("acme/nightly");
    world.doctor().exits(1).finds("repo.reachable", "failed", "renamed");
    world.github.go_down();
    world.doctor().exits(1).finds("repo.reachable", "failed", "network").finds(
        "host.clock",
        "not_made",
        "",
    );
}

#[test]
fn a_workflow_must_listen_and_be_enabled() {
    let world = World::new();
    world.repo.add_workflow("notify.yml", "on: repository_dispatch");
    world.doctor().exits(0).finds("workflow.others", "warning", "notify.yml");
    world.repo.set_workflow_state("daily.yml", "disabled_inactivity");
    world.doctor().exits(1).finds("workflow.enabled", "failed", "disabled_inactivity");

    world.repo.add_workflow("notify.yml", "on: [");
    world.edit_workflow("daily-scheduled", "daily-schedule");
    world.doctor().finds("workflow.listens", "not_made", "notify.yml");
    world.repo.delete_file("main", ".github/workflows/notify.yml");
    world.doctor().exits(1).finds("workflow.listens", "failed", "`daily-schedule`");
    world.repo.delete_file("main", ".github/workflows/daily.yml");
    world.doctor().exits(1).finds("workflow.listens", "failed", "runs nothing");
}

#[test]
fn a_schedule_left_in_the_file_is_judged() {
    let world = World::new();
    world.edit_workflow("on:\n", &format!("on:\n  schedule: [{{cron: '{}'}}]\n", world.schedule));
    world.doctor().exits(0).finds("workflow.schedule", "ok", "one claim");
    world.repo.set(|settings| settings.private = false);
    world.doctor().exits(0).finds("workflow.schedule", "warning", "60 quiet days");

    world.edit_workflow("exec runner run", "./batch.sh");
    world.edit("guard = 'claim'", "guard = 'none'");
    world.doctor().exits(1).finds("workflow.schedule", "failed", "twice");
    world.append("yield_to_schedule = 'daily.yml'");
    world.doctor().exits(0);
}

#[test]
fn a_schedule_must_not_pass_by_what_a_job_comes_after() {
    let world = World::new();
    world.append(&format!(
        "after = ['first']\n[jobs.first]\nrepo = 'acme/first'\nevent_type = 'first'\n\
         schedule = '{}'\nfollow = {{ batch = 'first' }}",
        world.schedule
    ));
    let doctor = || world.relay("doctor daily --json").run();
    doctor().exits(0).finds("workflow.after", "ok", "first");
    let fallback =
        "on: {schedule: [{cron: '0 1 * * *'}]}\njobs: {a: {steps: [run: runner run daily]}}";
    world.repo.add_workflow("fallback.yml", fallback);
    doctor().exits(1).finds("workflow.after", "failed", "fallback.yml");
    world.edit_workflow("on:\n", "on:\n  schedule: [{cron: '0 1 * * *'}]\n");
    doctor().exits(1).finds("workflow.after", "failed", "daily.yml");
}

#[test]
fn the_workflow_must_do_what_guard_says() {
    let world = World::new();
    world.edit_workflow("runner run", "runner derive");
    world.doctor().exits(1).finds("workflow.guard", "failed", "twice");
    world.edit("guard = 'claim'", "guard = 'none'");
    world.doctor().exits(0).finds("workflow.guard", "warning", "guard = \"derive\"");
}

#[test]
fn a_workflow_dispatch_must_fit_the_form() {
    let world = World::new();
    let form = "workflow_dispatch:\n    inputs: {slot: {}, confirm_dml: {}, environment: {required: true}}";
    let trigger = "repository_dispatch:\n    types: [daily-scheduled]";
    world.repo.add_workflow("daily.yml", &WORKFLOW.replace(trigger, form));
    world.edit(
        "event_type = 'daily-scheduled'",
        "workflow = 'daily.yml'\nref = 'main'\nslot_input = 'slot'",
    );
    let report = world.doctor().exits(1).finds("workflow.inputs", "failed", "`environment`");
    report.finds("runner.allowlist", "failed", "confirm_dml");
    world.append("inputs = { environment = 'prod', confirm_dml = true }");
    world.doctor().exits(0).finds("workflow.inputs", "ok", "").finds("follow.runs", "ok", "");
    world.edit("slot_input = 'slot'", "slot_input = 'slot_id'");
    world.doctor().exits(1).finds("workflow.inputs", "failed", "no input `slot_id`");
}

#[test]
fn the_clock_is_compared_with_githubs() {
    let world = World::new();
    world.github.set_now(now() + TimeDelta::minutes(3));
    world.doctor().exits(0).finds("host.clock", "warning", "behind");
    world.github.set_now(now() - TimeDelta::hours(1));
    world.doctor().exits(1).finds("host.clock", "failed", "ahead");
}

#[test]
fn holiday_data_must_last() {
    let world = World::new();
    world.host.write("off.csv", "2030-01-01,New Year\n2030-12-25,Christmas\n");
    world.append("calendar = 'office'\n[calendars.office]\nfiles = ['off.csv']");
    let on = |date: &str| world.relay(&format!("doctor --json --now {date}T00:00:00Z")).run();
    on("2030-10-31").finds("calendar.coverage", "ok", "2030-12-31");
    on("2030-11-02").exits(0).finds("calendar.coverage", "warning", "2030-12-31");
    on("2031-01-01").exits(1).finds("calendar.coverage", "failed", "2030-12-31");
}

#[test]
fn a_broken_job_or_a_missing_secret_does_not_hide_the_rest() {
    let world = World::new();
    world.append("[jobs.other]\nrepo = 'acme/batch'");
    world.doctor().exits(2).finds("config.valid", "failed", "jobs.other").finds(
        "workflow.listens",
        "ok",
        "",
    );
    world.append("[alerts.chat]\nkind = 'slack'\nurl = { env = 'CHAT_URL' }");
    world.edit("[github]", "heartbeat = { env = 'PING' }\n[github]");
    let report = world.doctor().exits(3).finds("channel.secrets", "failed", "CHAT_URL");
    report.finds("heartbeat.source", "failed", "PING");
}

#[test]
fn test_alerts_reach_each_channel_and_leave_no_incident_open() {
    let (world, pager) = (World::new(), Sink::start());
    pager.reply(Response::json(202, serde_json::json!({ "status": "success" })));
    world.host.write("key", "0123456789abcdef0123456789abcdef");
    world.append(&format!(
        "[alerts.pager]\nkind = 'pagerduty'\nrouting_key = {{ file = 'key' }}\nurl = '{}'",
        pager.url()
    ));
    world.relay("doctor --json --test-alerts").run().exits(0).finds("channel.test", "ok", "");
    assert_eq!(world.alerts(), ["test"]);
    let events = pager.messages();
    assert_eq!(
        events.iter().map(|it| &it["event_action"]).collect::<Vec<_>>(),
        ["trigger", "resolve"]
    );
    assert_eq!(events[0]["dedup_key"], events[1]["dedup_key"]);

    world.hook.reply(Response::new(404));
    world.relay("doctor --json --test-alerts").run().exits(1).finds(
        "channel.test",
        "failed",
        "404",
    );
}

#[test]
fn a_generated_fallback_that_fires_on_further_days_is_no_finding() {
    let world = World::new();
    let flags = ["--schedule=0 9 L * *", "--calendar=JP", "--on-day-off=previous", "--fallback"];
    world.host.runner(["init", "--timezone=Asia/Tokyo"]).args(flags).run().exits(0);
    for path in [RUNNER_TOML, ".github/workflows/daily.yml"] {
        world.repo.put_file("main", path, world.host.read(path));
    }
    world.doctor().finds("runner.cron", "ok", "fires at the batch's times");
}

#[test]
fn what_both_programs_init_write_passes() {
    let flag_sets: [&[&str]; 3] =
        [&[], &["--fallback"], &["--action=./runner", "--config=ci/batch.toml"]];
    for flags in flag_sets {
        let (world, zone) = (World::new(), "--timezone=Asia/Tokyo");
        world.repo.delete_file("main", RUNNER_TOML);
        let written = world.host.runner(["init", "--json", zone]).args(flags).run().exits(0).json();
        for path in written["written"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()) {
            world.repo.put_file("main", path, world.host.read(path));
        }
        std::fs::remove_file(world.host.path("relay.toml")).unwrap();
        world.relay(&format!("init --guard claim --repo {REPO} {zone}")).run().exits(0);
        world.edit("[github]", &format!("[github]\napi_url = '{}'", world.github.url()));

        let report = world.doctor().exits(0).finds("runner.slots", "ok", "400").json();
        let findings = report["findings"].as_array().unwrap().iter();
        let remarks: Vec<_> =
            findings.filter(|it| it["verdict"] != "ok").map(|it| &it["id"]).collect();
        let left_to_do = ["channel.any", "heartbeat.source", "timer.ticking", "token.write"];
        assert_eq!(remarks, left_to_do, "{report:#}");
    }
}
