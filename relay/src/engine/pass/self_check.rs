//! The daily self-check: the cheap checks of `relay doctor`, alerted when they are news.

use super::Relay;
use crate::config::Job;
use crate::tools::doctor::{self, Depth};
use relay_core::alerts::About;

impl Relay {
    /// Its own failure is only logged: the dispatches are done, and the exit code is theirs.
    pub(super) async fn self_check(&self) -> anyhow::Result<()> {
        if let Err(error) = self.alert_news().await {
            tracing::warn!("the daily self-check failed: {error:#}");
        }
        Ok(())
    }

    async fn alert_news(&self) -> anyhow::Result<()> {
        let Self { config, hub, ledger, clock, .. } = self;
        let mut findings =
            doctor::examine_jobs(config, &config.jobs, hub, *clock, Depth::Daily).await;
        findings.extend(doctor::examine_channels(config, ledger, clock.now())?);

        let states = ledger.job_states()?;
        let is_failing = |job: &&Job| {
            let (state, topic) = (states.get(&job.name), About::Dispatch.topic(job));
            state.is_some_and(|state| state.throttle.open_topics().any(|open| open == topic))
        };
        doctor::already_told(&mut findings, &Vec::from_iter(config.jobs.iter().filter(is_failing)));
        let is_whole = !config.problems.has_errors();
        self.announce(|state, _| doctor::news(&mut state.findings, &findings, is_whole)).await
    }
}
