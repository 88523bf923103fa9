//! `relay migrate --guard`, on the workflows of `corpus/`, which together are one repository's folder.
//!
//! A file that must be refused gives the reason in its first line.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use dispatch_tests::{Output, REPO, Sandbox};
use serde_json::{Value, json};
use shared::time::iso;

use crate::cutover::team::{CLAIMING, PATH, PLAIN, RUNNER_TOML, Team, night};

pub(super) const FOLDER: &str = ".github/workflows";
const RUNNER: &str = ".github/runner.toml";

pub(super) fn corpus() -> BTreeMap<String, String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/cutover/corpus");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap());
    let read = |it: fs::DirEntry| {
        (format!("{FOLDER}/{}", it.file_name().display()), fs::read_to_string(it.path()).unwrap())
    };
    files.map(read).collect()
}

fn checkout_saved_as(saved: impl Fn(&str) -> String) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in corpus() {
        sandbox.write(path, saved(&text));
    }
    sandbox
}

pub(super) fn checkout() -> Sandbox {
    checkout_saved_as(str::to_owned)
}

pub(super) fn guard(sandbox: &Sandbox, path: &str, flags: &[&str]) -> Output {
    sandbox.relay(["migrate", path, "--repo", REPO, "--stage", "add", "--guard"]).args(flags).run()
}

pub(super) fn guard_all(sandbox: &Sandbox, flags: &[&str]) -> Vec<Value> {
    let report = guard(sandbox, FOLDER, &[&["--json"], flags].concat()).exits(2).json();
    report["files"].as_array().unwrap().clone()
}

fn one(file: &str) -> (Sandbox, Value) {
    let sandbox = checkout();
    let report = guard(&sandbox, &format!("{FOLDER}/{file}"), &["--write", "--json"]);
    let report = report.exits(0).json();
    (sandbox, report)
}

fn jobs(report: &Value) -> Value {
    toml::from_str::<Value>(report["job_toml"].as_str().unwrap()).unwrap()["jobs"].take()
}

#[test]
fn the_corpus_is_guarded_or_refused_with_its_reason() {
    let (sandbox, corpus) = (checkout(), corpus());
    let (rows, mut relay_toml, mut guarded) = (guard_all(&sandbox, &["--write"]), String::new(), 0);
    assert_eq!(rows.len(), corpus.len());
    for row in &rows {
        let file = row["file"].as_str().unwrap();
        if let Some(why) = corpus[file].lines().next().unwrap().strip_prefix("# refused: ") {
            assert!(row["refused"].as_str().is_some_and(|it| it.contains(why)), "{row:#}");
            assert_eq!(sandbox.read(file), corpus[file]);
        } else if corpus[file].contains("cron:") {
            assert_eq!(
                (&row["written"], &row["guard"]),
                (&json!(true), &json!("claim")),
                "{row:#}"
            );
            relay_toml += row["job_toml"].as_str().unwrap();
            guarded += 1;
        } else {
            assert!(row["left_alone"].is_string(), "{row:#}");
        }
    }
    assert_eq!(guarded, 26);
    assert!(!sandbox.read(RUNNER).contains("script-reads-event"));
    sandbox.runner(["check"]).run().exits(0);
    sandbox.write("relay.toml", relay_toml);
    sandbox.relay(["check"]).run().exits(0).never_says("batch-");

    let again = guard_all(&sandbox, &["--write"]);
    assert!(again.iter().all(|row| row["written"] != true), "{again:#?}");
}

#[test]
fn a_mark_and_windows_line_ends_give_the_same_result() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let (clean, saved) = (checkout(), checkout_saved_as(windows));
    guard_all(&clean, &["--write"]);
    guard_all(&saved, &["--write"]);
    for path in corpus().keys() {
        assert_eq!(saved.read(path), windows(&clean.read(path)), "{path}");
    }
}

#[test]
fn a_preview_of_the_folder_is_one_table_and_writes_nothing() {
    let sandbox = checkout();
    let output = guard(&sandbox, FOLDER, &[]).exits(2).stderr_has("written in braces");
    let row = |file| output.stdout.lines().find(|line| line.contains(file)).unwrap();
    assert!(row("/single.yml").contains("would change") && row("/braces.yml").contains("refused"));
    assert!(!sandbox.exists(RUNNER));
    assert!(corpus().iter().all(|(path, text)| sandbox.read(path) == *text));
}

#[test]
fn several_lines_are_one_job_unless_the_work_tells_them_apart() {
    let schedule = jobs(&one("twice-a-day.yml").1)["batch-twice-a-day"]["schedule"].take();
    assert_eq!(schedule, json!(["0 0 * * 1-5", "30 9 * * 1-5"]));
    let apart = jobs(&one("by-line.yml").1);
    assert_eq!(apart["batch-by-line-2"]["follow"]["batch"], "by-line-2");
    assert_eq!(apart["batch-by-line-2"]["event_type"], "by-line-2-scheduled");

    let team = Team::with(&corpus()[&format!("{FOLDER}/twice-a-day.yml")]);
    assert_eq!(team.migrate("add", &["--json"]).exits(0).json()["jobs"], json!(["daily"]));
}

#[test]
fn a_called_workflow_takes_each_callers_dispatch_for_the_schedule() {
    let (sandbox, _) = one("calls-local.yml");
    let path = format!("{FOLDER}/calls-local-too.yml");
    guard(&sandbox, &path, &["--write"]).exits(0).stdout_has("archive.yml@v2` is called");
    let stand_in = |name| format!("github.event.action == '{name}-scheduled' && 'schedule' || ");
    let both = stand_in("calls-local") + &stand_in("calls-local-too");
    assert!(
        sandbox
            .read(format!("{FOLDER}/export.yml"))
            .contains(&format!("({both}github.event_name)"))
    );
}

#[test]
fn a_job_that_a_recovery_would_repeat_is_named() {
    let repeats = |file| {
        let notes = one(file).1["notes"].take();
        let notes = notes.as_array().unwrap().iter().map(|note| note.as_str().unwrap());
        let notes = notes.filter(|note| note.contains("a recovery runs it again"));
        notes.map(|note| note.split('`').nth(1).unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(repeats("pipeline.yml"), ["tell"]);
    assert_eq!(repeats("on-failure.yml"), ["page", "tidy"]);
    assert!(repeats("pages.yml").is_empty());
}

#[test]
fn switch_keeps_the_comment_of_a_cron_line() {
    let (sandbox, path) = (one("single.yml").0, format!("{FOLDER}/single.yml"));
    sandbox.relay(["migrate", &path, "--stage", "switch", "--write"]).run().exits(0);
    let switched = sandbox.read(&path);
    assert!(switched.contains("# 21:15 in Tokyo") && !switched.contains("cron:"), "{switched}");
}

#[test]
fn the_action_can_be_given_or_changed_later() {
    let (at_once, path) = (checkout(), format!("{FOLDER}/single.yml"));
    guard(&at_once, &path, &["--write", "--action", "acme/tools/runner@v2"]).exits(0);
    let (later, _) = one("single.yml");
    for action in ["./runner", "acme/tools/runner@v2"] {
        guard(&later, &path, &["--write", "--action", action]).exits(0);
    }
    assert_eq!(later.read(&path), at_once.read(&path));
}

#[test]
fn conditions_in_other_files_are_announced() {
    let add = |file| {
        checkout().relay(["migrate", &format!("{FOLDER}/{file}"), "--stage", "add"]).run().exits(0)
    };
    add("calls-local.yml").stdout_has("workflows/export.yml:7: - if: contains(");
    add("listened-to.yml").stdout_has("workflows/listener.yml:7: if: github.event.workflow_run");
    let job = jobs(&one("listened-to.yml").1)["batch-listened-to"].take();
    assert_eq!(job["yield_to_schedule"], "listened-to.yml");
}

#[test]
fn a_second_workflow_never_gets_the_first_ones_batch() {
    let team = Team::with_claims();
    team.sandbox.write(RUNNER, format!("{RUNNER_TOML}calendar = 'JP'"));
    team.add(&[]);
    let second = format!("{FOLDER}/sales.yml");
    team.sandbox.write(&second, CLAIMING.replace("15 12", "0 3"));
    let add = team.sandbox.relay(["migrate", &second, "--stage", "add"]).run();
    add.exits(2).stderr_has("`sales`, which daily.yml runs");

    team.sandbox.write(&second, PLAIN);
    guard(&team.sandbox, &second, &["--force"]).exits(2).stderr_has("--batch");
    let flags = ["--batch", "other", "--job", "mine", "--force", "--write", "--json"];
    let job = jobs(&guard(&team.sandbox, &second, &flags).exits(0).json())["mine"].take();
    assert_eq!((&job["follow"]["batch"], &job["calendar"]), (&json!("other"), &Value::Null));
    team.sandbox.runner(["check"]).run().exits(0);
}

#[test]
fn a_name_that_another_repository_has_is_not_given_again() {
    let team = Team::with(PLAIN);
    team.configure(&team.job_toml().replace(REPO, "acme/other"));
    assert!(team.job_toml().starts_with("[jobs.batch-daily]"));
}

pub(super) fn guarded_team() -> Team {
    let team = Team::with(&corpus()[&format!("{FOLDER}/pipeline.yml")]);
    team.add(&["--guard"]);
    team.configure(&team.job_toml());
    team.repo.put_file("main", RUNNER, team.sandbox.read(RUNNER));
    team
}

#[test]
fn doctor_finds_a_job_added_since_and_guarding_again_covers_it() {
    let team = guarded_team();
    team.relay(&["doctor"]).exits(0).stdout_has("one claim covers every job");
    let guarded = team.workflow();
    let added = "  late:\n    runs-on: ubuntu-latest\n    steps:\n      - run: ./late\n";
    for (edited, gap) in [
        (format!("{guarded}{added}"), "`late` does not wait"),
        (format!("{guarded}{added}    needs: tell\n"), "`late` is not reported"),
        (guarded.replace("    name: Extract\n", "    strategy: {matrix: {a: [1]}}\n"), "`extract`"),
    ] {
        team.merge_text(&edited);
        team.relay(&["doctor"]).exits(1).stdout_has(gap);
        team.migrate("add", &["--guard", "--write"]).exits(0);
        team.merge_text(&team.workflow());
        team.relay(&["doctor"]).stdout_has("one claim covers every job");
    }
    team.merge_text(
        &guarded.replace("action == 'daily-scheduled') && 'daily'", "action == 'x') && 'daily'"),
    );
    team.relay(&["doctor"]).exits(1).stdout_has("through without a claim");
}

#[test]
fn switch_waits_until_the_relay_is_ready() {
    let team = guarded_team();
    let (job, guarded) = (team.job_toml(), team.workflow());
    let args = ["migrate", PATH, "--repo", REPO, "--stage", "switch", "--write", "--now"];
    let switch = || team.relay(&[&args[..], &[&iso(night(9, -60))]].concat());
    team.configure(&job.replace(REPO, "acme/other"));
    switch().exits(2).stderr_has("no job that sends `daily-scheduled`");
    team.configure(&job);
    team.migrate("switch", &[]).exits(0).stdout_has("token is not set");
    switch().exits(2).stderr_has("never made a pass");
    team.tick(night(1, -60)).exits(0);
    switch().exits(2).stderr_has("no pass for");

    team.tick(night(9, -60));
    team.repo.add_workflow("daily.yml", PLAIN);
    switch().exits(2).stderr_has("no workflow on main listens");
    team.merge_text(&guarded);
    team.relay(&["pause", "batch-daily", "--now", &iso(night(9, -61))]).exits(0);
    switch().exits(2).stderr_has("is paused");
    assert_eq!(team.workflow(), guarded);
    team.relay(&["resume", "batch-daily", "--now", &iso(night(9, -61))]).exits(0);
    switch().exits(0).stdout_has("The relay is ready.");
}

#[test]
fn what_the_guard_could_not_hold_is_refused_and_nothing_is_written() {
    let single = corpus().remove(&format!("{FOLDER}/single.yml")).unwrap();
    let with = |keys| single.replace("    runs-on:", &format!("{keys}\n    runs-on:"));
    for (workflow, config, why) in [
        (CLAIMING.to_owned(), "", "leave out --guard"),
        (single.clone(), "[state]\nkind = 'none'", "keep it on GitHub"),
        (single.clone(), "batches = {}", "[batches.NAME]"),
        (single.clone(), "[[batches.daily.tasks]]\nname = 'a'\nrun = 'a'", "--batch"),
        (single.replace("  close:", "  runner-finish:"), "", "rename that job"),
        (with("    if: |\n      ${{ vars.ON }}"), "", "always true"),
        (with("    if: &on vars.ON") + "        if: *on\n", "", "cannot be edited safely"),
    ] {
        let team = Team::with(&workflow);
        team.sandbox.write(RUNNER, config);
        team.migrate("add", &["--guard", "--write", "--force"]).exits(2).stderr_has(why);
        assert_eq!((team.workflow(), team.sandbox.read(RUNNER)), (workflow, config.to_owned()));
    }
}

#[test]
#[ignore = "conformance: needs actionlint"]
fn conformance_the_corpus_passes_actionlint_at_every_stage() {
    for flags in [&["--write"][..], &["--write", "--action", "acme/tools/runner@v1"]] {
        let sandbox = checkout();
        sandbox.command("git").args(["init", "--quiet"]).run().exits(0);
        let lint = || sandbox.command("actionlint").arg("-shellcheck=").run().exits(0);
        lint();
        guard_all(&sandbox, flags);
        lint();
        // The four that were refused have no listener.
        let listener = format!("{FOLDER}/listener.yml");
        sandbox.write(&listener, sandbox.read(&listener).replace("== 'schedule'", "!= 'push'"));
        let switch = sandbox.relay(["migrate", FOLDER, "--stage", "switch", "--write", "--json"]);
        let rows = switch.run().exits(2).json()["files"].take();
        assert_eq!(rows.as_array().unwrap().iter().filter(|it| it["written"] == true).count(), 26);
        lint();
    }
}
