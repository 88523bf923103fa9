//! Do the jobs that send one batch each get their slots run?

use std::collections::{BTreeMap, HashMap};

use shared::time::Timestamp;

use super::route::Route;
use super::runner;
use crate::config::{Clash, Job, Sender, clashes};
use crate::tools::doctor::finding::{Check, Finding};
use crate::tools::doctor::snapshot::Snapshot;

/// A finding for each of the snapshot's jobs that claims. `all` are the file's jobs of that repository.
pub(crate) fn judge(snapshot: &Snapshot, all: &[&Job], now: Timestamp) -> Vec<Finding> {
    let Ok(repository) = &snapshot.repository else { return Vec::new() };
    let sender = |job| {
        let route = Route::of(job, repository)?;
        let path = route.workflow.runner_call()?.config_or_default();
        let remote = repository.runner_files.get(path)?.as_ref().ok()?.as_ref()?;
        let batch = runner::choose(route, remote).ok().filter(|_| runner::claims(route, remote))?;
        let (mut params, mut given) = (batch.params.defaults(), route.job.target.params());
        given.retain(|name, _| params.contains_key(name));
        params.extend(given);
        let record = (path, &batch.name, route.job.target.environment().to_string());
        Some(((record, runner::takes_dates(batch)), Sender { job, params }))
    };
    let mut records: BTreeMap<_, Vec<Sender>> = BTreeMap::new();
    for (record, sender) in all.iter().copied().filter_map(sender) {
        records.entry(record).or_default().push(sender);
    }
    let found: Vec<Clash> = records
        .iter()
        .flat_map(|((_, takes_dates), senders)| clashes(senders, *takes_dates, now))
        .collect();
    let mut by_job: HashMap<&str, Option<&Clash>> =
        records.values().flatten().map(|sender| (&*sender.job.name, None)).collect();
    by_job.extend(found.iter().flat_map(|clash| clash.jobs.map(|job| (&*job.name, Some(clash)))));

    let finding = |job: &&Job| {
        let check = Check::new("runner.shared", &job.name);
        Some(match by_job.get(&*job.name)? {
            Some(clash) => check.failed(clash.what(), clash.fix()).alerted("clash"),
            None => check.ok("no other job takes its slots for other work"),
        })
    };
    snapshot.jobs.iter().filter_map(finding).collect()
}
