//! Which slots of other jobs a day's slots wait for, by the schedules alone.

use std::fmt;

use serde::Serialize;
use shared::schedule::Entry;
use shared::slot::Slot;
use shared::time::Timestamp;

use crate::config::{Config, Job};

/// Of one job in `after`. These JSON fields are public.
#[derive(Serialize)]
pub(crate) struct Needed {
    job: String,
    first: Slot,
    last: Slot,
    count: usize,
}

/// `slots` are the day's, oldest first.
pub(crate) fn needed(config: &Config, job: &Job, slots: &[Timestamp]) -> Vec<Needed> {
    let of_upstream = |name: &String| {
        let upstream = config.job(name).ok()?;
        let span = (job.needs_since(*slots.first()?, upstream), *slots.last()?);
        let entries = upstream.schedule.entries(span.0, span.1);
        let mut due = entries.filter(|it| !matches!(it, Entry::DayOff { .. })).map(|it| it.at());
        let first = due.next()?;
        let (last, count) = due.fold((first, 1), |(_, count), at| (at, count + 1));
        let [first, last] = [first, last].map(|at| upstream.slot(at));
        Some(Needed { job: name.clone(), first, last, count })
    };
    job.after.iter().filter_map(of_upstream).collect()
}

impl fmt::Display for Needed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { job, first, last, count } = self;
        match count {
            1 => write!(f, "It waits for {first}."),
            _ => write!(f, "It waits for {count} slots of {job}, from {first} to {last}."),
        }
    }
}
