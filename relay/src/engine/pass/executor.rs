//! The loop of a pass: decide inside a transaction, perform after it, and feed the outcomes back.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use chrono::TimeDelta;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use relay_core::{Action, Answer, Event, JobList, JobState, Pass, SlotRow, Status};
use shared::time::{Span, Timestamp};
use tokio::sync::watch;

use super::Report;
use super::delivery::GATHER_BEFORE_RETRY;
use crate::config::{Credential, Job, Mode};
use crate::engine::upstreams::LedgerUpstreams;
use crate::engine::{Driver, Relay};
use crate::github::Observer;
use crate::ledger::{Lock, Loss, RelayState, SlotFilter};

/// A wait that ends this much too soon is the wall clock drifting; any more, and it was put back.
const DRIFT: TimeDelta = TimeDelta::seconds(1);
/// Far more slots than the record has claims, for those in between that have none.
const MAX_RECHECKED: u32 = 1000;

type Outcome<'a> = Option<(&'a Job, Event<'static>)>;

pub(super) struct Executor<'a> {
    relay: &'a Relay,
    observer: Rc<Observer<'a>>,
    /// Decided, and waiting for the commit.
    decided: Vec<(&'a Job, Action)>,
    /// The jobs whose blocked slots are to be looked at before the commit.
    to_unblock: BTreeSet<&'a str>,
    /// Made when a slot is first blocked.
    upstreams: Option<Rc<LedgerUpstreams<'a>>>,
    running: FuturesUnordered<LocalBoxFuture<'a, Outcome<'a>>>,
    /// How many requests a round of polls takes, over all jobs that have something to follow.
    poll_requests: usize,
    sending: Option<Lock>,
    /// Signals new alerts, and how long their delivery may wait for more. Dropping it signals
    /// that no more will come.
    new_alerts: watch::Sender<Duration>,
    report: Report,
}

impl<'a> Executor<'a> {
    pub(super) fn new(relay: &'a Relay, new_alerts: watch::Sender<Duration>) -> Self {
        Self {
            relay,
            observer: Rc::new(Observer::new(&relay.clients, Some(&relay.ledger))),
            decided: Vec::new(),
            to_unblock: BTreeSet::new(),
            upstreams: None,
            running: FuturesUnordered::new(),
            poll_requests: 0,
            sending: None,
            new_alerts,
            report: Report::default(),
        }
    }

    pub(super) fn begin_pass(&mut self) -> anyhow::Result<()> {
        let Relay { config, ledger, driver, .. } = self.relay;
        let mut has_update = false;
        self.commit(|executor, now| {
            let (previous, alone) = (ledger.files.last_pass(), ledger.files.nobody_is_sending()?);
            let (mut states, before) = (ledger.job_states()?, ledger.relay_state()?);
            let mut own = before.clone();
            let cut_off = executor.reconcile_jobs(&mut states, &mut own, now)?;
            for job in &config.jobs {
                let state = states.remove(&job.name).unwrap_or_default();
                executor.poll_requests += poll_requests(job, &state);
                let pace = config.pace.then_some(&mut own.pace);
                let timer_may_be_early = matches!(driver, Driver::Command);
                let pass = Pass {
                    previous,
                    alone,
                    timer_may_be_early,
                    old_schedule: config.old_schedule(job, &state),
                    pace,
                };
                executor.decide_from(job, state, Event::Pass(pass), now)?;
            }
            let (exit, alerts) = executor.relay.review(&mut own, cut_off, &executor.report, now);
            executor.relay.enqueue(None, &alerts, now)?;
            executor.report.alerts.extend(alerts);
            executor.report.condition = exit;
            has_update = own.outages.values().any(|outages| outages.has_update(now));
            if own != before {
                ledger.put_relay_state(&own)?;
            }
            executor.relay.reroute()?;
            Ok(ledger.files.put_last_pass(now)?)
        })?;
        if has_update || !ledger.backlog()?.is_empty() {
            self.new_alerts.send_modify(|_| ());
        }
        Ok(())
    }

    pub(super) fn begin_taking_up(&mut self) -> anyhow::Result<()> {
        let ledger = &self.relay.ledger;
        self.commit(|executor, now| {
            let mut own = ledger.relay_state()?;
            executor.reconcile_jobs(&mut ledger.job_states()?, &mut own, now)?;
            Ok(ledger.put_relay_state(&own)?)
        })
    }

    /// Brings the ledger's jobs in line with the file's. Gives those that went together with every
    /// alert channel, which nobody could be told of.
    fn reconcile_jobs(
        &mut self,
        states: &mut HashMap<String, JobState>,
        own: &mut RelayState,
        now: Timestamp,
    ) -> anyhow::Result<Vec<String>> {
        let Relay { config, ledger, .. } = self.relay;
        let (list, is_mute) = (config.job_list(), own.had_channel && config.channels.is_empty());
        let is_current = !self.relay.has_newer_findings()?;
        let has_all_found = list.has_all_found && is_current;
        let list = JobList { is_whole: list.is_whole && !is_mute, has_all_found, ..list };
        let mut done = relay_core::reconcile_jobs(&list, states, now);
        own.had_channel = !config.channels.is_empty() || (is_mute && !done.missing.is_empty());
        if let Some(until) = own.loss.and_then(Loss::untold_until) {
            done.changed
                .extend(relay_core::doubt_after_loss(&list, states, until).into_iter().cloned());
        }
        ledger.rename_jobs(&done.renamed)?;
        done.copied.iter().try_for_each(|(to, from)| ledger.copy_slots(from, to))?;
        done.changed.iter().try_for_each(|name| ledger.put_job_state(name, &states[name]))?;
        done.rows.iter().try_for_each(|row| ledger.put_slot(row))?;
        self.relay.enqueue(None, &done.alerts, now)?;
        self.report.alerts.extend(done.alerts);
        if is_current {
            self.report.alerts.extend(self.relay.review_sources(&mut own.throttle, now)?);
        }
        Ok(if is_mute { done.missing } else { Vec::new() })
    }

    pub(super) fn begin_poll(&mut self, job: &'a Job) -> anyhow::Result<()> {
        self.start(job, Action::Poll)
    }

    /// Runs `decisions` in one transaction, and starts their actions only once that is on the disk.
    pub(super) fn commit(
        &mut self,
        decisions: impl FnOnce(&mut Self, Timestamp) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let (relay, alerts_before) = (self.relay, self.report.alerts.len());
        relay.ledger.write(|| {
            // Read as the only writer, so that time never runs backwards from one commit to the next.
            let now = relay.clock.now();
            decisions(self, now)?;
            self.unblock(now)?;
            let is_request = |(_, action): &(_, Action)| {
                matches!(action, Action::Dispatch(_) | Action::ReadSchedule(_))
            };
            if self.sending.is_none() && self.decided.iter().any(is_request) {
                self.sending = Some(relay.ledger.files.lock_for_sending()?);
            }
            Ok(())
        })?;
        let retries = self.decided.iter().any(|(_, action)| matches!(action, Action::WakeAt(_)));
        for alert in &self.report.alerts[alerts_before..] {
            shared::alert::log(alert, relay.config.channels.language());
            self.new_alerts.send_modify(|gather| {
                *gather = if retries { GATHER_BEFORE_RETRY } else { *gather }
            });
        }
        let mut decided = std::mem::take(&mut self.decided);
        decided.sort_by_key(|(_, action)| !matches!(action, Action::Dispatch(_)));
        decided.into_iter().try_for_each(|(job, action)| self.start(job, action))
    }

    /// Shows blocked slots what this transaction did to the slots that they wait for.
    fn unblock(&mut self, now: Timestamp) -> anyhow::Result<()> {
        let Relay { config, ledger, .. } = self.relay;
        // Until a pass has dealt with a loss, a slot that seems blocked may have been sent.
        if self.to_unblock.is_empty() || ledger.loss()?.is_some_and(|loss| loss.told_at.is_none()) {
            return Ok(());
        }
        let new = || Rc::new(LedgerUpstreams::new(config, ledger));
        let upstreams = Rc::clone(self.upstreams.get_or_insert_with(new));
        let before = ledger.relay_state()?;
        let mut own = before.clone();
        while let Some(name) = self.to_unblock.pop_first() {
            let Some(job) = upstreams.find(name) else { continue };
            let state = ledger.job_state(name)?;
            let lacking = upstreams.of_blocked(job, &state)?;
            for (name, slots) in lacking.iter().flat_map(|(_, lacks)| &lacks.to_read) {
                let Some(upstream) = upstreams.find(name) else { continue };
                self.decide(upstream, Event::Needed(slots.clone()), now)?;
            }
            if !lacking.is_empty() {
                let pace = config.pace.then_some(&mut own.pace);
                self.decide_from(job, state, Event::Unblock { lacking, pace }, now)?;
            }
        }
        if own != before {
            ledger.put_relay_state(&own)?;
        }
        Ok(())
    }

    pub(super) fn decide(
        &mut self,
        job: &'a Job,
        mut event: Event,
        now: Timestamp,
    ) -> anyhow::Result<()> {
        let ledger = &self.relay.ledger;
        let state = ledger.job_state(&job.name)?;
        if let Event::Polled { poll, skips, closed, .. } = &mut event
            && let from @ Some(_) = state.closed_slots_from(poll, skips.as_ref())
        {
            let limit = Some(MAX_RECHECKED);
            *closed = ledger.slots(&SlotFilter { from, limit, ..SlotFilter::job(&job.name) })?;
        }
        match event {
            // Its retry needs a turn.
            Event::Answered { at, attempt, answer: answer @ Answer::Failed(_), .. }
                if self.relay.config.pace =>
            {
                let mut own = ledger.relay_state()?;
                let event = Event::Answered { at, attempt, answer, pace: Some(&mut own.pace) };
                self.decide_from(job, state, event, now)?;
                Ok(ledger.put_relay_state(&own)?)
            }
            event => self.decide_from(job, state, event, now),
        }
    }

    fn decide_from(
        &mut self,
        job: &'a Job,
        mut state: JobState,
        event: Event,
        now: Timestamp,
    ) -> anyhow::Result<()> {
        let (ledger, before) = (&self.relay.ledger, state.clone());
        let is_pass = matches!(event, Event::Pass(_));
        let mut step = relay_core::decide(job, &mut state, event, now);
        if (is_pass || step.concerns_downstream) && state.blocked().next().is_some() {
            self.to_unblock.insert(&job.name);
        }
        if step.concerns_downstream {
            self.to_unblock.extend(job.downstream.direct.iter().map(String::as_str));
        }
        if state != before {
            ledger.put_job_state(&job.name, &state)?;
        }
        step.rows.iter().try_for_each(|row| ledger.put_slot(row))?;
        self.relay.enqueue(Some(job), &step.alerts, now)?;
        self.decided.extend(step.actions.drain(..).map(|action| (job, action)));
        // A poll that found nothing new moves only a slot's next look, which is not worth reporting.
        let has_changed = |row: &SlotRow| {
            !before.open.iter().any(|old| old.slot == row.slot && old.status() == row.status())
        };
        step.rows.retain(|row| has_changed(row) || self.report.slots.contains_key(&row.slot));
        self.report.add(job, &mut step);
        Ok(())
    }

    fn start(&mut self, job: &'a Job, action: Action) -> anyhow::Result<()> {
        let (relay, observer) = (self.relay, Rc::clone(&self.observer));
        let interval = relay_core::poll_interval(self.poll_requests);
        let event = match action {
            Action::Dispatch(envelope) => async move {
                let answer = relay.clients.dispatch(job, &envelope, Mode::Real).await;
                let (slot, attempt) = (&envelope.slot, envelope.attempt.unwrap_or(1));
                match &answer {
                    Answer::Accepted(_) => {
                        tracing::debug!(%slot, attempt, "GitHub took the dispatch")
                    }
                    Answer::Failed(failure) => {
                        tracing::warn!(%slot, attempt, "the dispatch failed: {}", failure.what)
                    }
                }
                Some(Event::Answered { at: slot.at, attempt, answer, pace: None })
            }
            .boxed_local(),
            Action::Repair { at, asked, call } => async move {
                let answer = relay.clients.repair(job, &call).await;
                Some(Event::RepairAnswered { at, asked, answer })
            }
            .boxed_local(),
            Action::Poll => {
                let turn = relay.polling.get(&job.name).and_then(|lock| lock.try_lock().ok());
                let Some(turn) = turn else { return Ok(()) };
                let state = relay.ledger.job_state(&job.name)?;
                async move {
                    let _turn = turn;
                    let mut poll = observer.poll(job, &state.open).await;
                    let skips = observer.new_skips(job, &state, &mut poll).await;
                    Some(Event::Polled { poll, skips, closed: Vec::new(), interval })
                }
                .boxed_local()
            }
            Action::ReadSchedule(at) => async move {
                let poll = observer.schedule(job, job.yield_to_schedule.as_ref()?, at).await;
                Some(Event::ScheduleRead { at, poll, interval })
            }
            .boxed_local(),
            Action::WakeAt(at) => {
                wait_until(relay, at).map(|woke| woke.then_some(Event::Wake)).boxed_local()
            }
        };
        self.running.push(event.map(move |event| Some((job, event?))).boxed_local());
        Ok(())
    }

    pub(super) async fn finish(mut self) -> anyhow::Result<Report> {
        while let Some(first) = self.running.next().await {
            // Whatever else is ready shares the commit, and so its wait for the disk.
            let ready: Vec<_> = std::iter::once(first)
                .chain(std::iter::from_fn(|| self.running.next().now_or_never().flatten()))
                .flatten()
                .collect();
            self.commit(|executor, now| {
                ready.into_iter().try_for_each(|(job, event)| executor.decide(job, event, now))
            })?;
        }
        Ok(self.report)
    }
}

/// False if the daemon is stopping. The slot then waits in the ledger for the next pass.
async fn wait_until(relay: &Relay, at: Timestamp) -> bool {
    let sleep = async {
        let left = || at - relay.clock.now();
        tokio::time::sleep(Span(left()).to_std()).await;
        while (TimeDelta::nanoseconds(1)..DRIFT).contains(&left()) {
            tokio::time::sleep(Span(left()).to_std().max(Duration::from_millis(1))).await;
        }
    };
    match relay.driver.clone() {
        Driver::Command => sleep.map(|()| true).await,
        Driver::Daemon { mut stopping } => tokio::select! {
            () = sleep => true,
            _ = stopping.wait_for(|stopping| *stopping) => false,
        },
    }
}

fn poll_requests(job: &Job, state: &JobState) -> usize {
    if state.open.iter().all(|row| row.status() == Status::Blocked) {
        return 0;
    }
    let sources =
        job.follow.iter().flat_map(|follow| [follow.batch.is_some(), follow.workflow.is_some()]);
    let two_each = [job.yield_to_schedule.is_some(), matches!(job.credential, Credential::App(_))];
    sources.chain(two_each).chain(two_each).filter(|needed| *needed).count()
}
