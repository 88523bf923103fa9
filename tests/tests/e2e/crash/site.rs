//! A relay with hourly jobs that nothing guards, and what can be seen of it from outside.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use dispatch_tests::{Cmd, GitHub, REPO, Sandbox, Sink, TOKEN};
use serde_json::Value;
use shared::slot::Slot;
use shared::time::{Timestamp, iso};

/// Several, so that one kill can find one slot answered and another under way.
pub(crate) const JOBS: [&str; 3] = ["bills", "pay", "stock"];

pub(crate) fn slot(round: i64) -> Timestamp {
    "2026-07-13T00:00:00Z".parse::<Timestamp>().unwrap() + TimeDelta::hours(round)
}

pub(crate) fn slot_ids(round: i64) -> [String; JOBS.len()] {
    JOBS.map(|job| Slot::new(job, slot(round)).to_string())
}

pub(crate) struct Site {
    pub(crate) github: GitHub,
    hook: Sink,
    sandbox: Sandbox,
}

impl Site {
    pub(crate) fn start() -> Self {
        let (github, hook) = (GitHub::start(), Sink::start());
        let sandbox = Sandbox::new().with_env("GITHUB_TOKEN", TOKEN);
        // The days run out with the test, so that its last pass has only reminders to send.
        let jobs = JOBS.map(|job| {
            format!(
                "[jobs.{job}]\nrepo = '{REPO}'\nevent_type = '{job}'\nguard = 'none'\n\
                 schedule = '0 * 13,14 7 *'\ncatch_up = '30m'\n"
            )
        });
        let (api, alerts, jobs) = (github.url(), hook.url(), jobs.concat());
        sandbox.write(
            "relay.toml",
            format!(
                "timezone = 'UTC'\n[github]\napi_url = '{api}'\n\
                 [alerts.hook]\nkind = 'webhook'\nurl = '{alerts}'\n{jobs}"
            ),
        );
        Self { github, hook, sandbox }
    }

    pub(crate) fn tick(&self, now: Timestamp) -> Cmd {
        self.sandbox.relay(["tick", "--now", &iso(now)])
    }

    /// The slot of each dispatch that reached GitHub, answered or not.
    pub(crate) fn requests(&self) -> Vec<String> {
        let requests = self.github.requests_to("POST", "/dispatches");
        requests.iter().map(|request| slot_of(&request.json()["client_payload"])).collect()
    }

    pub(crate) fn taken(&self) -> BTreeSet<String> {
        self.github.dispatches().iter().map(|dispatch| slot_of(&dispatch.payload)).collect()
    }

    pub(crate) fn alerts(&self) -> Alerts {
        Alerts(self.hook.messages())
    }

    pub(crate) fn integrity(&self) -> String {
        let ledger = rusqlite::Connection::open(self.sandbox.path("relay.db")).unwrap();
        ledger.query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap()
    }
}

fn slot_of(payload: &Value) -> String {
    payload["relay"]["slot"].as_str().unwrap().to_owned()
}

pub(crate) struct Alerts(Vec<Value>);

impl Alerts {
    /// Whether one has this very id. No trouble here lasts long enough to be told as a range.
    pub(crate) fn name(&self, id: &str) -> bool {
        self.0.iter().any(|alert| alert["slots"].as_array().unwrap().iter().any(|slot| slot == id))
    }
}
