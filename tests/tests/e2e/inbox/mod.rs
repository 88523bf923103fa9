//! `relay inbox`, as collectors and batches use it. The rules have their tests beside the store.

mod commands;
mod file;
mod input;
mod server;

use dispatch_tests::{Cmd, Sandbox};
use serde_json::{Value, json};

/// A folder with an inbox's configuration, and no job or GitHub token.
struct Inbox(Sandbox);

impl Inbox {
    fn new() -> Self {
        Self::with_config("")
    }

    fn with_config(config: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("relay.toml", config);
        Self(sandbox)
    }

    /// `relay inbox`, then `words` split at spaces.
    fn command(&self, words: &str) -> Cmd {
        self.0.relay(["inbox"]).args(words.split(' '))
    }

    fn json(&self, words: &str) -> Value {
        self.command(words).arg("--json").run().exits(0).json()
    }

    fn add(&self, request: &str) -> Value {
        self.command("add - --json").stdin(request).run().exits(0).json()
    }

    fn lines(&self, words: &str) -> Vec<Value> {
        let stdout = self.command(words).run().exits(0).stdout;
        stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// A request of one fetch, at a time of day (UTC) on 2026-07-13.
fn request(time: &str, status: &str, rows: impl IntoIterator<Item = Value>) -> String {
    let fetch = json!({
        "key": { "target": "A1", "grade": "new" },
        "fetched_at": format!("2026-07-13T{time}:00Z"),
        "status": status,
        "rows": Vec::from_iter(rows),
    });
    json!({ "fetches": [fetch] }).to_string()
}

fn row(when: &str, price: u32) -> Value {
    json!({ "when": when, "values": { "price": price } })
}

fn counts(answer: &Value) -> [u64; 5] {
    ["received", "added", "duplicate", "old", "unreadable"]
        .map(|name| answer[name].as_u64().unwrap())
}
