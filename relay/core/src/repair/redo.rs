//! `backfill --redo`: what it would do with a claim, and when it may start.

use chrono::TimeDelta;
use model::batch::{Redo, Task};
use model::record::{Entry, EntryState, Record};
use model::time::Timestamp;

use super::call::Order;
use super::plan::{Facts, Obstacle};
use crate::job::Job;
use crate::send::LAST_TURN;
use crate::state::JobState;

/// Enough to reach the night or the weekend of any job that has one.
const GAPS_LOOKED_AT: usize = 2000;

/// What a person asks of each slot in a range.
#[derive(Clone, Debug, Default)]
pub struct RedoRequest {
    pub from_task: Option<String>,
    /// A redo up to this instant was an earlier one, and not this one before an interruption.
    pub again: Option<Timestamp>,
}

impl RedoRequest {
    /// When the record's latest redo began. A later `again` is by another clock than the runner's,
    /// so the redo that it starts could pass for an earlier one, and be repeated.
    pub fn latest_again(record: &Record) -> Option<Timestamp> {
        record.claims.iter().filter_map(|claim| Some(claim.redone.as_ref()?.at)).max()
    }

    pub fn of(&self, claim: &Entry) -> Redo {
        let of_run = claim.holder.run_id().unwrap_or_default();
        Redo { of_run, from_task: self.from_task.clone() }
    }

    /// When the runner took this request up for the claim's slot. The record keeps that, so it
    /// outlasts the command and the ledger, and another relay sees it.
    pub fn begun_at(&self, claim: &Entry) -> Option<Timestamp> {
        let mut begun = claim.redone.as_ref()?.all();
        let (_, at) = begun.find(|(from_task, _)| *from_task == self.from_task.as_deref())?;
        Some(at).filter(|at| Some(*at) > self.again)
    }
}

impl Facts<'_> {
    /// The form that redoes the slot. `None` if it has not succeeded, or has had this redo.
    pub fn plan_redo(
        &self,
        request: &RedoRequest,
        tasks: &[Task],
    ) -> Result<Option<Order>, Obstacle> {
        if let Some(obstacle) = self.plan(None).err().filter(Obstacle::is_passing) {
            return Err(obstacle);
        }
        let is_owed = |claim: &&Entry| {
            claim.state == EntryState::Succeeded
                && !claim.revived
                && request.begun_at(claim).is_none()
        };
        let Some((record, claim)) = self.record().zip(self.claim().filter(is_owed)) else {
            return Ok(None);
        };
        if let Some(slot) = self.other_slot() {
            return Err(Obstacle::OtherSlot { slot });
        }
        let form = self.form.filter(|form| form.offers_recovery()).ok_or(Obstacle::NoForm)?;
        let call = form.fill(self.job, record, claim, &request.of(claim).to_string());
        let mut order = Order::new(call, Some(record), Some(claim));
        let redone = claim.redone_tasks(&request.of(claim), tasks);
        let is_other = |name: &&String| redone.iter().all(|task| task.name != **name);
        order.spared = claim.undone().map(|(name, _)| name).filter(is_other).cloned().collect();
        Ok(Some(order))
    }
}

impl Job {
    /// The coming slot, if a run that is asked for now and takes `timeout` would outlast its wait.
    pub fn slot_at_risk(
        &self,
        state: &JobState,
        timeout: TimeDelta,
        now: Timestamp,
    ) -> Option<Timestamp> {
        // A slot that is due may not have had its pass yet.
        let handled = state.mark.map_or(now, |mark| mark.max(now - self.catch_up));
        let next = self.next_to_run(&state.skips, handled)?;
        let is_paused = state.pause(next).is_some();
        (!is_paused && !self.ends_in_time(state, now, timeout, next)).then_some(next)
    }

    /// Whether waiting for a slot at risk ever ends.
    pub fn has_room_for(&self, state: &JobState, timeout: TimeDelta, now: Timestamp) -> bool {
        let mut start = now;
        state.pause(now).is_some()
            || (0..GAPS_LOOKED_AT).any(|_| {
                self.next_to_run(&state.skips, start).is_none_or(|next| {
                    self.ends_in_time(state, std::mem::replace(&mut start, next), timeout, next)
                })
            })
    }

    /// A slot gives way until its `catch_up` nearly runs out, or a newer one takes its place.
    fn ends_in_time(
        &self,
        state: &JobState,
        start: Timestamp,
        timeout: TimeDelta,
        slot: Timestamp,
    ) -> bool {
        let end = start + self.follow.clone().unwrap_or_default().start_within.0 + timeout;
        end <= slot + (self.catch_up - LAST_TURN).max(TimeDelta::zero())
            && self.next_to_run(&state.skips, slot).is_none_or(|newer| end <= newer)
    }
}
