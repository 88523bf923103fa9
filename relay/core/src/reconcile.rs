//! Jobs that have left the file: a renamed one goes on under its new name, and any other is told of.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use model::same_date;
use model::time::Timestamp;

use crate::alerts;
use crate::findings::Origin;
use crate::hand_over::{Reconciled, Successors};
use crate::job::Job;
use crate::rename::follow_origins;
use crate::renamed_batch::{Work, likely_renames};
use crate::state::{Identity, JobState, written_rule};

/// The jobs of one configuration file.
pub struct JobList<'a> {
    /// The file's name.
    pub file: String,
    pub jobs: &'a [Job],
    /// The names of the jobs that have a mistake.
    pub broken: &'a [String],
    /// False if the file has a mistake, which may hide a job, or its new name.
    pub is_whole: bool,
    /// False if a source's jobs are not known yet, or newer findings await, so that a found job's
    /// absence proves nothing.
    pub has_all_found: bool,
    /// Why found jobs went, by name.
    pub removed: HashMap<&'a str, &'a str>,
}

/// Brings the ledger's jobs in line with the file's. Call it before a pass decides.
pub fn reconcile_jobs(
    list: &JobList,
    states: &mut HashMap<String, JobState>,
    now: Timestamp,
) -> Reconciled {
    let renamed = follow_origins(list, states);
    let changed = renamed.iter().map(|(_, to)| to.clone()).collect();
    let mut done = Reconciled { renamed, changed, ..Reconciled::default() };

    let present: HashSet<&String> =
        list.jobs.iter().map(|job| &job.name).chain(list.broken).collect();
    let is_gone = |(name, state): &(&String, &JobState)| {
        !present.contains(name) && state.identity.as_ref().is_some_and(|it| it.file == list.file)
    };
    let mut gone: BTreeSet<String> = states.iter().filter(is_gone).map(|it| it.0.clone()).collect();

    let successors = successors(list, &present, &gone, states, now);
    gone.retain(|name| !successors.contains_key(name));
    done.hand_over_all(&successors, states, now);
    for job in list.jobs {
        if states.entry(job.name.clone()).or_default().identify(job, &list.file) {
            done.changed.insert(job.name.clone());
        }
    }
    for name in gone {
        if !list.has_all_found && states[&name].origin.is_some() {
            continue;
        }
        if list.is_whole {
            let alert = alerts::job_removed(&name, done.retire(&name, states, now));
            done.alerts.push(match list.removed.get(name.as_str()) {
                Some(why) => alerts::removed_because(alert, &name, why),
                None => alert,
            });
        } else {
            done.missing.push(name);
        }
    }
    done
}

/// By the name of the job that has left.
fn successors<'a>(
    list: &JobList<'a>,
    present: &HashSet<&String>,
    gone: &BTreeSet<String>,
    states: &HashMap<String, JobState>,
    now: Timestamp,
) -> BTreeMap<String, Successors<'a>> {
    let mut by_request: HashMap<(u64, String), Vec<&String>> = HashMap::new();
    for (name, state) in gone.iter().rev().map(|name| (name, &states[name])) {
        let request = state.identity.as_ref().map_or(0, |it| it.request);
        by_request.entry((request, state.rule.clone())).or_default().push(name);
    }
    let is_new = |job: &&Job| states.get(&job.name).is_none_or(|it| it.identity.is_none());
    let new = Vec::from_iter(list.jobs.iter().filter(is_new));
    let mut found = BTreeMap::<String, Successors>::new();
    for job in &new {
        if let Some(name) =
            by_request.get_mut(&(request_of(job), written_rule(job))).and_then(Vec::pop)
        {
            found.entry(name.clone()).or_default().same = Some(job);
        }
    }
    // A rename can take two merges, as when the first has a mistake.
    let has_left = |(name, state): &(&String, &JobState)| match state.left_at {
        _ if present.contains(name) => false,
        Some(at) => now - at <= same_date::REACH,
        None => list.has_all_found && gone.contains(*name),
    };
    for (name, job) in likely_renames(&new, states.iter().filter(has_left)) {
        let next = found.entry(name).or_default();
        if next.same.is_none_or(|same| same.name != job.name) {
            next.guessed.push(job);
        }
    }
    found
}

fn request_of(job: &Job) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((&job.page, &job.target))
}

impl JobState {
    /// Notes what the job is known by. Says whether that is news.
    fn identify(&mut self, job: &Job, file: &str) -> bool {
        let identity = Some(Identity { file: file.to_owned(), request: request_of(job) });
        let (origin, work) = (job.origin.as_ref().map(Origin::id), Work::of(job));
        let batch = job.recorded_batch().filter(|it| self.batch.as_deref() != Some(it));
        let is_news = (&identity, &origin, &work) != (&self.identity, &self.origin, &self.work);
        (self.identity, self.origin, self.work, self.left_at) = (identity, origin, work, None);
        if batch.is_some_and(|batch| self.batch.replace(batch.to_owned()).is_some()) {
            self.other_record_until = self.mark.max(self.sent_ahead.last().copied());
        }
        is_news || batch.is_some()
    }
}
