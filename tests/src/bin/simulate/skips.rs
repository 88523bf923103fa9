//! A person skips slots at one relay, and sometimes undoes that. Skipped work must not start.

use std::ops::RangeInclusive;

use chrono::TimeDelta;
use relay_core::{Event, PollResult, SkipChange, Status, Step};
use shared::record::Record;
use shared::skips::Skips;
use shared::time::Timestamp;

use crate::dice::Fault;
use crate::sabotage::Sabotage;
use crate::truth::Promise;
use crate::world::{Happening, World};

#[derive(Default)]
pub(crate) struct SkipFile {
    /// Beside the record. A job that reads none keeps its skips in its ledger alone.
    skips: Skips,
    /// What a stale read gives a relay.
    before: Skips,
    /// For the checks: what people have asked, oldest first, by the true clock.
    asked: Vec<(RangeInclusive<Timestamp>, Option<Timestamp>)>,
}

impl World {
    /// Skips a few slots from an open problem or a coming slot on.
    pub(crate) fn skip_some(&mut self, index: usize) {
        let (edition, relay) = (self.edition.clone(), &self.relays[index]);
        let (job, now) = (edition.job(relay.job), relay.clock(self.now));
        let problem = relay.ledger.open().rfind(|row| row.is_problem()).map(|row| row.slot.at);
        let from = problem.filter(|_| self.dice.one_in(2)).unwrap_or(now);
        let slots = job.schedule.after(from - TimeDelta::seconds(1)).map_while(Result::ok);
        let Some(last) = slots.take(1 + self.dice.below(3) as usize).last() else { return };
        self.change_skips(index, from..=last.at, true);
        if self.dice.one_in(3) {
            self.within(self.scenario.long_while(), Happening::UndoSkip(index, from..=last.at));
        }
    }

    /// Lets the job work again, however far ahead it was skipped.
    pub(crate) fn undo_coming_skips(&mut self, index: usize) {
        let now = self.now;
        let known = [&self.skip_file.skips, &self.relays[index].ledger.state.skips];
        if let Some(end) = known.iter().flat_map(|it| &it.skips).map(|it| it.to).max()
            && end > now
        {
            self.change_skips(index, now..=end, false);
        }
    }

    /// What `relay skip` does: the file, the ledger, and then the record.
    pub(crate) fn change_skips(
        &mut self,
        index: usize,
        span: RangeInclusive<Timestamp>,
        adds: bool,
    ) {
        self.note(format_args!("relay {index}: skip {span:?}: {adds}"));
        let (edition, relay) = (self.edition.clone(), &self.relays[index]);
        let (job, reason) = (edition.job(relay.job), adds.then(|| "closed".to_owned()));
        let change = SkipChange { span: span.clone(), reason, by: None, at: relay.clock(self.now) };
        let old =
            if job.reads_record() { &self.skip_file.skips } else { &relay.ledger.state.skips };
        let Ok(skips) = change.apply(job, old.clone()) else { return };
        let from = relay.ledger.state.first_changed_by(&skips);
        let closed = from.into_iter().flat_map(|from| relay.ledger.since(from)).cloned().collect();
        if job.reads_record() {
            self.skip_file.before = std::mem::replace(&mut self.skip_file.skips, skips.clone());
            self.skip_file.asked.push((span, adds.then_some(self.now)));
            if let Some(record) = self.store.newest().and_then(|it| change.amend(job, &skips, it)) {
                self.store.put(record.into());
            }
        }
        self.steer(index, job, Event::Skipped { skips, closed });
    }

    pub(crate) fn skips_for_runner(&self) -> Skips {
        let is_blind = self.sabotage == Some(Sabotage::NoSkips);
        if is_blind { Skips::default() } else { self.skip_file.skips.clone() }
    }

    pub(crate) fn skips_for_relay(&mut self, index: usize, poll: &PollResult) -> Option<Skips> {
        let ledger = &self.relays[index].ledger;
        let mut state = ledger.state.clone();
        state.open = ledger.open().cloned().collect();
        let is_stale = state.may_lack_skips(poll).then(|| self.strikes(Fault::ReadStale))?;
        Some(if is_stale { &self.skip_file.before } else { &self.skip_file.skips }.clone())
    }

    /// No relay makes a first request for a slot that it knows to be skipped.
    pub(crate) fn check_skips_at_relay(&mut self, index: usize, step: &Step) {
        let skips = &self.relays[index].ledger.state.skips;
        let mut sent = step.rows.iter().filter(|row| row.status() == Status::Sending);
        if let Some(row) = sent.find(|row| skips.covering(row.slot.at).is_some()) {
            self.broke(Promise::SkipsHold, format!("relay {index} sends {}", row.slot));
        }
    }

    /// No run takes up a slot that was skipped before it looked, whoever sent it.
    pub(crate) fn check_skips_in_record(&mut self, old: Option<&Record>, new: &Record) {
        let is_new =
            |token| old.is_none_or(|old| old.claims.iter().all(|it| it.holder.token != token));
        let taken = new.claims.iter().rev().find(|claim| {
            let latest =
                self.skip_file.asked.iter().rfind(|(span, _)| span.contains(&claim.slot.at));
            let skipped_at = latest.and_then(|(_, at)| *at);
            skipped_at.is_some_and(|at| at < claim.holder.started_at)
                && is_new(claim.holder.token.as_str())
        });
        if let Some(claim) = taken {
            self.broke(Promise::SkipsHold, format!("{} is claimed, though skipped", claim.slot));
        }
    }
}
