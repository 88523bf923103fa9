//! The stand-in as a program.

use dispatch_tests::{Sandbox, wait_for};
use serde_json::{Value, json};

use crate::standin::actions::DAILY;
use crate::standin::client::{BATCH, Client};

#[test]
fn a_script_can_steer_and_inspect_it() {
    let sandbox = Sandbox::new();
    sandbox.write("workflows/daily.yml", DAILY);
    let _standin = sandbox
        .command(env!("CARGO_BIN_EXE_standin"))
        .args(["--url-file", "url", "--workflows", "workflows", "--log", "log.jsonl"])
        .args(["--on-dispatch", "echo $GITHUB_EVENT_NAME >>jobs; exit 1"])
        .spawn();
    let url = wait_for("the URL", || sandbox.lines("url").pop());
    let api = Client::at(format!("{url}{BATCH}")).header("user-agent", "test").token("test-token");
    let control = Client::at(format!("{url}/_standin"));

    control.post("/faults", json!({"effect": "typo"})).is(400);
    control
        .post("/faults", json!({"effect": "status", "status": 401, "path": "/dispatches"}))
        .is(204);
    api.dispatch().unwrap().is(401);
    control.send("DELETE", "/faults", Value::Null).is(204);
    api.dispatch().unwrap().is(204);
    api.post("/dispatches", json!({"event_type": "unheard"})).is(204);
    control.post("/settle", Value::Null).is(204);

    assert_eq!(sandbox.lines("jobs"), ["repository_dispatch"]);
    assert_eq!(control.get("/runs").body[0]["conclusion"], "failure");
    assert!(control.get("/dispatches").body[1]["epoch"].is_f64());
    assert_eq!(control.get("/file?branch=main&path=.github/workflows/daily.yml").body, DAILY);
    let count = || control.send("DELETE", "/requests?token=test-token", Value::Null).body;
    assert_eq!([&count()["rest"], &count()["rest"]], [3, 0]);
    control.post("/hook/ops", json!({"summary": "late"})).is(200);
    assert_eq!(control.get("/messages").body[0]["body"]["summary"], "late");

    let forged = |line: &String| line.contains(r#""fault":true"#);
    assert_eq!(
        sandbox.lines("log.jsonl").iter().map(forged).collect::<Vec<_>>(),
        [true, false, false]
    );
    assert!(!sandbox.read("log.jsonl").contains("test-token"));
}
