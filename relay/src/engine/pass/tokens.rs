//! Getting an App's tokens ahead of the slots that need them.

use std::time::Duration;

use chrono::TimeDelta;
use futures_util::future::join_all;

use crate::config::{Credential, Job};
use crate::engine::Relay;

/// With a pass each minute, a token is then at least a minute old at its slot.
const AHEAD: TimeDelta = TimeDelta::minutes(2);
/// What a slow GitHub leaves undone falls to the next pass, or to the dispatch.
const LIMIT: Duration = Duration::from_secs(10);

impl Relay {
    /// GitHub may refuse a token in its first seconds, which would make the slot late.
    pub(super) async fn mint_ahead(&self) {
        let now = self.clock.now();
        let is_app = |job: &&Job| matches!(job.credential, Credential::App(_));
        let is_near = |job: &&Job| job.schedule.entries(now, now + AHEAD).next().is_some();
        let jobs = self.config.jobs.iter().filter(is_app).filter(is_near);
        let all = join_all(jobs.map(|job| self.clients.mint_ahead(job, now + AHEAD)));
        let _ = tokio::time::timeout(LIMIT, all).await;
    }
}
