//! Loading business calendars: from built-in data, files and downloads.

mod cache;
mod country;
mod definition;
mod file;
mod refresh;
mod source;
mod summary;
mod table;

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chrono::NaiveDate;
pub use model::calendar::{Calendar, Day, Reason, Uncovered};

use self::cache::Cache;
use self::country::Place;
pub use self::definition::CalendarKeys;
use self::definition::{Definition, Folders, Loaded};
pub use self::refresh::{Failure, Refreshed};
use self::source::{Origin, Source};
pub use self::summary::Summary;
use crate::config::{Problem, Problems, Section};
pub use crate::schedule::Invalid;
use crate::schedule::{Rule, Schedule};
use crate::secret::{SecretSource, UrlSource};
use crate::text::{nearest, sanitize};

/// The `[calendars.*]` tables of one file. A calendar is loaded when it is first used, and then
/// stays as it is: to see a changed file or a new download, take the tables again.
#[derive(Debug, Default)]
pub struct Calendars {
    /// None for a table with a mistake.
    defined: BTreeMap<String, Option<Definition>>,
    loaded: Mutex<BTreeMap<String, Result<Arc<Loaded>, Problem>>>,
    base: PathBuf,
    cache: Cache,
    downloads_optional: bool,
    /// If set, no disk or download is read.
    only_files: Option<BTreeMap<PathBuf, Vec<u8>>>,
    /// With no message yet, for what is said of a calendar that has no table.
    at_root: Option<Problem>,
}

impl Calendars {
    /// Takes the tables out of `root`. Relative paths start at `base`.
    pub fn take(root: &mut Section, base: &Path, problems: &mut Problems) -> Self {
        let tables = root.take_named("calendars", problems).into_iter();
        let defined = tables.map(|(name, table)| (name, Definition::read(&table, problems)));
        Self {
            defined: defined.collect(),
            base: base.to_owned(),
            at_root: Some(root.problem("", "").into_warning()),
            cache: Cache::new(base.join("calendar-cache")),
            ..Self::default()
        }
    }

    /// Keeps the copies of URL sources in `folder`. Call it before any calendar is used.
    #[must_use]
    pub fn with_cache(self, folder: PathBuf) -> Self {
        Self { cache: Cache::new(folder), ..self }
    }

    /// For validating a configuration away from the relay's disk, never for deciding what is due:
    /// a URL that has no copy is left out, and [`Self::check`] warns of it.
    #[must_use]
    pub fn with_downloads_optional(self) -> Self {
        Self { downloads_optional: true, ..self }
    }

    /// For tables that someone else wrote: they get these files, by their paths as written, and
    /// nothing of this machine.
    #[must_use]
    pub fn with_only_files(self, files: BTreeMap<PathBuf, Vec<u8>>) -> Self {
        Self { only_files: Some(files), ..self }
    }

    /// The files of a table, as written. It fails if one is a URL.
    pub fn paths(&self, name: &str) -> Result<Vec<&Path>, String> {
        let sources = self.sources().filter(|(calendar, _)| *calendar == name);
        let paths = sources.map(|(_, source)| match &source.origin {
            Origin::Path(path) => Ok(path.as_path()),
            Origin::Url(_) => Err(format!("calendar `{name}` names a URL; commit the file")),
        });
        paths.collect()
    }

    /// Joins a rule to its calendar.
    pub fn schedule(&self, rule: Rule) -> Result<Schedule, Invalid> {
        let calendar = rule.calendar.as_deref().map(|name| self.get(name)).transpose();
        Schedule::new(rule, calendar.map_err(|message| Invalid { key: "calendar", message })?)
    }

    /// Loads every calendar, used or not, and reports what is wrong with each.
    pub fn check(&self, problems: &mut Problems) {
        for code in self.loaded().keys().filter(|name| !self.defined.contains_key(*name)) {
            let warning = Place::find(code).ok().and_then(Place::lacks_regions);
            if let Some((message, at_root)) = warning.zip(self.at_root.clone()) {
                problems.push(Problem { message, ..at_root });
            }
        }
        for (name, definition) in self.definitions() {
            match self.load(name, definition) {
                Ok(loaded) => loaded.warnings.iter().for_each(|found| problems.push(found.clone())),
                Err(problem) => {
                    // Told once, at the calendar, rather than in full by each job that uses it.
                    problems.reword(&unusable(name, &problem), &has_a_mistake(name));
                    problems.push(problem);
                }
            }
        }
    }

    /// What each file that can be read was found to hold, from the year of `today` on.
    pub fn summaries(&self, today: NaiveDate) -> Vec<Summary> {
        let mut summaries = Vec::new();
        for (name, definition) in self.definitions() {
            let Ok(loaded) = self.load(name, definition) else { continue };
            for (days, (file, matches)) in loaded.calendar.files.iter().zip(&loaded.files) {
                summaries.push(Summary::of(name, file, days, matches, today));
            }
        }
        summaries
    }

    /// Every file that the calendars read, the copies of URL sources included.
    pub fn files(&self) -> Vec<PathBuf> {
        let path = |(_, source): (_, &Source)| match &source.origin {
            Origin::Path(path) => self.base.join(path),
            Origin::Url(url) => self.cache.entry(url).copy_path(),
        };
        self.sources().map(path).collect()
    }

    /// Where the URLs that are not written out are kept, so that `install` can pass them on.
    pub fn secret_sources(&self) -> impl Iterator<Item = &SecretSource> {
        self.sources().filter_map(|(_, source)| match &source.origin {
            Origin::Url(UrlSource::Kept(secret)) => Some(secret),
            _ => None,
        })
    }

    /// The calendar of a table, or of a country's code.
    pub fn get(&self, name: &str) -> Result<Arc<Calendar>, String> {
        let loaded = match self.defined.get(name) {
            Some(None) => return Err(has_a_mistake(name)),
            Some(Some(definition)) => self.load(name, definition),
            None => match self.loaded().entry(name.to_owned()) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(slot) => {
                    let place = Place::find(name).map_err(|why| self.unknown(name, &why))?;
                    if place.code() == "GB" {
                        return Err(definition::GB_ALONE.to_owned());
                    }
                    slot.insert(Ok(definition::of_place(place).into())).clone()
                }
            },
        };
        Ok(loaded.map_err(|problem| unusable(name, &problem))?.calendar.clone())
    }

    fn unknown(&self, name: &str, not_a_place: &str) -> String {
        let table = nearest(name, self.defined.keys().map(String::as_str));
        let name = sanitize(name);
        match table {
            Some(table) => format!("there is no calendar `{name}`; did you mean `{table}`?"),
            None => format!("there is no table [calendars.{name}], and {not_a_place}"),
        }
    }

    fn load(&self, name: &str, definition: &Definition) -> Result<Arc<Loaded>, Problem> {
        let Self { base, cache, downloads_optional, only_files, .. } = self;
        let folders = Folders {
            base,
            cache,
            downloads_optional: *downloads_optional,
            only_files: only_files.as_ref(),
        };
        let load = || definition.load(name, folders).map(Arc::new);
        self.loaded().entry(name.to_owned()).or_insert_with(load).clone()
    }

    fn loaded(&self) -> MutexGuard<'_, BTreeMap<String, Result<Arc<Loaded>, Problem>>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn definitions(&self) -> impl Iterator<Item = (&str, &Definition)> {
        self.defined.iter().filter_map(|(name, found)| Some((name.as_str(), found.as_ref()?)))
    }

    /// Each entry of `files`, with its calendar's name.
    fn sources(&self) -> impl Iterator<Item = (&str, &Source)> {
        self.definitions()
            .flat_map(|(name, found)| found.sources().iter().map(move |source| (name, source)))
    }
}

fn has_a_mistake(calendar: &str) -> String {
    format!("calendar `{calendar}` has a mistake; fix it first")
}

fn unusable(calendar: &str, problem: &Problem) -> String {
    format!("calendar `{calendar}` cannot be used: {problem}")
}
