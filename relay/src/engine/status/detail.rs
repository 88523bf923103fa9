//! One slot in full, for `relay show` and the page. These JSON fields are public.

use chrono::NaiveDate;
use relay_core::{Facts, Needs, Obstacle, Problem, Purpose, SlotRow, Stage, Status};
use serde::Serialize;
use shared::record::{Entry, Record, TaskState};
use shared::slot::Slot;
use shared::text::sanitize;
use shared::time::Timestamp;

use crate::ledger::Steering;

#[derive(Debug, Serialize)]
pub(crate) struct Detail {
    pub(crate) job: String,
    pub(crate) slot: Slot,
    pub(crate) date: NaiveDate,
    /// `None` if neither the ledger nor the record has word of it.
    pub(crate) status: Option<Status>,
    pub(crate) note: String,
    pub(crate) problem: Option<Problem>,
    /// What it lacks of the jobs in `after`, while it is not sent.
    #[serde(serialize_with = "crate::engine::view::needs")]
    pub(crate) waits_for: Needs,
    /// The latest recovery, redo or re-run that this relay asked for.
    pub(crate) repair: Option<RepairLine>,
    /// Oldest first.
    pub(crate) timeline: Vec<Moment>,
    /// By name. The record of an older success lists only the tasks that did not simply succeed.
    pub(crate) tasks: Vec<TaskLine>,
    pub(crate) run_url: Option<String>,
    /// The command to type, if the slot needs a person.
    pub(crate) next: Option<String>,
    /// What could not be read from GitHub, so that the rest may be out of date.
    pub(crate) unread: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct RepairLine {
    pub(crate) at: Timestamp,
    pub(crate) purpose: Purpose,
    pub(crate) stage: Stage,
    /// The two above and the cause, in English.
    pub(crate) note: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Moment {
    pub(crate) at: Timestamp,
    #[serde(flatten)]
    pub(crate) what: What,
}

#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum What {
    Due,
    Sent,
    Started,
    TaskFailed {
        task: String,
        reason: String,
    },
    /// A recovery or a re-run took the claim over.
    Resumed,
    Ended {
        status: Status,
    },
    /// A person's command, as the history has it.
    Steered {
        command: String,
        note: String,
        user: Option<String>,
    },
}

#[derive(Debug, Serialize)]
pub(crate) struct TaskLine {
    pub(crate) name: String,
    pub(crate) state: TaskState,
    /// Why it is not done, where the record still says.
    pub(crate) reason: Option<String>,
}

impl Detail {
    /// `acts` are the job's steering lines.
    pub(crate) fn new(facts: &Facts, acts: &[Steering]) -> Self {
        let (job, row, claim) = (facts.job, facts.row(), facts.claim());
        let (slot, row) = (job.slot(facts.due.at), row.as_ref());
        let failures = facts.poll.record.seen().and_then(Option::as_ref).zip(claim);
        let failures = failures.map(|(record, claim)| failures_of(record, claim));
        let mut timeline = vec![Moment { at: slot.at, what: What::Due }];
        timeline.extend(row.into_iter().flat_map(|row| moments_of(row, claim)));
        let tasks = claim.map(|claim| tasks_of(claim, failures.as_deref().unwrap_or_default()));
        timeline.extend(failures.into_iter().flatten());
        timeline.extend(acts.iter().rev().filter_map(|act| moment_of_act(act, &slot)));
        // The record keeps whole seconds.
        timeline.sort_by_key(|moment| (moment.at.timestamp(), moment.what.rank()));
        let repair = row.and_then(|row| row.repairs.last.as_ref()).map(|repair| RepairLine {
            at: repair.at,
            purpose: repair.purpose,
            stage: repair.stage,
            note: crate::engine::view::repair(job, repair),
        });
        let waits_for = match &facts.cannot_send {
            Some(Obstacle::Blocked { needs }) => needs.clone(),
            _ => Needs::default(),
        };
        Self {
            job: job.name.clone(),
            date: facts.due.date,
            status: row.map(SlotRow::status),
            note: row.map(SlotRow::note).unwrap_or_default().to_owned(),
            problem: row.filter(|row| !row.ended_well()).and_then(|row| row.problem),
            repair,
            timeline,
            tasks: tasks.unwrap_or_default(),
            run_url: row.and_then(|row| row.run().url.as_deref()).map(sanitize),
            next: waits_for.repair_command().or_else(|| next_command(facts, row, &slot)),
            waits_for,
            unread: None,
            slot,
        }
    }
}

impl What {
    /// The order within one second.
    fn rank(&self) -> u8 {
        match self {
            Self::Due => 0,
            Self::Steered { .. } => 1,
            Self::Sent => 2,
            Self::Started | Self::Resumed => 3,
            Self::TaskFailed { .. } => 4,
            Self::Ended { .. } => 5,
        }
    }
}

fn moments_of(row: &SlotRow, claim: Option<&Entry>) -> impl Iterator<Item = Moment> {
    let started = claim.map(|claim| claim.claimed_at).or(row.run().started_at);
    let resumed = claim.map(|claim| claim.holder.started_at).filter(|at| Some(*at) > started);
    let moments = [
        (row.sent_at(), What::Sent),
        (started, What::Started),
        (resumed, What::Resumed),
        (row.run().finished_at, What::Ended { status: row.status() }),
    ];
    moments.into_iter().filter_map(|(at, what)| Some(Moment { at: at?, what }))
}

fn failures_of(record: &Record, claim: &Entry) -> Vec<Moment> {
    let mut moments = Vec::new();
    for (task, failures) in &record.failures {
        for failure in failures.recent.iter().filter(|it| it.slot == claim.slot) {
            let (task, reason) = (sanitize(task), sanitize(&failure.reason));
            moments.push(Moment { at: failure.at, what: What::TaskFailed { task, reason } });
        }
    }
    moments
}

fn tasks_of(claim: &Entry, failures: &[Moment]) -> Vec<TaskLine> {
    let lines = claim.tasks.iter().map(|(name, row)| {
        let name = sanitize(name);
        let reason = failures.iter().rev().find_map(|moment| match &moment.what {
            What::TaskFailed { task, reason } if *task == name => Some(reason.clone()),
            _ => None,
        });
        let has_failed = !row.state.is_done() && row.state != TaskState::Running;
        TaskLine { name, state: row.state, reason: reason.filter(|_| has_failed) }
    });
    lines.collect()
}

/// A line about a slot begins with its id.
fn moment_of_act(act: &Steering, slot: &Slot) -> Option<Moment> {
    let note = act.note.strip_prefix(&slot.to_string())?.trim_start_matches([':', ',', ' ']);
    let (command, user) = (act.command.clone(), act.user.as_deref().map(sanitize));
    Some(Moment { at: act.at, what: What::Steered { command, note: note.to_owned(), user } })
}

fn next_command(facts: &Facts, row: Option<&SlotRow>, slot: &Slot) -> Option<String> {
    let is_stuck = !facts.unfinished_runs().is_empty();
    let verb = match row.map(|row| (row, row.status())) {
        Some((row, _)) if row.repairs.pending().is_some() || row.is_displaced() => return None,
        Some((_, Status::Overdue | Status::NeverStarted)) if is_stuck => "cancel",
        Some((_, status)) if status.is_trouble() => "recover",
        None if slot.at <= facts.now => "recover",
        _ => return None,
    };
    Some(format!("relay {verb} {} {}", facts.job.name, facts.job.slot_argument(slot.at)))
}
