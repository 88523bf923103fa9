//! The relay's own lateness, from its ledger.

use chrono::TimeDelta;
use relay_core::{SlotRow, Status};
use serde::Serialize;
use shared::github::Repo;
use shared::time::Timestamp;

use super::lateness::{Lateness, Series};
use crate::config::{Config, Job, Target};
use crate::github::workflow::Workflow;
use crate::ledger::{Ledger, SlotFilter};

/// How far GitHub's clock may be behind this host's.
const CLOCK_SKEW: TimeDelta = TimeDelta::seconds(30);

#[derive(Debug, Serialize)]
pub(crate) struct Own {
    jobs: Vec<String>,
    /// Until the dispatch left.
    sent: Option<Lateness>,
    /// Until the run started, which only a job with `follow` learns.
    started: Option<Lateness>,
    never_sent: usize,
    never_started: usize,
}

/// The jobs that start a workflow: those that name it, and those that send what it listens for.
pub(crate) fn jobs_of<'a>(
    config: &'a Config,
    repo: &Repo,
    file: &str,
    workflow: &Workflow,
) -> Vec<&'a Job> {
    let starts_it = |job: &&Job| match (job.workflow(), &job.target) {
        (Some(named), _) => named.as_str() == file,
        (None, Target::Event { event_type, .. }) => workflow.listens_for(event_type),
        (None, Target::Workflow { .. }) => false,
    };
    let here = |job: &&Job| job.repo.to_string().eq_ignore_ascii_case(&repo.to_string());
    config.jobs.iter().filter(here).filter(starts_it).collect()
}

impl Own {
    /// `None` until the relay has had a slot of its own. Those that it skipped or yielded are not.
    pub(crate) fn read(
        ledger: &Ledger,
        jobs: &[&Job],
        from: Option<Timestamp>,
        now: Timestamp,
    ) -> anyhow::Result<Option<Self>> {
        let mut rows = Vec::new();
        for job in jobs {
            let filter = SlotFilter { from, to: Some(now), ..SlotFilter::job(&job.name) };
            rows.extend(ledger.slots(&filter)?);
        }
        let (sent, unsent): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| row.sent_at().is_some());
        // A start ahead of the sending is that of a `schedule` run, which took the claim first.
        let start = |row: &SlotRow| {
            let (sent, started) = (row.sent_at()?, row.run().started_at?);
            (started + CLOCK_SKEW >= sent).then(|| started - row.slot.at)
        };
        let own = Self {
            jobs: jobs.iter().map(|job| job.name.clone()).collect(),
            sent: Lateness::of(sent.iter().filter_map(SlotRow::lateness)),
            started: Lateness::of(sent.iter().filter_map(start)),
            never_sent: unsent.iter().filter(|row| row.status().is_trouble()).count(),
            never_started: sent.iter().filter(|row| row.status() == Status::NeverStarted).count(),
        };
        Ok((own.sent.is_some() || own.never_sent > 0).then_some(own))
    }

    /// The last is the one to hold against `schedule`.
    pub(super) fn series(&self) -> Vec<Series<'_>> {
        let sent =
            Series { title: "relay: sent", lateness: self.sent.as_ref(), never: self.never_sent };
        let started = self.started.as_ref().map(|lateness| Series {
            title: "relay: started",
            lateness: Some(lateness),
            never: self.never_sent + self.never_started,
        });
        std::iter::once(sent).chain(started).collect()
    }
}
