//! `runner init`.

use std::fs;

use dispatch_tests::act::Act;
use dispatch_tests::{GitHub, Job, REPO, Sandbox, TOKEN};
use serde_json::{Value, json};

use crate::workflows::lint::lint;
use crate::workflows::support::{RECORD, at, checkout, on, with_action};

const WORKFLOWS: [&str; 3] = ["daily.yml", "runner-watchdog.yml", "runner-check.yml"];
const ACTION: &str = "--action=acme/tools/runner@0123456789abcdef0123456789abcdef01234567";
const SHA256: &str = "--sha256=0123456789012345678901234567890123456789012345678901234567890123";

/// Flags whose values YAML or TOML would misread if they went in bare.
const AWKWARD: [&str; 10] = [
    "--batch=1.0",
    "--event-type=true",
    "--schedule=*/30 9-17 * * MON-FRI",
    "--timezone=Europe/Berlin",
    "--calendar=de",
    "--fallback",
    "--run=echo \"it's @BATCH@\" '\\' \n: # $BATCH_DATE",
    "--config=ci/batch.toml",
    ACTION,
    SHA256,
];

fn init(sandbox: &Sandbox, flags: &[&str]) -> Value {
    sandbox.runner(["init", "--json"]).args(flags).run().exits(0).json()
}

fn job(toml: &str, name: &str) -> toml::Value {
    toml.parse::<toml::Table>().unwrap()["jobs"][name].clone()
}

#[test]
fn the_example_workflows_are_what_init_writes() {
    let sandbox = Sandbox::new();
    init(&sandbox, &["--action=./runner", "--timezone=Asia/Tokyo"]);
    for file in WORKFLOWS.map(|name| format!(".github/workflows/{name}")) {
        let example = fs::read_to_string(checkout().join(&file)).unwrap();
        assert_eq!(sandbox.read(&file), example, "{file} and its template differ");
    }
}

#[test]
fn with_no_flags_it_matches_relay_init_and_says_what_to_change() {
    let sandbox = Sandbox::new();
    let outcome = init(&sandbox, &[]);
    assert!(outcome["notes"][0].as_str().unwrap().contains("--action"));
    sandbox.runner(["check"]).run().exits(0);
    sandbox.relay(["init"]).run().exits(0);
    let ours = job(outcome["job_toml"].as_str().unwrap(), "daily");
    let theirs = job(&sandbox.read("relay.toml"), "daily");
    for key in ["repo", "event_type", "schedule"] {
        assert_eq!(ours[key], theirs[key]);
    }
    assert_eq!(ours["follow"]["workflow"], theirs["follow"]["workflow"]);
}

#[test]
fn the_printed_job_starts_the_written_workflow_and_batch() {
    let (github, sandbox) = (GitHub::start(), Sandbox::new().with_env("GITHUB_TOKEN", TOKEN));
    let outcome = init(&sandbox, &[&AWKWARD[..], &["--repo", REPO]].concat());
    let repo = github.repo(REPO);
    repo.add_workflow("1.0.yml", &sandbox.read(".github/workflows/1.0.yml"));
    let job = outcome["job_toml"].as_str().unwrap();
    sandbox.write("relay.toml", format!("github.api_url = '{}'\n{job}", github.url()));

    let now = "--now=2026-07-13T07:30:00Z";
    sandbox.relay(["tick", now]).run().exits(0);
    assert_eq!(repo.runs()[0].display_title, "1.0 1.0@2026-07-13T07:30:00Z");
    let run = sandbox.runner(["run", "1.0", "--config=ci/batch.toml", now]);
    run.in_job(&repo.job(&github.dispatches()[0])).run().exits(0).stdout_has("it's @BATCH@");
}

#[test]
fn one_file_in_the_way_stops_them_all() {
    let sandbox = Sandbox::new();
    sandbox.write(".github/workflows/runner-check.yml", "mine");
    sandbox.runner(["init"]).run().exits(2).stderr_has("runner-check.yml");
    assert_eq!(sandbox.read(".github/workflows/runner-check.yml"), "mine");
    assert!(!sandbox.exists(".github/runner.toml"));
}

#[test]
fn a_bad_flag_writes_nothing() {
    for (flags, cause) in [
        (&["--batch=../daily"][..], "cannot be a name"),
        (&["--event-type=a b"], "cannot be a name"),
        (&["--schedule=0 0 30 2 *"], "never comes"),
        (&["--timezone=Tokyo"], "Tokyo"),
        (&["--calendar=XX"], "XX"),
        (&["--run="], "write a command"),
        (&["--action=acme/tools/runner"], "OWNER/REPO/runner@COMMIT"),
        (&[ACTION, "--sha256=abc"], "64 hex digits"),
        (&["--config=my batch.toml"], "--config"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.runner(["init"]).args(flags).run().exits(2).stderr_has(cause);
        assert_eq!(fs::read_dir(sandbox.root()).unwrap().count(), 0, "{flags:?}");
    }
}

#[test]
fn the_dispatched_file_has_a_schedule_only_when_asked() {
    for (flag, kept) in [("--fallback", true), ("--no-schedule", false), ("--timezone=UTC", false)]
    {
        let sandbox = Sandbox::new();
        init(&sandbox, &[flag]);
        assert_eq!(sandbox.read(".github/workflows/daily.yml").contains("cron:"), kept, "{flag}");
    }
}

#[test]
#[ignore = "conformance: needs actionlint and zizmor"]
fn conformance_its_files_pass_the_linters_at_their_strictest() {
    for flags in [&[][..], &AWKWARD, &["--action=./runner", "--schedule=0 /2 L * 7", "--fallback"]]
    {
        let sandbox = with_action();
        init(&sandbox, flags);
        lint(&sandbox, "auditor");
    }
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_its_files_run_unedited() {
    let (github, sandbox) = (GitHub::start(), Sandbox::new());
    init(&sandbox, &[]);
    let act = Act::new(&sandbox);
    act.set_now(at("2026-07-13T21:15:00Z"));
    let [batch, watchdog, check] = WORKFLOWS;
    let dispatch = |payload| on(&github, 1, Job::repository_dispatch("daily-scheduled", payload));
    let watch = on(&github, 2, Job::schedule("47 */3 * * *"));

    act.run(batch, &dispatch(json!({"mode": "test"}))).exits(0).stdout_has("a dry run for");
    act.run(watchdog, &watch).exits(1).stdout_has("no success");
    act.run(batch, &dispatch(Value::Null)).exits(0).stdout_has("working on 2026-07-13");
    act.run(watchdog, &watch).exits(0);
    let record = github.repo(REPO).json(RECORD.0, RECORD.1);
    assert_eq!(record["last_success"]["slot"], "daily@2026-07-13T21:15:00Z");

    let second = ["add", "report", "--after=daily", "--calendar=relay:office"];
    sandbox.runner(second).run().exits(0);
    act.run(check, &Job::new("pull_request", "{}")).exits(0).stdout_has("ok: report: ");
    act.run(watchdog, &watch).exits(1).stdout_has("report");
}
