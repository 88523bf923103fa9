//! A pass over all the jobs, as the executor makes it: each transaction ends by showing blocked slots
//! what it did.

use std::collections::{BTreeSet, VecDeque};
use std::convert::Infallible;

use chrono::TimeDelta;
use relay::config::Job;
use relay_core::{
    Action, Answer, Cause, Event, Failure, JobState, Lacking, Pass, PollResult, SlotRow, Source,
    Status, Upstreams, decide,
};
use shared::record::EntryState;
use shared::time::Timestamp;

use super::Chain;
use crate::dice::Fault;
use crate::sabotage::Sabotage;

#[derive(Default)]
struct Transaction {
    actions: Vec<(usize, Action)>,
    to_unblock: BTreeSet<usize>,
}

impl Chain<'_> {
    pub(super) fn pass(&mut self) {
        let mut first = Transaction::default();
        for job in 0..self.ledgers.len() {
            let (previous, old_schedule, pace) = (None, None, None);
            let pass = Pass { previous, alone: true, timer_may_be_early: true, old_schedule, pace };
            self.decide(job, Event::Pass(pass), &mut first);
        }
        let mut actions = VecDeque::from(self.commit(first));
        while let Some((job, action)) = actions.pop_front() {
            let event = self.perform(job, action);
            if self.strikes(Fault::CrashMidRequest) {
                return;
            }
            let mut next = Transaction::default();
            self.decide(job, event, &mut next);
            actions.extend(self.commit(next));
        }
    }

    fn commit(&mut self, mut transaction: Transaction) -> Vec<(usize, Action)> {
        while let Some(job) = transaction.to_unblock.pop_first() {
            let blocked = self.ledgers[job].open().filter(|row| row.status() == Status::Blocked);
            let lacking: Vec<_> = blocked.map(|row| (row.slot.at, self.lacks(job, row))).collect();
            for (name, slots) in lacking.iter().flat_map(|(_, lacks)| &lacks.to_read) {
                self.decide(self.index(name), Event::Needed(slots.clone()), &mut transaction);
            }
            if !lacking.is_empty() {
                self.decide(job, Event::Unblock { lacking, pace: None }, &mut transaction);
            }
        }
        self.check_blocked_slots();
        transaction.actions
    }

    fn lacks(&self, job: usize, row: &SlotRow) -> Lacking {
        let Ok(lacking) = relay_core::needs(&self.config.jobs[job], row.slot.at, self);
        if self.sabotage == Some(Sabotage::NoNeeds) { Lacking::default() } else { lacking }
    }

    fn decide(&mut self, index: usize, mut event: Event, transaction: &mut Transaction) {
        let (job, ledger) = (&self.config.jobs[index], &self.ledgers[index]);
        let mut state = ledger.state.clone();
        state.open = ledger.open().cloned().collect();
        if let Event::Polled { poll, closed, .. } = &mut event
            && let Some(from) = state.closed_slots_from(poll, None)
        {
            *closed = ledger.since(from).cloned().collect();
        }
        let is_pass = matches!(event, Event::Pass(_));
        let mut step = decide(job, &mut state, event, self.now);
        if is_pass || step.concerns_downstream {
            transaction.to_unblock.insert(index);
        }
        if step.concerns_downstream {
            transaction.to_unblock.extend(job.downstream.direct.iter().map(|it| self.index(it)));
        }
        transaction.actions.extend(step.actions.into_iter().map(|action| (index, action)));
        state.open.clear();
        self.ledgers[index].state = state;
        for row in step.rows {
            let before = self.ledgers[index].rows.get(&row.slot.at);
            if before.is_none_or(|before| before.status() != row.status()) {
                self.tally.statuses.count(row.status());
                self.note(format_args!("{} {} {}", row.slot, row.status(), row.note()));
            }
            // Through the stored form, which must hold all that matters.
            let stored = serde_json::to_string(&row).expect("it is plain data");
            self.ledgers[index].put(serde_json::from_str(&stored).expect("it was just written"));
        }
        step.alerts.retain(|it| {
            it.kind != shared::alert::AlertKind::Blocked
                || self.sabotage != Some(Sabotage::NoWaitAlerts)
        });
        for alert in step.alerts {
            self.note(format_args!("alert {} {:?}", alert.kind, alert.detail.en));
            self.alerts.push(alert);
        }
    }

    fn perform(&mut self, index: usize, action: Action) -> Event<'static> {
        let job = &self.config.jobs[index];
        let failure =
            || Failure { cause: Cause::NoConnection, what: "no connection".into(), wait: None };
        match action {
            Action::Dispatch(envelope) => {
                let (at, attempt) = (envelope.slot.at, envelope.attempt.unwrap_or(1));
                self.check_needs_are_met(job, at);
                if self.strikes(Fault::NoConnection) {
                    return Event::Answered {
                        at,
                        attempt,
                        answer: Answer::Failed(failure()),
                        pace: None,
                    };
                }
                self.sent.insert(envelope.slot);
                let fails = (0..4).any(|_| self.strikes(Fault::TaskFails));
                let end = if fails { EntryState::Failed } else { EntryState::Succeeded };
                let end = (self.now + self.dice.up_to(TimeDelta::hours(8)), end);
                if !self.strikes(Fault::RunDropped) {
                    self.batches[index].start(job, at, self.now, end);
                }
                Event::Answered { at, attempt, answer: Answer::Accepted(None), pace: None }
            }
            Action::Poll => {
                let record = match self.strikes(Fault::ReadFails) {
                    true => Source::Failed(failure()),
                    false => Source::Seen(self.batches[index].record()),
                };
                let poll = PollResult { record, runs: Source::Unused };
                Event::Polled {
                    poll,
                    skips: None,
                    closed: Vec::new(),
                    interval: TimeDelta::seconds(4),
                }
            }
            Action::WakeAt(at) => {
                self.now = self.now.max(at);
                Event::Wake
            }
            other => unreachable!("no job here asks for {other:?}"),
        }
    }

    pub(super) fn index(&self, name: &str) -> usize {
        self.config.jobs.iter().position(|job| job.name == name).expect("`after` names a job")
    }
}

impl Upstreams for Chain<'_> {
    type Error = Infallible;

    fn job(&self, name: &str) -> Option<&Job> {
        Some(&self.config.jobs[self.index(name)])
    }

    fn state(&self, job: &Job) -> Result<JobState, Infallible> {
        Ok(self.ledgers[self.index(&job.name)].state.clone())
    }

    fn rows(
        &self,
        job: &Job,
        (after, until): (Timestamp, Timestamp),
        statuses: &[Status],
        limit: usize,
    ) -> Result<Vec<SlotRow>, Infallible> {
        let rows = self.ledgers[self.index(&job.name)].rows.range(..=until).rev();
        let rows = rows.take_while(|(at, _)| **at > after).map(|(_, row)| row.as_ref());
        Ok(rows.filter(|row| statuses.contains(&row.status())).take(limit).cloned().collect())
    }
}
