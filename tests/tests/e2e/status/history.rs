//! `relay history`

use crate::status::{DAILY, MARKUP, Relay};

/// Each line's day and time, and its status or command.
#[track_caller]
fn lines(relay: &Relay, words: &str) -> Vec<String> {
    let lines = relay.history(&format!("--json {words}")).exits(0).json();
    let brief = |line: &serde_json::Value| {
        let what = &line[if line["kind"] == "slot" { "status" } else { "command" }];
        format!("{} {}", &line["at"].as_str().unwrap()[8..16], what.as_str().unwrap())
    };
    lines.as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn steering_stands_among_the_slots_and_each_filter_narrows() {
    let relay = Relay::with_a_past();
    relay.at("18T12:15", "tick").run().exits(0);
    let all = ["18T12:15 skipped", "17T13:00 pause", "17T12:15 refused", "16T12:15 sent"];
    assert_eq!(lines(&relay, ""), all);
    assert_eq!(lines(&relay, "daily --limit 2"), all[..2]);
    assert_eq!(lines(&relay, "--from 2026-07-17 --to 2026/07/17"), all[1..3]);
    assert_eq!(lines(&relay, "--to 2026-07-17T12:15:00Z"), all[2..]);
    assert_eq!(lines(&relay, "--status Sent,refused"), all[2..]);
    assert_eq!(lines(&relay, "--trouble"), [all[2]]);
    relay.history("--limit 2").stdout_has("> pause").stdout_has(MARKUP).stderr_has("newest 2");
    relay.history("--limit 4").never_says("newest");
}

#[test]
fn a_date_is_each_jobs_own_and_a_removed_job_keeps_its_past() {
    let job = |name: &str, zone: &str, hour: u8| {
        format!(
            "[jobs.{name}]\nrepo = 'acme/batch'\nevent_type = 'x'\ntimezone = '{zone}'\nschedule = '0 {hour} * * *'\n"
        )
    };
    let relay = Relay::new(&(job("tokyo", "Asia/Tokyo", 5) + &job("utc", "UTC", 20)));
    relay.at("16T20:00", "tick").run().exits(0);
    for (date, job) in [("2026-07-16", "utc"), ("2026-07-17", "tokyo")] {
        let found = relay.history(&format!("--json --from {date} --to {date}")).json();
        assert_eq!((found.as_array().unwrap().len(), &found[0]["job"]), (1, &job.into()));
    }
    relay.configure(DAILY);
    assert_eq!(lines(&relay, "utc"), ["16T20:00 sent"]);
}

#[test]
fn a_mistaken_filter_is_refused_rather_than_answered_with_nothing() {
    let relay = Relay::new(DAILY);
    relay.history("dialy").exits(2).stderr_has("`daily`");
    relay.history("--status faild").exits(2).stderr_has("failed");
    relay.history("--from 2026-07-17 --to 2026-07-16").exits(2).stderr_has("after --to");
    relay.history("daily").exits(0).stdout_has("no such slots");
}
