//! A real run meets the record: it wins its slot, or learns why not.

mod guarded;
mod reclaim;
mod redo;

use std::collections::BTreeMap;

use chrono::{SubsecRound, TimeDelta};
use shared::allowlist::{Mode, Refusal};
use shared::batch::{Batch, Redo};
use shared::record::{Entry, EntryState, Holder, Jobs, Record, Skipped};
use shared::slot::Slot;
use shared::time::Timestamp;

use super::change::Change;
use super::claim::Claim;
use super::derive::Request;
use super::event::Run;
use super::wanted::{RunSlot, Wanted};
use super::{moved, plan, retention};

#[derive(Debug)]
pub enum ClaimResult {
    Won(Box<Claim>),
    /// Another run has the slot, or had it. Nothing was changed.
    Duplicate(Box<Entry>),
    /// A re-run or a recovery found nothing left to do. Nothing was changed.
    Complete(Box<Entry>),
    /// Another slot is running, and this one has been recorded as skipped.
    TurnedAway(Box<Skipped>),
    /// A person has skipped the slot, with this note. Nothing was changed.
    Skipped(Slot, String),
    /// No slot is due, or the request is a dry run.
    Idle,
    Refused(Refusal),
    /// Refused for want of something in the record, which a fresher read may yet show.
    NotFound(Refusal),
}

/// Decides what a real run gets. See [the module](super) for how to drive it.
pub fn acquire(
    batch: &Batch,
    request: &Request,
    run: &Run,
    record: Option<&Record>,
    now: Timestamp,
) -> Change<ClaimResult> {
    if !request.is_real() {
        return Change::Settled(ClaimResult::Idle);
    }
    let now = now.trunc_subsecs(0);
    let empty = Record::new(&batch.name, request.environment, now);
    let decision = Decision { batch, request, run, record: record.unwrap_or(&empty), now };
    if record.is_none() && (run.is_rerun() || request.resent || decision.is_recovery()) {
        let (name, environment) = (&batch.name, request.environment);
        return Change::Settled(ClaimResult::NotFound(Refusal::new(
            "no_record",
            format!(
                "there is no {environment} record of `{name}`, and a re-run, a recovery or a \
                 resent dispatch may not start one, since it may have been deleted; restore it, \
                 or if this slot has not run, start a new run by hand"
            ),
        )));
    }
    decision.decide().map_or_else(Change::Settled, Change::write)
}

/// Everything that the decision looks at.
struct Decision<'a> {
    batch: &'a Batch,
    request: &'a Request,
    run: &'a Run,
    record: &'a Record,
    now: Timestamp,
}

impl<'a> Decision<'a> {
    /// The record to write, or the answer that needs no write.
    fn decide(&self) -> Result<Record, ClaimResult> {
        let claims = || self.record.claims.iter();
        if let Some(mine) = claims().find(|entry| entry.holder.token == self.run.token) {
            return Err(match mine.state {
                EntryState::Running => {
                    ClaimResult::Won(Box::new(Claim::new(self.batch, self.record, mine, self.now)))
                }
                _ => duplicate(mine),
            });
        }
        match &self.request.wanted {
            Wanted::Nothing | Wanted::Unknown => Err(ClaimResult::Idle),
            Wanted::OwnClaim => {
                let own = claims().filter(|entry| self.last_attempt_at(entry).is_some());
                self.reclaim(own.max_by_key(|entry| entry.holder.started_at).ok_or_else(|| {
                    not_found(
                        "no earlier attempt of this run claimed a slot that the record still \
                         holds, so a re-run cannot know its date; start a new run and name the \
                         `slot`",
                    )
                })?)
            }
            Wanted::LatestClaimed => self.reclaim(
                claims().next_back().ok_or_else(|| not_found("there is no slot to recover"))?,
            ),
            Wanted::OneOff(run_slot) => {
                let is_ours = |entry: &&Entry| {
                    self.run.is_attempt_of(&entry.holder) && self.now < entry.holder.expires_at
                };
                match claims().filter(|entry| entry.one_off).find(is_ours) {
                    Some(entry) => Err(same_attempt(entry)),
                    None => self.claim_new(&self.free_from(run_slot), true),
                }
            }
            Wanted::Slot(run_slot) | Wanted::OfDate(run_slot) | Wanted::Latest(run_slot) => {
                match self.claim_on(run_slot)? {
                    Some(entry) => self.reclaim(entry),
                    None => self.claim_new(run_slot, false),
                }
            }
        }
    }

    fn is_recovery(&self) -> bool {
        self.request.mode == Mode::Recovery
    }

    /// The last attempt of this run that held `entry`.
    fn last_attempt_at(&self, entry: &Entry) -> Option<u32> {
        let id = self.run.id.as_ref()?;
        let as_holder = (entry.holder.run_id.as_ref() == Some(id)).then_some(entry.holder.attempt);
        as_holder.or_else(|| entry.earlier_runs.get(id).copied())
    }

    /// The claim that has this slot's instant, else its date, else its cron occurrence.
    fn claim_on(&self, run_slot: &RunSlot) -> Result<Option<&'a Entry>, ClaimResult> {
        let claims = || self.record.claims.iter();
        if let Some(entry) = claims().find(|entry| entry.slot.at == run_slot.slot.at) {
            return Ok(Some(entry));
        }
        let date = run_slot.date_in(self.batch);
        // Whoever recovers "the 13th" means what ran that day, even as a one-off.
        let any = self.is_recovery() && matches!(self.request.wanted, Wanted::OfDate(_));
        let mut found = claims().filter(|entry| {
            (any && entry.date == date) || entry.used_date().covers(date, run_slot.takes_date)
        });
        match (found.next(), found.next()) {
            (Some(first), Some(_)) if self.is_recovery() => Err(refused(
                "no_slot",
                format!("`slot`: {date} has several claims; give an id, such as {}", first.slot),
            )),
            (first, _) => {
                Ok(first.or_else(|| moved::earlier_claim(self.batch, self.record, run_slot)))
            }
        }
    }

    /// A one-off must neither meet another claim nor take the instant of a slot that is due.
    fn free_from(&self, run_slot: &RunSlot) -> RunSlot {
        let is_due = |at| {
            let latest = self.batch.schedule.as_ref().and_then(|it| it.until(at).next()?.ok());
            latest.is_some_and(|due| due.at == at)
        };
        let mut at = run_slot.slot.at;
        while is_due(at) || self.record.claims.iter().any(|entry| entry.slot.at == at) {
            at += TimeDelta::seconds(1);
        }
        RunSlot::one_off(self.batch, at)
    }

    /// Nobody has claimed this slot, as far as the record goes back.
    fn claim_new(&self, run_slot: &RunSlot, one_off: bool) -> Result<Record, ClaimResult> {
        let (slot, date) = (&run_slot.slot, run_slot.date_in(self.batch));
        // Its claim would turn the slot's own run away, with the other tasks still undone.
        if self.is_recovery() && slot.at > self.now {
            let message = format!("`slot`: {slot} is not due yet, so it has nothing to recover");
            return Err(refused("slot_ahead", message));
        }
        if self.request.target.as_deref().and_then(Redo::parse).is_some() {
            return Err(not_found(&format!("the record has no claim of {slot} to redo")));
        }
        let holder = self.holder();
        let forgotten = self.record.has_forgotten(slot.at, date, run_slot.takes_date);
        let revived = forgotten && !one_off;
        // Naming a task asks for it whether or not it ran before.
        if revived && (plan::only(self.batch, &holder).is_none() || self.run.is_rerun()) {
            return Err(too_old(slot));
        }
        if let Some(running) = self.record.claims.iter().find(|it| it.is_running(self.now)) {
            // A sender of slot ids hears of it from the record. A person goes by the run's colour.
            let is_named = self.request.automatic || matches!(self.request.wanted, Wanted::Slot(_));
            if self.is_recovery() || !is_named {
                return Err(self.still_running(running));
            }
            return self.turn_away(run_slot, &running.slot);
        }
        let defaults = self.batch.params.defaults();
        let custom =
            self.request.params.iter().filter(|(name, value)| defaults.get(*name) != Some(value));
        self.take(Entry {
            slot: slot.clone(),
            date,
            takes_date: run_slot.takes_date,
            one_off,
            params: self.request.params.clone(),
            custom_params: custom.map(|(name, _)| name.clone()).collect(),
            occurrences: run_slot.occurrences,
            next: run_slot.next,
            state: EntryState::Running,
            claimed_at: self.now,
            finished_at: None,
            holder,
            earlier_runs: BTreeMap::new(),
            tasks: BTreeMap::new(),
            trimmed: false,
            revived,
            jobs: None,
            redone: None,
        })
    }

    fn still_running(&self, Entry { slot, holder, .. }: &Entry) -> ClaimResult {
        let expires = self.batch.zone.show(holder.expires_at);
        refused(
            "still_running",
            format!(
                "{slot} is still claimed by {holder}; wait for that run. If it has died, re-run \
                 it, or wait until its claim expires at {expires}"
            ),
        )
    }

    fn turn_away(&self, run_slot: &RunSlot, behind: &Slot) -> Result<Record, ClaimResult> {
        if let Some(skipped) = self.record.skipped.iter().find(|it| it.slot.at == run_slot.slot.at)
        {
            return Err(ClaimResult::TurnedAway(Box::new(skipped.clone())));
        }
        let mut record = self.record.clone();
        let skipped = Skipped {
            slot: run_slot.slot.clone(),
            date: run_slot.date_in(self.batch),
            takes_date: run_slot.takes_date,
            at: self.now,
            behind: behind.clone(),
            run_id: self.run.id.clone(),
            run_url: self.run.url.clone(),
        };
        retention::note_skipped(&mut record, skipped);
        Ok(record)
    }

    fn holder(&self) -> Holder {
        Holder {
            run_id: self.run.id.clone(),
            attempt: self.run.attempt,
            run_url: self.run.url.clone(),
            token: self.run.token.clone(),
            writes: 0,
            started_at: self.now,
            expires_at: self.now + self.batch.timeout,
            target: self.request.target.clone(),
            heard: shared::alert::Heard::default(),
        }
    }

    /// The record with `entry` claimed and its first task marked. No other claim is running.
    fn take(&self, mut entry: Entry) -> Result<Record, ClaimResult> {
        self.check_named_task(&entry)?;
        let mut record = self.record.clone();
        retention::close_abandoned(&mut record, self.now);
        let at = entry.slot.at;
        let index = record.claims.partition_point(|other| other.slot.at < at);
        if record.claims.get(index).is_some_and(|other| other.slot.at == at) {
            let closed = record.claims.remove(index);
            // Only an unfinished claim can have been closed just now, and a redo takes none.
            if entry.state != EntryState::Succeeded {
                entry.tasks = closed.tasks;
            }
        }
        (entry.state, entry.finished_at) = (EntryState::Running, None);
        entry.jobs = self.request.covers_jobs.then(Jobs::default);
        let starts = plan::starts(self.batch, self.record, &entry);
        plan::advance(self.batch, &mut entry, &starts, 0);
        record.claims.insert(index, entry);
        record.skipped.retain(|skipped| skipped.slot.at != at);
        retention::prune(&mut record, at);
        Ok(record)
    }

    /// A recovery that could only pass over its one task is refused, so that it does not look done.
    fn check_named_task(&self, entry: &Entry) -> Result<(), ClaimResult> {
        let named = plan::only(self.batch, &entry.holder).and_then(|name| self.batch.task(name));
        let Some(task) = named else { return Ok(()) };
        let why = match task.needs.iter().find(|need| !plan::is_done(entry, need)) {
            _ if !task.is_due(entry.date) => "is outside its `months`; check the slot".to_owned(),
            Some(need) if entry.revived => format!(
                "needs `{need}`, and the record has forgotten whether that ran; recover it first \
                 if it did not, or else run this task's command yourself"
            ),
            Some(need) => {
                format!("needs `{need}`, which has not succeeded; recover that first, or `failed`")
            }
            None => return Ok(()),
        };
        let message = format!("`target`: for {}, `{}` {why}", entry.slot, task.name);
        Err(refused("target_blocked", message))
    }
}

fn duplicate(entry: &Entry) -> ClaimResult {
    ClaimResult::Duplicate(Box::new(entry.clone()))
}

fn refused(id: &'static str, message: String) -> ClaimResult {
    ClaimResult::Refused(Refusal::new(id, message))
}

/// Unlike a duplicate, it was started to do work beside the holder's, so it must not end green.
fn same_attempt(entry: &Entry) -> ClaimResult {
    refused(
        "same_attempt",
        format!(
            "{} was claimed by another matrix leg, job or step of this same run, so this one's \
             work is not done; a slot has one claim, so give each leg or job a batch of its own",
            entry.slot
        ),
    )
}

fn too_old(slot: &Slot) -> ClaimResult {
    refused(
        "slot_too_old",
        format!(
            "{slot} is older than the claims that the record keeps, so it may have run; if it did \
             not, run its tasks by name with `mode = recovery`"
        ),
    )
}

fn not_found(message: &str) -> ClaimResult {
    ClaimResult::NotFound(Refusal::new("no_claim", message))
}
