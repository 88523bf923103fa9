use dispatch_tests::{TOKEN, Token};

use crate::relay::world::{SLOT, World};

#[test]
fn the_log_is_that_of_the_failed_job_or_else_of_all() {
    let world = World::of_three_tasks("");
    world.relay("logs daily", "13 12:15").run().exits(1).stderr_has("no run");
    world.fail_monday();
    let id = world.repo().runs()[0].id;
    world.repo().update_run(id, |run| {
        let failed = run.with_job("b", "failure", "\x1b[31mdisk full\x1b[0m\x07\n売上");
        failed.with_job("a", "success", "all fine").with_job("c", "skipped", "")
    });
    let logs = world.relay("logs daily", "13 13:00").run().exits(0).stdout_has("Z disk full\n");
    logs.stdout_has("売上").never_says("all fine").never_says("signed-secret").never_says("\x1b");

    world.repo().update_run(id, |run| run.with_job("b", "success", "done"));
    let logs = world.relay("logs daily 2026-07-13 --json", "13 13:00").run().exits(0).json();
    let names: Vec<_> = logs["jobs"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["a", "b"]);

    world.github.add_token(Token::new(TOKEN).write("contents"));
    world.relay("logs daily", "13 13:00").run().exits(3).stderr_has("Actions: read");
}

#[test]
fn a_run_is_cancelled_only_with_yes_and_the_history_says_why() {
    let world = World::of_three_tasks("");
    world.tick("13 12:15").exits(0);
    world.start_queued("13 12:15:20");
    let cancel = |flags: &str| world.relay(&format!("cancel daily {flags}"), "13 12:20").run();
    cancel("2026-07-13").exits(0).stdout_has("running").stdout_has("add --yes");
    world.github.add_token(Token::new(TOKEN).write("contents").read("actions"));
    cancel("--yes").exits(3).stdout_has("Actions: write");
    assert!(!world.repo().runs()[0].is_cancelling);

    world.github.add_token(Token::all(TOKEN));
    cancel("--yes --reason stuck").exits(0).stdout_has("GitHub is cancelling it");
    assert!(world.repo().runs()[0].is_cancelling);
    cancel("--yes --force").exits(0);
    cancel("--yes").exits(0).stdout_has("no run under way");
    world.sandbox.relay(["history"]).run().stdout_has(&format!("{SLOT}: stuck"));
    world.tick("13 12:21").exits(0);
    assert_eq!(world.statuses(), ["cancelled"]);
}
