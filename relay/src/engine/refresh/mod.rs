//! Refreshing the sources: reading an owner's repositories, and keeping what was found.
//!
//! No dispatch waits for it. What it cannot learn stays as it was: unknown is not removed.

mod changes;
mod repos;
mod source;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use changes::Changes;
use chrono::TimeDelta;
use futures_util::future::join_all;
use shared::time::{Clock, Span, Timestamp};

use self::source::Read;
use super::{Driver, Relay};
use crate::config::{Config, Job, Source};
use crate::ledger::{Ledger, Refreshed};

/// A timer that starts no pass while one runs must find this one gone within the minute. What is
/// left unread is read the next time.
const TICK_LIMIT: TimeDelta = TimeDelta::seconds(45);
/// For a timer that always fires just ahead of a slot.
const LONGEST_PUT_OFF: TimeDelta = TimeDelta::hours(1);
/// Where nothing waits for it.
const LIMIT: Duration = Duration::from_secs(240);
/// So that a timer of the same period, which wanders, does not miss every other refresh.
const SLACK: TimeDelta = TimeDelta::seconds(15);
const LOCK_POLL: Duration = Duration::from_millis(100);

impl Relay {
    /// The refresh of a tick that `began` then. It is left to the next tick if it might hold that one
    /// up while a slot waits.
    pub(super) async fn refresh_after_tick(&self, began: Timestamp) -> anyhow::Result<()> {
        let now = self.clock.now();
        let has_slot = |job: &Job| job.schedule.entries(began, now + TICK_LIMIT).next().is_some();
        let gives_way = !self.config.sources.is_empty() && self.config.jobs.iter().any(has_slot);
        let put_off = if gives_way { LONGEST_PUT_OFF } else { TimeDelta::zero() };
        self.refresh_due(Span(TICK_LIMIT).to_std(), put_off).await
    }

    /// The daemon's refresh, which runs beside its passes and ends as it stops.
    pub(super) async fn refresh_in_background(&self) -> anyhow::Result<()> {
        let Driver::Daemon { mut stopping } = self.driver.clone() else { return Ok(()) };
        tokio::select! {
            done = self.refresh_due(LIMIT, TimeDelta::zero()) => done,
            _ = stopping.wait_for(|stopping| *stopping) => Ok(()),
        }
    }

    /// Refreshes the sources whose time has come, unless another pass or process is at it.
    async fn refresh_due(&self, limit: Duration, put_off: TimeDelta) -> anyhow::Result<()> {
        let due = || {
            let mut due = Vec::new();
            for source in &self.config.sources {
                let last = self.ledger.refreshed(&source.key)?;
                due.extend(is_due(source, last, put_off, self.clock.now()).then_some(source));
            }
            anyhow::Ok(due)
        };
        // Asked twice, so that an idle pass takes no lock, and of two passes only one goes on.
        if due()?.is_empty() {
            return Ok(());
        }
        let Some(_lock) = self.ledger.files.try_lock_refresh()? else { return Ok(()) };
        self.refresh(due()?, limit).await.map(drop)
    }

    /// Whether the ledger has findings that the jobs were not made from.
    pub(super) fn has_newer_findings(&self) -> anyhow::Result<bool> {
        for source in &self.config.sources {
            let stored = self.ledger.refreshed(&source.key)?.map_or(0, |it| it.revision);
            if stored != source.standing.revision {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The same relay, with jobs made from the newest findings; `None` if it has those.
    pub(super) fn with_newer_findings(&self) -> anyhow::Result<Option<Self>> {
        if !self.has_newer_findings()? {
            return Ok(None);
        }
        let config = Arc::new(self.config.with_findings_in(&self.ledger)?);
        let relay = Self::open(config, self.clock, self.driver.clone())?;
        Ok(Some(Self { rejected: self.rejected.clone(), ..relay }))
    }

    async fn refresh(&self, sources: Vec<&Source>, limit: Duration) -> anyhow::Result<Vec<Read>> {
        let began = self.clock.now();
        let all = read_all(&self.config, &sources, &self.ledger, began, limit).await?;
        self.ledger.write(|| {
            for (source, read) in sources.iter().zip(&all) {
                self.ledger.put_findings(&source.key, &source.selection(), &read.after, began)?;
            }
            Ok(())
        })?;
        Ok(all)
    }
}

fn is_due(source: &Source, last: Option<Refreshed>, put_off: TimeDelta, now: Timestamp) -> bool {
    last.is_none_or(|last| {
        let fresh = last.at - SLACK..last.at + source.refresh + put_off - SLACK;
        last.selection != source.selection() || !fresh.contains(&now)
    })
}

async fn read_all(
    config: &Config,
    sources: &[&Source],
    ledger: &Ledger,
    now: Timestamp,
    limit: Duration,
) -> anyhow::Result<Vec<Read>> {
    let deadline = tokio::time::Instant::now() + limit;
    let read = async |source: &&Source| {
        let before = ledger.findings(&source.key)?.1;
        let last = ledger.refreshed(&source.key)?;
        let rereads = last.is_none_or(|last| last.selection != source.selection());
        anyhow::Ok(source::read(config, source, before, rereads, now, deadline).await)
    };
    join_all(sources.iter().map(read)).await.into_iter().collect()
}

/// Refreshes every source at once, and alerts what a pass would. A dry run writes and alerts nothing.
pub(crate) async fn sync(config: Config, clock: Clock, dry_run: bool) -> anyhow::Result<Changes> {
    let config = Arc::new(config);
    let sources = Vec::from_iter(&config.sources);
    let all = if dry_run {
        let ledger = Ledger::open_to_read(&config.ledger)?;
        read_all(&config, &sources, &ledger, clock.now(), LIMIT).await?
    } else {
        let relay = Relay::open(Arc::clone(&config), clock, Driver::Command)?;
        let _lock = loop {
            match relay.ledger.files.try_lock_refresh()? {
                Some(lock) => break lock,
                None => tokio::time::sleep(LOCK_POLL).await,
            }
        };
        let all = relay.refresh(sources, LIMIT).await?;
        relay.with_newer_findings()?.unwrap_or(relay).take_up_jobs().await?;
        all
    };
    Ok(Changes::of(&config, &all))
}
