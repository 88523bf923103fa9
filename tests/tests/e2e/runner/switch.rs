//! The dead man's switch: deadlines, `health` and heartbeats.

use dispatch_tests::{FieldKind, KINTONE_TOKEN, Kintone, Response};

use super::*;

fn heartbeat(kind: &str, url: &str) -> String {
    format!("[heartbeats.{kind}]\nkind = '{kind}'\nurl = '{url}'\n")
}

#[test]
fn a_long_weekend_raises_no_alarm_and_a_missed_tuesday_does() {
    let team = Team::with(&["calendar = 'JP'\n".into(), task("sum", "", "")]);
    let monitor = Sink::start();
    let health = |now| team.ask(&["health", "--ping", &monitor.url()], now);
    health("2026-07-17T12:00:00Z").exits(1).stdout_has("no success");
    team.run(&late(1), "2026-07-17T12:20:00Z").exits(0);
    // Monday the 20th is Marine Day.
    team.run(&late(2), "2026-07-20T12:20:00Z").exits(0).stdout_has("nothing to do");
    health("2026-07-21T14:14:00Z").exits(0);
    health("2026-07-21T14:16:00Z").exits(1).stdout_has("overdue");
    assert_eq!(team.ran(), ["sum"]);
    assert_eq!(team.alert_kinds(), ["no_success", "overdue"]);
    assert_eq!(monitor.requests().len(), 1);
}

#[test]
fn the_deadline_is_the_relays_next_slot_or_else_max_silence() {
    let team = Team::new(&task("sum", "", ""));
    team.run(&relayed(SLOT, 1), ON_TIME).exits(0);
    assert!(team.record()["next_deadline"].as_str().unwrap().starts_with("2026-07-14T14:1"));
    let relay = json!({ "slot": "daily@2026-07-14T12:15:00Z", "next": "2026-07-21T12:15:00Z" });
    team.run(&dispatch(json!({ "relay": relay }), 2), NEXT_DAY).exits(0);
    assert_eq!(team.record()["next_deadline"], "2026-07-21T14:15:00Z");
}

#[test]
fn each_service_hears_in_its_own_words_and_only_of_the_latest_real_prod_run() {
    let [url, checks, kuma, cronitor] = [(); 4].map(|()| Sink::start());
    checks.reply(Response::new(200).body("OK"));
    kuma.reply(Response::json(200, json!({ "ok": true })));
    let team = Team::with(&[
        task("sum", "test -e mended", "dry_run = 'true'"),
        heartbeat("url", &url.url()),
        heartbeat("healthchecks", &format!("{}/ping/id", checks.url())),
        heartbeat("kuma", &format!("{}/api/push/t?status=up&msg=OK&ping=", kuma.url())),
        heartbeat("cronitor", &cronitor.url()),
    ]);
    team.run(&late(1), ON_TIME).exits(1);
    team.sandbox.write("mended", "");
    team.run(&late(2), NEXT_DAY).exits(0);
    team.run(&late(1).attempt(2), NEXT_DAY).exits(0);
    team.run(&late(3), NEXT_DAY).exits(0);
    team.run(&dispatch(json!({ "mode": "test" }), 4), NEXT_DAY).exits(0);
    team.run(&Job::workflow_dispatch(json!({ "confirm_dml": true })), NEXT_DAY).exits(0);

    let said = |sink: &Sink, key| -> Vec<String> {
        sink.requests().iter().map(|request| request.param(key).unwrap()).collect()
    };
    assert_eq!(url.requests().len(), 1);
    assert_eq!(said(&kuma, "status"), ["down", "up"]);
    assert_eq!(said(&cronitor, "state"), ["run", "fail", "run", "complete"]);
    let paths: Vec<String> = checks.requests_to("POST", "").into_iter().map(|it| it.path).collect();
    assert_eq!(paths, ["/ping/id/start", "/ping/id/fail", "/ping/id/start", "/ping/id"]);
    let ids = said(&checks, "rid");
    assert!(ids[0] == ids[1] && ids[1] != ids[2] && ids[0].len() == 36, "{ids:?}");
}

#[test]
fn a_200_that_says_not_found_is_alerted_and_does_not_fail_the_work() {
    let checks = Sink::start();
    checks.reply(Response::new(200).body("OK (not found)"));
    let team = Team::with(&[task("sum", "", ""), heartbeat("healthchecks", &checks.url())]);
    team.run(&late(1), ON_TIME).exits(0).stdout_has("::error::heartbeat `healthchecks`");
    assert_eq!(team.alert_kinds(), ["heartbeat_failed"]);
    assert_eq!(team.record()["last_success"]["slot"], SLOT);
}

#[test]
fn kintone_keeps_one_record_and_a_wrong_field_code_is_noticed() {
    let (key, time) = (FieldKind::Key, || FieldKind::DateTime);
    let kintone = Kintone::start(&[("job", key), ("last_run", time()), ("deadline", time())]);
    let team = Team::daily();
    let run = |code: &str, id, now| {
        let (sum, beat) = (task("sum", "", ""), heartbeat("kintone", &kintone.url()));
        team.configure(&format!(
            "{DAILY}{sum}{beat}app = 12\ntoken = {{ env = 'KINTONE_TOKEN' }}\n\
             fields = {{ key = 'job', finished_at = 'last_run', next_deadline = '{code}' }}"
        ));
        team.run(&late(id).env("KINTONE_TOKEN", KINTONE_TOKEN), now).exits(0)
    };
    run("deadlnie", 1, ON_TIME).stdout_has("did not keep the value of `deadlnie`");
    run("deadline", 2, NEXT_DAY).never_says("::error");
    let records = kintone.records();
    assert_eq!((records.len(), &*records[0]["deadline"]), (1, "2026-07-15T14:15:00Z"));
}

#[test]
fn repeating_part_of_a_slot_that_succeeded_is_no_sign_of_life() {
    let monitor = Sink::start();
    let (sum, extra) = (task("sum", "", ""), task("extra", "false", "optional = true"));
    let team = Team::new(&[sum, extra, heartbeat("url", &monitor.url())].concat());
    team.run(&relayed(SLOT, 1), ON_TIME).exits(0);
    let (before, week_later) = (team.record(), "2026-07-20T12:00:00Z");
    team.run(&relayed(SLOT, 1).attempt(2), week_later).exits(0);
    team.run(&recovery("extra", 2), week_later).exits(1);
    team.run(&recovery("sum", 3), week_later).exits(0);
    assert_eq!(team.ran(), ["sum", "extra", "extra", "extra", "sum"]);
    for key in ["last_success", "next_deadline"] {
        assert_eq!(team.record()[key], before[key]);
    }
    assert_eq!(monitor.requests().len(), 1);
    team.ask(&["health"], week_later).exits(1);
}

#[test]
fn health_with_no_channel_says_it_once() {
    let team = Team::daily();
    team.sandbox.write(".github/runner.toml", "timezone = 'UTC'\n[batches.daily]");
    let output =
        team.ask(&["health"], ON_TIME).exits(1).stdout_has("::error::daily has no success");
    assert_eq!(output.both().matches("has no success").count(), 1, "{output}");
}

#[test]
fn a_failed_recovery_of_the_last_success_is_not_well_until_it_is_mended() {
    let (team, monitor) = (Team::with(&[task("sum", "test ! -e broken", "")]), Sink::start());
    let health = || team.ask(&["health", "--json", "--ping", &monitor.url()], ON_TIME);
    team.run(&late(1), ON_TIME).exits(0);
    team.sandbox.write("broken", "");
    team.run(&recovery("sum", 2), ON_TIME).exits(1);
    assert_eq!(health().exits(1).stderr_has("is not done any more").json()[0]["health"], "failed");
    // The channel has had this failure from the run itself.
    assert_eq!(team.alert_kinds(), ["run_failed"]);
    assert_eq!(team.ask(&["history", "--json"], ON_TIME).json()[0]["state"], "failed");
    assert!(monitor.requests().is_empty());
    std::fs::remove_file(team.sandbox.path("broken")).unwrap();
    team.run(&recovery("failed", 3), ON_TIME).exits(0);
    assert_eq!(health().exits(0).json()[0]["health"], "in_time");
}
