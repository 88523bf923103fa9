//! What the first release wrote and promised keeps working. See `fixtures/README.md`.

mod answers;
mod compare;
mod interface;
mod next_pass;
mod next_run;
pub(crate) mod record_shape;
mod routes;

use std::fs;
use std::path::{Path, PathBuf};

use dispatch_tests::{Cmd, GitHub, Job, Output, REPO, Repo, Run, Sandbox, Sink, TOKEN};
use serde_json::{Value, json};

/// When the fixtures were saved, a minute after a pass was killed.
const FROZEN: &str = "2026-07-21T12:18:00Z";
/// By now every open slot has something to do.
const NEXT_PASS: &str = "2026-07-21T12:30:00Z";
const BRANCH: &str = "runner-state";

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/released/fixtures")
}

fn fixture(name: &str) -> String {
    fs::read_to_string(fixtures().join(name)).unwrap()
}

/// The name and text of each file in a folder of fixtures.
fn fixtures_in(folder: &str) -> impl Iterator<Item = (String, String)> {
    fs::read_dir(fixtures().join(folder)).unwrap().map(|entry| {
        let entry = entry.unwrap();
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())
    })
}

/// Everything as the release left it, with today's programs installed.
struct Upgraded {
    github: GitHub,
    /// The channel that has had every alert.
    working: Sink,
    /// The channel for which alerts wait. It is up again.
    down: Sink,
    sandbox: Sandbox,
}

impl Upgraded {
    fn new() -> Self {
        let (github, working, down) = (GitHub::start(), Sink::start(), Sink::start());
        let sandbox = Sandbox::new()
            .with_env("GITHUB_TOKEN", TOKEN)
            .with_env("GITHUB_API_URL", github.url())
            .with_env("GITHUB_REPOSITORY", REPO)
            .with_env("WORKING_URL", working.url())
            .with_env("DOWN_URL", down.url());
        let site = Self { github, working, down, sandbox };
        site.restore_files();
        site.restore_github();
        site
    }

    fn restore_files(&self) {
        self.sandbox.write("relay.toml", self.text("relay.toml"));
        self.sandbox.write(".github/runner.toml", fixture("runner.toml"));
        self.sandbox.write("relay.db.d/last-pass", fixture("last-pass").trim());
        for (file, dump) in [("relay.db", "ledger.sql"), ("inbox.db", "inbox.sql")] {
            let database = rusqlite::Connection::open(self.sandbox.path(file)).unwrap();
            // A dump fills its tables in the order of their names.
            database.pragma_update(None, "foreign_keys", false).unwrap();
            database.execute_batch(&self.text(dump)).unwrap();
        }
    }

    fn restore_github(&self) {
        for name in ["refusing", "failing", "limited", "hanging"] {
            let repo = self.github.repo(&format!("acme/{name}"));
            repo.add_workflow("quick.yml", &fixture("workflows/quick.yml"));
        }
        let repo = self.repo();
        fixtures_in("workflows").for_each(|(name, text)| repo.add_workflow(&name, &text));
        fixtures_in("records").for_each(|(name, text)| repo.put_file(BRANCH, &name, text));
        for run in self.json("runs.json").as_array().unwrap() {
            let text = |key: &str| run[key].as_str().unwrap();
            let time = |key| text(key).parse().unwrap();
            repo.add_run(Run {
                id: run["id"].as_u64().unwrap(),
                status: text("status").to_owned(),
                conclusion: run["conclusion"].as_str().map(str::to_owned),
                started_at: time("started_at"),
                updated_at: time("updated_at"),
                ..Run::new(text("workflow"), text("event"), time("created_at"))
                    .titled(text("display_title"))
            });
        }
        self.github.set_now(FROZEN.parse().unwrap());
    }

    /// A fixture, with this stand-in's address.
    fn text(&self, name: &str) -> String {
        fixture(name).replace("API_URL", &self.github.url())
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    fn repo(&self) -> Repo {
        self.github.repo(REPO)
    }

    fn command(&self, line: &str) -> Cmd {
        command(&self.sandbox, line)
    }

    fn at(&self, now: &str, line: &str) -> Cmd {
        self.github.set_now(now.parse().unwrap());
        self.command(line).args(["--now", now])
    }

    /// `runner WORDS`, as a step of `job`.
    fn step(&self, now: &str, words: &str, job: Job) -> Output {
        self.at(now, &format!("runner {words}")).in_job(&job.api(&self.github.url())).run()
    }
}

/// `line` begins with the program's name, and is split at spaces.
fn command(sandbox: &Sandbox, line: &str) -> Cmd {
    let mut words = line.split(' ');
    match words.next() {
        Some("relay") => sandbox.relay(words),
        Some("runner") => sandbox.runner(words),
        _ => panic!("`{line}` names no program"),
    }
}

/// The dispatch that the released relay sends for a slot.
fn relayed(slot: &str) -> Job {
    Job::repository_dispatch("batch", json!({ "relay": { "slot": slot, "attempt": 1 } }))
}

/// A confirmed recovery in prod.
fn recovery(date: &str, target: &str) -> Job {
    Job::workflow_dispatch(json!({
        "environment": "prod", "confirm_dml": "true",
        "mode": "recovery", "slot": date, "target": target,
    }))
}
