//! `check`.

use super::*;

#[test]
fn each_mistake_is_named_with_its_line() {
    let cycle = [task("a", "", "needs = ['b']"), task("b", "", "needs = ['a']")].concat();
    for (batch, line, message) in [
        (cycle, 12, "cycle: a → b → a"),
        (task("sum", "", "needs = ['smu']"), 12, "did you mean `sum`?"),
        (task("sum", "", "retries = 11"), 12, "0 to 10"),
        (task("sum", "", "months = [13]"), 12, "1 to 12"),
        (task("sum", "", "since = '1d'"), 12, "incremental"),
        (task("sum", "", "env = { BATCH_DATE = 'x' }"), 12, "BATCH_"),
        (task("sum", "", "expect_output = { regex = '(' }"), 12, "regular expression"),
        (task("failed", "", ""), 7, "rename"),
        ("params = { mode = ['a'] }".to_owned(), 6, "own keys"),
        ("ignore_inputs = ['dry_run']".to_owned(), 6, "cannot be ignored"),
        ("calendar = 'JP'".to_owned(), 6, "needs a `schedule`"),
        ("[heartbeat.h]".to_owned(), 6, "did you mean `heartbeats`?"),
        ("[state]\nkind = 'file'".to_owned(), 6, "`path` is missing"),
    ] {
        let output = Team::new(&batch).sandbox.runner(["check"]).run().exits(2);
        output.stderr_has(&format!("runner.toml:{line}: ")).stderr_has(message);
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let team = Team::with(&[task("sum", "", "incremental = true\nsince = 2026-07-01")]);
    let path = ".github/runner.toml";
    team.sandbox.write(path, format!("\u{feff}{}", team.sandbox.read(path).replace('\n', "\r\n")));
    team.run(&late(1), ON_TIME).exits(0);
    assert_eq!(team.sandbox.read("ran"), "sum\n");
    assert_eq!(team.record()["claims"][0]["tasks"]["sum"]["since"], "2026-06-30T15:00:00Z");
}

#[test]
fn writes_past_the_hourly_limit_are_warned_of() {
    let check = |count, keys: &str, rest: &str| {
        let tasks: String = (0..count).map(|n| task(&format!("t{n}"), "", keys)).collect();
        let team = Team::new(&format!("schedule = '*/5 * * * *'\n{tasks}{rest}"));
        team.ask(&["check"], ON_TIME).exits(0)
    };
    check(41, "", "").stdout_has("504 writes in the hour").stdout_has("`daily` writes 42 times");
    check(40, "", "").never_says("writes");
    check(41, "idempotent = true", "").never_says("writes");
    check(41, "", FILE_STATE).never_says("writes");
    let other = "[batches.other]\nschedule = '*/10 3 1 * *'";
    check(40, "", other).stdout_has("504 writes in the hour from 2026-07-31T17:55:00Z");
}
