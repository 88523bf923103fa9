//! Jobs that have left the file: a renamed one goes on under its new name, and any other is told of.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use model::alert::Alert;

use crate::alerts;
use crate::findings::Origin;
use crate::job::Job;
use crate::rename::follow_origins;
use crate::slot::SlotRow;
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

#[derive(Debug, Default)]
pub struct Reconciled {
    /// Old and new names of the jobs whose slots and history are to be moved, before all else.
    pub renamed: Vec<(String, String)>,
    /// The jobs whose state is to be stored.
    pub changed: BTreeSet<String>,
    pub rows: Vec<SlotRow>,
    pub alerts: Vec<Alert>,
    /// The jobs that a file which is not whole lacks. They are kept until it is.
    pub missing: Vec<String>,
}

/// Brings the ledger's jobs in line with the file's. Call it before a pass decides.
pub fn reconcile_jobs(list: &JobList, states: &mut HashMap<String, JobState>) -> Reconciled {
    let renamed = follow_origins(list, states);
    let changed = renamed.iter().map(|(_, to)| to.clone()).collect();
    let mut done = Reconciled { renamed, changed, ..Reconciled::default() };

    let present: HashSet<&String> =
        list.jobs.iter().map(|job| &job.name).chain(list.broken).collect();
    let mut gone: BTreeMap<(u64, String), BTreeSet<String>> = BTreeMap::new();
    for (name, state) in states.iter().filter(|(name, _)| !present.contains(name)) {
        if let Some(identity) = state.identity.as_ref().filter(|it| it.file == list.file) {
            gone.entry((identity.request, state.rule.clone())).or_default().insert(name.clone());
        }
    }

    let mut successors = successors(list, gone.values().flatten(), states);
    for job in list.jobs {
        let request =
            BuildHasherDefault::<DefaultHasher>::default().hash_one((&job.page, &job.target));
        let identity = Some(Identity { file: list.file.clone(), request });
        let known = states.get(&job.name).and_then(|state| state.identity.as_ref());
        let origin = job.origin.as_ref().map(Origin::id);
        if known == identity.as_ref() && states[&job.name].origin == origin {
            continue;
        }
        let alike = gone.get_mut(&(request, written_rule(job))).filter(|_| known.is_none());
        let mut state = states.remove(&job.name).unwrap_or_default();
        let alike = alike.and_then(BTreeSet::pop_first);
        let renamed_batch = successors
            .remove(&job.name)
            .filter(|name| alike.is_none() && gone.values_mut().any(|names| names.remove(name)));
        if let Some(name) = alike.or(renamed_batch.clone())
            && let Some(former) = states.get_mut(&name)
        {
            state.take_over(&name, former);
            // Its open problems stay in sight, under the name that a person can act on.
            for row in former.open.iter_mut().filter(|row| row.is_problem()) {
                let mut moved = row.clone();
                (moved.slot.job, row.problem) = (job.name.clone(), None);
                moved.abandon("the job was renamed");
                done.rows.push(moved.clone());
                state.open.push(moved);
            }
            let unsettled = done.retire(&name, states);
            if renamed_batch.is_some() {
                let alert = alerts::job_removed(&name, unsettled);
                done.alerts.push(alerts::taken_for_renamed(alert, &name, &job.name));
            } else if !unsettled.is_empty() {
                done.alerts.push(alerts::job_removed(&name, unsettled));
            }
        }
        states.insert(job.name.clone(), JobState { identity, origin, ..state });
        done.changed.insert(job.name.clone());
    }
    for name in gone.into_values().flatten().collect::<BTreeSet<_>>() {
        if !list.has_all_found && states[&name].origin.is_some() {
            continue;
        }
        if list.is_whole {
            let alert = alerts::job_removed(&name, done.retire(&name, states));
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

/// By new job, the job that left its repository as it came. That may be one batch under two names, and
/// the new name's record knows nothing of what has run.
fn successors<'a>(
    list: &JobList,
    gone: impl Iterator<Item = &'a String>,
    states: &HashMap<String, JobState>,
) -> HashMap<String, String> {
    let mut by_repo: HashMap<u64, Vec<&String>> = HashMap::new();
    for name in gone.filter(|_| list.has_all_found) {
        let Some(repo) = states[name].origin.as_deref().and_then(Origin::repo_of) else { continue };
        by_repo.entry(repo).or_default().push(name);
    }
    let is_new = |job: &&Job| states.get(&job.name).is_none_or(|it| it.identity.is_none());
    let (mut pairs, mut new) = (HashMap::new(), Vec::from_iter(list.jobs.iter().filter(is_new)));
    // First those that have kept their schedule.
    for needs_same_rule in [true, false] {
        new.retain(|job| {
            let left = job.origin.as_ref().and_then(|it| by_repo.get_mut(&it.repo_id));
            let fits = |name: &&String| !needs_same_rule || states[*name].rule == written_rule(job);
            let former = left.and_then(|left| Some(left.remove(left.iter().position(fits)?)));
            former.map(|former| pairs.insert(job.name.clone(), former.clone())).is_none()
        });
    }
    pairs
}

impl JobState {
    fn take_over(&mut self, name: &str, former: &mut Self) {
        self.rule.clone_from(&former.rule);
        self.pauses.append(&mut former.pauses);
        if self.skips.is_unused() {
            self.skips = std::mem::take(&mut former.skips);
        }
        self.sent_ahead.extend(&former.sent_ahead);
        self.former_names.extend(former.former_names.iter().cloned().chain([name.to_owned()]));
        self.mark = self.mark.max(former.mark);
        self.newest = self.newest.max(former.newest);
        self.anchor = self.anchor.max(former.anchor);
        self.unsent_shifted = self.unsent_shifted.max(former.unsent_shifted);
    }
}

impl Reconciled {
    /// Closes the job's open slots, and names those whose end nobody would hear of.
    fn retire(&mut self, name: &str, states: &mut HashMap<String, JobState>) -> Vec<String> {
        let Some(state) = states.get_mut(name) else { return Vec::new() };
        state.identity = None;
        let mut unsettled = Vec::new();
        for mut row in state.open.drain(..) {
            if row.abandon("the job left the file") {
                unsettled.push(row.slot.to_string());
            }
            self.rows.push(row);
        }
        self.changed.insert(name.to_owned());
        unsettled
    }
}
