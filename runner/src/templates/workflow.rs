//! The text of the generated workflows: how a new one begins, and what its marked parts hold.

use std::path::Path;

use chrono::TimeDelta;
use shared::batch::Batch;
use shared::schedule::CronLines;
use shared::zone::Zone;

use super::install::Install;
use super::marks;
use crate::config::DEFAULT_PATH;

pub(super) const FOLDER: &str = ".github/workflows";
const CHECKOUT_STEP: &str = include_str!("../../templates/parts/checkout.yml");
const INTRODUCTION: &str = include_str!("../../templates/parts/introduction.yml");
/// For the set-up steps, and for the runner to end the tasks and record why.
const TIMEOUT_MARGIN: TimeDelta = TimeDelta::minutes(30);

/// One of the workflows that a configuration has.
#[derive(Clone, Copy)]
pub(super) enum Workflow<'a> {
    Batch(&'a Batch),
    Watchdog,
    Check(&'a [Batch]),
}

/// The configuration file, as the workflows name it.
#[derive(Clone, Copy)]
pub(super) struct ConfigPath<'a>(pub(super) &'a str);

impl ConfigPath<'_> {
    /// The line by which `sync` knows its own files.
    pub(super) fn signature(self) -> String {
        format!("# Written by `runner sync` from {}.", self.0)
    }

    pub(super) fn has_signed(self, text: &str) -> bool {
        let signature = self.signature();
        text.lines().any(|line| line.trim_end() == signature)
    }

    pub(super) fn header(self) -> String {
        format!("{}\n{INTRODUCTION}", self.signature())
    }

    /// Each configuration of a repository has its own watchdog and check.
    fn stem(self) -> String {
        Path::new(self.0).file_stem().unwrap_or_default().display().to_string()
    }

    pub(super) fn fill_in(self, template: &str, name: &str, install: &Install) -> String {
        let option = if self.0 == DEFAULT_PATH { "" } else { &format!(" --config={}", self.0) };
        template
            .replace("ubuntu-latest", &install.runs_on)
            .replace("@BATCH@", name)
            .replace("@CONFIG@", option)
            .replace("@PREPARE@\n", &format!("{CHECKOUT_STEP}\n{}", install.step))
    }

    /// The workflow of a batch with this name, its parts still empty.
    pub(super) fn new_batch_workflow(self, name: &str, install: &Install) -> String {
        self.header() + &self.fill_in(include_str!("../../templates/batch.yml"), name, install)
    }
}

impl Workflow<'_> {
    pub(super) fn file_name(self, config: ConfigPath) -> String {
        match self {
            Self::Batch(batch) => format!("{}.yml", batch.name),
            Self::Watchdog => format!("{}-watchdog.yml", config.stem()),
            Self::Check(_) => format!("{}-check.yml", config.stem()),
        }
    }

    /// A new file, its parts still empty.
    pub(super) fn new_text(self, config: ConfigPath, install: &Install) -> String {
        let template = match self {
            Self::Batch(batch) => return config.new_batch_workflow(&batch.name, install),
            Self::Watchdog => include_str!("../../templates/watchdog.yml"),
            Self::Check(_) => include_str!("../../templates/check.yml"),
        };
        config.header() + &config.fill_in(template, &config.stem(), install)
    }

    pub(super) fn fill_parts(self, text: &str) -> Result<marks::Filled, String> {
        let users_text = marks::outside(text)?;
        marks::fill(text, |part| match (self, part) {
            (Self::Batch(batch), "events") => Some(events(batch)),
            (Self::Batch(batch), "params") => Some(params(batch, &users_text)),
            (Self::Batch(batch), "timeout") => {
                Some(format!("timeout-minutes: {}", (batch.timeout + TIMEOUT_MARGIN).num_minutes()))
            }
            (Self::Check(batches), "batches") => Some(batches.iter().map(expectations).collect()),
            _ => None,
        })
    }
}

/// The lines of the batch's fallback, or why it cannot have one.
pub(super) fn fallback(batch: &Batch) -> Result<CronLines, &'static str> {
    let rule = batch.schedule.as_ref().ok_or("it has no `schedule`")?.rule();
    if !batch.after.is_empty() {
        return Err("a fallback would not wait for `after`");
    }
    if batch.relay_calendar.is_some() {
        return Err("only the relay knows its days off");
    }
    rule.fallback_lines().ok_or("GitHub's `schedule` fires at most every five minutes")
}

fn events(batch: &Batch) -> String {
    let mut text = String::new();
    // With no `types`, the dispatch of any other batch would run this one.
    if !batch.event_types.is_empty() {
        let types = Vec::from_iter(batch.event_types.iter().map(quoted));
        text += &format!("repository_dispatch:\n  types: [{}]\n", types.join(", "));
    }
    if let Some(Ok(lines)) = (batch.fallback == Some(true)).then(|| fallback(batch)) {
        text += "schedule:\n";
        for line in lines.iter() {
            text += &format!("  - cron: {}\n", quoted(line));
            if batch.zone != Zone::UTC {
                text += &format!("    timezone: {}\n", quoted(&batch.zone));
            }
        }
    }
    text
}

/// A field for each param that the user has given none. It has no default, so that a recovery goes
/// on with the slot's own value.
fn params(batch: &Batch, users_text: &str) -> String {
    let above_jobs = users_text.lines().take_while(|line| !line.starts_with("jobs:"));
    let fields = above_jobs.filter_map(|line| line.strip_prefix("      ")?.split_once(':'));
    let fields: Vec<&str> = fields.map(|(key, _)| key.trim_matches(['"', '\''])).collect();
    let field =
        |name| format!("{}:\n  description: A param (optional)\n  type: string\n", quoted(&name));
    batch.params.names().filter(|name| !fields.contains(name)).map(field).collect()
}

fn expectations(batch: &Batch) -> String {
    // With the relay's calendar, a run that names no slot is refused.
    let knows_its_slots = batch.relay_calendar.is_none();
    let functions =
        ["expect_allowlist"].into_iter().chain(knows_its_slots.then_some("expect_runs"));
    functions.map(|function| format!("{function} {}\n", batch.name)).collect()
}

/// A JSON string is a YAML string too.
fn quoted(value: &impl ToString) -> String {
    serde_json::Value::from(value.to_string()).to_string()
}
