//! This checkout's files, and GitHub's sample events.

use std::fs;
use std::path::Path;

use dispatch_tests::{GitHub, Job, Sandbox};
use serde_json::Value;
use shared::time::{Timestamp, parse_instant};

pub(crate) const RECORD: (&str, &str) = ("runner-state", "daily.prod.json");

pub(crate) fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub(crate) fn at(instant: &str) -> Timestamp {
    parse_instant(instant).unwrap()
}

/// Copies files and folders of this checkout to the same places in the sandbox.
pub(crate) fn copy(sandbox: &Sandbox, paths: &[&str]) {
    for path in paths {
        let copy = sandbox.path(path);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        sandbox.command("cp").arg("-R").arg(checkout().join(path)).arg(copy).run().exits(0);
    }
}

/// A repository with `./runner`, and a report that outlives act's copy of it.
pub(crate) fn with_action() -> Sandbox {
    let sandbox = Sandbox::new();
    copy(&sandbox, &["Cargo.toml", "runner/action.yml", "runner/action-install.sh"]);
    let report = sandbox.path("report.csv").display().to_string();
    sandbox.with_env("REPORT", report)
}

/// One of GitHub's sample events.
pub(crate) fn sample(event: &str) -> Value {
    let path = crate::reference::data(&format!("github/events/{event}.json"));
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

pub(crate) fn on(github: &GitHub, run_id: u64, job: Job) -> Job {
    job.api(&github.url()).run_id(run_id)
}
