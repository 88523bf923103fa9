//! A slot as commands show it. These JSON fields are public; the ledger's own are not.

use chrono::NaiveDate;
use relay_core::{Job, Need, Needs, Problem, Purpose, Repair, SlotRow, Stage, Status};
use serde::{Serialize, Serializer};
use shared::slot::Slot;
use shared::text::Language;
use shared::time::{Span, Timestamp};

use super::status::words;

#[derive(Debug, Serialize)]
pub(crate) struct SlotView<'a> {
    job: &'a str,
    slot: String,
    at: Timestamp,
    date: NaiveDate,
    status: Status,
    note: &'a str,
    attempts: u32,
    sent_at: Option<Timestamp>,
    /// From the slot's instant to its sending; negative with `early`.
    late_ms: Option<i64>,
    started_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
    run_url: Option<&'a str>,
    problem: Option<Problem>,
    /// Of a blocked slot: the first of the slots that it waits for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    waits_for: Vec<NeedView<'a>>,
}

#[derive(Debug, Serialize)]
pub(crate) struct NeedView<'a> {
    job: &'a str,
    /// `None` if the job has a mistake.
    slot: Option<Slot>,
    /// `None` if the ledger has no row for it yet.
    status: Option<Status>,
}

impl<'a> From<&'a Need> for NeedView<'a> {
    fn from(Need { job, at, status, .. }: &'a Need) -> Self {
        Self { job, slot: at.map(|at| Slot::new(job, at)), status: *status }
    }
}

pub(crate) fn needs<S: Serializer>(needs: &Needs, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(needs.named.iter().map(NeedView::from))
}

impl<'a> From<&'a SlotRow> for SlotView<'a> {
    fn from(row: &'a SlotRow) -> Self {
        Self {
            job: &row.slot.job,
            slot: row.slot.to_string(),
            at: row.slot.at,
            date: row.date,
            status: row.status(),
            note: row.note(),
            attempts: row.attempts,
            sent_at: row.sent_at(),
            late_ms: row.lateness().map(|late| late.num_milliseconds()),
            started_at: row.run().started_at,
            finished_at: row.run().finished_at,
            run_url: row.run().url.as_deref(),
            problem: row.problem,
            waits_for: row.needs().named.iter().map(NeedView::from).collect(),
        }
    }
}

/// Where a slot stands, in a few words: `skipped: Saturday (weekend)`.
pub(crate) fn outcome(row: &SlotRow) -> String {
    let status = words::status(row.status(), Language::En);
    let note = match row.lateness().filter(|_| row.status() == Status::Sent) {
        Some(late) if late < chrono::TimeDelta::zero() => format!("{} early", Span(-late)),
        Some(late) => format!("{} after its time", Span(late)),
        None => row.note().to_owned(),
    };
    let parts = [status.as_str(), &note, row.run().url.as_deref().unwrap_or_default()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

/// Where a repair stands, as a sentence.
pub(crate) fn repair(job: &Job, repair: &Repair) -> String {
    let what = match repair.purpose {
        Purpose::Recover => "The recovery",
        Purpose::Redo => "The redo",
        Purpose::Rerun => "The re-run",
    };
    let limit = job.follow.clone().unwrap_or_default().start_within;
    let stage = match repair.stage {
        Stage::Deferred => "waits".to_owned(),
        Stage::Unanswered => {
            format!("may have been taken, so it is not sent again; it has {limit} to start")
        }
        Stage::Taken => "was sent".to_owned(),
        Stage::Running => "is running".to_owned(),
        Stage::Succeeded => "succeeded".to_owned(),
        Stage::Failed => "failed".to_owned(),
        Stage::NotRun => "did not run".to_owned(),
    };
    match repair.note.as_str() {
        "" => format!("{what} {stage}."),
        why => format!("{what} {stage}: {why}"),
    }
}
