//! What tasks are given, and what their keys do.

use super::*;

#[test]
fn tasks_get_the_slot_their_own_variables_and_none_of_the_runners_credentials() {
    let asks = "env = { GITHUB_TOKEN = { env = 'GITHUB_TOKEN' }, N = 3 }";
    let list =
        "[[batches.daily.tasks]]\nname = 'list'\ndir = 'sub'\nrun = ['touch', '$BATCH_DATE; x']\n";
    let team = Team::with(&[
        task("plain", "env > plain; cat > input", ""),
        task("asks", "env > asks", asks),
        list.into(),
    ]);
    team.sandbox.write("sub/.keep", "");
    team.step(&["run"], &late(1), "2026-07-13T16:00:00Z").stdin("typed").run().exits(0);
    let has = |file, start: &str| team.sandbox.lines(file).iter().any(|it| it.starts_with(start));
    for line in
        ["BATCH_DATE=2026-07-13", "BATCH_MODE=run", "BATCH_DRY_RUN=false", "BATCH_SLOT=daily@"]
    {
        assert!(has("plain", line), "{line}");
    }
    assert!(!has("plain", "GITHUB_TOKEN=") && !has("plain", "GITHUB_OUTPUT="));
    assert!(has("asks", "GITHUB_TOKEN=") && has("asks", "N=3"));
    assert_eq!(team.sandbox.read("input"), "");
    assert!(team.sandbox.exists("sub/$BATCH_DATE; x"));
}

#[test]
fn a_secret_that_a_task_lacks_stops_the_run_before_its_claim() {
    let team = Team::with(&[task("a", "", ""), task("b", "", "env = { K = { env = 'ABSENT' } }")]);
    team.run(&late(1), ON_TIME).exits(3).stderr_has("ABSENT");
    assert!(team.ran().is_empty() && team.repo().paths(BRANCH).is_empty());
}

#[test]
fn needs_orders_tasks_and_months_pass_them_over() {
    let team = Team::with(&[
        task("report", "", "needs = ['fetch', 'yearly']"),
        task("yearly", "", "months = [3]"),
        task("fetch", "", "months = [7]"),
    ]);
    let job = late(1);
    team.run(&job, ON_TIME).exits(0);
    assert_eq!(team.ran(), ["fetch", "report"]);
    assert!(job.summary().contains("not due"));
}

#[test]
fn a_dry_run_runs_only_dry_run_commands_and_writes_nothing_even_when_it_fails() {
    let team =
        Team::with(&[task("a", "", ""), task("b", "", "dry_run = 'echo dry >> ran; false'")]);
    team.run(&dispatch(json!({ "mode": "run", "dry_run": true }), 1), ON_TIME).exits(1);
    team.run(&Job::workflow_dispatch(json!({ "mode": "test", "target": "a" })), ON_TIME).exits(0);
    team.run(&dispatch(json!({ "mode": "test", "typo": 1 }), 1), ON_TIME).exits(2);
    assert_eq!(team.ran(), ["dry"]);
    assert!(team.github.requests().is_empty() && team.hook.requests().is_empty());
}

#[test]
fn retries_are_bounded_and_a_time_out_is_retried_only_if_idempotent() {
    let again = "retries = 2\nbackoff = '10ms'\n";
    let team = Team::with(&[
        task("flaky", "test $BATCH_TRY = 2", again),
        task("broken", "exit 7", again),
        task("slow", "exec sleep 60", &format!("{again}timeout = '200ms'")),
        task("safe", "exec sleep 60", &format!("{again}timeout = '200ms'\nidempotent = true")),
    ]);
    let report = team.step(&["run", "--json"], &late(1), ON_TIME).run().exits(1).json();
    let tries: Vec<&Value> =
        report["tasks"].as_array().unwrap().iter().map(|it| &it["tries"]).collect();
    assert_eq!(tries, [2, 3, 1, 3]);
    let alert = team.hook.messages()[0]["detail"].to_string();
    assert!(alert.contains("broken: failed (exit code 7, after 3 tries)"), "{alert}");
}

#[test]
fn a_task_must_print_what_is_expected() {
    let team = Team::with(&[
        task("text", "echo 'done (3 rows)'", "expect_output = '(3 rows)'"),
        task("pattern", "echo '12 rows' >&2", r"expect_output = { regex = '^\d+ rows$' }"),
        task("silent", "", "expect_output = 'done'"),
    ]);
    team.run(&late(1), ON_TIME).exits(1);
    let failures = team.record()["failures"].clone();
    assert_eq!(failures.as_object().unwrap().keys().collect::<Vec<_>>(), ["silent"]);
}

#[test]
fn windows_leave_no_gap_and_never_overlap() {
    let script = "echo $BATCH_SINCE $BATCH_UNTIL >> windows; exit $(cat code)";
    let team =
        Team::with(&[task("pull", script, "incremental = true\nsince = '1d'\nempty_exit = 9")]);
    let day = |day: u64, code: &str, exit| {
        team.sandbox.write("code", code);
        team.run(&late(day), &format!("2026-07-{day}T12:20:00Z")).exits(exit);
    };
    day(13, "1", 1);
    assert_eq!(team.record()["watermarks"], json!({}));
    day(14, "0", 0);
    day(16, "9", 0);
    assert_eq!(team.record()["claims"][2]["tasks"]["pull"]["state"], "empty");
    team.run(&late(13).attempt(2), "2026-07-16T13:00:00Z").exits(0).stdout_has("covered");
    team.run(&dispatch(Value::Null, 17), "2026-07-17T12:09:00Z").exits(0);
    let windows = team.sandbox.read("windows").replace("2026-07-", "");
    let windows: Vec<&str> = windows.lines().collect();
    assert_eq!(
        windows[..3],
        ["12T12:15:00Z 13T12:15:00Z", "12T12:15:00Z 14T12:15:00Z", "14T12:15:00Z 16T12:15:00Z"]
    );
    assert!(windows[3].starts_with("16T12:15:00Z 17T12:09:"), "an early run stops at the present");
}

#[test]
fn a_dry_run_never_says_that_a_task_succeeded() {
    let team = Team::with(&[task("sum", "", "dry_run = 'true'")]);
    let output = team.run(&dispatch(json!({ "mode": "test" }), 1), ON_TIME).exits(0);
    output.stdout_has("dry run passed").never_says("succeeded");
}
