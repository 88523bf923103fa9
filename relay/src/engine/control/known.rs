//! Whether a slot may be sent by hand.

use relay_core::{JobState, Needs, SlotRow, Source, Status};
use serde::Serialize;
use shared::record::Record;
use shared::schedule::Due;
use shared::verdict::{State, Verdict};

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
    /// The runner would turn it away for good: a claim for other work has its place.
    Displaced,
    /// The runner would refuse it: it is older than the claims that the record keeps.
    TooOld,
    /// A person has said that it is not to run.
    Skipped,
    /// Slots of the jobs in `after` are not done.
    Blocked,
}

#[derive(Debug)]
pub(crate) struct KnownSlot {
    pub(crate) due: Due,
    /// The ledger's row for it, or for the slot that took its date.
    pub(crate) row: Option<SlotRow>,
    pub(crate) verdict: Option<Verdict>,
    /// Whether the runner would turn a second run away.
    pub(super) is_guarded: bool,
    /// Whether it dates from before the batch was renamed.
    pub(super) had_other_record: bool,
    pub(crate) eligibility: Eligibility,
    /// What it lacks of the jobs in `after`, if nothing else keeps it from being sent.
    pub(crate) needs: Needs,
}

impl KnownSlot {
    pub(super) fn new(
        job: &Job,
        state: &JobState,
        due: Due,
        row: Option<SlotRow>,
        record: &Source<Option<Record>>,
    ) -> Self {
        let is_read = record.seen().is_some();
        let record = record.seen().and_then(Option::as_ref);
        let verdict = record.and_then(|record| job.verdict_on(&due, record));
        let at = row.as_ref().map_or(due.at, |row| row.slot.at);
        let had_other_record = state.had_other_record(job, at);
        let is_guarded = job.guard == Guard::Claim && !had_other_record;
        let eligibility = match verdict.as_ref().map(|verdict| verdict.state) {
            Some(State::Succeeded) => Eligibility::Succeeded,
            Some(State::Running) => Eligibility::UnderWay,
            Some(State::Failed | State::Cancelled) => Eligibility::NeedsRecovery,
            Some(State::Displaced) => Eligibility::Displaced,
            Some(_) => Eligibility::Sendable,
            None if row.is_none() && had_other_record => Eligibility::Doubtful,
            None => row
                .as_ref()
                .map_or(Eligibility::Sendable, |row| by_ledger(row, is_guarded, is_read)),
        };
        let is_too_old = |record: &Record| {
            record.has_forgotten(due.at, due.date, job.schedule.has_one_time_of_day())
                || record.has_no_room_before(due.at)
        };
        let eligibility = match eligibility {
            Eligibility::Sendable if record.is_some_and(is_too_old) => Eligibility::TooOld,
            other => other,
        };
        Self {
            due,
            row,
            verdict,
            is_guarded,
            had_other_record,
            eligibility,
            needs: Needs::default(),
        }
    }

    pub(crate) fn describe(&self) -> String {
        let (own, needs) = (self.describe_own(), self.needs.describe().en);
        match self.eligibility {
            _ if needs.is_empty() => own,
            Eligibility::Blocked if own.contains(&needs) => own,
            Eligibility::Blocked => format!("{own}; it needs {needs}"),
            _ => format!("{own}; with --force it goes without {needs}"),
        }
    }

    fn describe_own(&self) -> String {
        let ledger = match &self.row {
            None if self.had_other_record => "it is from before the batch's rename".to_owned(),
            None => "not in the ledger".to_owned(),
            Some(row) if row.slot.at == self.due.at => match row.deciding_status() {
                earlier if earlier != row.status() => {
                    format!("{}; before that, {earlier}", view::outcome(row))
                }
                _ => view::outcome(row),
            },
            Some(row) => format!("its date went to {}: {}", row.slot, view::outcome(row)),
        };
        let recorded = match &self.verdict {
            _ if self.eligibility == Eligibility::TooOld => {
                "older than the claims that it keeps".to_owned()
            }
            None => return ledger,
            Some(Verdict { state: State::Displaced, note, .. }) => note.clone(),
            Some(Verdict { state, run, .. }) => {
                let claimed = if *state == State::TurnedAway { "" } else { "claimed and " };
                format!("{claimed}{state} {}", run.url.as_deref().unwrap_or_default())
            }
        };
        format!("{ledger}; the record: {}", recorded.trim_end())
    }
}

/// `unclaimed` says that the record was read, and has no claim for the slot.
fn by_ledger(row: &SlotRow, is_guarded: bool, unclaimed: bool) -> Eligibility {
    use Status::*;
    match (row.deciding_status(), is_guarded) {
        // The slot that it repeats has another date, so a claim is no help.
        (Skipped, _) if row.repeats => Eligibility::AlreadySent,
        (
            Blocked | Refused | GaveUp | Skipped | Paused | Missed | Held | DryRun | TurnedAway,
            _,
        ) => Eligibility::Sendable,
        (Waiting | Checking | Sending | Running | Overdue, _) if row.is_active() => {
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
