use dispatch_tests::Fault;
use serde_json::{Value, json};

use crate::relay::world::{World, assert_has};

#[test]
fn a_slot_is_shown_from_its_sending_to_its_repair() {
    let world = World::of_three_tasks("");
    world.fail_monday();
    let shown = world.relay("show daily", "13 13:00").run().exits(0).both();
    let run = format!("/actions/runs/{}", world.repo().runs()[0].id);
    assert_has(
        &shown,
        &["21:15:20", "`load` failed", &run, "Next: relay recover daily 2026-07-13"],
    );

    world.recover("--yes", "13 13:00").exits(0);
    world.work("13 13:01").exits(0);
    // No pass has seen the end.
    let detail = world.relay("show daily 2026-07-13 --json", "13 13:02").run().exits(0).json();
    let column = |list: &str, key: &str| -> Value {
        detail[list].as_array().unwrap().iter().map(|it| it[key].clone()).collect()
    };
    let events = ["due", "sent", "started", "task_failed", "steered", "resumed", "ended"];
    assert_eq!(column("timeline", "event"), json!(events));
    assert_eq!(column("tasks", "state"), json!(["succeeded", "succeeded", "succeeded"]));
    assert_eq!((&detail["status"], &detail["next"]), (&json!("succeeded"), &Value::Null));
}

#[test]
fn without_github_the_ledger_is_shown_and_nothing_is_recovered() {
    let world = World::of_three_tasks("");
    world.fail_monday();
    world.github.fail(Fault::status(500).on("GET", ""));
    world.relay("show daily", "13 13:00").run().exits(0).stdout_has("failed").stderr_has("500");
    world.recover("--yes", "13 13:00").exits(1).stderr_has("cannot read the record");
    assert_eq!(world.posts(), 1);
}
