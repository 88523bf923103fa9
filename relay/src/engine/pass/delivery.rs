//! Delivering the outbox. Each channel is served by itself, so a dead one delays nothing else.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use futures_util::future::try_join_all;
use relay_core::alerts::{MANY_JOBS, fold};
use shared::alert::{Alert, Channel, Undelivered};
use shared::time::{Span, Timestamp};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::config::Job;
use crate::engine::Relay;
use crate::ledger::{Lock, QueuedAlert, RelayState};

/// Alerts that come closer together than this are gathered, to leave as one message.
const QUIET_GAP: Duration = Duration::from_secs(1);
/// How long the first of them may wait.
pub(super) const GATHER: Duration = Duration::from_secs(10);
/// The same when a dispatch is to be tried again, which its alert must come before.
pub(super) const GATHER_BEFORE_RETRY: Duration = Duration::from_millis(1500);
/// A fresh alert gets a second try inside the pass, since the next pass may be a day away.
const SECOND_TRY: Duration = Duration::from_secs(1);
const QUICK: Duration = Duration::from_secs(5);
/// Services restrict a sender that keeps repeating a request they have refused.
const AFTER_REFUSAL: TimeDelta = TimeDelta::minutes(10);
/// No channel is left alone for longer, whatever it asks, or a wrong clock said.
const LONGEST_HOLD: TimeDelta = TimeDelta::hours(1);
/// How long to wait for another pass that is delivering to the same channel.
const LOCK_WAIT: Duration = Duration::from_secs(40);
const LOCK_POLL: Duration = Duration::from_millis(50);
/// Holds the alerts raised while every channel had a mistake. No channel can have this name.
const UNROUTED: &str = "";

impl Relay {
    /// Puts alerts in the outbox. Call it inside the transaction of the change that they tell of.
    pub(super) fn enqueue(
        &self,
        job: Option<&Job>,
        alerts: &[Alert],
        now: Timestamp,
    ) -> anyhow::Result<()> {
        for alert in alerts.iter().cloned() {
            let alert = match &self.config.public_url {
                Some(page) => page.link(job, alert),
                None => alert,
            };
            let (channels, entry) =
                (self.config.channels_for(job), QueuedAlert::new(alert.clone(), now));
            if channels.is_empty() && self.has_broken_channel() {
                self.ledger.enqueue(UNROUTED, &entry)?;
            }
            for channel in channels.into_iter().filter(|it| !it.is_among(&alert.heard)) {
                // Where a recovery only closes its topic, the repeats need a message of their own.
                if let Some(repeats) =
                    alert.held_back.as_deref().filter(|_| !channel.folds_topics())
                {
                    self.ledger.enqueue(channel.name(), &QueuedAlert::new(repeats.clone(), now))?;
                }
                self.ledger.enqueue(channel.name(), &entry)?;
            }
        }
        Ok(())
    }

    /// Changes the relay's own state, and delivers the alert that this gives, if any.
    pub(crate) async fn announce(
        &self,
        change: impl FnOnce(&mut RelayState, Timestamp) -> Option<Alert>,
    ) -> anyhow::Result<()> {
        let alert = self.ledger.write(|| {
            let (before, now) = (self.ledger.relay_state()?, self.clock.now());
            let mut state = before.clone();
            let alert = change(&mut state, now);
            if state != before {
                self.ledger.put_relay_state(&state)?;
            }
            self.enqueue(None, alert.as_slice(), now)?;
            Ok(alert)
        })?;
        let Some(alert) = alert else { return Ok(()) };
        shared::alert::log(&alert, self.config.channels.language());
        try_join_all(self.config.channels.iter().map(|channel| self.flush(channel))).await.map(drop)
    }

    /// Hands the entries of a channel that is gone from the file to those that are there.
    pub(super) fn reroute(&self) -> anyhow::Result<()> {
        let channels = &self.config.channels;
        if channels.is_empty() && self.has_broken_channel() {
            return Ok(());
        }
        for (gone, _) in
            self.ledger.backlog()?.into_iter().filter(|(name, _)| !channels.declares(name))
        {
            for (id, entry) in self.ledger.queued(&gone)? {
                self.enqueue(None, &[entry.alert], entry.written_at)?;
                self.ledger.remove_queued(id)?;
            }
        }
        Ok(())
    }

    /// False when alerts are stuck at every channel of some job, so that only the heartbeat's
    /// silence can tell.
    pub(super) fn can_alert(&self) -> anyhow::Result<bool> {
        let backlog = self.ledger.backlog()?;
        let is_clear = |channel: &Channel| backlog.iter().all(|(name, _)| name != channel.name());
        let is_reachable = |job| self.config.channels_for(job).into_iter().any(is_clear);
        Ok(backlog.is_empty()
            || self.config.jobs_and_templates().map(Some).chain([None]).all(is_reachable))
    }

    /// Delivers after each signal of new alerts, until its sender is dropped.
    pub(super) async fn deliver(
        &self,
        new_alerts: watch::Receiver<Duration>,
    ) -> anyhow::Result<()> {
        let serve = async |channel| {
            let mut new_alerts = new_alerts.clone();
            while new_alerts.changed().await.is_ok() {
                let started = Instant::now();
                // Also ends as soon as the pass has nothing more to do.
                loop {
                    let left = new_alerts.borrow().saturating_sub(started.elapsed());
                    if left.is_zero()
                        || !matches!(
                            timeout(left.min(QUIET_GAP), new_alerts.changed()).await,
                            Ok(Ok(()))
                        )
                    {
                        break;
                    }
                }
                self.flush(channel).await?;
            }
            anyhow::Ok(())
        };
        try_join_all(self.config.channels.iter().map(serve)).await.map(drop)
    }

    async fn flush(&self, channel: &Channel) -> anyhow::Result<()> {
        let Some(_lock) = self.lock(channel).await? else { return Ok(()) };
        self.absorb_outages(channel.name())?;
        let (mut entries, now) = (self.ledger.queued(channel.name())?, self.clock.now());
        // What stands behind a held entry of its topic waits too: a recovery must not overtake its trouble.
        let mut held = HashSet::new();
        entries.retain(|(_, entry)| {
            if entry.not_before.is_some_and(|at| now < at && at <= now + LONGEST_HOLD) {
                held.insert(entry.alert.topic.clone());
            }
            !held.contains(&entry.alert.topic)
        });
        let entries = entries.into_iter().map(|(id, entry)| ((id, entry.clone()), entry.alert));
        let messages = match channel.folds_topics() {
            true => fold(entries.collect()),
            false => entries.map(|(key, alert)| (vec![key], alert)).collect(),
        };
        for (entries, message) in messages {
            let is_fresh = entries.iter().any(|(_, entry)| entry.error.is_none());
            let Err(failure) = self.try_twice(channel, &message, is_fresh).await else {
                self.ledger.write(|| {
                    Ok(entries.iter().try_for_each(|(id, _)| self.ledger.remove_queued(*id))?)
                })?;
                continue;
            };
            tracing::warn!(channel = channel.name(), "an alert waits in the outbox: {failure}");
            self.hold(entries, &failure)?;
            // A refusal may be of this message alone, which must not block those behind it.
            if !failure.permanent {
                break;
            }
        }
        Ok(())
    }

    /// Replaces the waiting alerts that belong to an outage with the outage's own.
    fn absorb_outages(&self, channel: &str) -> anyhow::Result<()> {
        let Self { config, ledger, .. } = self;
        let names = config.jobs.iter().map(|job| &job.name).chain(&config.broken_jobs);
        let jobs: HashSet<&str> = names.map(String::as_str).collect();
        if jobs.len() < MANY_JOBS && !ledger.relay_state()?.outages.contains_key(channel) {
            return Ok(());
        }
        ledger.write(|| {
            let (mut state, now) = (ledger.relay_state()?, self.clock.now());
            let waiting = ledger.queued(channel)?.into_iter().map(|(id, entry)| (id, entry.alert));
            let outages = state.outages.entry(channel.to_owned()).or_default();
            let (taken, alerts) = outages.absorb(waiting.collect(), |job| jobs.contains(job), now);
            taken.into_iter().try_for_each(|id| ledger.remove_queued(id))?;
            for alert in alerts {
                ledger.enqueue(channel, &QueuedAlert::new(alert, now))?;
            }
            state.outages.retain(|name, it| !it.is_empty() && config.channels.declares(name));
            Ok(ledger.put_relay_state(&state)?)
        })
    }

    async fn try_twice(
        &self,
        channel: &Channel,
        message: &Alert,
        is_fresh: bool,
    ) -> Result<(), Undelivered> {
        let started = Instant::now();
        let Err(failure) = channel.deliver(message, self.clock.now()).await else { return Ok(()) };
        let wait = failure.retry_after.map_or(SECOND_TRY, |wait| Span(wait).to_std());
        if !is_fresh || failure.permanent || started.elapsed() + wait > QUICK {
            return Err(failure);
        }
        sleep(wait).await;
        channel.deliver(message, self.clock.now()).await
    }

    fn hold(&self, entries: Vec<(i64, QueuedAlert)>, failure: &Undelivered) -> anyhow::Result<()> {
        let wait = if failure.permanent { Some(AFTER_REFUSAL) } else { failure.retry_after };
        let not_before = wait.map(|wait| self.clock.now() + wait.min(LONGEST_HOLD));
        self.ledger.write(|| {
            for (id, entry) in entries {
                self.ledger.update_queued(
                    id,
                    &QueuedAlert { error: Some(failure.to_string()), not_before, ..entry },
                )?;
            }
            Ok(())
        })
    }

    async fn lock(&self, channel: &Channel) -> anyhow::Result<Option<Lock>> {
        let started = Instant::now();
        loop {
            let lock = self.ledger.files.try_lock_channel(channel.name())?;
            if lock.is_some() || started.elapsed() > LOCK_WAIT {
                return Ok(lock);
            }
            sleep(LOCK_POLL).await;
        }
    }

    fn has_broken_channel(&self) -> bool {
        self.config.problems.errors().any(|problem| problem.key.starts_with("alerts"))
    }
}
