//! `runner check`: every mistake in the configuration, each with its line.

use serde::Serialize;
use shared::calendar::Summary;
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
    holiday_files: &'a [Summary],
}

pub(super) fn run(global: &Global) -> anyhow::Result<Exit> {
    let path = global.config_path();
    let now = Clock::new(global.now).now();
    let (config, problems) = Config::check(path, now)?;
    let holiday_files = &config.calendars.summaries(now.date_naive());
    let batches: Vec<&str> = config.file.batches.iter().map(|batch| batch.name.as_str()).collect();
    if global.json {
        print_json(&Findings {
            ok: !problems.has_errors(),
            batches,
            problems: &problems,
            holiday_files,
        })?;
    } else {
        problems.warnings().for_each(|warning| say!("warning: {warning}"));
        holiday_files.iter().for_each(|summary| say!("{summary}"));
        if !problems.has_errors() {
            say!("{} is valid; batches: {}", path.display(), batches.join(", "));
        }
    }
    problems.check()?;
    Ok(Exit::Done)
}
