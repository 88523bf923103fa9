//! A `[batches.NAME]` table.

use std::sync::Arc;

use crate::allowlist::{self, Params};
use crate::config::{Problems, Section};
use crate::schedule::{CronLines, Every, Interval, Invalid, OnDayOff, Rule, Schedule, StartDate};
use crate::text::sanitize;
use crate::time::{Span, Timestamp};
use crate::zone::Zone;
use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Deserialize;

use super::after::{After, Wait};
use super::relay_calendar::RelayCalendar;
use super::task::{self, Task};

const DEFAULT_GRACE: TimeDelta = TimeDelta::hours(2);
/// A day, and the default grace.
const DEFAULT_MAX_SILENCE: TimeDelta = TimeDelta::hours(26);
/// The longest that a job lasts on GitHub's own machines.
pub const DEFAULT_TIMEOUT: TimeDelta = TimeDelta::hours(6);
/// GitHub takes no longer one.
const MAX_EVENT_TYPE_CHARS: usize = 100;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchKeys {
    /// The `repository_dispatch` type that starts this batch, or a list of them. A dispatch of any
    /// other type is refused.
    event_type: Option<EventTypes>,
    /// When the batch is due: five cron fields read in its time zone, or a list of up to 32 such
    /// lines. Lines that name the same instant give one slot.
    schedule: Option<CronLines>,
    /// Keeps the slots of every Nth day, week or month from `starting`, before any business-day
    /// shift: `10d`, `2w` or `3mo`, with N up to 366. A week is seven days counted from
    /// `starting`, and a month is a calendar month.
    every: Option<Interval>,
    /// The local date from which `every` counts. No earlier day has an occurrence.
    starting: Option<StartDate>,
    /// The IANA time zone, if not that of the file.
    timezone: Option<Zone>,
    /// A `[calendars.NAME]` table or a country's code. Without one, every day is a business day.
    /// `relay:NAME` is that calendar of the relay. Only the relay then knows the days off, so a run
    /// must name its slot, and one that GitHub's `schedule` starts does nothing.
    calendar: Option<String>,
    /// What becomes of a slot on a day off. The default is `skip`.
    on_day_off: Option<OnDayOff>,
    /// Business days to add after that.
    offset: Option<i32>,
    /// Batches that must have succeeded first: `BATCH` of this file, or `REPO.BATCH` of the same
    /// source; at most 200. The relay holds a slot until each of their slots since this batch's
    /// previous one, and at least their latest, has succeeded or been skipped. The runner itself does
    /// not look, so the batch can have no `schedule` fallback.
    #[serde(default)]
    after: After,
    /// How long past its time a slot may wait for `after`. Then it is alerted, and only a person
    /// sends it. The default is `12h`, and the limit `31d`.
    wait: Option<Wait>,
    /// How long after the next slot the batch becomes overdue. The default is `2h`.
    grace: Option<Span>,
    /// How long a success lasts when the next slot is not known. The default is `26h`.
    max_silence: Option<Span>,
    /// The limit for a whole run, and how long an unfinished claim counts as running. The default
    /// is `6h`.
    timeout: Option<Span>,
    /// Further payload keys with their allowed values. The first value is the default.
    #[serde(default)]
    params: Params,
    /// Fields of the manual form that are not the runner's.
    #[serde(default)]
    ignore_inputs: Vec<String>,
    /// Whether the end of a failed task's output goes into Issues, alerts and the record, where
    /// GitHub masks no secret.
    #[serde(default)]
    include_output: bool,
    /// Whether `runner sync` adds a late fallback on GitHub's own `schedule`, which meets the relay's
    /// dispatch on one claim. The default is false: in a public repository, 60 quiet days switch
    /// off a file that has one, dispatches and all. A batch with `after`, with the relay's
    /// calendar, or with slots under five minutes apart gets none.
    fallback: Option<bool>,
    /// Whether you keep this batch's workflow by hand, so that `runner sync` writes none. A batch
    /// with no tasks never gets one.
    #[serde(default)]
    own_workflow: bool,
    // Taken out before the rest is parsed; named here so that a misspelling finds it.
    #[serde(default, rename = "tasks")]
    #[schemars(skip)]
    _tasks: (),
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write a dispatch's type as a string, or a list of them")]
#[schemars(inline)]
enum EventTypes {
    One(String),
    List(Vec<String>),
}

impl EventTypes {
    fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::List(names) => names,
        }
    }
}

/// A batch. `S` is a [`Rule`] where its calendar has not been loaded.
#[derive(Clone, Debug)]
pub struct Batch<S = Schedule> {
    pub name: String,
    pub zone: Zone,
    /// False if the file names no zone for it. That is a mistake, and `zone` is then UTC.
    pub has_zone: bool,
    pub schedule: Option<S>,
    /// With one, the runner's `schedule` has every day that the cron line names.
    pub relay_calendar: Option<RelayCalendar>,
    /// Whether `on_day_off` is written, so that skipping is a choice.
    has_on_day_off: bool,
    /// As written: a batch of the same file if there is one of that name, else `REPO.BATCH`.
    pub after: After,
    pub wait: Option<Wait>,
    /// In the order in which they run.
    pub tasks: Arc<[Task]>,
    pub timeout: TimeDelta,
    pub grace: TimeDelta,
    pub max_silence: TimeDelta,
    /// With none, a dispatch of any type may start it.
    pub event_types: Vec<String>,
    pub params: Params,
    pub ignore_inputs: Vec<String>,
    /// As written, since taking over an older workflow asks for a choice.
    pub fallback: Option<bool>,
    pub own_workflow: bool,
    /// Whether the one task stands for a workflow's own steps.
    pub is_steps: bool,
}

impl<S> Batch<S> {
    /// Mistakes that leave the keys readable, or that only a run would meet, go to `minor`.
    pub(super) fn parse(
        name: String,
        mut section: Section,
        zone: Option<&Zone>,
        schedule_of: impl Fn(Rule) -> Result<S, Invalid>,
        problems: &mut Problems,
        minor: &mut Problems,
    ) -> Option<Self> {
        let task_sections = section.take_list("tasks", minor);
        let keys: Option<BatchKeys> = section.salvage(problems);
        let include_output = keys.as_ref().is_some_and(|keys| keys.include_output);
        let tasks = task::parse_all(&task_sections, include_output, minor);
        let keys = keys?;
        for (key, message) in keys.mistakes(&section) {
            minor.push(section.problem(key, message));
        }
        let zone = keys.timezone.or_else(|| zone.cloned());
        let has_zone = zone.is_some();
        if !has_zone {
            let message = "there is no default time zone; add a line like \
                           timezone = \"Asia/Tokyo\" at the top of the file";
            minor.push(section.problem("timezone", message));
        }
        let zone = zone.unwrap_or(Zone::UTC);
        // Where both keys are written and one is missing here, its mistake has been reported.
        let every = Every::from_keys(keys.every, keys.starting);
        if every.is_err() && section.has("every") && section.has("starting") {
            return None;
        }
        let rule = keys.schedule.map(|cron| {
            Ok(Rule {
                cron,
                every: every?,
                zone: zone.clone(),
                calendar: keys.calendar,
                on_day_off: keys.on_day_off.unwrap_or_default(),
                offset: keys.offset.unwrap_or_default(),
            })
        });
        let relay_calendar = rule.iter().flatten().find_map(RelayCalendar::of);
        let schedule = rule.map(|rule| schedule_of(rule?)).transpose();
        let schedule = schedule.map_err(|it| problems.push(section.problem(it.key, it.message)));
        Some(Self {
            name,
            zone,
            has_zone,
            schedule: schedule.ok()?,
            relay_calendar,
            has_on_day_off: keys.on_day_off.is_some(),
            after: keys.after,
            wait: keys.wait,
            tasks: tasks.into(),
            timeout: keys.timeout.map_or(DEFAULT_TIMEOUT, |span| span.0),
            grace: keys.grace.map_or(DEFAULT_GRACE, |span| span.0),
            max_silence: keys.max_silence.map_or(DEFAULT_MAX_SILENCE, |span| span.0),
            event_types: keys.event_type.map(|it| it.names().to_vec()).unwrap_or_default(),
            params: keys.params,
            ignore_inputs: keys.ignore_inputs,
            fallback: keys.fallback,
            own_workflow: keys.own_workflow,
            is_steps: false,
        })
    }

    /// Whether a dispatch of this type may start it. The error says what it takes instead.
    pub fn check_event_type(&self, sent: &str) -> Result<(), String> {
        if self.event_types.is_empty() || self.event_types.iter().any(|own| own == sent) {
            return Ok(());
        }
        let (sent, own) = (sanitize(sent), sanitize(&self.event_types.join("`, `")));
        Err(format!("batch `{}` takes no dispatch of type `{sent}`, only `{own}`", self.name))
    }
}

impl Batch {
    /// A run that names no slot and comes later than this after the latest is a day off's.
    pub const LATEST_START: TimeDelta = TimeDelta::hours(20);

    /// The batch as `begin` and `finish` see it: a workflow's own steps, counted as one task.
    #[must_use]
    pub fn as_steps(&self) -> Self {
        Self { tasks: Arc::new([Task::steps()]), is_steps: true, ..self.clone() }
    }

    /// Names a rare slot that a day off drops, unless the batch asks for that.
    pub fn dropped_slot_warning(&self, now: Timestamp) -> Option<String> {
        self.schedule.as_ref().filter(|_| !self.has_on_day_off)?.dropped_slot_warning(now)
    }

    pub fn task(&self, name: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.name == name)
    }
}

impl BatchKeys {
    /// What the types alone do not catch, by key.
    fn mistakes(&self, section: &Section) -> Vec<(&'static str, String)> {
        let mut found = Vec::new();
        for key in ["every", "starting", "calendar", "on_day_off", "offset"] {
            if section.has(key) && !section.has("schedule") {
                found.push((key, "this needs a `schedule`; add one, or remove the key".to_owned()));
            }
        }
        for (key, needed) in [("after", "schedule"), ("after", "event_type"), ("wait", "after")] {
            if section.has(key) && !section.has(needed) {
                found.push((key, format!("this needs `{needed}`; add that, or remove the key")));
            }
        }
        for (key, span) in [("timeout", self.timeout), ("max_silence", self.max_silence)] {
            if span.is_some_and(|span| span.0.is_zero()) {
                found.push((key, "this must be longer than zero".to_owned()));
            }
        }
        let fits = |name: &String| (1..=MAX_EVENT_TYPE_CHARS).contains(&name.chars().count());
        match self.event_type.as_ref().map(EventTypes::names) {
            Some([]) => found.push(("event_type", "list a type, or remove the key".to_owned())),
            Some(names) if !names.iter().all(fits) => {
                found.push(("event_type", format!("write 1 to {MAX_EVENT_TYPE_CHARS} characters")));
            }
            _ => {}
        }
        for name in &self.ignore_inputs {
            if allowlist::is_reserved(name) || self.params.names().any(|param| param == name) {
                let message = format!("the runner reads `{name}`, so it cannot be ignored");
                found.push(("ignore_inputs", message));
            }
        }
        found
    }
}
