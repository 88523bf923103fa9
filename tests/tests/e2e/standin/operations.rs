//! Every operation once, and the check of those exchanges against GitHub's description.

use std::path::Path;

use dispatch_tests::{APP_ID, GitHub, Output, REPO, Sandbox, Token};
use serde_json::{Value, json};

use crate::standin::actions::DAILY;
use crate::standin::client::{Client, jwt};
use crate::standin::state::{commit, put};

fn tour(github: &GitHub) {
    let (root, api) = (Client::root(github), Client::repo(github));
    github.repo(REPO).add_workflow("daily.yml", DAILY);
    github.install_app(Token::all(""));
    let jwt = jwt(APP_ID, 540);
    let id = api.token(&jwt).get("/installation").is(200).body["id"].clone();
    root.token(&jwt).post(&format!("/app/installations/{id}/access_tokens"), json!({})).is(201);
    root.get("/rate_limit").is(200);

    api.dispatch().unwrap().is(204);
    api.send("PUT", "/actions/workflows/daily.yml/enable", Value::Null).is(204);
    let body = json!({"ref": "main", "inputs": {"slot": "S"}, "return_run_details": true});
    let run = api.post("/actions/workflows/daily.yml/dispatches", body).is(200).body;

    let sha = commit(&api, &[]);
    api.post("/git/refs", json!({"ref": "refs/heads/state", "sha": sha})).is(201);
    api.send("PATCH", "/git/refs/heads/state", json!({"sha": commit(&api, &[&sha])})).is(200);
    put(&api, "{}", None).is(201);

    api.post("/issues", json!({"title": "Failed", "body": "Why", "labels": ["batch"]})).is(201);
    api.post("/issues/1/comments", json!({"body": "Again"})).is(201);
    api.send("PATCH", "/issues/1", json!({"state": "closed"})).is(200);

    for path in [
        "",
        "/actions/runs",
        &format!("/actions/runs/{}", run["workflow_run_id"]),
        "/actions/workflows",
        "/actions/workflows/daily.yml",
        "/actions/workflows/daily.yml/runs?per_page=100",
        "/contents/.github",
        "/contents/.github/workflows",
        "/contents/a/b.json?ref=state",
        "/git/ref/heads/state",
        "/issues?state=all",
    ] {
        api.get(path).is(200);
    }
}

#[test]
fn every_operation_is_served() {
    tour(&GitHub::start());
}

fn check(spec: &Path, log: &str) -> Output {
    let sandbox = Sandbox::new();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/lib/openapi_check.py");
    let command = sandbox.command("python3").arg(script).arg("--every-operation");
    command.arg(spec).arg(sandbox.write("checked.jsonl", log)).run()
}

#[test]
#[ignore = "conformance: needs GitHub's OpenAPI description, and python3 with jsonschema"]
fn conformance_the_stand_in_fits_the_description_and_the_check_can_fail() {
    let spec = crate::reference::data("github/openapi-subset.json");
    let (github, sandbox) = (GitHub::start(), Sandbox::new());
    github.log_to(&sandbox.path("log"));
    tour(&github);
    let log = sandbox.read("log");
    check(&spec, &log).exits(0).stdout_has(" 0 problems");

    let spoiled = [
        ("display_title", "title", "'display_title' is a required property"),
        ("event_type", "type", "'event_type' is a required property"),
        ("per_page=", "page_size=", "unknown parameter page_size"),
        ("/rate_limit", "/limits", "unknown operation"),
        (r#""status":204"#, r#""status":202"#, "202 is not a documented status"),
    ];
    let bad = spoiled.iter().fold(log, |log, (good, bad, _)| log.replace(good, bad));
    let output = check(&spec, &bad).exits(1).stderr_has("rate-limit/get never succeeded");
    for (.., complaint) in spoiled {
        assert!(output.stderr.contains(complaint), "no {complaint:?} in {output}");
    }
}
