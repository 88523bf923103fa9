//! Alerts, Issues and the digest, and what must stay out of them.

use dispatch_tests::{Fault, Issue, Response, TOKEN};

use super::*;

#[test]
fn one_issue_is_opened_added_to_and_closed_at_the_next_success() {
    let team = Team::with(&[task("sum", "echo private; test -e mended || exit 3", "")]);
    team.run(&dispatch(json!({ "mode": "tset" }), 1), ON_TIME).exits(2);
    team.run(&late(2), ON_TIME).exits(1);
    let issues = team.repo().issues();
    assert!(issues.len() == 1 && issues[0].open && issues[0].body.contains("tset"));
    assert!(issues[0].comments[0].contains("sum: failed (exit code 3)"));
    let told = format!("{:?}{:?}{}", issues[0].comments, team.hook.messages(), team.record());
    assert!(!told.contains("private"), "{told}");

    team.sandbox.write("mended", "");
    team.run(&late(3), NEXT_DAY).exits(0);
    assert!(!team.repo().issues()[0].open);
    assert_eq!(team.alert_kinds(), ["event_refused", "run_failed", "run_recovered"]);
}

#[test]
fn included_output_stays_text() {
    let script = "echo '``` @octocat <img src=x>'; false";
    let team = Team::with(&["include_output = true\n".into(), task("sum", script, "")]);
    team.run(&late(1), ON_TIME).exits(1);
    let body = &team.repo().issues()[0].body;
    let block = "````text\nsum: failed (exit code 1)\n  | ``` @octocat <img src=x>\n````";
    assert!(body.contains(block), "{body}");
}

#[test]
fn a_broken_configuration_on_the_automatic_path_is_alerted() {
    let team = Team::with(&[task("sum", "", "retrys = 1")]);
    team.run(&late(1), ON_TIME).exits(2).stderr_has("did you mean `retries`");
    assert_eq!(team.alert_kinds(), ["bad_configuration"]);
    assert!(team.ran().is_empty());
}

#[test]
fn an_optional_failure_goes_only_into_the_digest_and_only_once() {
    let team = Team::with(&[task("extra", "false", "optional = true")]);
    for day in 10..17 {
        team.run(&late(day), &format!("2026-07-{day}T12:20:00Z")).exits(0);
    }
    assert!(team.alert_kinds().is_empty() && team.repo().issues().is_empty());
    let failures = &team.record()["failures"]["extra"];
    assert_eq!((&failures["count"], failures["recent"].as_array().unwrap().len()), (&json!(7), 5));

    let now = "2026-07-16T13:00:00Z";
    team.ask(&["health"], now).exits(0);
    team.hook.fail(Fault::status(404).once());
    team.ask(&["digest"], now).exits(1);
    team.ask(&["digest"], now).exits(0).stdout_has("daily, extra: 7 failed");
    team.ask(&["digest"], now).exits(0).stdout_has("nothing has failed");
    assert_eq!(team.alert_kinds(), ["digest"]);
}

#[test]
fn alerts_come_in_japanese_with_the_batchs_own_time() {
    let team = Team::with(&[task("sum", "false", "")]);
    let path = ".github/runner.toml";
    team.sandbox.write(path, format!("language = 'ja'\n{}", team.sandbox.read(path)));
    team.run(&late(1), ON_TIME).exits(1);
    let summary = &team.hook.messages()[0]["summary"];
    assert_eq!(summary, "daily の 2026-07-13 21:15 Asia/Tokyo 分が失敗しました");
}

#[test]
fn no_secret_shows_anywhere_at_the_most_verbose_level() {
    let echo = Sink::start();
    echo.reply_with(|request| Response::new(404).body(format!("no {}", request.path)));
    let keys = "include_output = true\nenv = { KEY = { env = 'API_KEY' } }";
    let beat = "[heartbeats.h]\nkind = 'healthchecks'\nurl = { env = 'PING' }\n";
    let team =
        Team::with(&[task("sum", "echo \"key $KEY, ping $PING\"; false", keys), beat.into()]);
    let ping = format!("{}/ping/xyzzy-ping", echo.url());
    let job = late(1).env("PING", &ping).env("API_KEY", "xyzzy-key");
    let run = team.step(&["run", "-vv"], &job, ON_TIME).run().exits(1);
    let health = team.ask(&["health", "-vv", "--ping", &ping], ON_TIME).exits(1);
    // What a task itself prints is passed on as it is, for GitHub to mask.
    let printed = run.both().replacen("key xyzzy-key, ping \n", "", 1);
    let (issue, alerts) = (team.repo().issues().remove(0).body, team.hook.messages());
    let all =
        format!("{printed}{}{}{issue}{alerts:?}{}", health.both(), job.summary(), team.record());
    assert!(all.contains("key ***") && !all.contains("xyzzy") && !all.contains(TOKEN), "{all}");
}

#[test]
fn all_is_well_only_once_the_newest_slot_has_succeeded() {
    let team = Team::with(&[task("sum", "test -e mended", "")]);
    team.run(&late(1), ON_TIME).exits(1);
    team.run(&late(2), NEXT_DAY).exits(1);
    team.sandbox.write("mended", "");
    team.run(&late(1).attempt(2), NEXT_DAY).exits(0);
    assert_eq!(team.record()["last_success"]["slot"], SLOT);
    assert!(team.repo().issues()[0].open);
    team.run(&late(2).attempt(2), NEXT_DAY).exits(0);
    assert!(!team.repo().issues()[0].open);
    assert_eq!(team.alert_kinds(), ["run_failed", "run_failed", "run_recovered"]);
}

#[test]
fn a_success_also_resolves_a_refusal_and_a_missed_deadline() {
    let (team, much_later) = (Team::daily(), "2026-07-20T12:20:00Z");
    team.run(&dispatch(json!({ "mode": "tset" }), 1), ON_TIME).exits(2);
    team.run(&late(2), ON_TIME).exits(0);
    team.run(&late(3), NEXT_DAY).exits(0);
    team.ask(&["health"], much_later).exits(1);
    team.run(&late(4), much_later).exits(0);
    assert_eq!(team.alert_kinds(), ["event_refused", "run_recovered", "overdue", "run_recovered"]);
}

#[test]
fn a_strangers_issue_with_the_marker_is_left_alone() {
    let team = Team::with(&[task("sum", "test -e mended", "")]);
    team.repo().add_issue(Issue::new("Mine now", "<!-- runner-batch: daily -->"));
    team.run(&late(1), ON_TIME).exits(1);
    team.sandbox.write("mended", "");
    team.run(&late(2), NEXT_DAY).exits(0);
    let [strangers, ours] = &team.repo().issues()[..] else { panic!("there must be two Issues") };
    assert!(strangers.open && strangers.comments.is_empty());
    assert!(!ours.open && ours.body.contains("sum: failed"));
}

#[test]
fn an_issue_is_opened_even_if_the_open_ones_cannot_be_listed() {
    let team = Team::with(&[task("sum", "false", "")]);
    team.github.fail(Fault::status(502).on("GET", "/issues"));
    team.run(&late(1), ON_TIME).exits(1);
    assert_eq!(team.repo().issues().len(), 1);
}

#[test]
fn a_missing_or_unreadable_file_opens_the_issue_of_the_batch_that_was_named() {
    let team = Team::daily();
    team.sandbox.write("broken.toml", "[batches");
    team.sandbox.write("folder.toml/.keep", "");
    for file in ["absent.toml", "broken.toml", "folder.toml"] {
        team.step(&["run", "daily", "--config", file], &late(1), ON_TIME).run().exits(2);
    }
    let issues = team.repo().issues();
    assert!(issues.len() == 1 && issues[0].body.contains("absent.toml does not exist"));
    assert_eq!(issues[0].comments.len(), 2);
    team.run(&late(2), ON_TIME).exits(0);
    assert!(!team.repo().issues()[0].open);
}

#[test]
fn a_channel_that_lacks_its_secret_is_named_before_it_is_needed() {
    let channel = "[alerts.ops]\nkind = 'slack'\nurl = { env = 'SLACK_URL' }\n";
    let team = Team::with(&[task("sum", "", ""), channel.into()]);
    team.run(&late(1), ON_TIME).exits(0).stdout_has("::warning::no alert can reach `ops`");
}

#[test]
fn an_optional_task_that_a_required_one_needs_is_warned_of_and_told() {
    let team =
        Team::with(&[task("a", "exit 4", "optional = true"), task("b", "", "needs = ['a']")]);
    team.ask(&["check"], ON_TIME).exits(0).stdout_has("`a` is optional");
    team.run(&late(1), ON_TIME).exits(1);
    assert_eq!(team.hook.messages()[0]["detail"], "a: failed (exit code 4)\nb: skipped");
}

#[test]
fn the_jobs_log_says_each_thing_once() {
    let team = Team::with(&[task("sum", "exit 3", "")]);
    let (failed, duplicate) = (team.run(&late(1), ON_TIME), team.run(&late(2), ON_TIME));
    for (output, level, words) in [
        (&failed, "warning", "starting a new"),
        (&failed, "error", "task `sum`"),
        (&duplicate, "notice", SLOT),
    ] {
        assert!(output.stdout.contains(&format!("::{level}::{words}")), "{output}");
        assert_eq!(output.both().matches(words).count(), 1, "{output}");
    }
}
