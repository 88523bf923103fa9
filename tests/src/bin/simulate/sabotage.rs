//! Deliberate flaws, which the checks must catch. Each is made in the shells, by changing what the
//! real code is shown or by dropping some of what it gives.

use std::borrow::Cow;

use relay_core::Step;
use shared::record::Record;

use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Sabotage {
    /// The runner does not look at the claims in the record
    NoClaim,
    /// The record is written without comparing it first
    NoCompareAndSwap,
    /// The relay sends first, and writes its intent afterwards
    IntentAfterSend,
    /// Alerts about runs are lost
    NoRunAlerts,
    /// A task's failure is reported as a success
    HiddenFailure,
    /// The relay does not see which params a claim has
    NoParams,
    /// The relay takes any claim of a date for each slot of that date
    AnyClaimOfDate,
    /// The relay does not tell of a slot that an edit moved into the past
    NoEditRule,
    /// The runner does not see which cron occurrences a claim stands for
    NoOccurrences,
    /// The runner does not see the watermarks
    NoWatermarks,
    /// A poll is not given the slots that have closed
    NoClosedSlots,
    /// A bad slot is stored without its problem
    NoProblems,
    /// A blocked slot is told that it needs nothing
    NoNeeds,
    /// The alert of a `wait` that has run out is lost
    NoWaitAlerts,
    /// The runner does not see the skips
    NoSkips,
    /// A redo that is typed again does not know what it has done
    RedoForgotten,
}

impl World {
    /// The record as the runner with this `token` sees it, when it asks for a slot.
    pub(crate) fn shown_to_runner<'a>(&self, record: &'a Record, token: &str) -> Cow<'a, Record> {
        let mut shown = Cow::Borrowed(record);
        match self.sabotage {
            Some(Sabotage::NoClaim) => shown.to_mut().claims.retain(|it| it.holder.token == token),
            Some(Sabotage::NoOccurrences) => {
                shown.to_mut().claims.iter_mut().for_each(|claim| claim.occurrences = None);
            }
            Some(Sabotage::NoWatermarks) => shown.to_mut().watermarks.clear(),
            _ => {}
        }
        shown
    }

    pub(crate) fn shown_to_relay(&self, record: &Record) -> Record {
        let mut shown = record.clone();
        if self.sabotage == Some(Sabotage::NoParams) {
            shown.claims.iter_mut().for_each(|claim| claim.params.clear());
        }
        shown
    }

    /// What is left of a decision for the ledger to commit.
    pub(crate) fn spoil(&self, step: &mut Step) {
        match self.sabotage {
            Some(Sabotage::NoRunAlerts) => step.alerts.retain(|it| !it.topic.ends_with("/run")),
            Some(Sabotage::NoEditRule) => {
                for row in step.rows.extract_if(.., |row| row.note().starts_with("an edit of")) {
                    step.alerts.retain(|alert| !alert.slots.contains(&row.slot.to_string()));
                }
            }
            Some(Sabotage::NoProblems) => step.rows.iter_mut().for_each(|row| row.problem = None),
            _ => {}
        }
    }
}
