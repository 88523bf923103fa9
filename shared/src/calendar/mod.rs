//! Which days are business days, and why the others are not.

mod country;
mod dates;
mod days;
mod definition;
mod file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use self::country::Place;
pub use self::days::{Calendar, Day, Reason, Uncovered};
pub use self::definition::CalendarKeys;
use self::definition::Definition;
use crate::config::{Problem, Problems, Section};
pub use crate::schedule::Invalid;
use crate::schedule::{Rule, Schedule};

/// The `[calendars.*]` tables of one file. A calendar is loaded when it is first used.
#[derive(Debug, Default)]
pub struct Calendars {
    /// None for a table with a mistake.
    defined: BTreeMap<String, Option<Definition>>,
    loaded: Mutex<BTreeMap<String, Result<Arc<Calendar>, Problem>>>,
    cache: PathBuf,
}

impl Calendars {
    /// Takes the tables out of `root`. Relative paths start at `base`.
    pub fn take(root: &mut Section, base: &Path, problems: &mut Problems) -> Self {
        let tables = root.take_named("calendars", problems).into_iter();
        let defined = tables.map(|(name, table)| (name, Definition::read(&table, problems)));
        Self {
            defined: defined.collect(),
            loaded: Mutex::default(),
            cache: base.join("calendar-cache"),
        }
    }

    /// Keeps the copies of URL sources in `folder`. Call it before any calendar is used.
    #[must_use]
    pub fn with_cache(self, folder: PathBuf) -> Self {
        Self { cache: folder, ..self }
    }

    /// Where the copies of URL sources are kept.
    pub fn cache(&self) -> &Path {
        &self.cache
    }

    /// Joins a rule to its calendar.
    pub fn schedule(&self, rule: Rule) -> Result<Schedule, Invalid> {
        let calendar = rule.calendar.as_deref().map(|name| self.get(name)).transpose();
        Schedule::new(rule, calendar.map_err(|message| Invalid { key: "calendar", message })?)
    }

    /// Loads every calendar, used or not, and reports those that are broken.
    pub fn check(&self, problems: &mut Problems) {
        for (name, definition) in &self.defined {
            if let Some(Err(problem)) = definition.as_ref().map(|found| self.load(name, found)) {
                problems.push(problem);
            }
        }
    }

    fn get(&self, name: &str) -> Result<Arc<Calendar>, String> {
        let loaded = match self.defined.get(name) {
            Some(None) => return Err(format!("calendar `{name}` has a mistake; mend it first")),
            Some(Some(definition)) => self.load(name, definition),
            None => self.load(name, &Definition::of_place(Place::find(name, None)?)),
        };
        loaded.map_err(|problem| format!("calendar `{name}` cannot be used: {problem}"))
    }

    fn load(&self, name: &str, definition: &Definition) -> Result<Arc<Calendar>, Problem> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.entry(name.to_owned()).or_insert_with(|| definition.load(name).map(Arc::new)).clone()
    }
}
