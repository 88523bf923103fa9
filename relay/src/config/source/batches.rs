//! From a repository's `runner.toml` to the batches that a source takes.
//!
//! Whoever can merge in that repository writes the file. So only its batches' times, event types and
//! task names are taken, a calendar gets no file but the repository's own, and every amount has a limit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use chrono::{NaiveDate, TimeDelta};
use relay_core::{FoundBatch, FoundCalendar, FoundRepo, LeftOut};
use shared::batch::{Batch, RunnerFile, StateKeys};
use shared::calendar::Calendars;
use shared::config::{Document, Problems, decode_text};
use shared::github::Repo;
use shared::schedule::{Rule, Schedule};
use shared::text::sanitize;
use shared::time::Span;

pub(crate) const PATH: &str = ".github/runner.toml";
/// Of `runner.toml`, and of each calendar file.
pub(crate) const MAX_FILE_BYTES: usize = 128 * 1024;
const MAX_BATCHES: usize = 30;
const SHORTEST_GAP: TimeDelta = TimeDelta::minutes(5);
/// Two batches at the shortest gap, or a twentieth of the writes that GitHub allows.
const MAX_SLOTS_A_DAY: usize = 600;
/// Every pass loads the calendars, and a few bytes can name a range of centuries.
const MAX_CALENDAR_FILES: usize = 5;
const MAX_LISTED_DAYS: usize = 20_000;
const LISTED_UNTIL: NaiveDate = NaiveDate::from_ymd_opt(2100, 1, 1).expect("a date");

/// A file of the repository, beside `runner.toml`.
pub(crate) struct File<'a> {
    pub(crate) id: &'a str,
    /// `None` if it is over [`MAX_FILE_BYTES`].
    pub(crate) content: Option<&'a [u8]>,
}

/// A `runner.toml` whose calendar files have yet to be fetched.
pub(crate) struct Parsed {
    /// With the event types of each, led by one that is its alone.
    batches: Vec<(Batch<Rule>, Rule)>,
    tasks: BTreeMap<String, BTreeSet<String>>,
    left_out: Vec<LeftOut>,
    calendars: Calendars,
    /// Those that a batch uses, by name.
    own: BTreeMap<String, Result<OwnCalendar, String>>,
}

struct OwnCalendar {
    table: String,
    /// Each as it is written, and as the repository has it.
    paths: Vec<(PathBuf, String)>,
}

/// What `relay_calendars` and the repository's files make of a [`Parsed`].
pub(crate) struct Taken {
    pub(crate) repo: FoundRepo,
    /// Whether an edit of `relay.toml` may put one of its mistakes right.
    pub(crate) awaits_relay: bool,
}

pub(crate) fn too_large(path: &str) -> String {
    format!("{} is over the limit of {} KiB", sanitize(path), MAX_FILE_BYTES / 1024)
}

/// The error says why none of the file's batches is taken.
pub(crate) fn parse(bytes: &[u8], repo: &Repo) -> Result<Parsed, LeftOut> {
    let mistake = |why: String| LeftOut::by_mistake(None, sanitize(&why));
    let document = Document::new(PATH, decode_text(bytes, Path::new(PATH)).map_err(mistake)?);
    let file = RunnerFile::read_to_send(&document).map_err(|it| mistake(it.to_string()))?;
    check_state(&file, repo).map_err(|why| LeftOut::by_choice(None, why))?;
    if file.batches.len() > MAX_BATCHES {
        return Err(mistake(format!("{PATH} has over the limit of {MAX_BATCHES} batches")));
    }
    let (mut batches, mut left_out) = (Vec::new(), Vec::new());
    for batch in &file.batches {
        match sendable(batch, &file.batches) {
            Ok(it) => batches.push(it),
            Err(why) => left_out.push(why),
        }
    }
    let slots: usize = batches.iter().map(|(_, rule)| rule.line().most_slots_a_day()).sum();
    if slots > MAX_SLOTS_A_DAY {
        return Err(mistake(format!(
            "its batches have {slots} slots a day, over the limit of {MAX_SLOTS_A_DAY}; run them less often"
        )));
    }
    let (calendars, own) = own_calendars(&document, &batches);
    if own.values().flatten().map(|it| it.paths.len()).sum::<usize>() > MAX_CALENDAR_FILES {
        return Err(mistake(format!(
            "its calendars have over the limit of {MAX_CALENDAR_FILES} files"
        )));
    }
    Ok(Parsed { batches, tasks: RunnerFile::task_names(&document), left_out, calendars, own })
}

fn check_state(file: &RunnerFile<Rule>, repo: &Repo) -> Result<(), String> {
    let place = match &file.state {
        _ if file.keeps_records_in(Some(repo)) => return Ok(()),
        Some(StateKeys::None {}) => "[state] kind = \"none\" keeps no record",
        Some(StateKeys::File { .. }) => "[state] kind = \"file\" keeps the record on one machine",
        _ => "[state] `repo` keeps the record in another repository",
    };
    Err(format!("{place}, so the relay can neither follow a slot nor count on its claim"))
}

fn sendable(batch: &Batch<Rule>, all: &[Batch<Rule>]) -> Result<(Batch<Rule>, Rule), LeftOut> {
    let name = Some(batch.name.as_str());
    let rule = batch.schedule.clone().ok_or(LeftOut::by_choice(name, "it has no `schedule`"))?;
    if batch.event_types.is_empty() {
        return Err(LeftOut::by_choice(name, "it has no `event_type`"));
    }
    // The dispatch would start the other batch too, with this one's slot.
    let is_shared = |sent: &String| {
        all.iter().any(|other| other.name != batch.name && other.event_types.contains(sent))
    };
    let mut batch = batch.clone();
    batch.event_types.sort_by_key(is_shared);
    if is_shared(&batch.event_types[0]) {
        let why = "another batch has its `event_type`; give it one of its own";
        return Err(LeftOut::by_mistake(name, why));
    }
    let gap = rule.line().shortest_gap();
    if gap < SHORTEST_GAP {
        let (gap, least) = (Span(gap), Span(SHORTEST_GAP));
        let why =
            format!("its slots can be {gap} apart, under the limit of {least}; run it less often");
        return Err(LeftOut::by_mistake(name, why));
    }
    Ok((batch, rule))
}

fn own_calendars(
    document: &Document,
    batches: &[(Batch<Rule>, Rule)],
) -> (Calendars, BTreeMap<String, Result<OwnCalendar, String>>) {
    let mut problems = Problems::default();
    let calendars = Calendars::take(&mut document.root().0, Path::new(""), &mut problems);
    let tables: Option<toml::Table> = document.root().0.take_value("calendars", &mut problems);
    let own = |name: &String| {
        let table = tables.as_ref()?.get(name)?;
        let key = format!("calendars.{name}");
        let read = || {
            let is_own = |own: &str| own == key || own.starts_with(&format!("{key}."));
            if let Some(problem) = problems.errors().find(|it| is_own(&it.key)) {
                return Err(problem.to_string());
            }
            let paths = calendars.paths(name)?.into_iter();
            let paths = paths.map(|path| Ok((path.to_owned(), inside_repository(path)?)));
            let paths = paths.collect::<Result<_, String>>()?;
            let within = |key: &str, value| toml::Table::from_iter([(key.to_owned(), value)]);
            let table = within("calendars", within(name, table.clone()).into()).to_string();
            Ok(OwnCalendar { table, paths })
        };
        Some((name.clone(), read()))
    };
    let names = batches.iter().filter_map(|(_, rule)| rule.calendar.as_ref());
    let own = names.filter_map(own).collect();
    (calendars, own)
}

fn inside_repository(path: &Path) -> Result<String, String> {
    let parts = path.components().filter(|part| *part != Component::CurDir).map(|part| {
        let Component::Normal(name) = part else { return None };
        name.to_str()
    });
    let parts = parts.collect::<Option<Vec<_>>>().map(|parts| parts.join("/"));
    parts.ok_or_else(|| format!("{} is outside the repository; commit the file", path.display()))
}

fn workflow_path(batch: &Batch<Rule>) -> String {
    format!(".github/workflows/{}.yml", batch.name)
}

impl Parsed {
    /// The files whose content it needs.
    pub(crate) fn calendar_paths(&self) -> impl Iterator<Item = &String> {
        self.own.values().flatten().flat_map(|it| &it.paths).map(|(_, path)| path)
    }

    /// Those, and the ones of which it matters only whether they are there.
    pub(crate) fn paths(&self) -> Vec<String> {
        let workflows = self.batches.iter().map(|(batch, _)| workflow_path(batch));
        self.calendar_paths().cloned().chain(workflows).collect()
    }

    /// `file` gives each of [`Self::paths`] that is there.
    pub(crate) fn take<'a>(
        self,
        name: Repo,
        file: impl Fn(&str) -> Option<File<'a>>,
        relay_calendars: &Calendars,
    ) -> Taken {
        let Self { batches, mut tasks, left_out, calendars, own } = self;
        let paths = own.values().flatten().flat_map(|it| &it.paths);
        let contents = paths
            .filter_map(|(written, path)| Some((written.clone(), file(path)?.content?.to_vec())));
        let calendars = calendars.with_only_files(contents.collect());
        let mut days_left = MAX_LISTED_DAYS;
        let own: BTreeMap<_, _> = (own.into_iter())
            .map(|(name, it)| {
                let loaded = it.and_then(|it| it.load(&name, &calendars, &file, &mut days_left));
                (name, loaded)
            })
            .collect();

        let mut taken = Taken { repo: FoundRepo::new(name), awaits_relay: false };
        taken.repo.left_out = left_out;
        for (batch, rule) in batches {
            let table = rule.calendar.as_ref().and_then(|name| own.get(name));
            let checked = table.cloned().transpose().and_then(|calendar| {
                schedule(rule.clone(), &calendars, relay_calendars).map(|_| calendar)
            });
            match checked {
                Ok(calendar) => {
                    let found = FoundBatch {
                        has_workflow: file(&workflow_path(&batch)).is_some(),
                        event_types: batch.event_types,
                        rule,
                        calendar,
                        grace_seconds: batch.grace.num_seconds(),
                        tasks: tasks.remove(&batch.name).unwrap_or_default(),
                        after: batch.after.to_vec(),
                        wait_seconds: batch.wait.map(|wait| wait.0.num_seconds()),
                    };
                    taken.repo.batches.insert(batch.name, found);
                }
                Err(why) => {
                    taken.awaits_relay |= batch.relay_calendar.is_some();
                    taken
                        .repo
                        .left_out
                        .push(LeftOut::by_mistake(Some(&batch.name), sanitize(&why)));
                }
            }
        }
        taken
    }
}

impl OwnCalendar {
    fn load<'a>(
        self,
        name: &str,
        calendars: &Calendars,
        file: impl Fn(&str) -> Option<File<'a>>,
        days_left: &mut usize,
    ) -> Result<FoundCalendar, String> {
        let mut files = BTreeMap::new();
        for (written, path) in &self.paths {
            let absent = || format!("the default branch has no {path}; commit it");
            let File { id, content } = file(path).ok_or_else(absent)?;
            content.ok_or_else(|| too_large(path))?;
            files.insert(written.to_string_lossy().into_owned(), id.to_owned());
        }
        let days = calendars.get(name)?.files.iter().map(|it| it.size_at(LISTED_UNTIL)).sum();
        *days_left = days_left.checked_sub(days).ok_or_else(|| {
            format!("its calendar files list over the limit of {MAX_LISTED_DAYS} days")
        })?;
        Ok(FoundCalendar { table: self.table, files })
    }
}

/// Joins a batch's rule to the repository's calendar, or to the relay's where it asks for that.
pub(super) fn schedule(rule: Rule, own: &Calendars, relay: &Calendars) -> Result<Schedule, String> {
    let schedule = match shared::batch::RelayCalendar::of(&rule) {
        Some(it) => {
            let calendar = relay.get(&it.name).map_err(|why| format!("in relay.toml, {why}"))?;
            Schedule::new(rule, Some(calendar))
        }
        None => own.schedule(rule),
    };
    schedule.map_err(|invalid| invalid.message)
}
