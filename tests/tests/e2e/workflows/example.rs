//! The example batch and its three workflows, under act.

use dispatch_tests::act::Act;
use dispatch_tests::{GitHub, Issue, Job, REPO, Sandbox, Sink, TOKEN};
use serde_json::{Value, json};

use crate::workflows::support::{RECORD, at, copy, on, sample, with_action};

const MONDAY: &str = "2026-07-13T12:15:00Z";
const MONDAYS_REPORT: [&str; 2] = ["date,orders,total_yen", "2026-07-13,5,40850"];

/// With a fallback, as a private repository may have.
fn example() -> Sandbox {
    let sandbox = with_action().with_env("GITHUB_TOKEN", TOKEN);
    copy(&sandbox, &[".github"]);
    let config = sandbox.read(".github/runner.toml");
    sandbox.write(".github/runner.toml", config.replace("timeout =", "fallback = true\ntimeout ="));
    sandbox.runner(["sync"]).run().exits(0);
    sandbox
}

fn act_at<'a>(sandbox: &'a Sandbox, now: &str) -> Act<'a> {
    let act = Act::new(sandbox);
    act.set_now(at(now));
    act
}

fn dispatch(payload: Value) -> Job {
    Job::repository_dispatch("daily-scheduled", payload)
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_a_tick_runs_the_batch_once_and_is_followed_to_success() {
    let (github, hook, sandbox) = (GitHub::start(), Sink::start(), example());
    let repo = github.repo(REPO);
    github.set_now(at(MONDAY));
    repo.add_workflow("daily.yml", &sandbox.read(".github/workflows/daily.yml"));
    let (api, hook_url) = (github.url(), hook.url());
    let config = format!(
        r#"timezone = "Asia/Tokyo"
        github.api_url = "{api}"
        alerts.hook = {{ kind = "webhook", url = "{hook_url}" }}
        [jobs.daily]
        repo = "{REPO}"
        event_type = "daily-scheduled"
        schedule = "15 21 * * *"
        calendar = "JP"
        guard = "claim"
        follow = {{ batch = "daily", workflow = "daily.yml" }}"#
    );
    sandbox.write("relay.toml", config);

    sandbox.relay(["tick", "--now", MONDAY]).run().exits(0);
    let [sent] = &github.dispatches()[..] else { panic!("expected one dispatch") };
    assert_eq!(repo.runs()[0].display_title, format!("daily daily@{MONDAY}"));
    let act = act_at(&sandbox, "2026-07-13T12:15:20Z");
    act.run("daily.yml", &repo.job(sent)).exits(0);
    repo.finish_run(sent.runs[0], "success");
    assert_eq!(sandbox.lines("report.csv"), MONDAYS_REPORT);
    let record = repo.json(RECORD.0, RECORD.1);
    assert_eq!(record["last_success"]["run_id"], sent.runs[0].to_string());
    assert_eq!(record["next_deadline"], "2026-07-14T14:15:00Z");

    let followed = sandbox.relay(["tick", "--json", "--now", "2026-07-13T12:20:00Z"]).run();
    assert_eq!(followed.exits(0).json()["slots"][0]["status"], "succeeded");
    assert_eq!(hook.messages().len(), 0);

    act.set_now(at("2026-07-13T13:02:00Z"));
    let late = on(&github, 2, Job::schedule("15 21 * * *"));
    act.run("daily.yml", &late).exits(0).stdout_has("this duplicate does nothing");
    assert_eq!(sandbox.lines("report.csv"), MONDAYS_REPORT);
    assert_eq!(repo.json(RECORD.0, RECORD.1), record);
}

#[test]
#[ignore = "conformance: needs act and GitHub's sample events"]
fn conformance_each_of_githubs_sample_events_runs_the_batch() {
    let form = json!({"mode": "run", "environment": "prod", "dry_run": "false", "confirm_dml": "true", "target": "", "slot": ""});
    for (name, ours) in [
        ("schedule", None),
        ("repository_dispatch", Some(("client_payload", json!({"mode": "run"})))),
        ("workflow_dispatch", Some(("inputs", form))),
    ] {
        let mut event = sample(name);
        if name == "repository_dispatch" {
            // GitHub starts the workflow only for the types that it lists; act does not look.
            event["action"] = "daily-scheduled".into();
        }
        let (github, sandbox) = (GitHub::start(), example());
        let act = act_at(&sandbox, MONDAY);
        if let Some((key, payload)) = ours {
            // As it stands, the sample holds another project's keys.
            let foreign = on(&github, 1, Job::new(name, &event));
            act.run("daily.yml", &foreign).exits(1).stdout_has("unknown_key");
            assert!(!sandbox.exists("report.csv"), "{name}");
            event[key] = payload;
        }
        act.run("daily.yml", &on(&github, 2, Job::new(name, &event))).exits(0);
        assert_eq!(sandbox.lines("report.csv"), MONDAYS_REPORT, "{name}");
        let repo = github.repo(REPO);
        assert_eq!(repo.json(RECORD.0, RECORD.1)["last_success"]["run_id"], "2", "{name}");
        // The runner tells of a refusal, so the workflow's last step must not.
        assert!(repo.issues().iter().all(|it| !it.open && it.comments.len() == 1), "{name}");
    }
}

/// act acts on neither key, but it can work their expressions out.
#[test]
#[ignore = "conformance: needs act"]
fn conformance_automatic_runs_share_prod_and_a_dry_run_never_takes_their_place() {
    let sandbox = example();
    let daily = sandbox.read(".github/workflows/daily.yml");
    let daily = daily.replace("# environment:", "environment:").replace("    #   ", "      ");
    let daily: Value = yaml_serde::from_str(&daily).unwrap();
    let step = json!({"run": r#"echo "$WHERE $GROUP" >"$REPORT""#, "env": {
        "WHERE": daily["jobs"]["batch"]["environment"]["name"],
        "GROUP": daily["concurrency"]["group"],
    }});
    let jobs = json!({"probe": {"runs-on": "ubuntu-latest", "steps": [step]}});
    let probe = json!({"on": daily["on"], "jobs": jobs});
    sandbox.write(".github/workflows/probe.yml", probe.to_string());
    let act = Act::new(&sandbox);
    for (job, expected) in [
        (Job::schedule("15 21 * * *"), "prod daily-prod"),
        (dispatch(Value::Null), "prod daily-prod"),
        (dispatch(json!({"dry_run": "false"})), "prod daily-prod"),
        (dispatch(json!({"mode": "test"})), "prod daily-7"),
        (dispatch(json!({"dry_run": true})), "prod daily-7"),
        (dispatch(json!({"dry_run": "true"})), "prod daily-7"),
        (Job::workflow_dispatch(json!({"environment": "prod"})), "prod daily-prod"),
        (Job::workflow_dispatch(json!({"environment": ""})), "dev daily-dev"),
        (Job::workflow_dispatch(json!({"dry_run": "true"})), "dev daily-7"),
    ] {
        act.run("probe.yml", &job.run_id(7)).exits(0);
        assert_eq!(sandbox.lines("report.csv"), [expected]);
    }
}

#[test]
#[ignore = "conformance: needs act, curl and jq"]
fn conformance_a_failure_before_the_runner_opens_the_issue_that_the_runner_closes() {
    let (github, sandbox) = (GitHub::start(), example());
    let repo = github.repo(REPO);
    repo.add_issue(Issue { author: "github-actions[bot]".into(), ..Issue::new("Another", "") });
    let act = act_at(&sandbox, MONDAY);
    let install = sandbox.read("runner/action-install.sh");
    sandbox.write("runner/action-install.sh", "exit 1");

    for dry in [json!({"mode": "test"}), json!({"dry_run": true})] {
        act.run("daily.yml", &on(&github, 1, dispatch(dry))).exits(1);
        assert_eq!(repo.issues().len(), 1);
    }
    act.run("daily.yml", &on(&github, 2, dispatch(Value::Null))).exits(1);
    act.run("daily.yml", &on(&github, 3, Job::schedule("15 21 * * *"))).exits(1);
    let [_, issue] = &repo.issues()[..] else { panic!("{:?}", repo.issues()) };
    assert!(issue.open && issue.body.ends_with("/actions/runs/2"), "{issue:?}");
    assert!(matches!(&issue.comments[..], [only] if only.ends_with("/runs/3")), "{issue:?}");

    sandbox.write("runner/action-install.sh", install);
    act.run("daily.yml", &on(&github, 4, dispatch(Value::Null))).exits(0);
    assert_eq!(repo.issues().iter().map(|issue| issue.open).collect::<Vec<_>>(), [true, false]);
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_the_watchdog_sleeps_through_a_long_weekend_and_no_longer() {
    let (github, sandbox) = (GitHub::start(), example());
    let friday = on(&github, 1, dispatch(Value::Null));
    sandbox.runner(["run", "--now", "2026-07-17T12:15:00Z"]).in_job(&friday).run().exits(0);
    let watch = on(&github, 2, Job::schedule("47 */3 * * *"));

    // Monday the 20th is a holiday.
    let act = act_at(&sandbox, "2026-07-21T12:47:00Z");
    act.run("runner-watchdog.yml", &watch).exits(0).stdout_has("in time");
    act.set_now(at("2026-07-21T15:47:00Z"));
    act.run("runner-watchdog.yml", &watch).exits(1).stdout_has("overdue");
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_the_pr_check_passes_and_can_fail() {
    let sandbox = example();
    let (act, job) = (act_at(&sandbox, MONDAY), Job::new("pull_request", "{}"));
    act.run("runner-check.yml", &job).exits(0).stdout_has("gives real_run=true");

    // A change that lets a misspelt `dry_run` through as a param.
    let config = sandbox.read(".github/runner.toml");
    let loose = config.replace("timeout =", "params = { dryrun = [\"no\", \"true\"] }\ntimeout =");
    sandbox.write(".github/runner.toml", loose);
    act.run("runner-check.yml", &job).exits(1).stdout_has("should give exit=2");

    sandbox.write(".github/runner.toml", config.replace("dry_run =", "dryrun ="));
    act.run("runner-check.yml", &job).exits(1).stdout_has("dryrun");

    sandbox.write(".github/runner.toml", config.replace("15 21", "15 22"));
    act.run("runner-check.yml", &job).exits(1).stdout_has("daily.yml is out of date");
}

#[test]
fn the_workflows_agree_with_the_configuration() {
    let sandbox = Sandbox::new();
    copy(&sandbox, &[".github"]);
    sandbox.runner(["sync", "--check"]).run().exits(0);
}

#[test]
fn the_batch_reads_a_spreadsheets_csv_and_stops_at_a_bad_row() {
    let sandbox = example().with_env("BATCH_DATE", "2026-07-13");
    let sum = |file| sandbox.command(sandbox.path(".github/batch/sum-orders")).arg(file).run();
    let orders = sandbox.read(".github/batch/orders.csv");

    sandbox.write("bad.csv", orders.replace(",20,", ",twenty,"));
    sum("bad.csv").exits(1).stderr_has("bad.csv:4:");
    assert!(!sandbox.exists("report.csv"));

    sandbox.write("saved.csv", format!("\u{feff}{orders},,,,\n\n").replace('\n', "\r\n"));
    sum("saved.csv").exits(0);
    assert_eq!(sandbox.lines("report.csv"), MONDAYS_REPORT);
}
