//! Whether a slot may be sent by hand.

use relay_core::{SlotRow, Source, Status};
use serde::Serialize;
use shared::record::{Fate, FateState, Record};
use shared::schedule::Due;

use crate::config::{Guard, Job};
use crate::engine::view;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Eligibility {
    /// It has not run, or a claim will see to it that it runs once.
    Sendable,
    /// It may have run, and no claim would stop a second run.
    Doubtful,
    /// GitHub took it, or a slot that it repeats, and no claim would stop a second run.
    AlreadySent,
    UnderWay,
    Succeeded,
    /// Claimed, and not finished well: another dispatch would be turned away.
    NeedsRecovery,
}

#[derive(Debug)]
pub(crate) struct KnownSlot {
    pub(crate) due: Due,
    /// The ledger's row for it, or for the slot that took its date.
    pub(crate) row: Option<SlotRow>,
    pub(crate) fate: Option<Fate>,
    pub(crate) eligibility: Eligibility,
}

impl KnownSlot {
    pub(super) fn new(
        job: &Job,
        due: Due,
        row: Option<SlotRow>,
        record: &Source<Option<Record>>,
    ) -> Self {
        let fate = record.seen().and_then(|record| record.as_ref()?.fate(due.at, due.date));
        let eligibility = match fate.as_ref().map(|fate| fate.state) {
            Some(FateState::Succeeded) => Eligibility::Succeeded,
            Some(FateState::Running) => Eligibility::UnderWay,
            Some(FateState::Failed | FateState::Cancelled) => Eligibility::NeedsRecovery,
            Some(FateState::TurnedAway) => Eligibility::Sendable,
            None => row.as_ref().map_or(Eligibility::Sendable, |row| {
                by_ledger(row, job.guard, record.seen().is_some())
            }),
        };
        Self { due, row, fate, eligibility }
    }

    pub(crate) fn describe(&self) -> String {
        let ledger = match &self.row {
            None => "not in the ledger".to_owned(),
            Some(row) if row.slot.at == self.due.at => match row.deciding_status() {
                earlier if earlier != row.status() => {
                    format!("{}; before that, {earlier}", view::outcome(row))
                }
                _ => view::outcome(row),
            },
            Some(row) => format!("its date went to {}: {}", row.slot, view::outcome(row)),
        };
        let Some(fate) = &self.fate else { return ledger };
        let state = match fate.state {
            FateState::Running => "claimed and running",
            FateState::Succeeded => "claimed and succeeded",
            FateState::Failed => "claimed and failed",
            FateState::Cancelled => "claimed and cancelled",
            FateState::TurnedAway => "turned away",
        };
        format!("{ledger}; the record: {state} {}", fate.run_url.as_deref().unwrap_or_default())
            .trim_end()
            .to_owned()
    }
}

/// `unclaimed` says that the record was read, and has no claim for the slot.
fn by_ledger(row: &SlotRow, guard: Guard, unclaimed: bool) -> Eligibility {
    use Status::*;
    match (row.deciding_status(), guard == Guard::Claim) {
        // The slot that it repeats has another date, so a claim is no help.
        (Skipped, _) if row.repeats => Eligibility::AlreadySent,
        (Refused | GaveUp | Skipped | Paused | Missed | Held | DryRun | TurnedAway, _) => {
            Eligibility::Sendable
        }
        (Waiting | Checking | Sending | Running | Overdue, _) if row.is_open() => {
            Eligibility::UnderWay
        }
        (Succeeded, _) => Eligibility::Succeeded,
        (Failed | Cancelled, true) if !unclaimed => Eligibility::NeedsRecovery,
        (_, true) => Eligibility::Sendable,
        // With a run, it was only slow to leave the queue.
        (Unknown | NeverStarted, false) if row.run().id.is_none() => Eligibility::Doubtful,
        (_, false) => Eligibility::AlreadySent,
    }
}
