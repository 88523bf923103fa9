//! A run meets a slot that has been claimed before: a duplicate, a re-run or a recovery.

use shared::record::{Entry, EntryState, Holder, Record};
use shared::verdict::recovery_form;

use super::{ClaimResult, Decision, duplicate, refused, same_attempt, too_old};
use crate::rules::{Wanted, plan};

/// Far more recoveries than one slot ever sees. A run that is forgotten cannot be re-run.
const KEPT_EARLIER_RUNS: usize = 20;

impl Decision<'_> {
    /// The slot has been claimed. Only a re-run of a run that held it, or a recovery, goes on.
    pub(super) fn reclaim(&self, entry: &Entry) -> Result<Record, ClaimResult> {
        self.check_params(entry)?;
        if !self.may_resume(entry) {
            return Err(self.taken(entry));
        }
        if let Some(record) = self.check_guarded(entry)? {
            return Ok(record);
        }
        let holder = self.holder();
        // Its rows are true only of the tasks that were named since it was forgotten.
        let is_known_run = !self.run.is_rerun() || self.last_attempt_at(entry).is_some();
        if entry.revived && !(plan::only(self.batch, &holder).is_some() && is_known_run) {
            return Err(too_old(&entry.slot));
        }
        let mut entry = self.reopen(entry)?;
        if !self.has_work(&entry, &holder) {
            return Err(ClaimResult::Complete(Box::new(entry)));
        }
        // GitHub starts an attempt only when the one before is over, whatever its claim says.
        let is_over = |it: &Holder| {
            self.run.id.is_some() && it.run_id == self.run.id && it.attempt < self.run.attempt
        };
        let mut running = self.record.claims.iter().filter(|it| it.is_running(self.now));
        if let Some(other) = running.find(|it| !is_over(&it.holder)) {
            return Err(self.still_running(other));
        }
        let earlier = std::mem::replace(&mut entry.holder, holder);
        if let Some(id) = earlier.run_id.filter(|id| Some(id) != self.run.id.as_ref()) {
            if entry.earlier_runs.len() >= KEPT_EARLIER_RUNS {
                entry.earlier_runs.pop_first();
            }
            entry.earlier_runs.insert(id, earlier.attempt);
        }
        self.take(entry)
    }

    fn check_params(&self, entry: &Entry) -> Result<(), ClaimResult> {
        let differing = self.request.insisted.iter().find_map(|(name, asked)| {
            Some((name, asked, entry.params.get(name).filter(|claimed| *claimed != asked)?))
        });
        let Some((name, asked, claimed)) = differing else { return Ok(()) };
        Err(refused(
            "params_differ",
            format!(
                "{} was claimed with `{name} = {claimed}` and this run has `{asked}`; a slot runs \
                 once, so values that must all run need a batch each",
                entry.slot
            ),
        ))
    }

    fn may_resume(&self, entry: &Entry) -> bool {
        match self.last_attempt_at(entry) {
            None => self.is_recovery(),
            Some(attempt) if attempt < self.run.attempt => true,
            // The same attempt, a second time: it goes on only to ask for something else.
            Some(_) => {
                self.is_recovery()
                    && self.run.is_attempt_of(&entry.holder)
                    && entry.holder.target != self.request.target
            }
        }
    }

    fn taken(&self, entry: &Entry) -> ClaimResult {
        let which = match &self.request.wanted {
            _ if self.last_attempt_at(entry) == Some(self.run.attempt) => {
                return same_attempt(entry);
            }
            Wanted::Latest(_) => "the latest slot".to_owned(),
            Wanted::OfDate(run_slot) => format!("the slot of {}", run_slot.date_in(self.batch)),
            _ => return duplicate(entry),
        };
        let Entry { slot, holder, state, .. } = entry;
        let form = recovery_form(slot, self.request.environment);
        refused(
            "slot_taken",
            format!(
                "{which}, {slot}, is taken by {holder} ({state}). To run what is not \
                 done, press Run workflow with {form}. For one more whole run, give `slot = new`"
            ),
        )
    }

    /// A slot that is incomplete is always taken up, if only to say what holds it back.
    fn has_work(&self, entry: &Entry, holder: &Holder) -> bool {
        let is_named = plan::named(holder).is_some();
        let selected = self.batch.tasks.iter().any(|task| {
            let state = entry.task(&task.name);
            // A task added since the slot succeeded is not one that it owes.
            (is_named || state.is_some()) && plan::selects(self.batch, holder, task, state)
        });
        let target_is_done =
            plan::only(self.batch, holder).is_some_and(|it| plan::is_done(entry, it));
        match entry.state {
            EntryState::Running => true,
            EntryState::Succeeded => selected,
            _ => selected || !target_is_done,
        }
    }
}
