//! What the ledger knows of the jobs that others come after.

use std::collections::HashMap;

use chrono::TimeDelta;
use relay_core::{JobState, Lacking, SlotRow, Status, Upstreams};
use shared::record::Record;
use shared::time::Timestamp;

use crate::config::{Config, Job};
use crate::ledger::{Ledger, SlotFilter};

pub(crate) struct LedgerUpstreams<'a> {
    jobs: HashMap<&'a str, &'a Job>,
    ledger: &'a Ledger,
    /// The records that have just been read, by job.
    pub(crate) records: HashMap<&'a str, Option<Record>>,
}

impl<'a> LedgerUpstreams<'a> {
    pub(crate) fn new(config: &'a Config, ledger: &'a Ledger) -> Self {
        let jobs = config.jobs.iter().map(|job| (job.name.as_str(), job)).collect();
        Self { jobs, ledger, records: HashMap::new() }
    }

    pub(crate) fn find(&self, name: &str) -> Option<&'a Job> {
        self.jobs.get(name).copied()
    }

    /// What each of the job's blocked slots lacks, oldest first.
    pub(crate) fn of_blocked(
        &self,
        job: &Job,
        state: &JobState,
    ) -> rusqlite::Result<Vec<(Timestamp, Lacking)>> {
        state
            .blocked()
            .map(|row| Ok((row.slot.at, relay_core::needs(job, row.slot.at, self)?)))
            .collect()
    }
}

impl Upstreams for LedgerUpstreams<'_> {
    type Error = rusqlite::Error;

    fn job(&self, name: &str) -> Option<&Job> {
        self.find(name)
    }

    fn state(&self, job: &Job) -> rusqlite::Result<JobState> {
        self.ledger.job_state_alone(&job.name)
    }

    fn rows(
        &self,
        job: &Job,
        (after, until): (Timestamp, Timestamp),
        statuses: &[Status],
        limit: usize,
    ) -> rusqlite::Result<Vec<SlotRow>> {
        let [from, to] = [after, until].map(|at| Some(at + TimeDelta::seconds(1)));
        let (job, limit) = (Some(job.name.as_str()), limit.try_into().ok());
        self.ledger.slots(&SlotFilter { job, from, to, statuses, limit })
    }

    fn record(&self, job: &Job) -> Option<Option<&Record>> {
        self.records.get(job.name.as_str()).map(Option::as_ref)
    }
}
