//! Telling which batch that has left a repository a new one may be.
//!
//! The new name's record knows nothing of what has run. A wrong guess costs one slot and is alerted,
//! while a rename that goes unnoticed runs a date twice. So any doubt counts as a rename.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::findings::Origin;
use crate::job::{Job, Target};
use crate::state::{JobState, written_rule};

/// What a found batch is recognised by under another name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Work {
    event_type: String,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    tasks: BTreeSet<String>,
}

/// The fields are in order of weight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    has_same_event: bool,
    shared_tasks: usize,
    has_same_rule: bool,
}

impl Work {
    /// `None` for a job that is written in the file.
    pub(crate) fn of(job: &Job) -> Option<Self> {
        let (Some(_), Target::Event { event_type, .. }) = (&job.origin, &job.target) else {
            return None;
        };
        Some(Self { event_type: event_type.clone(), tasks: job.tasks.clone() })
    }

    /// The tasks that `job` has not taken over, and that another batch may yet bring back.
    pub(crate) fn left_by(mut self, job: &Job) -> Option<Self> {
        self.tasks.retain(|name| !job.tasks.contains(name));
        (!self.tasks.is_empty()).then_some(self)
    }
}

impl Likeness {
    /// `None` if they are plainly different work. A batch with no tasks shows nothing either way.
    fn of(new: &Work, old: &Work, has_same_rule: bool) -> Option<Self> {
        let likeness = Self {
            has_same_event: new.event_type == old.event_type,
            shared_tasks: new.tasks.intersection(&old.tasks).count(),
            has_same_rule,
        };
        (likeness.is_shown() || new.tasks.is_empty() || old.tasks.is_empty()).then_some(likeness)
    }

    fn is_shown(self) -> bool {
        self.has_same_event || self.shared_tasks > 0
    }
}

/// A batch that has left, and a new job that may be it.
struct Pair<'a, 'b> {
    former: &'b String,
    old: &'b Work,
    job: &'a Job,
    likeness: Likeness,
}

impl<'a> Pair<'a, '_> {
    /// Each with the job's name.
    fn shared_tasks(&self) -> impl Iterator<Item = (&'a String, &'a String)> {
        let shared = self.job.tasks.iter().filter(|task| self.old.tasks.contains(*task));
        shared.map(|task| (&self.job.name, task))
    }
}

/// Pairs each of the `new` jobs with those that have `left` its repository and are most like it.
pub(crate) fn likely_renames<'a, 'b>(
    new: &[&'a Job],
    left: impl Iterator<Item = (&'b String, &'b JobState)>,
) -> Vec<(String, &'a Job)> {
    let mut by_repo: HashMap<u64, Vec<_>> = HashMap::new();
    for (name, state) in left {
        let Some(repo) = state.origin.as_deref().and_then(Origin::repo_of) else { continue };
        by_repo.entry(repo).or_default().push((name, state));
    }
    let mut pairs = Vec::new();
    for &job in new {
        let Some(left) = job.origin.as_ref().and_then(|it| by_repo.get(&it.repo_id)) else {
            continue;
        };
        let (Some(work), rule) = (Work::of(job), written_rule(job)) else { continue };
        pairs.extend(left.iter().filter_map(|&(former, state)| {
            let old = state.work.as_ref()?;
            Some(Pair { former, old, job, likeness: Likeness::of(&work, old, state.rule == rule)? })
        }));
    }
    let mut best: HashMap<&String, Likeness> = HashMap::new();
    for &Pair { former, job, likeness, .. } in &pairs {
        for name in [former, &job.name] {
            best.entry(name).and_modify(|it| *it = (*it).max(likeness)).or_insert(likeness);
        }
    }
    // Batches may be split or merged, but only shared work shows that.
    let (mut likely, others): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|it| {
        let is_best = [it.former, &it.job.name].map(|name| it.likeness == best[name]);
        if it.likeness.is_shown() { is_best.contains(&true) } else { is_best == [true; 2] }
    });
    // A task that none of those brings to the job comes from a batch that is less like it.
    let brought: HashSet<_> = likely.iter().flat_map(Pair::shared_tasks).collect();
    let brings_more = |it: &Pair| it.shared_tasks().any(|task| !brought.contains(&task));
    likely.extend(others.into_iter().filter(brings_more));
    likely.into_iter().map(|it| (it.former.clone(), it.job)).collect()
}
