//! `relay migrate`, as a person runs it: no token, and no relay.toml until the job is printed.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::cutover::team::{CLAIMING, PATH, PLAIN, RUNNER_TOML, SEVERAL, Team};

fn job(team: &Team) -> Value {
    toml::from_str::<Value>(&team.job_toml()).unwrap()["jobs"]["daily"].take()
}

fn lines(places: &Value) -> Vec<(u64, &str)> {
    let places = places.as_array().unwrap().iter();
    places.map(|place| (place["line"].as_u64().unwrap(), place["kind"].as_str().unwrap())).collect()
}

#[test]
fn without_write_it_shows_the_diff_the_job_and_the_next_step() {
    let team = Team::with_claims();
    team.migrate("add", &[])
        .exits(0)
        .stdout_has("+  repository_dispatch:\n+    types: [sales]\n")
        .stdout_has("[jobs.daily]")
        .stdout_has("relay send daily --wait");
    assert_eq!(team.workflow(), CLAIMING);
    assert!(team.github.requests().is_empty());
}

#[test]
fn twice_is_the_same_as_once() {
    let team = Team::with_claims();
    for stage in ["add", "switch", "add"] {
        team.migrate(stage, &["--write"]).exits(0);
        let once = team.workflow();
        assert_eq!(team.migrate(stage, &["--write", "--json"]).exits(0).json()["changed"], false);
        assert_eq!(team.workflow(), once);
    }
    assert!(!team.workflow().contains("cron"));
}

#[test]
fn with_claims_the_job_speaks_the_batchs_terms_and_overlaps() {
    let expected = json!({
        "repo": "acme/batch", "event_type": "sales", "schedule": "15 21 * * *", "timezone": "Asia/Tokyo",
        "guard": "claim", "follow": {"batch": "sales", "workflow": "daily.yml"},
    });
    assert_eq!(job(&Team::with_claims()), expected);
}

#[test]
fn the_job_yields_wherever_claims_would_not_stop_a_second_run() {
    let zoned = CLAIMING.replace("# 21:15 in Tokyo", "\n      timezone: Asia/Tokyo");
    let cancelling = format!("{CLAIMING}concurrency: {{group: sales, cancel-in-progress: true}}\n");
    for (workflow, config, guard) in [
        (PLAIN.to_owned(), RUNNER_TOML.to_owned(), "none"),
        (CLAIMING.replace("runner begin", "runner derive"), RUNNER_TOML.to_owned(), "derive"),
        (
            CLAIMING.replace("steps.slot.outputs.real_run == 'true'", "true"),
            RUNNER_TOML.to_owned(),
            "none",
        ),
        (CLAIMING.to_owned(), format!("{RUNNER_TOML}[state]\nkind = 'none'"), "derive"),
        (CLAIMING.to_owned(), RUNNER_TOML.replace("15 21", "15 12"), "claim"),
        (zoned, RUNNER_TOML.replace("schedule =", "# "), "claim"),
        (cancelling, RUNNER_TOML.to_owned(), "claim"),
    ] {
        let team = Team::with(&workflow);
        team.sandbox.write(".github/runner.toml", &config);
        let job = job(&team);
        assert_eq!(
            (&job["guard"], &job["yield_to_schedule"]),
            (&json!(guard), &json!("daily.yml")),
            "{workflow}{config}"
        );
        team.configure(&team.job_toml());
        team.relay(&["check"]).exits(0);
    }
}

#[test]
fn the_job_keeps_to_the_batchs_days() {
    let team = Team::with_claims();
    let monthly = "15 21 25 * *'\ncalendar = 'JP'\non_day_off = 'previous";
    team.sandbox.write(".github/runner.toml", RUNNER_TOML.replace("15 21 * * *", monthly));
    team.configure(&team.job_toml());
    let plan = team.relay(&["plan", "--from", "2026-07-01T00:00:00Z", "--count", "1", "--json"]);
    assert_eq!(plan.exits(0).json()[0]["at"], "2026-07-24T12:15:00Z");
}

#[test]
fn only_a_condition_on_the_work_counts_as_a_guard() {
    let ungated = CLAIMING.replace("steps.slot.outputs.real_run == 'true'", "true");
    for condition in ["steps.slot.outputs.real_run == 'true'", "inputs.dry_run"] {
        let team = Team::with(&ungated.replace("always()", condition));
        team.migrate("add", &["--write"]).exits(2);
    }
    let team = Team::with(&ungated.replace("true &&", "inputs.dry_run &&"));
    team.migrate("add", &["--write"]).exits(2);
}

#[test]
fn steps_that_a_duplicate_would_run_are_named() {
    let team = Team::with_claims();
    team.migrate("add", &[]).exits(0).never_says("do not test `real_run`");
    let more = "      - run: ./mail\n  post:\n    uses: ./.github/workflows/post.yml\n";
    team.merge_text(&format!("{CLAIMING}{more}"));
    team.migrate("add", &[])
        .exits(0)
        .stdout_has("writes: `./mail`, `./.github/workflows/post.yml`.");
}

#[test]
fn a_rollback_without_claims_is_printed_with_its_risk() {
    let team = Team::with(PLAIN);
    team.add(&["--force"]);
    team.migrate("switch", &[]).exits(0).stdout_has("would run it twice");
}

#[test]
fn the_jobs_fall_on_the_same_instants_across_a_clock_change() {
    let team = Team::with(SEVERAL);
    team.configure(&team.job_toml());
    team.relay(&["check"]).exits(0);
    let plan = team
        .relay(&["plan", "--from", "2026-10-30T00:00:00Z", "--count", "3", "--json"])
        .exits(0)
        .json();
    let mut instants: Vec<_> =
        plan.as_array().unwrap().iter().map(|slot| slot["at"].as_str().unwrap()).collect();
    instants.sort_unstable();
    assert_eq!(
        instants[..3],
        ["2026-10-30T12:30:00Z", "2026-11-01T03:00:00Z", "2026-11-02T13:30:00Z"]
    );
}

#[test]
fn what_cannot_be_widened_is_listed_with_its_line() {
    let team = Team::with(SEVERAL);
    let report = team.migrate("add", &["--json"]).exits(0).json();
    assert_eq!(lines(&report["widened"]), [(10, "comparison"), (12, "comparison")]);
    assert_eq!(lines(&report["review"]), [(7, "other_dispatch"), (9, "cron_line")]);
    team.migrate("add", &["--write", "--force"])
        .exits(0)
        .stdout_has("daily.yml:9: - if: github.event.schedule == '0 3 1 * *'")
        .stdout_has("also listens for `deploy`");
    assert!(team.workflow().contains("types: [deploy, daily-scheduled]"));
    team.migrate("switch", &[]).exits(0).stdout_has("`github.event.schedule` is empty");
}

#[test]
fn a_workflow_without_the_runner_is_written_only_by_force() {
    let team = Team::with(PLAIN);
    team.migrate("add", &["--write"])
        .exits(2)
        .stdout_has("runner begin")
        .stdout_has("runner finish")
        .stderr_has("--force");
    assert_eq!(team.migrate("add", &["--write", "--json"]).exits(2).json()["written"], false);
    assert_eq!(team.workflow(), PLAIN);
    team.migrate("add", &["--write", "--force"])
        .exits(0)
        .stdout_has("started by $GITHUB_EVENT_NAME");
    assert!(team.workflow().contains("types: [daily-scheduled]"));
}

#[test]
fn switch_needs_a_listener_for_the_relay() {
    for workflow in [PLAIN, SEVERAL] {
        let team = Team::with(workflow);
        team.migrate("switch", &["--write"]).exits(2).stderr_has("--stage add");
        assert_eq!(team.workflow(), workflow);
        team.migrate("switch", &["--write", "--force"]).exits(0);
        assert!(!team.workflow().contains("cron:"));
    }
    Team::with(SEVERAL).migrate("switch", &["--event-type", "deploy"]).exits(0);
}

#[test]
fn a_chosen_event_type_need_not_be_repeated() {
    let team = Team::with(PLAIN);
    team.migrate("add", &["--event-type", "nightly", "--write", "--force"]).exits(0);
    assert_eq!(job(&team)["event_type"], "nightly");
    team.migrate("switch", &[]).exits(0);
}

#[test]
fn another_senders_type_is_not_taken_for_the_relays() {
    let team = Team::with(&SEVERAL.replace("types: deploy", "types: deploy-scheduled"));
    team.migrate("switch", &["--write"]).exits(2);
    team.migrate("add", &[]).exits(0).stdout_has("[deploy-scheduled, daily-scheduled]");
}

#[test]
fn a_neighbour_that_takes_every_dispatch_is_named() {
    let team = Team::with_claims();
    team.sandbox.write(".github/workflows/deploy.yml", "on: repository_dispatch");
    team.migrate("add", &[]).exits(0).stdout_has("deploy.yml would be started by `sales` too");
}

#[test]
fn the_repository_comes_from_origin_without_its_token() {
    let team = Team::with(PLAIN);
    let add = || team.sandbox.relay(["migrate", PATH, "--stage", "add"]).run().exits(0);
    add().stdout_has("repo = \"OWNER/NAME\"");
    team.sandbox.write(".git/HEAD", "ref: refs/heads/main\n");
    team.sandbox.write(".git/objects/keep", "");
    team.sandbox.write(".git/refs/keep", "");
    team.sandbox.write(
        ".git/config",
        "[remote \"origin\"]\nurl = https://x:hunter22@example.com/acme/sales.git\n",
    );
    add().stdout_has("repo = \"acme/sales\"").never_says("hunter22");
}

#[test]
fn writing_keeps_line_ends_mark_mode_and_link() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let (clean, saved) = (Team::with(PLAIN), Team::with(PLAIN));
    let target = saved.sandbox.write("elsewhere.yml", windows(PLAIN));
    fs::set_permissions(&target, fs::Permissions::from_mode(0o664)).unwrap();
    fs::remove_file(saved.sandbox.path(PATH)).unwrap();
    symlink(&target, saved.sandbox.path(PATH)).unwrap();
    for stage in ["add", "switch"] {
        clean.migrate(stage, &["--write", "--force"]).exits(0);
        saved.migrate(stage, &["--write", "--force"]).exits(0);
        assert_eq!(saved.sandbox.read("elsewhere.yml"), windows(&clean.workflow()));
    }
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o664);
}

#[test]
fn bad_input_is_named_and_left_alone() {
    for (content, cause) in [
        (b"on:\n  schedule:\n   - cron: x\n  - y\n".to_vec(), "line 4"),
        (b"on: {schedule: [{cron: 61 * * * *}]}".to_vec(), "on.schedule"),
        (b"on: {schedule: [{cron: 0 1 * * *, timezone: Tokyo}]}".to_vec(), "Asia/Tokyo"),
        (b"on: push".to_vec(), "no `schedule`"),
        (b"name: \x93\xfa".to_vec(), "UTF-8"),
        (format!("on: {}", "[".repeat(5000)).into_bytes(), "not a workflow"),
        (
            format!("{PLAIN}{}", "      - run: echo $GITHUB_EVENT_NAME\n".repeat(500)).into_bytes(),
            "over 500",
        ),
        (vec![b'#'; 2 << 20], "over the limit"),
    ] {
        let team = Team::with("");
        let path = team.sandbox.write(PATH, &content);
        team.migrate("add", &["--write"]).exits(2).stderr_has(PATH).stderr_has(cause);
        assert_eq!(fs::read(path).unwrap(), content);
    }
}

#[test]
#[ignore = "conformance: needs actionlint"]
fn conformance_every_result_passes_actionlint() {
    let job = "jobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: ./batch\n";
    let forms = [
        "on: push\n",
        "on: [push, workflow_dispatch]\n",
        "on:\n- push\n",
        "on:\n  schedule:\n  - cron: 0 1 * * *\n",
        "run-name: >-\n  a\non: {schedule: [{cron: 0 1 * * *}]}\n",
        "on:\n  repository_dispatch:\n  schedule: [{cron: 0 1 * * *}]\n",
    ];
    let fixtures = [PLAIN, CLAIMING, SEVERAL].map(str::to_owned);
    for workflow in forms.iter().map(|on| format!("{on}{job}")).chain(fixtures) {
        for stages in [&["add", "switch"][..], &["switch"]] {
            for saved in [workflow.clone(), workflow.replace('\n', "\r\n")] {
                let team = Team::with(&saved);
                for stage in stages {
                    team.migrate(stage, &["--write", "--force"]).exits(0);
                    team.sandbox.command("actionlint").arg(PATH).run().exits(0);
                }
            }
        }
    }
}

#[test]
#[ignore = "conformance: needs actionlint"]
fn conformance_the_suggested_steps_pass_actionlint_and_count_as_claims() {
    let team = Team::with(PLAIN);
    let steps = team.migrate("add", &["--json"]).json()["steps_yaml"]
        .as_str()
        .unwrap()
        .replace('\n', "\n    ");
    team.merge_text(&format!("on: {{schedule: [{{cron: 0 1 * * *}}]}}\njobs:\n  a:\n    runs-on: ubuntu-latest\n    {steps}"));
    assert_eq!(team.migrate("add", &["--write", "--json"]).exits(0).json()["guard"], "claim");
    team.sandbox.command("actionlint").arg(PATH).run().exits(0);
}
