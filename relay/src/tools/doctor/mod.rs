//! Checking the whole path from the timer to the runner.
//!
//! [`survey`] gathers what GitHub says, with GETs alone, and the [`rules`] judge it.

mod finding;
mod news;
mod rules;
mod runner_file;
mod survey;
mod test_alerts;

use std::collections::HashMap;

pub(crate) use finding::{Finding, Verdict};
use futures_util::future::join_all;
pub(crate) use news::{already_told, news};
use shared::secret::ReadSecret;
use shared::time::{Clock, Timestamp};
use survey::Survey;
pub(crate) use test_alerts::test_alerts;

use crate::config::{Config, Job};
use crate::github::Hub;
use crate::ledger::{Ledger, SideFiles};
use crate::tools::install::Timers;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    /// The self-check: a few requests for each repository.
    Daily,
    Full,
}

/// Checks the configuration, the ledger, the channels and the heartbeat.
pub(crate) fn examine_host(config: &Config, now: Timestamp) -> Vec<Finding> {
    let mut findings = rules::host::config(config);
    match Ledger::open_to_read(&config.ledger).and_then(|it| examine_channels(config, &it, now)) {
        Ok(channels) => {
            findings.push(rules::host::ledger(config, None));
            findings.extend(channels);
        }
        Err(error) => findings.push(rules::host::ledger(config, Some(format!("{error:#}")))),
    }
    let heartbeat = config.heartbeat.as_ref().map(|source| source.read(&config.base).map(drop));
    findings.push(rules::host::heartbeat(heartbeat));
    findings
}

pub(crate) fn examine_channels(
    config: &Config,
    ledger: &Ledger,
    now: Timestamp,
) -> anyhow::Result<Vec<Finding>> {
    let mut findings = Vec::from_iter(config.channels.is_empty().then(rules::channel::none));
    for channel in config.channels.iter() {
        let name = channel.name();
        let letters: Vec<_> = ledger.letters(name)?.into_iter().map(|(_, letter)| letter).collect();
        findings.push(rules::channel::secrets(name, channel.check_secrets()));
        findings.push(rules::channel::outbox(name, &letters, now));
    }
    Ok(findings)
}

pub(crate) fn examine_timer(config: &Config, timers: &Timers, now: Timestamp) -> Vec<Finding> {
    rules::timer::judge(timers, &config.jobs, SideFiles::of(&config.ledger).last_pass(), now)
}

/// Checks these jobs against GitHub, and their calendars. Jobs that share a repository and a
/// credential share the requests.
pub(crate) async fn examine_jobs(
    config: &Config,
    jobs: &[Job],
    hub: &Hub,
    clock: Clock,
    depth: Depth,
) -> Vec<Finding> {
    let groups = group(jobs, |job| (&job.repo, &job.credential));
    let surveys = join_all(groups.iter().map(|jobs| Survey::take(hub, jobs, clock, depth))).await;
    let now = clock.now();

    let mut findings = vec![rules::clock::judge(&surveys, clock.is_set())];
    for surveys in group(&surveys, |survey| &survey.job().credential) {
        findings.extend(rules::token::judge(&surveys, now));
    }
    for survey in &surveys {
        findings.push(rules::repository::reachable(survey));
        for job in &survey.jobs {
            findings.extend(rules::job(job, survey, &config.api_url, now));
        }
    }
    for jobs in group(jobs, |job| &job.schedule.rule().calendar) {
        findings.extend(rules::host::coverage(jobs[0], now));
    }
    findings
}

/// The items that share a key, in the order of each key's first appearance. No group is empty.
fn group<'a, T, K: Eq + std::hash::Hash>(
    items: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<Vec<&'a T>> {
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<&T>>::new());
    for item in items {
        let place = *places.entry(key(item)).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
