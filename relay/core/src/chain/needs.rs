//! Which slots of other jobs a slot needs: each that fell due since its own job's previous slot, and
//! at least the latest.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use model::record::{KEPT_CLAIMS, Record};
use model::schedule::{Entry, Schedule};
use model::skips::Skips;
use model::time::Timestamp;
use model::verdict::State;

use crate::job::Job;
use crate::slot::{Need, Needs, SlotRow, Status};
use crate::state::{EarlierSlots, JobState};

const SECOND: TimeDelta = TimeDelta::seconds(1);
/// Of one job's slots that are not done, no more are counted.
const MAX_COUNTED: usize = 1000;

/// What is known of the other jobs.
pub trait Upstreams {
    type Error;

    /// `None` if it has a mistake, or is gone.
    fn job(&self, name: &str) -> Option<&Job>;

    /// Its open rows are not looked at.
    fn state(&self, job: &Job) -> Result<JobState, Self::Error>;

    /// The newest `limit` rows in `(after, until]` that have one of these statuses, newest first.
    fn rows(
        &self,
        job: &Job,
        span: (Timestamp, Timestamp),
        statuses: &[Status],
        limit: usize,
    ) -> Result<Vec<SlotRow>, Self::Error>;

    /// Its record, if the caller has just read it. `Some(None)` if it found none.
    fn record(&self, _job: &Job) -> Option<Option<&Record>> {
        None
    }
}

/// What one slot lacks.
#[derive(Clone, Debug, Default)]
pub struct Lacking {
    pub needs: Needs,
    /// By job: the slots that only its record can tell of. They count as needs until it has.
    pub to_read: Vec<(String, EarlierSlots)>,
    /// The latest slot of each job in `after`. Two slots that agree in this have the same input.
    pub(super) latest: Vec<Option<Timestamp>>,
}

pub fn needs<U: Upstreams>(job: &Job, at: Timestamp, upstreams: &U) -> Result<Lacking, U::Error> {
    let mut lacking = Lacking::default();
    for name in &job.after {
        let Some(upstream) = upstreams.job(name) else {
            lacking.needs.push(Need { job: name.clone(), at: None, status: None, argument: None });
            continue;
        };
        let latest = latest_of(&upstream.schedule, at);
        let mut search = Search {
            upstreams,
            job: upstream,
            span: (job.needs_since(at, upstream), at),
            undone: BTreeMap::new(),
        };
        let state = upstreams.state(upstream)?;
        // With no mark the job is new, and a pass will take up none of its older slots.
        let mark = state.mark.unwrap_or(at);
        let rows_since = state.rows_since.unwrap_or(mark).min(mark);
        search.add_recorded()?;
        search.add_coming(mark)?;
        if let Some(latest) = latest.filter(|latest| (rows_since..=mark).contains(latest)) {
            search.add_in_place_of(latest)?;
        }
        lacking
            .to_read
            .extend(search.add_earlier(rows_since, &state.skips)?.map(|it| (name.clone(), it)));
        for (at, status) in search.undone {
            let mut need = Need { job: name.clone(), at: Some(at), status, argument: None };
            need.argument = need.is_stuck().then(|| upstream.slot_argument(at));
            lacking.needs.push(need);
        }
        lacking.latest.push(latest);
    }
    Ok(lacking)
}

impl Job {
    /// Its slot `at` needs the slots of `upstream` that are due after this instant, up to `at`.
    pub fn needs_since(&self, at: Timestamp, upstream: &Self) -> Timestamp {
        let previous = latest_of(&self.schedule, at - SECOND);
        let before_latest = latest_of(&upstream.schedule, at).map(|latest| latest - SECOND);
        previous.into_iter().chain(before_latest).min().unwrap_or(at - SECOND)
    }
}

/// Past the end of its calendar, that is where a slot is held.
fn latest_of(schedule: &Schedule, until: Timestamp) -> Option<Timestamp> {
    let held = || schedule.rule().line().until(until).next()?.ok();
    schedule.until(until).next()?.ok().or_else(held).map(|due| due.at)
}

fn is_done(status: Status) -> bool {
    matches!(status, Status::Succeeded | Status::Skipped)
}

/// Collects the slots of one upstream job, inside `span`, that are not done.
struct Search<'a, U> {
    upstreams: &'a U,
    job: &'a Job,
    span: (Timestamp, Timestamp),
    undone: BTreeMap<Timestamp, Option<Status>>,
}

impl<U: Upstreams> Search<'_, U> {
    fn rows(
        &self,
        span: (Timestamp, Timestamp),
        wanted: impl Fn(Status) -> bool,
        limit: usize,
    ) -> Result<Vec<SlotRow>, U::Error> {
        let statuses: Vec<Status> = Status::all().filter(|status| wanted(*status)).collect();
        self.upstreams.rows(self.job, span, &statuses, limit)
    }

    fn row(&self, at: Timestamp) -> Result<Option<SlotRow>, U::Error> {
        Ok(self.rows((at - SECOND, at), |_| true, 1)?.pop())
    }

    fn add(&mut self, row: &SlotRow) {
        // A repair that no pass has seen yet.
        let record = self.upstreams.record(self.job).flatten();
        let verdict = record.and_then(|record| self.job.recorded_verdict(row, record));
        if !is_done(row.deciding_status()) && verdict.is_none_or(|it| it.state != State::Succeeded)
        {
            self.undone.insert(row.slot.at, Some(row.status()));
        }
    }

    fn add_recorded(&mut self) -> Result<(), U::Error> {
        let rows = self.rows(self.span, |status| !is_done(status), MAX_COUNTED)?;
        rows.iter().for_each(|row| self.add(row));
        Ok(())
    }

    /// Those that no pass has taken up, as when the dependent slot is taken up `early`.
    fn add_coming(&mut self, mark: Timestamp) -> Result<(), U::Error> {
        let (after, until) = (self.span.0.max(mark).min(self.span.1), self.span.1);
        let entries = self.job.schedule.entries(after, until);
        for entry in entries.filter(|it| !matches!(it, Entry::DayOff { .. })).take(MAX_COUNTED) {
            if self.row(entry.at())?.is_none() {
                self.undone.insert(entry.at(), None);
            }
        }
        Ok(())
    }

    /// After an edit of the schedule or the calendar, an earlier slot has the work of the latest.
    fn add_in_place_of(&mut self, latest: Timestamp) -> Result<(), U::Error> {
        let own = self.row(latest)?;
        if own.as_ref().is_some_and(SlotRow::was_meant_to_run) {
            return Ok(());
        }
        let before = (Timestamp::UNIX_EPOCH, latest);
        let near = self.rows(before, |_| true, KEPT_CLAIMS)?;
        near.iter().find(|row| row.was_meant_to_run()).inspect(|row| self.add(row));
        Ok(())
    }

    /// Those from before the ledger had a row for each. Gives them, if the record is yet to be read.
    fn add_earlier(
        &mut self,
        rows_since: Timestamp,
        skips: &Skips,
    ) -> Result<Option<EarlierSlots>, U::Error> {
        let (since, until) = self.span;
        if since >= rows_since || !self.job.reads_record() {
            return Ok(None);
        }
        // The record remembers no more than these.
        let earlier = self.job.schedule.until(rows_since).map_while(Result::ok).take(KEPT_CLAIMS);
        let mut slots = BTreeSet::new();
        for due in earlier.take_while(|due| due.at > since) {
            if self.row(due.at)?.is_none() {
                slots.insert(due.at);
            }
        }
        let needed = slots.range(..=until).copied().filter(|at| skips.covering(*at).is_none());
        let Some(record) = self.upstreams.record(self.job) else {
            let is_needed = needed.clone().next().is_some();
            self.undone.extend(needed.map(|at| (at, None)));
            return Ok(is_needed.then_some(EarlierSlots { since, slots }));
        };
        let rows = needed.filter_map(|at| Some(self.job.row_by_record(at, record?)?.0));
        Vec::from_iter(rows).iter().for_each(|row| self.add(row));
        Ok(None)
    }
}
