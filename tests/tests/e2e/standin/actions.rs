//! Dispatches, workflows and runs.

use std::sync::mpsc;

use chrono::TimeDelta;
use dispatch_tests::{GitHub, REPO, Run};
use serde_json::{Map, Value, json};

use crate::standin::client::Client;

pub(crate) const DAILY: &str = "
name: Daily
run-name: ${{ github.event.client_payload.relay.slot || (inputs.slot && format('by hand, {0}', inputs.slot)) }}
on:
  repository_dispatch:
    types: [daily]
  workflow_dispatch:
    inputs:
      slot: { required: true }
      dry_run: { type: boolean, default: false }
";

#[test]
fn a_dispatch_starts_each_enabled_listener_and_is_a_204_without_one() {
    let github = GitHub::start();
    let (repo, api) = (github.repo(REPO), Client::repo(&github));
    repo.add_workflow("daily.yml", DAILY);
    repo.add_workflow("push.yml", "on: push");
    repo.add_workflow("any.yml", "on: [push, repository_dispatch]");
    let payload = json!({"relay": {"slot": "S"}});
    api.post("/dispatches", json!({"event_type": "daily", "client_payload": payload})).is(204);
    let runs: Vec<_> = repo.runs().into_iter().map(|it| [it.workflow, it.display_title]).collect();
    assert_eq!(runs, [["any.yml", "daily"], ["daily.yml", "S"]]);

    repo.set_workflow_state("any.yml", "disabled_inactivity");
    api.post("/dispatches", json!({"event_type": "weekly"})).is(204);
    assert!(github.dispatches()[1].runs.is_empty());
}

#[test]
fn a_repository_dispatch_has_limits() {
    let github = GitHub::start();
    let api = Client::repo(&github).meant_to_fail();
    let keys = |count| (0..count).map(|n| (format!("k{n}"), json!(n))).collect::<Map<_, _>>();
    for (length, payload, status) in [
        (100, json!(keys(10)), 204),
        (101, json!({}), 422),
        (0, json!({}), 422),
        (1, json!(keys(11)), 422),
        (1, json!({"big": "x".repeat(65_536)}), 422),
        (1, json!([]), 422),
    ] {
        let body = json!({"event_type": "e".repeat(length), "client_payload": payload});
        api.post("/dispatches", body).is(status);
    }
    assert_eq!(github.dispatches().len(), 1);
}

#[test]
fn a_workflow_dispatch_is_checked_against_the_file() {
    let github = GitHub::start();
    let (repo, api) = (github.repo(REPO), Client::repo(&github));
    repo.add_workflow("daily.yml", DAILY);
    repo.add_workflow("push.yml", "on: push");
    let send = |file, body| api.post(&format!("/actions/workflows/{file}/dispatches"), body);
    let good = json!({"ref": "main", "inputs": {"slot": "S"}, "return_run_details": true});

    send("absent.yml", good.clone()).is(404);
    send("push.yml", good.clone()).refuses(422, "does not have");
    send("daily.yml", json!({"ref": "nope"})).refuses(422, "No ref found for: nope");
    send("daily.yml", json!({"ref": "main"})).refuses(422, "Required input 'slot'");
    send("daily.yml", json!({"ref": "main", "inputs": {"x": "1"}})).refuses(422, "Unexpected");
    let id = send("daily.yml", good.clone()).is(200).body["workflow_run_id"].clone();
    assert_eq!(api.get(&format!("/actions/runs/{id}")).body["display_title"], "by hand, S");
    repo.set_workflow_state("daily.yml", "disabled_manually");
    send("daily.yml", good).refuses(422, "disabled workflow");
}

#[test]
fn the_hook_gets_the_event_file_that_github_would_write() {
    let github = GitHub::start();
    github.repo(REPO).add_workflow("daily.yml", DAILY);
    let (send, events) = mpsc::channel::<Value>();
    github.on_dispatch(move |repo, dispatch| {
        let job = repo.job(dispatch);
        let file = std::fs::read(&job.variables()["GITHUB_EVENT_PATH"]).unwrap();
        send.send(serde_json::from_slice(&file).unwrap()).unwrap();
        repo.finish_run(dispatch.runs[0], "success");
    });
    let api = Client::repo(&github);
    api.dispatch().unwrap().is(204);
    let event = events.recv().unwrap();
    assert_eq!(
        (&event["action"], &event["repository"]["full_name"]),
        (&json!("daily"), &json!(REPO))
    );

    let body = json!({"ref": "main", "inputs": {"slot": "S"}});
    api.post("/actions/workflows/daily.yml/dispatches", body).is(204);
    assert_eq!(events.recv().unwrap()["inputs"], json!({"slot": "S", "dry_run": "false"}));
    github.settle();
    assert_eq!(api.get("/actions/runs?status=success").body["total_count"], 2);
}

#[test]
fn runs_come_newest_first_in_linked_pages() {
    let github = GitHub::start();
    let (repo, api) = (github.repo(REPO), Client::repo(&github));
    repo.add_workflow("daily.yml", DAILY);
    let start: shared::time::Timestamp = "2026-07-01T12:00:00Z".parse().unwrap();
    for day in [2, 0, 1] {
        let run = Run::new("daily.yml", "schedule", start + TimeDelta::days(day));
        repo.add_run(run.titled(&day.to_string()));
    }
    let first = api.get("/actions/workflows/daily.yml/runs?per_page=2");
    assert_eq!(first.body["workflow_runs"][0]["display_title"], "2");
    assert!(first.header("link").contains(r#"runs?per_page=2&page=2>; rel="next""#));
    let last = api.get("/actions/workflows/daily.yml/runs?per_page=2&page=2");
    assert_eq!(last.body["workflow_runs"][0]["display_title"], "0");
    assert!(!last.header("link").contains("next"));
    assert_eq!(api.get("/actions/runs?created=%3E%3D2026-07-02").body["total_count"], 2);
}
