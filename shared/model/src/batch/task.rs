//! A `[[batches.NAME.tasks]]` table, and the order that `needs` puts them in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::config::{Problems, Section};
use crate::secret::SecretSource;
use crate::slot::check_name;
use crate::text::{sanitize, suggest};
use crate::time::{Span, Timestamp, parse_instant};
use chrono::{Datelike, NaiveDate};
use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

/// The `target` that stands for every task that has not succeeded.
pub const ALL_FAILED: &str = "failed";
/// With more, the record could outgrow the 1 MB that GitHub serves.
const MAX_TASKS: usize = 200;
/// A fault that outlasts this many tries needs a person.
const MAX_RETRIES: u32 = 10;
/// Output is searched through a window, which the whole match must fit in.
const MAX_EXPECTED_BYTES: usize = 4096;

/// One command of a batch, which may have up to 200. See also `runner run --help`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// Names the task in the record and in a recovery's `target`.
    pub name: String,
    /// The command: a line for `sh -c`, or a list of arguments.
    ///
    /// Begin a script of several lines with `set -e`. Standard input is empty.
    pub run: Command,
    /// The command for a dry run. Without one, a dry run skips the task.
    pub dry_run: Option<Command>,
    /// Tasks that must have succeeded first.
    #[serde(default)]
    pub needs: Vec<String>,
    /// The working folder.
    pub dir: Option<PathBuf>,
    /// Further variables. `{ env = "NAME" }` also hands over one that tasks do not inherit.
    #[serde(default)]
    pub env: BTreeMap<String, Value>,
    /// The months, 1 to 12, in which the task runs, by the slot's date. The default is all.
    pub months: Option<Vec<u32>>,
    /// The limit for one try. The default is the batch's.
    pub timeout: Option<Span>,
    /// Further tries after a failure: 0 (the default) to 10.
    #[serde(default)]
    pub retries: u32,
    /// The wait before the first retry, doubled for each one after up to 10m. The default is `10s`.
    pub backoff: Option<Span>,
    /// Whether running it twice is harmless. Only then is it repeated when its outcome is unknown.
    #[serde(default)]
    pub idempotent: bool,
    /// Whether its failure goes only into the digest, and leaves the slot a success.
    ///
    /// It still counts if a required task needs it.
    #[serde(default)]
    pub optional: bool,
    /// Text that the task must print to succeed, or `{ regex = "…" }`.
    pub expect_output: Option<Expected>,
    /// The exit code that means "checked, nothing there".
    pub empty_exit: Option<u8>,
    /// Whether the task gets `BATCH_SINCE` and `BATCH_UNTIL`, and a watermark.
    #[serde(default)]
    pub incremental: bool,
    /// Where the first window starts: an instant, a local date, or a length of time before the slot.
    ///
    /// Without it, the first `BATCH_SINCE` is empty.
    pub since: Option<Since>,
    /// Whether the end of its output is kept with a failure. The default is the batch's.
    pub include_output: Option<bool>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write a command as a string, or as a list of strings")]
pub enum Command {
    Shell(String),
    Arguments(Vec<String>),
}

impl Default for Command {
    fn default() -> Self {
        Self::Arguments(Vec::new())
    }
}

impl Command {
    fn is_valid(&self) -> bool {
        let words = match self {
            Self::Shell(line) => std::slice::from_ref(line),
            Self::Arguments(words) => words,
        };
        words.first().is_some_and(|first| !first.trim().is_empty())
            && !words.iter().any(|word| word.contains('\0'))
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write a string, or a table with either `env` or `file`")]
pub enum Value {
    Text(String),
    Number(i64),
    Flag(bool),
    Secret(SecretSource),
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "ExpectedKeys")]
pub struct Expected(#[schemars(with = "ExpectedKeys")] pub Regex);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "write a string, or a table with `regex`")]
enum ExpectedKeys {
    Text(String),
    Pattern { regex: String },
}

impl TryFrom<ExpectedKeys> for Expected {
    type Error = String;

    fn try_from(keys: ExpectedKeys) -> Result<Self, String> {
        let (length, pattern) = match keys {
            ExpectedKeys::Text(text) => (text.len(), regex::escape(&text)),
            ExpectedKeys::Pattern { regex } => (regex.len(), regex),
        };
        if !(1..=MAX_EXPECTED_BYTES).contains(&length) {
            return Err(format!("write 1 to {MAX_EXPECTED_BYTES} bytes"));
        }
        let regex = RegexBuilder::new(&pattern).multi_line(true).crlf(true).build();
        regex.map(Self).map_err(|error| {
            let error = error.to_string();
            format!("this is not a regular expression ({})", error.lines().last().unwrap_or(""))
        })
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "String")]
pub enum Since {
    Instant(Timestamp),
    Date(NaiveDate),
    Before(Span),
}

impl TryFrom<toml::Value> for Since {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let date = parse_instant(&format!("{}T00:00:00Z", text.trim().replace('/', "-")));
        parse_instant(&text)
            .map(Self::Instant)
            .or_else(|_| date.map(|midnight| Self::Date(midnight.date_naive())))
            .or_else(|_| text.parse().map(Self::Before))
            .map_err(|_| {
                "write an instant (2026-07-01T00:00:00+09:00), a date (2026-07-01) or a length \
                 of time (\"1d\")"
            })
    }
}

impl Task {
    pub(super) fn steps() -> Self {
        Self { name: crate::record::STEPS.to_owned(), ..Self::default() }
    }

    pub fn is_due(&self, date: NaiveDate) -> bool {
        self.months.as_ref().is_none_or(|months| months.contains(&date.month()))
    }

    /// What the types alone do not catch, by key.
    fn mistakes(&self) -> Vec<(&'static str, String)> {
        let is_month = |month: &u32| (1..=12).contains(month);
        let bad_months =
            self.months.as_ref().is_some_and(|it| it.is_empty() || !it.iter().all(is_month));
        let bad_dry_run = self.dry_run.as_ref().is_some_and(|command| !command.is_valid());
        let retries = format!("write 0 to {MAX_RETRIES}");
        let checks = [
            (self.name == ALL_FAILED, "name", "a recovery's `target` uses this word; rename it"),
            (!self.run.is_valid(), "run", "write a command"),
            (bad_dry_run, "dry_run", "write a command, or remove the key"),
            (bad_months, "months", "list one or more months, from 1 to 12"),
            (self.retries > MAX_RETRIES, "retries", &retries),
            (self.timeout.is_some_and(|it| it.0.is_zero()), "timeout", "this must be over zero"),
            (self.empty_exit == Some(0), "empty_exit", "0 means success; write 1 to 255"),
            (self.since.is_some() && !self.incremental, "since", "this needs `incremental = true`"),
        ];
        let failed = checks.into_iter().filter(|(failed, ..)| *failed);
        let mut found: Vec<_> = failed.map(|(_, key, message)| (key, message.to_owned())).collect();
        found.extend(check_name(&self.name).err().map(|message| ("name", message)));
        for name in self.env.keys() {
            if name.is_empty() || name.contains(['=', '\0']) || name.starts_with("BATCH_") {
                let name = sanitize(name);
                let message = format!("`{name}` cannot be set; BATCH_ names are the runner's");
                found.push(("env", message));
            }
        }
        found
    }
}

/// The tasks in the file's order, except that each comes after those it needs.
pub(super) fn parse_all(
    sections: &[Section],
    include_output: bool,
    problems: &mut Problems,
) -> Vec<Task> {
    if let Some(extra) = sections.get(MAX_TASKS) {
        problems.push(extra.problem("", format!("a batch holds {MAX_TASKS} tasks; split it")));
        return Vec::new();
    }
    let mut tasks: Vec<(&Section, Task)> = Vec::new();
    for section in sections {
        let Some(mut task) = section.salvage::<Task>(problems) else { continue };
        task.include_output.get_or_insert(include_output);
        for (key, message) in task.mistakes() {
            problems.push(section.problem(key, message));
        }
        if tasks.iter().any(|(_, other)| other.name == task.name) {
            problems.push(section.problem("name", "another task has this name; rename one"));
        }
        if task.incremental && !section.has("since") {
            let message = "without `since`, the first run gets an empty BATCH_SINCE";
            problems.push(section.problem("incremental", message).into_warning());
        }
        tasks.push((section, task));
    }
    // A task that could not be read would be reported again, as a name that nobody has.
    if tasks.len() < sections.len() || !needs_are_known(&tasks, problems) {
        return Vec::new();
    }
    warn_of_optional_needs(&tasks, problems);
    in_order(tasks, problems)
}

fn warn_of_optional_needs(tasks: &[(&Section, Task)], problems: &mut Problems) {
    for (section, task) in tasks.iter().filter(|(_, task)| !task.optional) {
        for (_, need) in tasks.iter().filter(|(_, it)| it.optional && task.needs.contains(&it.name))
        {
            let message = format!(
                "`{}` is optional, but its failure would skip this task and fail the slot; make \
                 both optional, or neither",
                need.name
            );
            problems.push(section.problem("needs", message).into_warning());
        }
    }
}

fn needs_are_known(tasks: &[(&Section, Task)], problems: &mut Problems) -> bool {
    let names = || tasks.iter().map(|(_, task)| task.name.as_str());
    let mut known = true;
    for (section, task) in tasks {
        for need in task.needs.iter().filter(|need| !names().any(|name| name == *need)) {
            let message =
                format!("there is no task `{}`; {}", sanitize(need), suggest(need, names()));
            problems.push(section.problem("needs", message));
            known = false;
        }
    }
    known
}

fn in_order(mut waiting: Vec<(&Section, Task)>, problems: &mut Problems) -> Vec<Task> {
    let mut ordered: Vec<Task> = Vec::new();
    let is_in = |tasks: &[Task], name: &String| tasks.iter().any(|task| task.name == *name);
    while let Some(ready) =
        waiting.iter().position(|(_, task)| task.needs.iter().all(|need| is_in(&ordered, need)))
    {
        ordered.push(waiting.remove(ready).1);
    }
    // Each task that is left waits for another that is left, so following them ends in a circle.
    let mut path: Vec<&str> = Vec::new();
    let mut next = waiting.first();
    while let Some((section, task)) = next {
        if let Some(start) = path.iter().position(|name| *name == task.name) {
            let (circle, name) = (path[start..].join(" → "), &task.name);
            let message = format!("these form a cycle: {circle} → {name}; remove one link");
            problems.push(section.problem("needs", message));
            break;
        }
        path.push(&task.name);
        next = waiting.iter().find(|(_, other)| task.needs.contains(&other.name));
    }
    ordered
}
