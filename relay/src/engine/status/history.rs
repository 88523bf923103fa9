//! Slots and steering commands, in one order of time.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use chrono::TimeDelta;
use relay_core::{SlotRow, Status};
use serde::{Serialize, Serializer};
use shared::cli::Stop;
use shared::time::Timestamp;
use shared::zone::Zone;

use crate::config::{Config, Selector};
use crate::engine::When;
use crate::engine::view::SlotView;
use crate::ledger::{Ledger, SlotFilter, Steering};

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly every line is a slot")]
pub(crate) enum Line {
    Slot(SlotRow),
    Steering(Steering),
}

impl Line {
    pub(crate) fn at(&self) -> Timestamp {
        match self {
            Self::Slot(row) => row.slot.at,
            Self::Steering(line) => line.at,
        }
    }

    pub(crate) fn job(&self) -> &str {
        match self {
            Self::Slot(row) => &row.slot.job,
            Self::Steering(line) => &line.job,
        }
    }
}

/// The newest `limit` lines that any of `filters` admits, newest first. Steering has no status, so
/// a filter on that leaves it out.
pub(crate) fn read<'a>(
    ledger: &Ledger,
    filters: impl IntoIterator<Item = SlotFilter<'a>>,
    limit: u32,
) -> anyhow::Result<Vec<Line>> {
    let mut lines = Vec::new();
    for filter in filters {
        let filter = SlotFilter { limit: Some(limit), ..filter };
        if filter.statuses.is_empty() {
            lines.extend(ledger.steering(&filter)?.into_iter().map(Line::Steering));
        }
        lines.extend(ledger.slots(&filter)?.into_iter().map(Line::Slot));
        lines.sort_by_key(|line| Reverse(line.at()));
        lines.truncate(limit as usize);
    }
    Ok(lines)
}

/// What a steering line says: `until it is resumed: stocktaking (by ana)`.
pub(crate) fn steering_note(line: &Steering) -> String {
    match &line.user {
        Some(user) => format!("{} (by {})", line.note, shared::text::sanitize(user)),
        None => line.note.clone(),
    }
}

/// These JSON fields are public.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum LineView<'a> {
    Slot(SlotView<'a>),
    Steering { job: &'a str, at: Timestamp, command: &'a str, note: &'a str, user: Option<&'a str> },
}

impl Serialize for Line {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let view = match self {
            Self::Slot(row) => LineView::Slot(row.into()),
            Self::Steering(Steering { at, job, command, note, user }) => {
                LineView::Steering { job, at: *at, command, note, user: user.as_deref() }
            }
        };
        view.serialize(serializer)
    }
}

/// Which lines a person asks for.
pub(crate) struct Query {
    /// A name or a glob.
    pub(crate) job: Option<String>,
    /// Empty for any.
    pub(crate) status: Vec<Status>,
    pub(crate) from: Option<When>,
    pub(crate) to: Option<When>,
    pub(crate) limit: u32,
}

impl Query {
    /// The newest lines, and whether there are more.
    pub(crate) fn run(&self, config: &Config) -> anyhow::Result<(Vec<Line>, bool)> {
        let ledger = Ledger::open_to_read(&config.ledger)?;
        let mut recorded: BTreeSet<String> = ledger.job_states()?.into_keys().collect();
        if let Some(selector) = self.job.as_deref().map(Selector::parse).transpose()? {
            recorded.retain(|name| selector.matches(name));
            if recorded.is_empty() {
                recorded.extend(config.pick(&selector)?.iter().map(|job| job.name.clone()));
            }
        }
        let filters = self.filters(&recorded, &Zones::of(config))?;
        // One more than is shown tells whether there are more.
        let mut lines = read(&ledger, filters, self.limit.saturating_add(1))?;
        let is_cut = lines.len() > self.limit as usize;
        lines.truncate(self.limit as usize);
        Ok((lines, is_cut))
    }

    /// One filter will do, unless jobs are picked, or a date means another span of time for each job.
    fn filters<'a>(
        &'a self,
        recorded: &'a BTreeSet<String>,
        zones: &Zones,
    ) -> Result<Vec<SlotFilter<'a>>, Stop> {
        let has_date = [self.from, self.to].iter().any(|when| matches!(when, Some(When::Date(_))));
        if self.job.is_some() || (has_date && zones.common.is_none()) {
            return recorded.iter().map(|job| self.filter(Some(job), zones.of_job(job))).collect();
        }
        Ok(vec![self.filter(None, zones.fallback())?])
    }

    fn filter<'a>(&'a self, job: Option<&'a str>, zone: &Zone) -> Result<SlotFilter<'a>, Stop> {
        let (from, last) =
            (self.from.map(|when| when.start(zone)), self.to.map(|when| when.end(zone)));
        if from.zip(last).is_some_and(|(from, last)| from > last) {
            return Err(Stop::bad_input("--from is after --to; swap them"));
        }
        let to = last.map(|last| last + TimeDelta::seconds(1));
        Ok(SlotFilter { job, from, to, statuses: &self.status, limit: None })
    }
}

/// The zone in which each job's dates are read and its times shown.
pub(crate) struct Zones<'a> {
    by_job: HashMap<&'a str, &'a Zone>,
    /// The one that all jobs have, if they agree.
    common: Option<&'a Zone>,
}

impl<'a> Zones<'a> {
    pub(crate) fn of(config: &'a Config) -> Self {
        let by_job: HashMap<_, _> =
            config.jobs.iter().map(|job| (job.name.as_str(), job.zone())).collect();
        let first = by_job.values().next().copied();
        let common = first.filter(|first| by_job.values().all(|zone| zone == first));
        Self { by_job, common }
    }

    pub(crate) fn of_job(&self, job: &str) -> &Zone {
        self.by_job.get(job).copied().unwrap_or(self.fallback())
    }

    /// For a job that is broken or gone.
    fn fallback(&self) -> &Zone {
        static UTC: Zone = Zone::UTC;
        self.common.unwrap_or(&UTC)
    }
}
