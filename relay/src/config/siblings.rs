//! What a job takes from the file's other jobs.

use std::collections::HashMap;

use chrono::TimeDelta;
use relay_core::poll_interval;

use super::Job;

/// How soon a failed recovery of a slot that had succeeded comes into sight.
pub(super) const IDLE_POLL: TimeDelta = TimeDelta::minutes(5);
/// Idle reads may use a third of the polls, and under an App each can cost two more for its token.
const REQUESTS_PER_IDLE_READ: usize = 3;

pub(super) fn relate(jobs: &mut [Job]) {
    relay_core::link(jobs);
    let readers = jobs.iter().filter(|job| job.reads_record()).count();
    let idle_poll = IDLE_POLL.max(poll_interval(REQUESTS_PER_IDLE_READ) * readers as i32);
    // Two jobs that send one batch at different times cannot both be meant by a date.
    let batch = |job: &Job| Some((job.repo.clone(), job.follow.as_ref()?.batch.clone()?));
    let mut times = HashMap::new();
    for (batch, job) in jobs.iter().filter_map(|job| Some((batch(job)?, job))) {
        let time = job.schedule.sole_time_of_day().map(|time| (time, job.zone().name().to_owned()));
        let known = times.entry(batch).or_insert_with(|| time.clone());
        known.take_if(|known| Some(&*known) != time.as_ref());
    }
    for job in jobs {
        job.idle_poll = idle_poll;
        job.is_alone_on_its_dates = batch(job).is_some_and(|batch| times[&batch].is_some());
    }
}
