//! Which of the coming instants are crowded, found by booking their turns as a pass would.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::fmt;

use chrono::{NaiveTime, TimeDelta};
use model::time::{Span, Timestamp, iso};
use serde::Serialize;

use super::{HOUR, PER_HOUR, PER_MINUTE, Turns};
use crate::job::Job;

/// Long enough to meet every monthly slot.
const HORIZON: TimeDelta = TimeDelta::days(32);
/// Bounds the work for one account. It is over a week of all that GitHub would take.
const MAX_SLOTS: usize = 100_000;
/// So few jobs stay within the limits even if each runs every minute.
const FEW_JOBS: usize = PER_HOUR / (HOUR.num_minutes() as usize + 1);

/// The slots of one credential that are due at one instant, and cannot all leave then.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Crowd {
    pub at: Timestamp,
    pub credential: String,
    pub due: usize,
    /// The last job to leave, if any does, and how late.
    pub last_job: Option<String>,
    pub late_seconds: i64,
    /// How many get no turn in time.
    pub missed: usize,
    /// On how many later days the same happens at this time.
    pub repeats: usize,
}

impl fmt::Display for Crowd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { at, credential, due, last_job, late_seconds, missed, repeats } = self;
        let slots = if *due == 1 { "slot is" } else { "slots are" };
        write!(f, "{due} {slots} due at {} with {credential}", iso(*at))?;
        if *repeats > 0 {
            write!(f, ", on {} of the next {} days", repeats + 1, HORIZON.num_days())?;
        }
        write!(f, "; by GitHub's rate limit ({PER_MINUTE} a minute, {PER_HOUR} an hour),")?;
        if let Some(job) = last_job.as_ref().filter(|_| *late_seconds > 0) {
            let (late, and) =
                (Span(TimeDelta::seconds(*late_seconds)), if *missed > 0 { " and" } else { "" });
            write!(f, " the last ({job}) leaves {late} late{and}")?;
        }
        if *missed > 0 {
            write!(
                f,
                " {missed} will be MISSED, with no turn within `catch_up` and before the job's next slot"
            )?;
        }
        write!(f, "; spread them out, or give some the credential of another account")
    }
}

/// The crowds of the next 32 days, the worst first.
pub fn forecast(jobs: &[Job], now: Timestamp) -> Vec<Crowd> {
    let mut accounts: BTreeMap<String, Vec<&Job>> = BTreeMap::new();
    for job in jobs {
        accounts.entry(job.credential.account(&job.repo)).or_default().push(job);
    }
    let busy = accounts.iter().filter(|(_, jobs)| jobs.len() > FEW_JOBS);
    let mut crowds = Vec::from_iter(busy.flat_map(|(account, jobs)| crowds_of(account, jobs, now)));
    crowds.sort_by_key(|it| (Reverse((it.missed, it.late_seconds)), it.at));
    crowds
}

fn crowds_of(account: &str, jobs: &[&Job], now: Timestamp) -> Vec<Crowd> {
    let mut turns = Turns::default();
    let mut crowds: BTreeMap<(NaiveTime, usize, usize, i64), Crowd> = BTreeMap::new();
    for slots in coming_slots(jobs, now).chunk_by(|one, other| one.0 == other.0) {
        let at = slots[0].0;
        turns.forget_old(at);
        let book = |(_, job): &(_, &Job)| {
            // Most slots leave at once, and finding a last turn is the costly part.
            let turn = turns.book(at, at).or_else(|| turns.book(at, job.last_turn(at)))?;
            Some((turn, job.name.clone()))
        };
        let booked = Vec::from_iter(slots.iter().filter_map(book));
        let (due, missed) = (slots.len(), slots.len() - booked.len());
        let last = booked.into_iter().max_by_key(|(turn, _)| *turn);
        let late_seconds = last.as_ref().map_or(0, |(turn, _)| (*turn - at).num_seconds());
        if missed > 0 || late_seconds > 0 {
            let (credential, last_job) = (account.to_owned(), last.map(|(_, job)| job));
            crowds
                .entry((at.time(), due, missed, late_seconds))
                .and_modify(|first| first.repeats += 1)
                .or_insert(Crowd {
                    at,
                    credential,
                    due,
                    last_job,
                    late_seconds,
                    missed,
                    repeats: 0,
                });
        }
    }
    crowds.into_values().collect()
}

/// In the order in which passes take them: by time, and then as the jobs stand.
fn coming_slots<'a>(jobs: &[&'a Job], now: Timestamp) -> Vec<(Timestamp, &'a Job)> {
    let mut schedules = Vec::from_iter(jobs.iter().map(|job| job.schedule.after(now)));
    let mut next = |index: usize| {
        let at = schedules[index].next()?.ok()?.at;
        (at <= now + HORIZON).then_some(Reverse((at, index)))
    };
    let mut queue = BinaryHeap::from_iter((0..jobs.len()).filter_map(&mut next));
    let mut slots: Vec<(Timestamp, &Job)> = Vec::new();
    while let Some(Reverse((at, index))) = queue.pop() {
        if slots.len() >= MAX_SLOTS && slots.last().is_some_and(|(last, _)| *last < at) {
            break;
        }
        slots.push((at, jobs[index]));
        queue.extend(next(index));
    }
    slots
}
