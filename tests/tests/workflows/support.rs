//! This checkout's files, and GitHub's sample events.

use std::path::{Path, PathBuf};
use std::{env, fs};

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

/// One of GitHub's sample events, or `None`, with a word of why, where they are absent.
pub(crate) fn sample(event: &str) -> Option<Value> {
    let beside = || checkout().join("../shared");
    let reference = env::var_os("REFERENCE_DIR").map_or_else(beside, PathBuf::from);
    let path = reference.join(format!("data/github/events/{event}.json"));
    let text = fs::read_to_string(&path);
    let text = text.inspect_err(|why| eprintln!("skipped: {}: {why}", path.display())).ok()?;
    Some(serde_json::from_str(&text).unwrap())
}

pub(crate) fn on(github: &GitHub, run_id: u64, job: Job) -> Job {
    job.api(&github.url()).run_id(run_id)
}
