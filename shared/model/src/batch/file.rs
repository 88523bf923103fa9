//! Reading `runner.toml`, and picking the batch that an event starts.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;

use super::after::{Order, cycle_message};
use super::description::Batch;
use super::relay_calendar::RelayCalendar;
use super::state::StateKeys;
use crate::config::{Document, Problem, Problems, Section};
use crate::github::Repo;
use crate::schedule::{Cron, CronLines, Invalid, Rule, Schedule, first_difference};
use crate::text::{nearest, sanitize, suggest};
use crate::time::Timestamp;
use crate::zone::Zone;

/// Two cron lines that agree on this many occurrences in a row are taken for the same.
const OCCURRENCES_COMPARED: usize = 32;
/// The keys of a batch that must agree with a relay's job.
const RELAY_KEYS: &[&str] = &[
    "event_type",
    "schedule",
    "every",
    "starting",
    "timezone",
    "calendar",
    "on_day_off",
    "offset",
    "after",
    "wait",
    "params",
    "ignore_inputs",
];

/// The rest.
const RUNNERS_KEYS: &[&str] =
    &["max_silence", "timeout", "include_output", "fallback", "own_workflow", "tasks"];

const NO_BATCH: &str = "there is no batch; add a [batches.NAME] table";

/// Which of a batch's keys are read.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    All,
    ToCompare,
    ToSend,
    ToRedo,
}

impl Keys {
    /// A key that this release does not know may be a newer runner's. It is taken for a slip if it is
    /// near a known one, or if the batch would be left out for lack of a key.
    fn has(self, key: &str, is_sendable: bool) -> bool {
        let known = || RELAY_KEYS.iter().chain(RUNNERS_KEYS).copied().chain(["grace"]);
        let is_known_or_slip = || !is_sendable || nearest(key, known()).is_some();
        match self {
            Self::All => true,
            Self::ToCompare => RELAY_KEYS.contains(&key),
            Self::ToRedo => RELAY_KEYS.contains(&key) || ["tasks", "timeout"].contains(&key),
            Self::ToSend => !RUNNERS_KEYS.contains(&key) && is_known_or_slip(),
        }
    }
}

/// The top-level keys that are not tables.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RootKeys {
    /// The IANA time zone of schedules and dates, unless a batch names its own.
    timezone: Option<Zone>,
    /// Whether a failure in `prod` opens an Issue, which the next success closes. The default is
    /// true. The Issue is found by the first line of its body, `<!-- runner-batch: NAME -->`.
    issues: Option<bool>,
    // Taken out before the rest is parsed; named here so that a misspelling finds them.
    #[serde(default, rename = "state")]
    #[schemars(skip)]
    _state: (),
    #[serde(default, rename = "batches")]
    #[schemars(skip)]
    _batches: (),
    #[serde(default, rename = "heartbeats")]
    #[schemars(skip)]
    _heartbeats: (),
    #[serde(default, rename = "alerts")]
    #[schemars(skip)]
    _alerts: (),
    #[serde(default, rename = "calendars")]
    #[schemars(skip)]
    _calendars: (),
    #[serde(default, rename = "language")]
    #[schemars(skip)]
    _language: (),
}

/// The batches of one file, and where their records are kept.
#[derive(Debug)]
pub struct RunnerFile<S = Schedule> {
    pub batches: Vec<Batch<S>>,
    /// `None` if there is no `[state]`, or it cannot be read.
    pub state: Option<StateKeys>,
    has_state: bool,
    /// Whether `[state]` names a token, which a relay does not read.
    pub has_own_token: bool,
    pub issues: bool,
    /// Every batch's name, also of those that a mistake keeps out of `batches`.
    pub names: Vec<String>,
}

/// What an event has that can point to a batch.
#[derive(Clone, Copy, Debug)]
pub enum Selector<'a> {
    EventType(&'a str),
    Cron(&'a Cron),
}

/// Why no batch was picked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoBatch {
    /// The name is not in the file. This says so, and suggests another.
    Unknown(String),
    NoMatch,
    SeveralMatch,
}

impl RunnerFile {
    /// Reads what is valid, and reports the rest. The caller has taken its channels, heartbeats and
    /// calendars out of `root`; `schedule_of` joins a rule to its calendar.
    pub fn read(
        root: &mut Section,
        schedule_of: impl Fn(Rule) -> Result<Schedule, Invalid>,
        problems: &mut Problems,
    ) -> Self {
        let mut minor = Problems::default();
        let schedule_of = |rule| match RelayCalendar::of(&rule) {
            Some(calendar) => calendar.line(rule),
            None => schedule_of(rule),
        };
        let mut file = Self::parse(root, Keys::All, schedule_of, problems, &mut minor);
        problems.append(minor);
        file.batches.retain(|batch| batch.has_zone);
        if file.names.is_empty() && !problems.has_errors() {
            problems.push(root.problem("", NO_BATCH));
        }
        file
    }
}

impl RunnerFile<Rule> {
    /// Reads only what bears on a relay's job, so no task, secret or calendar. Other keys and their
    /// mistakes are passed over, since the repository's runner may be of another release.
    pub fn read_for_relay(document: &Document) -> Result<Self, Problem> {
        Self::read_part(document, Keys::ToCompare)
    }

    /// The same, with each batch's tasks and `timeout`.
    pub fn read_to_redo(document: &Document) -> Result<Self, Problem> {
        Self::read_part(document, Keys::ToRedo)
    }

    /// By batch, the names of its tasks, whatever else the tasks hold.
    pub fn task_names(document: &Document) -> BTreeMap<String, BTreeSet<String>> {
        let (mut root, mut problems) = document.root();
        let batches: Option<toml::Table> = root.take_value("batches", &mut problems);
        let names = |batch: &toml::Value| {
            let tasks = batch.get("tasks").and_then(toml::Value::as_array).into_iter().flatten();
            tasks.filter_map(|task| Some(task.get("name")?.as_str()?.to_owned())).collect()
        };
        batches.iter().flatten().map(|(name, batch)| (name.clone(), names(batch))).collect()
    }

    fn read_part(document: &Document, keys: Keys) -> Result<Self, Problem> {
        let (mut root, mut problems) = document.root();
        root.keep_only(&["timezone", "state", "batches"]);
        let file = Self::parse(&mut root, keys, Ok, &mut problems, &mut Problems::default());
        problems.errors().next().cloned().map_or(Ok(file), Err)
    }

    /// The same, for a relay that takes its jobs from the file. A slip that would pass for a
    /// batch's removal is then a mistake. `after` is left to the relay, which knows all its names.
    pub fn read_to_send(document: &Document) -> Result<Self, Problem> {
        let ((mut root, mut problems), mut minor) = (document.root(), Problems::default());
        root.retain(|key| key == "state" || nearest(key, ["timezone", "batches"]).is_some());
        let file = Self::parse(&mut root, Keys::ToSend, Ok, &mut problems, &mut minor);
        let minor = minor.errors().filter(|it| !it.key.ends_with(".after"));
        let none = file.names.is_empty().then(|| root.problem("", NO_BATCH));
        problems.errors().chain(minor).next().cloned().or(none).map_or(Ok(file), Err)
    }
}

impl<S: AsRef<Rule>> RunnerFile<S> {
    fn parse(
        root: &mut Section,
        keys: Keys,
        schedule_of: impl Fn(Rule) -> Result<S, Invalid>,
        problems: &mut Problems,
        minor: &mut Problems,
    ) -> Self {
        let mut state = root.take_table("state", problems);
        let has_own_token = state.as_ref().is_some_and(|state| state.has("token"));
        let mut sections = root.take_named("batches", minor);
        if keys != Keys::All {
            state.iter_mut().for_each(|state| state.keep_only(&["kind", "repo", "path"]));
            for (_, batch) in &mut sections {
                let is_sendable = batch.has("schedule") && batch.has("event_type");
                batch.retain(|key| keys.has(key, is_sendable));
            }
        }
        let keys: RootKeys = root.salvage(problems).unwrap_or_default();
        // A zone that is there but wrong has been reported; the batches can still be checked.
        let zone = keys.timezone.or_else(|| root.has("timezone").then_some(Zone::UTC));
        let names: Vec<String> = sections.iter().map(|(name, _)| name.clone()).collect();
        let (mut batches, mut places) = (Vec::new(), Vec::new());
        for (name, section) in sections {
            let place = section.problem("after", "");
            let batch = Batch::parse(name, section, zone.as_ref(), &schedule_of, problems, minor);
            places.extend(batch.is_some().then_some(place));
            batches.extend(batch);
        }
        for (index, message) in mistakes_in_after(&batches, &names) {
            minor.push(Problem { message, ..places[index].clone() });
        }
        Self {
            batches,
            has_state: state.is_some(),
            has_own_token,
            state: state.and_then(|section| StateKeys::parse(&section, minor)),
            issues: keys.issues.unwrap_or(true),
            names,
        }
    }

    pub fn keeps_claims(&self) -> bool {
        !matches!(self.state, Some(StateKeys::None {}))
    }

    /// Whether the records are on the state branch of `repo`, which holds this file.
    pub fn keeps_records_in(&self, repo: Option<&Repo>) -> bool {
        let Some(StateKeys::Github(keys)) = &self.state else { return !self.has_state };
        keys.repo.as_ref().is_none_or(|named| {
            repo.is_some_and(|repo| repo.to_string().eq_ignore_ascii_case(&named.to_string()))
        })
    }

    pub fn batch(&self, name: &str) -> Result<&Batch<S>, String> {
        self.batches.iter().find(|batch| batch.name == name).ok_or_else(|| {
            let names = self.batches.iter().map(|batch| batch.name.as_str());
            format!("no batch `{}`; {}", sanitize(name), suggest(name, names))
        })
    }

    /// The batch that is named, else the only one, else the one that the event points to.
    pub fn pick(
        &self,
        named: Option<&str>,
        selector: Option<Selector<'_>>,
        now: Timestamp,
    ) -> Result<&Batch<S>, NoBatch> {
        if let Some(name) = named {
            return self.batch(name).map_err(NoBatch::Unknown);
        }
        let mut found = self.batches.iter().filter(|batch| match (selector, &batch.schedule) {
            _ if self.batches.len() == 1 => true,
            (Some(Selector::EventType(sent)), _) => batch.event_types.iter().any(|it| it == sent),
            (Some(Selector::Cron(cron)), Some(own)) => is_same_line(cron, own.as_ref(), now),
            _ => false,
        });
        let first = found.next().ok_or(NoBatch::NoMatch)?;
        found.next().map_or(Ok(first), |_| Err(NoBatch::SeveralMatch))
    }
}

/// What one file can show to be wrong, by the batch's index. `REPO.BATCH` is for the relay to find.
fn mistakes_in_after<S>(batches: &[Batch<S>], names: &[String]) -> Vec<(usize, String)> {
    let mut found = Vec::new();
    for (index, batch) in batches.iter().enumerate() {
        for name in batch.after.iter() {
            let upstream = batches.iter().find(|other| other.name == *name);
            if upstream.is_some_and(|it| it.schedule.is_none() || it.event_types.is_empty()) {
                let fix = "give it a `schedule` and an `event_type`";
                found.push((index, format!("no relay sends `{name}`; {fix}")));
            } else if !name.contains('.') && !names.contains(name) {
                let hint = suggest(name, names.iter().map(String::as_str));
                let other = "one of another repository is written `REPO.BATCH`";
                found.push((index, format!("no batch `{name}` ({other}); {hint}")));
            }
        }
    }
    for cycle in Order::of(batches.iter().map(|it| (it.name.as_str(), &*it.after))).cycles {
        let members: Vec<&str> = cycle.iter().map(|index| batches[*index].name.as_str()).collect();
        found.push((cycle[0], cycle_message(&members)));
    }
    found
}

/// Whether `cron` is one of the rule's lines, or all of them together.
/// A workflow's line is in UTC unless it has a `timezone`, which the event does not show.
fn is_same_line(cron: &Cron, rule: &Rule, now: Timestamp) -> bool {
    let recent = |cron: CronLines, zone: &Zone| -> Vec<Timestamp> {
        let occurrences = Schedule::every_day(cron, zone.clone()).until(now);
        occurrences.flatten().map(|due| due.at).take(OCCURRENCES_COMPARED).collect()
    };
    let theirs = [&Zone::UTC, &rule.zone].map(|zone| recent(cron.clone().into(), zone));
    let singly = rule.cron.iter().cloned().map(CronLines::from).filter(|line| *line != rule.cron);
    let mut own = singly.chain([rule.cron.clone()]).map(|lines| recent(lines, &rule.zone));
    own.any(|own| theirs.iter().any(|theirs| first_difference(theirs, &own).is_none()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<RunnerFile<Rule>, Problem> {
        RunnerFile::read_for_relay(&Document::new("runner.toml", text))
    }

    #[test]
    fn the_relay_passes_over_only_what_does_not_bear_on_it() {
        let text = "new = 1\n[state]\nkind = 'new'\n[batches.a]\nnew = 1\ntimeout = 1\ntasks = 1\n\
                    schedule = '0 9 * * *'\ncalendar = 'unknown'\n";
        let file = read(text).unwrap();
        assert!(file.keeps_claims() && !file.keeps_records_in(None));
        assert_eq!(file.batches[0].schedule.as_ref().unwrap().calendar.as_deref(), Some("unknown"));
        assert_eq!(read(&format!("{text}offset = 'x'")).unwrap_err().key, "batches.a.offset");
    }

    #[test]
    fn after_names_batches_that_a_relay_sends_and_makes_no_cycle() {
        let mistakes = |a: &str, b: &str| {
            let sent = "schedule = '0 9 * * *'\nevent_type = 'go'";
            let text = format!(
                "timezone = 'UTC'\n[batches.a]\n{a}\n{sent}\n[batches.b]\n{b}\n{sent}\n[batches.c]"
            );
            let document = Document::new("runner.toml", &text);
            let ((mut root, mut problems), mut minor) = (document.root(), Problems::default());
            RunnerFile::parse(&mut root, Keys::ToCompare, Ok, &mut problems, &mut minor);
            problems.append(minor);
            problems.errors().map(Problem::to_string).collect::<Vec<_>>().join("\n")
        };
        assert_eq!(mistakes("after = ['b', 'other.load']\nwait = '2d'", ""), "");
        assert_eq!(
            mistakes("after = ['b']", "after = ['a']"),
            "runner.toml:3: batches.a.after: these wait for each other: a → b → a; remove one link"
        );
        for (keys, expected) in [
            ("after = ['bb']", "no batch `bb`"),
            ("after = ['c']", "no relay sends `c`"),
            ("wait = '1h'", "this needs `after`"),
            ("after = ['b']\nwait = '32d'", "at most 31d"),
        ] {
            assert!(mistakes(keys, "").contains(expected), "{}", mistakes(keys, ""));
        }
    }

    #[test]
    fn a_cron_line_picks_by_its_instants() {
        let text = "timezone = 'Asia/Tokyo'\nbatches.a.schedule = '0 9 * * MON'\n\
                    batches.b.schedule = '0 8 * * *'\nbatches.c.schedule = '0 8 * * 0-6'";
        let file = read(text).unwrap();
        let pick = |line: &str| {
            let (cron, now) = (line.parse().unwrap(), "2026-07-01T00:00:00Z".parse().unwrap());
            file.pick(None, Some(Selector::Cron(&cron)), now).map(|batch| batch.name.as_str())
        };
        assert_eq!(pick("0 0 * * 1"), Ok("a"));
        assert_eq!(pick("0 8 * * *"), Err(NoBatch::SeveralMatch));
        assert_eq!(pick("0 7 * * *"), Err(NoBatch::NoMatch));
    }
}
