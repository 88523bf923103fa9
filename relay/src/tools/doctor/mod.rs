//! Checking the whole path from the timer to the runner.
//!
//! [`snapshot`] gathers what GitHub says, with GETs alone, and the [`rules`] judge it.

mod branch_rules;
mod changes;
mod finding;
mod grouped;
mod reader;
mod rules;
mod runner_file;
mod self_check;
mod snapshot;
mod test_alerts;

use std::collections::HashMap;

use finding::Finding;
pub(crate) use finding::Verdict;
use futures_util::future::join_all;
pub(crate) use grouped::{Group, grouped};
use reader::Depth;
pub(crate) use self_check::self_check;
use serde::Serialize;
use shared::cli::Exit;
use shared::secret::ReadSecret;
use shared::time::{Clock, Timestamp};
use snapshot::Snapshot;

use crate::config::{Config, Job};
use crate::github::Clients;
use crate::ledger::{Ledger, SideFiles};
use crate::tools::install::{self, Timers};
use crate::tools::progress::Progress;

/// Enough to keep every turn for reading in use.
const REPOSITORIES_AT_ONCE: usize = 32;

#[derive(Serialize)]
pub(crate) struct Report {
    pub(crate) ok: bool,
    pub(crate) findings: Vec<Finding>,
    /// What `--fix` did.
    pub(crate) fixed: Vec<String>,
    /// How many jobs were checked.
    pub(crate) jobs: usize,
}

/// Checks everything, for one job or all. `fix` restores the timer first.
pub(crate) async fn examine(
    config: &Config,
    job: Option<&str>,
    fix: bool,
    test_alerts: bool,
    clock: Clock,
) -> anyhow::Result<(Report, Exit)> {
    config.check_usable()?;
    let jobs = &config.select(job)?;
    let fixed = if fix { fix_timer(config, clock.now())? } else { Vec::new() };

    let mut findings = examine_host(config, clock.now());
    findings.extend(examine_timer(config, &Timers::detect(config), clock.now()));
    findings
        .extend(examine_jobs(config, jobs, &Clients::new(config, clock), clock, Depth::Full).await);
    if test_alerts {
        let channels = config.channels_for(job.and(jobs.first()).filter(|_| jobs.len() == 1));
        findings.extend(join_all(channels.iter().map(|it| test_alerts::test(it, clock))).await);
    }
    let exit = findings.iter().map(|finding| finding.exit).max().unwrap_or_default();
    Ok((Report { ok: exit == Exit::Done, findings, fixed, jobs: jobs.len() }, exit))
}

fn fix_timer(config: &Config, now: Timestamp) -> anyhow::Result<Vec<String>> {
    let timers = Timers::detect(config);
    let findings = examine_timer(config, &timers, now);
    let has_failed = findings.iter().any(|finding| finding.verdict == Verdict::Failed);
    match timers.installed {
        Some(installed) if has_failed || timers.found.len() > 1 => {
            install::restore(installed.timer, config)
        }
        Some(_) => Ok(Vec::new()),
        None => {
            tracing::warn!("--fix has no timer to restore; set one up with `relay install`");
            Ok(Vec::new())
        }
    }
}

/// Checks the configuration, the ledger, the channels and the heartbeat.
fn examine_host(config: &Config, now: Timestamp) -> Vec<Finding> {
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

fn examine_channels(
    config: &Config,
    ledger: &Ledger,
    now: Timestamp,
) -> anyhow::Result<Vec<Finding>> {
    let mut findings = Vec::from_iter(config.channels.is_empty().then(rules::channel::none));
    for channel in config.channels.iter() {
        let name = channel.name();
        let entries: Vec<_> = ledger.queued(name)?.into_iter().map(|(_, entry)| entry).collect();
        findings.push(rules::channel::secrets(name, channel.check_secrets()));
        findings.push(rules::channel::outbox(name, &entries, now));
    }
    Ok(findings)
}

fn examine_timer(config: &Config, timers: &Timers, now: Timestamp) -> Vec<Finding> {
    rules::timer::judge(timers, &config.jobs, SideFiles::of(&config.ledger).last_pass(), now)
}

/// Checks these jobs against GitHub, and their calendars. Jobs that share a repository and a
/// credential share the requests.
async fn examine_jobs(
    config: &Config,
    jobs: &[Job],
    clients: &Clients,
    clock: Clock,
    depth: Depth,
) -> Vec<Finding> {
    let groups = group(jobs, |job| (&job.repo, &job.credential));
    let progress = if depth == Depth::Full { Progress::OnTerminal } else { Progress::Hidden };
    let reads = groups.iter().map(|jobs| Snapshot::take(clients, jobs, clock, depth));
    let snapshots = progress.read_all(reads, REPOSITORIES_AT_ONCE).await;
    let now = clock.now();

    let mut findings = vec![rules::clock::judge(&snapshots, clock.is_set())];
    for snapshots in group(&snapshots, |snapshot| &snapshot.job().credential) {
        findings.extend(rules::token::judge(&snapshots, now));
    }
    // A job can clash with one that was not asked about, or that has another credential.
    let by_repo = group(&config.jobs, |job| &job.repo);
    let by_repo: HashMap<_, _> = by_repo.iter().map(|jobs| (&jobs[0].repo, jobs)).collect();
    for snapshot in &snapshots {
        findings.push(rules::repository::reachable(snapshot));
        findings.extend(rules::state::rules(snapshot));
        for job in &snapshot.jobs {
            findings.extend(rules::job(job, snapshot, &config.api_url, now));
        }
        findings.extend(rules::sharing::judge(snapshot, by_repo[&snapshot.job().repo], now));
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
