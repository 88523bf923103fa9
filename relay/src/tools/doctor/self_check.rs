//! The daily self-check: the cheap checks of `relay doctor`, alerted when a finding is new.

use futures_util::future::LocalBoxFuture;
use relay_core::alerts::About;

use super::{Depth, changes, examine_channels, examine_jobs};
use crate::config::Job;
use crate::engine::Relay;

/// Each costs some six requests, and the dispatches need the same hourly limit.
const MAX_FOUND_JOBS: usize = 100;

pub(crate) fn self_check(relay: &Relay) -> LocalBoxFuture<'_, anyhow::Result<()>> {
    Box::pin(async move {
        let Relay { config, clients, ledger, clock, .. } = relay;
        let written = config.jobs.iter().take_while(|job| job.origin.is_none()).count();
        let jobs = &config.jobs[..config.jobs.len().min(written + MAX_FOUND_JOBS)];
        let mut findings = examine_jobs(config, jobs, clients, *clock, Depth::Daily).await;
        findings.extend(examine_channels(config, ledger, clock.now())?);

        let states = ledger.job_states()?;
        let is_failing = |job: &&Job| {
            let (state, topic) = (states.get(&job.name), About::Dispatch.topic(job));
            state.is_some_and(|state| state.throttle.open_topics().any(|open| open == topic))
        };
        changes::already_told(
            &mut findings,
            &Vec::from_iter(config.jobs.iter().filter(is_failing)),
        );
        let is_whole = !config.problems.has_errors();
        relay.announce(|state, _| changes::compare(&mut state.findings, &findings, is_whole)).await
    })
}
