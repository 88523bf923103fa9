//! `runner init`: the configuration and the three workflows, and the job that matches them.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Context;
use chrono::TimeDelta;
use regex::Regex;
use serde::Serialize;
use shared::cli::Stop;
use shared::github::Repo;
use shared::schedule::{Cron, Schedule};
use shared::slot::check_name;
use shared::time::Timestamp;
use shared::zone::Zone;

use crate::config::{Config, DEFAULT_PATH};

const CONFIG: &str = include_str!("../templates/runner.toml");
const JOB: &str = include_str!("../templates/job.toml");
/// Each with what follows the batch's name in its file's name.
const WORKFLOWS: [(&str, &str); 3] = [
    ("", include_str!("../templates/batch.yml")),
    ("-watchdog", include_str!("../templates/watchdog.yml")),
    ("-check", include_str!("../templates/check.yml")),
];
const CHECKOUT_STEP: &str = include_str!("../templates/parts/checkout.yml");
const ACTION_STEP: &str = include_str!("../templates/parts/install.yml");
const PATH_STEP: &str = include_str!("../templates/parts/path.yml");
const SCHEDULE: &str = include_str!("../templates/parts/schedule.yml");

/// GitHub's `schedule` takes no line that fires more often.
const SHORTEST_INTERVAL: TimeDelta = TimeDelta::minutes(5);

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The name of the batch, of its workflow files and of the relay's job
    #[arg(long, value_name = "NAME", default_value = "daily", value_parser = name)]
    batch: String,
    /// The dispatch type that starts it; if repeated, the relay's job sends the first [default: NAME-scheduled]
    #[arg(long, value_name = "TYPE", value_parser = name)]
    event_type: Vec<String>,
    /// A five-field cron line
    #[arg(long, value_name = "CRON", default_value = "15 21 * * *")]
    schedule: Cron,
    /// The zone that the schedule is read in
    #[arg(long, value_name = "ZONE", default_value = "UTC")]
    timezone: Zone,
    /// Skip weekends and this country's holidays
    #[arg(long, value_name = "COUNTRY")]
    calendar: Option<String>,
    /// The batch's command
    #[arg(long, value_name = "COMMAND", default_value = r#"echo "working on $BATCH_DATE""#)]
    run: String,
    /// The action that installs the runner, as OWNER/REPO/runner@COMMIT or ./FOLDER [default: none; it must be on PATH]
    #[arg(long, value_name = "REFERENCE", value_parser = action)]
    action: Option<String>,
    /// The checksum of the release archive for the action to fetch [default: none; it builds from source]
    #[arg(long, value_name = "HEX", requires = "action", value_parser = checksum)]
    sha256: Option<String>,
    /// Leave out the fallback on GitHub's own `schedule`, as a public repository should
    #[arg(long)]
    no_schedule: bool,
    /// This repository, for the relay's job
    #[arg(long, value_name = "OWNER/NAME", default_value = "OWNER/NAME")]
    repo: Repo,
}

#[derive(Serialize)]
pub(crate) struct Outcome {
    pub(crate) written: Vec<String>,
    pub(crate) job_toml: String,
    pub(crate) notes: Vec<String>,
}

pub(crate) fn write(args: &Args, path: &Path, now: Timestamp) -> anyhow::Result<Outcome> {
    let path = plain_path(path)?;
    let config = args.fill(CONFIG, path);
    let file = Config::parse(&config)
        .map_err(|stop| Stop::bad_input(format!("these flags make no valid file: {stop}")))?;
    let mut files = vec![(path.to_owned(), config)];
    files.extend(WORKFLOWS.map(|(suffix, template)| {
        (format!(".github/workflows/{}{suffix}.yml", args.batch), args.fill(template, path))
    }));
    write_new(&files)?;

    let written = files.into_iter().map(|(path, _)| path).collect();
    let dropped = file.batches.iter().filter_map(|batch| batch.dropped_slot_warning(now));
    let dropped = dropped.map(|it| format!("Warning: {it}. Add it to the batch and to the job."));
    let notes = args.notes().into_iter().map(str::to_owned).chain(dropped).collect();
    Ok(Outcome { written, job_toml: args.fill(JOB, path), notes })
}

impl Args {
    fn fill(&self, template: &str, config: &str) -> String {
        let batch = &self.batch;
        let mut types: Vec<String> = self.event_type.iter().map(quoted).collect();
        types.extend(types.is_empty().then(|| quoted(&format!("{batch}-scheduled"))));
        let list = format!("[{}]", types.join(", "));
        let calendar = self.calendar.as_ref().map_or_else(
            || format!("{:39}# skip weekends and this country's holidays", r#"# calendar = "JP""#),
            |country| format!("calendar = {}", quoted(&country.to_ascii_uppercase())),
        );
        let option = if config == DEFAULT_PATH { "" } else { &format!(" --config={config}") };
        // The parts come first, as they have blanks of their own, and free text comes last.
        let blanks = [
            ("@PREPARE@\n", format!("{CHECKOUT_STEP}\n{}", self.install_step())),
            ("@SCHEDULE@\n", self.fallback()),
            ("@BATCH@", batch.clone()),
            ("@KEY@", if batch.contains('.') { quoted(batch) } else { batch.clone() }),
            ("@EVENT_TYPE@", types[0].clone()),
            ("@ONE_OR_ALL_TYPES@", if types.len() == 1 { &types[0] } else { &list }.clone()),
            ("@ALL_TYPES@", list),
            ("@CRON@", quoted(&self.schedule)),
            ("@TIMEZONE@", quoted(&self.timezone)),
            ("@REPO@", quoted(&self.repo)),
            ("@CONFIG@", option.to_owned()),
            ("@CALENDAR@", calendar),
            ("@RUN@", quoted(&self.run)),
        ];
        blanks.iter().fold(template.to_owned(), |text, (blank, value)| text.replace(blank, value))
    }

    fn install_step(&self) -> String {
        let Some(action) = &self.action else { return PATH_STEP.to_owned() };
        let pin = self.sha256.as_ref().map(|sum| format!("          sha256: \"{sum}\"\n"));
        ACTION_STEP.replace("@ACTION@", action) + &pin.unwrap_or_default()
    }

    fn fallback(&self) -> String {
        if self.no_schedule || !github_takes(&self.schedule) {
            String::new()
        } else if self.timezone == Zone::UTC {
            SCHEDULE.to_owned()
        } else {
            format!("{SCHEDULE}      timezone: @TIMEZONE@\n")
        }
    }

    fn notes(&self) -> Vec<&'static str> {
        let remote = self.action.as_deref().and_then(|action| action.split_once('@'));
        let notes = [
            (
                self.action.is_none(),
                "The workflows take `runner` from PATH, and GitHub's own machines have none. For \
                 those, change each \"Find runner\" step as its comment shows, or start again with \
                 --action OWNER/REPO/runner@COMMIT.",
            ),
            (
                remote.is_some_and(|(_, version)| !is_hex(version, 40)),
                "A tag or a branch can be moved: name the action by its commit.",
            ),
            (
                self.action.is_some() && self.sha256.is_none(),
                "Each job builds the runner, which takes minutes. To fetch a release instead, give \
                 the action the archive's checksum as `sha256`.",
            ),
            (
                !self.no_schedule && !github_takes(&self.schedule),
                "GitHub's `schedule` does not take this cron line, so the workflow has no fallback.",
            ),
        ];
        notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
    }
}

/// Whether the line keeps to POSIX cron, which has no `L`, `W`, `#` or `?`, and no weekday 7.
fn github_takes(cron: &Cron) -> bool {
    const NAMES: &str =
        "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|sun|mon|tue|wed|thu|fri|sat";
    matches(&format!(r"(?i)^([0-9*,/ -]|{NAMES})+ ([0-6*,/-]|{NAMES})+$"), cron.as_str())
        && Schedule::every_day(cron.clone(), Zone::UTC).shortest_gap() >= SHORTEST_INTERVAL
}

/// Writes all of the files or, if any is there already, none.
fn write_new(files: &[(String, String)]) -> anyhow::Result<()> {
    let paths = files.iter().map(|(path, _)| path.as_str());
    let taken: Vec<&str> = paths.filter(|path| fs::symlink_metadata(path).is_ok()).collect();
    if !taken.is_empty() {
        Err(Stop::bad_input(format!(
            "nothing was written, as these exist already: {}; run `runner init` in an empty \
             folder, and copy what you need",
            taken.join(", ")
        )))?;
    }
    files.iter().try_for_each(|(path, text)| {
        let folder = Path::new(path).parent().map_or(Ok(()), fs::create_dir_all);
        folder
            .and_then(|()| fs::File::create_new(path)?.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {path}"))
    })
}

/// A TOML string. For the plain values that go into workflows, it is a YAML string too.
fn quoted(value: &impl ToString) -> String {
    toml::Value::from(value.to_string()).to_string()
}

/// The workflows' scripts name the file, so it must mean the same to YAML and to a shell.
fn plain_path(path: &Path) -> Result<&str, Stop> {
    path.to_str().filter(|path| matches(r"^[\w./-]+$", path)).ok_or_else(|| {
        Stop::bad_input("--config: for `init`, use only letters, digits, `.`, `_`, `-` and `/`")
    })
}

fn name(text: &str) -> Result<String, String> {
    check_name(text).map(|()| text.to_owned())
}

fn action(text: &str) -> Result<String, &'static str> {
    matches(r"^(\./[\w./-]+|\w[\w-]*/[\w.-]+/[\w./-]+@[\w./-]+)$", text)
        .then(|| text.to_owned())
        .ok_or("write OWNER/REPO/runner@COMMIT, or ./FOLDER for a copy in this repository")
}

fn checksum(text: &str) -> Result<String, &'static str> {
    is_hex(text, 64)
        .then(|| text.to_ascii_lowercase())
        .ok_or("write the 64 hex digits from the release's SHA256SUMS")
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn matches(pattern: &str, text: &str) -> bool {
    Regex::new(pattern).expect("the patterns are fixed").is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_that_github_takes_become_a_fallback() {
        for (line, taken) in [
            ("15 21 * * *", true),
            ("*/5 9-17 * JUL WED", true),
            ("@daily", true),
            ("0 7 17 * 1-5", true),
            ("0 9 L * *", false),
            ("0 9 15W * *", false),
            ("0 9 * * 5#2", false),
            ("0 9 * * 7", false),
            ("*/2 * * * *", false),
        ] {
            assert_eq!(github_takes(&line.parse().unwrap()), taken, "{line}");
        }
    }
}
