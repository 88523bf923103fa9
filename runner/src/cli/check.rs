//! `runner check`: every mistake in the configuration, each with its line.

use serde::Serialize;
use shared::cli::{Exit, print_json};
use shared::config::Problems;
use shared::say;
use shared::time::Clock;

use super::Global;
use crate::config::Config;

#[derive(Serialize)]
struct Findings<'a> {
    ok: bool,
    batches: Vec<&'a str>,
    problems: &'a Problems,
}

pub(super) fn run(global: &Global) -> anyhow::Result<Exit> {
    let path = global.config_path();
    let document = Config::document(path)?;
    let (config, mut problems) = Config::inspect(&document);
    config.calendars.check(&mut problems);
    let (root, _) = document.root();
    let now = Clock::new(global.now).now();
    for batch in &config.batches {
        let calendar = batch.schedule.as_ref().and_then(|schedule| schedule.calendar());
        if let Some(warning) = calendar.and_then(|it| it.coverage_warning(batch.zone.date(now))) {
            let key = format!("batches.{}.calendar", batch.name);
            problems.push(root.problem(&key, warning.en).into_warning());
        }
    }
    if !root.has("alerts") {
        let message = "no [alerts.NAME] is set, so a failure reaches only the log and an Issue";
        problems.push(root.problem("", message).into_warning());
    }
    let batches: Vec<&str> = config.batches.iter().map(|batch| batch.name.as_str()).collect();
    if global.json {
        print_json(&Findings { ok: !problems.has_errors(), batches, problems: &problems })?;
    } else {
        problems.warnings().for_each(|warning| say!("warning: {warning}"));
        if !problems.has_errors() {
            say!("{} is sound; batches: {}", path.display(), batches.join(", "));
        }
    }
    problems.check()?;
    Ok(Exit::Done)
}
