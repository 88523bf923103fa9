//! `derive` as a program. Its table is tested beside the rules.

use super::*;

#[test]
fn values_go_to_the_job_only_when_the_event_came_from_it() {
    let (team, job) = (Team::daily(), relayed(SLOT, 1));
    let by_hand = ["derive", "--json", "--event", "repository_dispatch", "--payload", "-"];
    let output = team.step(&by_hand, &job, ON_TIME).stdin("\u{feff}{\"mode\": \"test\"}\r\n").run();
    assert_eq!(output.exits(0).json()["real_run"], false);
    assert!(job.outputs().is_empty());

    let output = team.step(&["derive"], &job, ON_TIME).run().exits(0);
    let lines =
        "mode=run\ndry_run=false\nreal_run=true\nautomatic=true\nenvironment=prod\ntarget=\n";
    assert_eq!(output.stdout, format!("{lines}slot={SLOT}\ndate=2026-07-13\n"));
    assert_eq!(job.outputs().len(), 8);
    assert!(team.github.requests().is_empty());
}

#[test]
fn a_refusal_is_one_escaped_annotation_and_sets_no_output() {
    let job = dispatch(json!({ "mode": "100%\n::warning::x ##[error]y" }), 1);
    let output = Sandbox::new().runner(["derive"]).in_job(&job).run().exits(2).never_says("##[");
    assert!(output.stdout.starts_with("::error::`mode`: `100%25\\n"), "{output}");
    assert_eq!(output.both().lines().filter(|line| line.starts_with("::")).count(), 1);
    assert!(job.outputs().is_empty());
}

#[test]
fn a_key_repeated_in_the_event_file_is_seen() {
    for event in [
        r#"{"client_payload": {"mode": "test", "mode": "run"}}"#,
        r#"{"client_payload": {"mode": "test"}, "client_payload": {}}"#,
    ] {
        let job = Job::new("repository_dispatch", event);
        Sandbox::new().runner(["derive"]).in_job(&job).run().exits(2);
    }
}

#[test]
#[ignore = "conformance: needs GitHub's sample events"]
fn conformance_githubs_sample_events() {
    let folder = crate::reference::data("github/events");
    let job = |name| {
        Job::new(name, std::fs::read_to_string(folder.join(format!("{name}.json"))).unwrap())
    };
    let bare = |name| Sandbox::new().runner(["derive"]).in_job(&job(name)).run();
    bare("push").exits(2).stderr_has("unknown_event");
    bare("repository_dispatch").exits(2).stderr_has("unknown key `unit`");
    bare("workflow_dispatch").exits(2).stderr_has("unknown key `name`");
    bare("schedule").exits(0).stdout_has("real_run=true");

    let keys = "params = { unit = [true, false], integration = [false, true] }\nignore_inputs = ['name']\n";
    let script = "echo $BATCH_PARAM_UNIT $BATCH_PARAM_INTEGRATION >> ran";
    let team = Team::new(&format!("{keys}{}", task("sum", script, "")));
    team.run(&job("workflow_dispatch"), ON_TIME).exits(2).stderr_has("confirm_dml");
    team.run(&job("schedule"), ON_TIME).exits(0).stdout_has(SLOT);
    team.run(&job("repository_dispatch"), NEXT_DAY).exits(0);
    assert_eq!(team.ran(), ["sum", "true false", "sum", "false true"]);
}
