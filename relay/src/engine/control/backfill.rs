//! Sending past slots, oldest first.

use std::time::Duration;

use chrono::NaiveDate;
use relay_core::{SlotRow, Status};
use serde::Serialize;
use shared::cli::{Exit, Stop};
use shared::schedule::Due;
use shared::slot::Slot;
use shared::time::Timestamp;

use super::known::{Eligibility, KnownSlot};
use super::look::unread;
use super::{Control, slots, wait};
use crate::config::Job;
use crate::engine::{Relay, When, view};
use crate::github::{Clients, Observer};
use crate::ledger::Ledger;

/// Over a year of daily slots, and inside GitHub's 500 writes an hour.
const MAX_SLOTS: usize = 400;
/// GitHub asks for this between bulk writes.
const SPACING: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Plan {
    Send,
    /// It has succeeded, and runs a second time.
    Redo,
    /// Under way, perhaps from a backfill that was interrupted. No later slot leaves before its end.
    Wait,
    Skip,
    NeedsRecovery,
    /// The runner would refuse it or turn it away, or it may have run under another name.
    NotPossible,
    /// Slots of the jobs in `after` are not done.
    Blocked,
}

#[derive(Serialize)]
pub(crate) struct Line {
    pub(crate) slot: Slot,
    pub(crate) date: NaiveDate,
    pub(crate) action: Plan,
    /// Where it stands in the ledger.
    pub(crate) status: Option<Status>,
    pub(crate) note: String,
    /// What a redo runs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) tasks: Vec<String>,
    /// When this redo took it up, if that was before this command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) redone_at: Option<Timestamp>,
}

impl Line {
    pub(super) fn new(job: &Job, known: &KnownSlot) -> Self {
        let row = known.row.as_ref();
        let awaited = row.is_some_and(|row| {
            row.is_followed() && matches!(row.status(), Status::Sent | Status::Running)
        });
        let has_ended =
            row.is_some_and(|row| matches!(row.status(), Status::Failed | Status::Cancelled));
        let action = match known.eligibility {
            Eligibility::NeedsRecovery => Plan::NeedsRecovery,
            Eligibility::Succeeded | Eligibility::Skipped => Plan::Skip,
            Eligibility::Blocked => Plan::Blocked,
            Eligibility::Displaced | Eligibility::TooOld => Plan::NotPossible,
            Eligibility::Doubtful if known.had_other_record => Plan::NotPossible,
            // A run that was killed leaves its claim open.
            Eligibility::UnderWay if has_ended => Plan::NeedsRecovery,
            Eligibility::UnderWay => Plan::Wait,
            _ if awaited => Plan::Wait,
            // Unfollowed, a 204 is all that will ever be known.
            Eligibility::Sendable if row.is_none_or(|row| row.status() != Status::Sent) => {
                Plan::Send
            }
            _ => Plan::Skip,
        };
        Self {
            slot: job.slot(known.due.at),
            date: known.due.date,
            action,
            status: row.map(|row| row.status()),
            note: known.describe(),
            tasks: Vec::new(),
            redone_at: None,
        }
    }

    pub(crate) fn action(&self) -> &'static str {
        match self.action {
            Plan::Send => "send",
            Plan::Redo => "redo",
            Plan::Wait => "wait",
            Plan::Skip => "skip",
            Plan::NeedsRecovery => "needs recovery",
            Plan::NotPossible => "not possible",
            Plan::Blocked => "blocked",
        }
    }
}

impl Control<'_> {
    /// What [`Self::backfill`] would do with each slot.
    pub(crate) async fn plan_backfill(&self, from: When, to: When) -> anyhow::Result<Vec<Line>> {
        let (job, slots) = (self.job, self.past_slots(from, to)?);
        let (ledger, record) = (Ledger::open_to_read(&self.config.ledger)?, self.record().await);
        let upstreams = self.upstreams(&Clients::new(self.config, self.clock), &ledger).await;
        let line = |due| {
            let known = slots::look_up(&ledger, job, due, &record)?;
            Ok(Line::new(job, &self.with_needs(known, &upstreams)?))
        };
        slots.into_iter().map(line).collect()
    }

    /// Progress lives in the ledger, so the same command takes up where an interrupted one stopped.
    /// `progress` gets each slot once it is dealt with, with its number and the count of all.
    pub(crate) async fn backfill(
        &self,
        from: When,
        to: When,
        progress: impl Fn(usize, usize, &Line),
    ) -> anyhow::Result<(Vec<Line>, Exit)> {
        let (job, slots, relay) = (self.job, self.past_slots(from, to)?, &self.relay()?);
        let step = async |due| {
            let record = Observer::new(&relay.clients, Some(&relay.ledger)).record(job).await;
            record.failure().map_or(Ok(()), |it| Err(unread("the record", "Contents", it)))?;
            let known = slots::look_up(&relay.ledger, job, due, &record)?;
            let upstreams = self.upstreams(&relay.clients, &relay.ledger).await;
            let known = self.with_needs(known, &upstreams)?;
            let mut line = Line::new(job, &known);
            let stopped = match line.action {
                Plan::Send | Plan::Wait => self.send_and_wait(relay, &known, &mut line).await?,
                Plan::Blocked => Exit::Failed,
                _ => Exit::Done,
            };
            Ok((line, stopped))
        };
        self.oldest_first(relay, &slots, step, progress).await
    }

    /// Takes a `step` for each slot, until one does not give `Exit::Done`.
    pub(super) async fn oldest_first(
        &self,
        relay: &Relay,
        slots: &[Due],
        step: impl AsyncFn(Due) -> anyhow::Result<(Line, Exit)>,
        progress: impl Fn(usize, usize, &Line),
    ) -> anyhow::Result<(Vec<Line>, Exit)> {
        let name = &self.job.name;
        let Some(_only_one) = relay.ledger.files.try_lock_backfill(name)? else {
            Err(Stop::failed(format!("another backfill of {name} is running; wait for it")))?
        };
        let (count, mut lines, mut exit) = (slots.len(), Vec::new(), Exit::Done);
        for (number, due) in (1..).zip(slots) {
            let (line, stopped) = step(*due).await?;
            let needs_person = matches!(line.action, Plan::NeedsRecovery | Plan::NotPossible);
            exit = exit.max(if needs_person { Exit::Failed } else { stopped });
            progress(number, count, &line);
            lines.push(line);
            if stopped != Exit::Done {
                tracing::error!(
                    "stopped, since later slots may build on this one; once it has ended or is fixed, run the same command again"
                );
                break;
            }
        }
        Ok((lines, exit))
    }

    pub(super) fn past_slots(&self, from: When, to: When) -> Result<Vec<Due>, Stop> {
        let job = self.job;
        let (from, to) = (from.start(job.zone()), to.end(job.zone()));
        if to < from {
            Err(Stop::bad_input("--to is before --from; swap them"))?;
        }
        let slots: Vec<Due> = slots::slots_in(job, from..=to.min(self.clock.now()))
            .take(MAX_SLOTS + 1)
            .collect::<Result<_, _>>()?;
        if slots.len() > MAX_SLOTS {
            Err(Stop::bad_input(format!(
                "this range has over {MAX_SLOTS} slots; backfill it in parts"
            )))?;
        }
        if slots.is_empty() {
            tracing::warn!("{} has no past slot in this range", job.name);
        }
        if job.follow.is_none() && slots.len() > 1 {
            tracing::warn!(
                "{} has no `follow`, so each slot is sent without waiting for the last: runs may overlap, or be turned away",
                job.name
            );
        }
        Ok(slots)
    }

    async fn send_and_wait(
        &self,
        relay: &Relay,
        known: &KnownSlot,
        line: &mut Line,
    ) -> anyhow::Result<Exit> {
        let (job, mut exit) = (self.job, Exit::Done);
        if line.action == Plan::Send {
            wait::await_others(relay, job, &line.slot).await?;
            exit = self.dispatch(relay, known, "backfill").await?;
            if job.follow.is_none() {
                tokio::time::sleep(SPACING).await;
            }
        }
        let slot = known
            .row
            .as_ref()
            .filter(|_| line.action == Plan::Wait)
            .map_or(&line.slot, |row| &row.slot);
        let row = wait::await_end(relay, job, slot).await?;
        // Of a run that another sender started, only the record knows.
        if let Some(row) =
            row.as_ref().filter(|row| line.action == Plan::Send || row.may_have_left())
        {
            (line.status, line.note) = (Some(row.status()), view::outcome(row));
        }
        Ok(if row.as_ref().is_some_and(SlotRow::ended_well) {
            Exit::Done
        } else {
            exit.max(Exit::Failed)
        })
    }
}
