//! `runner check`: every mistake in the configuration, each with its line.

use serde::Serialize;
use shared::cli::{Exit, print_json};
use shared::config::Problems;
use shared::say;
use shared::time::Clock;

use crate::config::Config;
use crate::options::Global;

#[derive(Serialize)]
struct Findings<'a> {
    ok: bool,
    batches: Vec<&'a str>,
    problems: &'a Problems,
}

pub(super) fn run(global: &Global) -> anyhow::Result<Exit> {
    let path = global.config_path();
    let (config, problems) = Config::check(path, Clock::new(global.now).now())?;
    let batches: Vec<&str> = config.file.batches.iter().map(|batch| batch.name.as_str()).collect();
    if global.json {
        print_json(&Findings { ok: !problems.has_errors(), batches, problems: &problems })?;
    } else {
        problems.warnings().for_each(|warning| say!("warning: {warning}"));
        if !problems.has_errors() {
            say!("{} is valid; batches: {}", path.display(), batches.join(", "));
        }
    }
    problems.check()?;
    Ok(Exit::Done)
}
