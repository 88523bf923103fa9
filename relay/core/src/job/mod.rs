//! A job that has passed every check.

mod credential;
mod target;

use std::collections::BTreeSet;
use std::fmt;

use chrono::TimeDelta;
use model::github::Repo;
use model::schedule::Schedule;
use model::slot::Slot;
use model::time::{Span, Timestamp};
use model::zone::Zone;
use serde::{Deserialize, Serialize};

pub use self::credential::{App, Credential};
pub use self::target::{Mode, Target, WorkflowFile, plain};
use crate::findings::Origin;

/// The runner takes a bare dispatch for the coming slot only this far ahead.
pub const MAX_EARLY: TimeDelta = TimeDelta::minutes(15);

#[derive(Clone)]
pub struct Job {
    pub name: String,
    /// `None` for a job that is written in the file.
    pub origin: Option<Origin>,
    /// The names of a found batch's tasks.
    pub tasks: BTreeSet<String>,
    pub repo: Repo,
    /// The repository's page, for links in alerts.
    pub page: String,
    pub credential: Credential,
    pub target: Target,
    pub schedule: Schedule,
    pub catch_up: TimeDelta,
    pub early: TimeDelta,
    pub guard: Guard,
    pub follow: Option<Follow>,
    pub yield_to_schedule: Option<WorkflowFile>,
    pub alerts: Option<Vec<String>>,
    /// A line for people.
    pub description: Option<String>,
    /// Whether a bad slot stays a problem after a later one has succeeded.
    pub keep_open: bool,
    /// How many slots in a row must be bad for an alert; at least 1.
    pub alert_after: usize,
    /// How often a failed run's failed jobs are re-run.
    pub rerun: u32,
    /// The jobs that must have succeeded first.
    pub after: Vec<String>,
    /// How long past its instant a slot may wait for them.
    pub wait: TimeDelta,
    pub downstream: Downstream,
    /// Whether neither it nor another job has a second slot of its batch on any day.
    pub is_alone_on_its_dates: bool,
    /// How often its record is read while nothing is under way or wrong.
    pub idle_poll: TimeDelta,
}

/// The jobs that come after one job.
#[derive(Clone, Debug, Default)]
pub struct Downstream {
    /// Those that name it in `after`.
    pub direct: Vec<String>,
    /// The first few that wait for it, directly or through others.
    pub nearest: Vec<String>,
    pub has_more: bool,
}

impl Job {
    pub fn zone(&self) -> &Zone {
        &self.schedule.rule().zone
    }

    pub fn slot(&self, at: Timestamp) -> Slot {
        Slot::new(&self.name, at)
    }

    /// For a person who closes or stops this job's slots in a way that `after` does not count.
    pub fn holds_up_despite(&self, what: &str) -> Option<String> {
        let (name, others) = (&self.name, self.downstream.nearest.join(", "));
        (!others.is_empty()).then(|| {
            format!("Jobs that come after {name} still wait for {what}: {others}. To let them go, skip it: relay skip --help")
        })
    }

    /// Whether the batch's record tells what became of its slots.
    pub fn reads_record(&self) -> bool {
        self.follow.as_ref().is_some_and(|follow| follow.batch.is_some())
            && !self.target.asks_for_dry_run()
    }

    /// The batch whose record that is.
    pub fn recorded_batch(&self) -> Option<&str> {
        self.follow.as_ref()?.batch.as_deref().filter(|_| self.reads_record())
    }

    /// The workflow that the job starts, as far as the configuration says.
    pub fn workflow(&self) -> Option<&WorkflowFile> {
        match &self.target {
            Target::Workflow { file, .. } => Some(file),
            Target::Event { .. } => self
                .follow
                .as_ref()
                .and_then(|follow| follow.workflow.as_ref())
                .or(self.yield_to_schedule.as_ref()),
        }
    }

    pub fn run_page(&self, id: u64) -> String {
        format!("{}/actions/runs/{id}", self.page)
    }

    /// The page that lists the job's runs.
    pub fn runs_page(&self) -> String {
        match self.workflow() {
            Some(file) => {
                format!("{}/actions/workflows/{}", self.page, model::github::encode(file.as_str()))
            }
            None => format!("{}/actions", self.page),
        }
    }
}

/// What the workflow does to protect itself.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Guard {
    /// Nothing: every dispatch is a real run.
    #[default]
    None,
    /// It honours `mode`, so a test dispatch is a dry run.
    Derive,
    /// It also runs each slot once, so sending again is safe.
    Claim,
}

impl Guard {
    pub const ALL: &[(Self, &str)] = &[
        (Self::None, "Nothing: every dispatch is a real run"),
        (Self::Derive, "It honours `mode`, so a test dispatch is a dry run"),
        (Self::Claim, "It also runs each slot once, so sending again is safe"),
    ];
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How a slot is followed to its end. Either source will do. With both, the record decides.
///
/// The record alone cannot tell why nothing claimed a slot: a cancelled queue, a dry run and a
/// failure before `runner` starts all show as `never_started`. Runs alone cannot tell a dry run or
/// a duplicate from the batch.
///
/// The record is read each minute while a slot is in trouble, and otherwise every five minutes.
/// With many jobs, polls are spaced to stay near 2,000 an hour. A failed poll means unknown, not
/// missing.
#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Follow {
    /// The batch in `runner.toml` whose record is read.
    pub batch: Option<String>,
    /// The workflow whose runs are read. This needs the permission Actions: read. Its `run-name`
    /// must hold `${{ github.event.client_payload.relay.slot }}`.
    pub workflow: Option<WorkflowFile>,
    /// How soon after the sending a run must have started. The default is 10m.
    pub start_within: Span,
    /// How soon after the sending it must have finished. The default is 2h.
    pub finish_within: Span,
}

impl Default for Follow {
    fn default() -> Self {
        let (start_within, finish_within) =
            (Span(TimeDelta::minutes(10)), Span(TimeDelta::hours(2)));
        Self { batch: None, workflow: None, start_within, finish_within }
    }
}
