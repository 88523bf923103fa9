//! The report as `relay status --json` and `/api/status` give it. These fields are public.

use serde::{Serialize, Serializer};
use shared::time::Timestamp;

use super::{Backlog, JobReport, OpenProblem, Report, State};
use crate::engine::view::SlotView;

#[derive(Serialize)]
struct ReportView<'a> {
    ok: bool,
    now: Timestamp,
    last_pass: Option<Timestamp>,
    concerns: &'a [OpenProblem<'a>],
    jobs: &'a [JobReport<'a>],
    outbox: &'a [Backlog],
}

#[derive(Serialize)]
struct JobView<'a> {
    job: &'a str,
    description: Option<&'a str>,
    state: State,
    repo: Option<String>,
    schedule: Option<String>,
    timezone: Option<&'a str>,
    last: Option<SlotView<'a>>,
    after: &'a [String],
    blocked: Vec<SlotView<'a>>,
    next: Option<Timestamp>,
    pause: Option<PauseView<'a>>,
}

#[derive(Serialize)]
struct PauseView<'a> {
    since: Timestamp,
    until: Option<Timestamp>,
    reason: Option<&'a str>,
}

impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { now, last_pass, ref problems, ref jobs, outbox, .. } = *self;
        ReportView { ok: self.is_ok(), now, last_pass, concerns: problems, jobs, outbox }
            .serialize(serializer)
    }
}

impl Serialize for JobReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let view = JobView {
            job: self.name,
            description: self.job.and_then(|job| job.description.as_deref()),
            state: self.state,
            repo: self.job.map(|job| job.repo.to_string()),
            schedule: self.job.map(|job| job.schedule.rule().describe()),
            timezone: self.job.map(|job| job.zone().name()),
            last: self.last.map(SlotView::from),
            after: self.job.map_or(&[], |job| &job.after),
            blocked: self.blocked.iter().copied().map(SlotView::from).collect(),
            next: self.next,
            pause: self.pause.map(|pause| PauseView {
                since: pause.since,
                until: pause.until,
                reason: pause.reason.as_deref(),
            }),
        };
        view.serialize(serializer)
    }
}
