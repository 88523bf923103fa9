//! Steering never overlaps or repeats a run.

use dispatch_tests::REPO;
use serde_json::json;

use crate::status::{DAILY, Relay};

#[test]
fn no_backfill_slot_leaves_while_an_earlier_one_is_running() {
    let relay = Relay::new(&format!("{DAILY}guard = 'claim'\nfollow = {{ batch = 'daily' }}"));
    let at = "2026-07-13T12:15:00Z";
    let claim = json!({
        "slot": format!("daily@{at}"), "date": "2026-07-13", "state": "running", "claimed_at": at,
        "holder": {
            "run_id": "1", "attempt": 1, "token": "t", "writes": 1, "started_at": at,
            "expires_at": "2026-07-16T00:00:00Z",
        },
    });
    let record = json!({
        "version": 1, "batch": "daily", "environment": "prod", "revision": 1, "created_at": at,
        "claims": [claim],
    });
    relay.github.repo(REPO).put_file("runner-state", "daily.prod.json", record.to_string());

    let backfill = relay.at("15T00:00", "backfill daily --from 2026-07-13 --to 2026-07-14 --yes");
    backfill.run().exits(1).stdout_has("wait: ").stdout_has("claimed and running");
    assert!(relay.github.dispatches().is_empty());
}

#[test]
fn a_rewind_remembers_that_today_has_had_its_slot() {
    let relay = Relay::new(DAILY);
    relay.at("13T12:15", "tick").run().exits(0);
    relay.at("15T12:15", "tick").run().exits(0);
    relay.at("13T12:30", "resume daily --rewind").run().exits(0);
    relay.configure(&DAILY.replace("15 21", "0 22"));
    relay.at("13T13:00", "tick").run().exits(0).stdout_has("already has a slot");
    assert_eq!(relay.github.dispatches().len(), 2);
}
