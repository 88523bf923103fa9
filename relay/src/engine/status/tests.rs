use std::path::Path;

use relay_core::{JobState, Status};
use serde_json::json;
use shared::time::parse_instant;

use super::*;

const CONFIG: &str = "timezone = 'UTC'
[jobs.daily]
repo = 'acme/batch'
event_type = 'daily'
schedule = '0 12 * * *'
";

/// A time in July 2026, such as `13T12:00`.
fn july(time: &str) -> Timestamp {
    parse_instant(&format!("2026-07-{time}:00Z")).unwrap()
}

fn config(text: &str) -> Config {
    Config::from_text(Path::new("relay.toml"), text)
}

/// A ledger whose last pass took up the slot of the 13th.
fn ledger(status: Status, change: impl FnOnce(&mut JobState, &SlotRow)) -> Contents {
    let mut row =
        json!({ "slot": "daily@2026-07-13T12:00:00Z", "date": "2026-07-13", "status": status });
    match status {
        Status::Waiting => row["wake_at"] = json!(july("13T12:10")),
        _ => row["sent_at"] = json!(july("13T12:00")),
    }
    let row: SlotRow = serde_json::from_value(row).unwrap();
    let mut state = JobState::default();
    state.mark = Some(row.slot.at);
    change(&mut state, &row);
    Contents {
        last_pass: Some(row.slot.at),
        states: [("daily".to_owned(), state)].into(),
        last: [("daily".to_owned(), row)].into(),
        ..Contents::default()
    }
}

fn kinds(contents: &Contents, time: &str) -> Vec<Kind> {
    let config = config(CONFIG);
    Report::new(&config, contents, july(time), Language::En)
        .problems
        .iter()
        .map(|found| found.kind)
        .collect()
}

#[test]
fn a_slot_is_past_due_once_its_grace_is_over() {
    let contents = ledger(Status::Sent, |_, _| {});
    assert_eq!(kinds(&contents, "14T12:05"), []);
    assert_eq!(kinds(&contents, "14T12:06"), [Kind::PastDue]);
}

#[test]
fn a_slot_that_a_pass_left_waiting_is_past_due() {
    let contents = ledger(Status::Waiting, |state, row| state.open.push(row.clone()));
    assert_eq!(kinds(&contents, "13T12:14"), []);
    assert_eq!(kinds(&contents, "13T12:16"), [Kind::PastDue]);
}

#[test]
fn a_new_job_owes_only_the_slots_since_the_last_pass() {
    let contents = Contents { last_pass: Some(july("13T15:00")), ..Contents::default() };
    assert_eq!(kinds(&contents, "13T18:00"), []);
    assert_eq!(kinds(&contents, "14T18:00"), [Kind::PastDue]);
    assert_eq!(kinds(&Contents::default(), "13T18:00"), [Kind::NoPass]);
}

#[test]
fn a_pause_excuses_its_own_slots_and_no_others() {
    let pause = Pause { since: july("13T13:00"), until: Some(july("16T12:00")), reason: None };
    let contents = ledger(Status::Sent, |state, _| state.start_pause(pause));
    let config = config(CONFIG);
    let report = Report::new(&config, &contents, july("14T18:00"), Language::En);
    assert_eq!((report.exit(), report.jobs[0].state), (Exit::Done, State::Paused));
    assert_eq!(report.jobs[0].next, Some(july("16T12:00")));
    assert_eq!(kinds(&contents, "16T12:01"), []);
    assert_eq!(kinds(&contents, "16T13:00"), [Kind::PastDue]);
}

#[test]
fn a_mark_may_be_early_but_not_far_ahead() {
    let contents = ledger(Status::Sent, |_, _| {});
    assert_eq!(kinds(&contents, "13T11:45"), []);
    assert_eq!(kinds(&contents, "13T11:00"), [Kind::Clock]);
}

#[test]
fn one_failed_poll_is_not_blindness() {
    let contents = ledger(Status::Sent, |state, row| state.polls_failing_since = Some(row.slot.at));
    assert_eq!(kinds(&contents, "13T12:01"), []);
    assert_eq!(kinds(&contents, "13T12:15"), [Kind::Blind]);
}

#[test]
fn an_alert_on_its_way_is_not_stuck() {
    let mut contents = ledger(Status::Sent, |_, _| {});
    contents.outbox.push(Backlog {
        channel: "ops".into(),
        alerts: 1,
        since: july("13T12:00"),
        error: None,
    });
    assert_eq!(kinds(&contents, "13T12:01"), []);
    assert_eq!(kinds(&contents, "13T12:03"), [Kind::Outbox]);
}

#[test]
fn a_topic_that_has_no_words_here_still_counts() {
    let mut contents = ledger(Status::Sent, |_, _| {});
    contents.open_topics.push("relay:novel".to_owned());
    assert_eq!(kinds(&contents, "13T12:01"), [Kind::Relay]);
}

#[test]
fn a_broken_job_has_metrics_and_a_refused_name_reaches_no_label() {
    let config = config(&format!("{CONFIG}[jobs.other]\n[jobs.'a\"b\\']"));
    let contents = ledger(Status::Sent, |_, _| {});
    let report = Report::new(&config, &contents, july("13T12:01"), Language::En);
    assert_eq!(report.exit(), Exit::BadInput);
    let text = metrics::Metrics(&report).to_string();
    assert!(text.contains(r#"relay_job_needs_person{job_name="other"} 1"#), "{text}");
    assert!(!text.contains('\\'), "{text}");
}
