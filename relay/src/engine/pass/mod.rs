//! The shell around [`relay_core`]: it commits what a decision says, and then performs it.

mod conditions;
mod delivery;
mod emergency;
mod executor;
mod heartbeat;
mod maintenance;
mod report;
mod sources;
mod tokens;

use std::sync::Arc;

pub(crate) use emergency::{alert_failure, catching_panic, guarded};
use executor::Executor;
pub(crate) use maintenance::SelfCheck;
use relay_core::{Event, Pass};
pub(crate) use report::Report;
use shared::cli::{Exit, Stop};
use shared::schedule::Due;
use shared::time::{Clock, Timestamp};
use tokio::sync::watch;

use super::upstreams::LedgerUpstreams;
use super::{Driver, Relay};
use crate::config::{Config, Job};
use crate::ledger::{Ledger, Loss};

impl Relay {
    /// One pass: send what is due, follow what was sent, deliver alerts, and then do maintenance.
    pub(crate) async fn pass(&self, self_check: SelfCheck) -> anyhow::Result<Report> {
        let report = self.drive(|executor| executor.begin_pass()).await?;
        self.end_pass(report, self_check).await
    }

    /// The same, with a refresh after the dispatches. What that finds is sent at once.
    async fn pass_and_refresh(self, self_check: SelfCheck) -> anyhow::Result<Report> {
        let began = self.clock.now();
        let mut report = self.drive(|executor| executor.begin_pass()).await?;
        self.refresh_after_tick(began).await?;
        let Some(relay) = self.with_newer_findings()? else {
            return self.end_pass(report, self_check).await;
        };
        drop(self);
        report.append(relay.drive(|executor| executor.begin_pass()).await?);
        relay.end_pass(report, self_check).await
    }

    /// Brings the ledger in line with what the sources found, and alerts as a pass would. It sends no slot.
    pub(super) async fn take_up_jobs(&self) -> anyhow::Result<Report> {
        self.drive(|executor| executor.begin_taking_up()).await
    }

    async fn end_pass(&self, report: Report, self_check: SelfCheck) -> anyhow::Result<Report> {
        self.mint_ahead().await;
        self.maintenance(self_check).await?;
        if report.exit() == Exit::Done && self.can_alert()? && !self.has_lost_all_jobs()? {
            self.ping_heartbeat().await?;
        }
        Ok(report)
    }

    /// The heartbeat must not vouch for it. One that never had a job may only serve the inbox.
    fn has_lost_all_jobs(&self) -> anyhow::Result<bool> {
        Ok(self.config.jobs.is_empty() && !self.ledger.job_states()?.is_empty())
    }

    /// Performs a person's event as a pass would, with its retries and alerts. `event` runs while no
    /// one else can change the ledger, and may refuse.
    pub(crate) async fn act_by_hand(
        &self,
        job: &Job,
        event: impl FnOnce(Timestamp) -> anyhow::Result<Event<'static>>,
    ) -> anyhow::Result<Report> {
        self.by_hand(|executor, now| executor.decide(job, event(now)?, now)).await
    }

    /// Likewise sends one slot, unless `check` refuses.
    pub(crate) async fn send_by_hand(
        &self,
        job: &Job,
        due: Due,
        check: impl FnOnce() -> anyhow::Result<()>,
    ) -> anyhow::Result<Report> {
        self.by_hand(|executor, now| {
            check()?;
            let row = self.ledger.slot(&job.slot(due.at))?;
            executor.decide(job, Event::ByHand { due, before: row.as_ref() }, now)
        })
        .await
    }

    async fn by_hand<'a>(
        &'a self,
        decide: impl FnOnce(&mut Executor<'a>, Timestamp) -> anyhow::Result<()>,
    ) -> anyhow::Result<Report> {
        self.drive(|executor| {
            executor.commit(|executor, now| {
                if self.ledger.loss()?.is_some_and(|loss| loss.told_at.is_none()) {
                    Err(Stop::failed("the ledger was lost, so it cannot say what was sent; first run: relay tick"))?;
                }
                decide(executor, now)?;
                self.ledger.files.put_last_by_hand(now);
                Ok(())
            })
        })
        .await
    }

    /// Looks once at one job's followed slots.
    pub(crate) async fn follow(&self, job: &Job) -> anyhow::Result<Report> {
        self.drive(|executor| executor.begin_poll(job)).await
    }

    /// Does the work that `begin` starts, while its alerts are delivered.
    async fn drive<'a>(
        &'a self,
        begin: impl FnOnce(&mut Executor<'a>) -> anyhow::Result<()>,
    ) -> anyhow::Result<Report> {
        let (new_alerts, listener) = watch::channel(delivery::GATHER);
        let mut executor = Executor::new(self, new_alerts);
        begin(&mut executor)?;
        let (report, delivered) = tokio::join!(executor.finish(), self.deliver(listener));
        delivered.and(report)
    }
}

/// One pass by a command, with its own failure alerted.
pub(crate) async fn tick(
    config: Config,
    clock: Clock,
    self_check: SelfCheck,
) -> anyhow::Result<Report> {
    let config = Arc::new(config);
    let pass = async {
        Relay::open(Arc::clone(&config), clock, Driver::Command)?.pass_and_refresh(self_check).await
    };
    guarded(&config, clock, pass).await
}

/// What a pass would decide now. Nothing is written, and nothing is sent.
pub(crate) fn preview(config: &Config, now: Timestamp) -> anyhow::Result<Report> {
    let ledger = Ledger::open_to_read(&config.ledger)?;
    let (mut states, previous) = (ledger.job_states()?, ledger.files.last_pass());
    let mut report = Report { condition: conditions::config_exit(config), ..Report::default() };
    let lost_until = ledger.loss()?.and_then(Loss::untold_until);
    if lost_until.is_some() {
        ledger.restore_pauses(&mut states);
    }
    report.alerts = relay_core::reconcile_jobs(&config.job_list(), &mut states, now).alerts;
    if let Some(until) = lost_until {
        relay_core::doubt_after_loss(&config.job_list(), &mut states, until);
    }
    let upstreams = LedgerUpstreams::new(config, &ledger);
    for job in &config.jobs {
        let mut state = states.remove(&job.name).unwrap_or_default();
        let pass = Pass {
            previous,
            alone: false,
            timer_may_be_early: true,
            old_schedule: config.old_schedule(job, &state),
            pace: None,
        };
        report.add(job, &mut relay_core::decide(job, &mut state, Event::Pass(pass), now));
        let event = Event::Unblock { lacking: upstreams.of_blocked(job, &state)?, pace: None };
        report.add(job, &mut relay_core::decide(job, &mut state, event, now));
    }
    Ok(report)
}
