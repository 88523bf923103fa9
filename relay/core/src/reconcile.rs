//! Jobs that have left the file: a renamed one goes on under its new name, and any other is told of.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use model::alert::Alert;
use model::same_date;
use model::time::Timestamp;

use crate::alerts;
use crate::findings::Origin;
use crate::job::Job;
use crate::merged_batch::half_done;
use crate::rename::follow_origins;
use crate::renamed_batch::{Work, likely_renames};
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
    /// By new job, the jobs whose slots it is to get copies of, before `rows` are stored.
    pub copied: BTreeMap<String, Vec<String>>,
    /// The jobs whose state is to be stored.
    pub changed: BTreeSet<String>,
    pub rows: Vec<SlotRow>,
    pub alerts: Vec<Alert>,
    /// The jobs that a file which is not whole lacks. They are kept until it is.
    pub missing: Vec<String>,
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
    let mut formers = BTreeMap::<&String, (&Job, Vec<&String>)>::new();
    for (name, next) in &successors {
        next.all().for_each(|job| formers.entry(&job.name).or_insert((job, vec![])).1.push(name));
    }
    // What depends on all of a job's formers together is settled around their hand-overs.
    let mut merges = Vec::new();
    for (job, names) in formers.into_values() {
        let formers = Vec::from_iter(names.iter().map(|name| &states[*name]));
        merges.extend((formers.len() > 1).then(|| (job, half_done(job, &formers, now))));
        // It has its old name back, and what was set under the other is newer.
        if formers.iter().any(|it| it.former_names.contains(&job.name)) {
            let state = states.entry(job.name.clone()).or_default();
            (state.pauses, state.skips) = Default::default();
        }
    }
    for (name, next) in &successors {
        gone.remove(name);
        let unsettled = done.hand_over(name, next, states, now);
        let is_told = next.guessed.is_empty() && !unsettled.is_empty();
        let alert = alerts::job_removed(name, unsettled);
        let guess = |job: &&Job| alerts::taken_for_renamed(alert.clone(), name, &job.name);
        done.alerts.extend(next.guessed.iter().map(guess));
        done.alerts.extend(is_told.then_some(alert));
    }
    for (job, half_done) in merges {
        let state = states.entry(job.name.clone()).or_default();
        half_done.into_iter().for_each(|row| done.give(state, row));
        state.unskip_problems();
    }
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

/// The new jobs that go on from one that has left.
#[derive(Default)]
struct Successors<'a> {
    /// It sends the same request on the same schedule.
    same: Option<&'a Job>,
    guessed: Vec<&'a Job>,
}

impl<'a> Successors<'a> {
    fn all(&self) -> impl Iterator<Item = &'a Job> {
        self.same.iter().chain(&self.guessed).copied()
    }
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

    fn take_over(&mut self, job: &Job, name: &str, former: &Self, now: Timestamp) {
        self.rule.clone_from(&former.rule);
        self.batch.clone_from(&former.batch);
        self.pauses.extend(former.pauses.iter().cloned());
        self.skips.revision = self.skips.revision.max(former.skips.revision);
        former.skips.skips.iter().for_each(|skip| self.skips.add(skip.clone()));
        self.sent_ahead.extend(&former.sent_ahead);
        self.former_names.extend(former.former_names.iter().cloned().chain([name.to_owned()]));
        self.mark = self.mark.max(former.mark);
        self.newest = self.newest.max(former.newest);
        self.anchor = self.anchor.max(former.anchor);
        self.unsent_shifted = self.unsent_shifted.max(former.unsent_shifted);
        self.other_record_until = self.other_record_until.max(former.other_record_until);
        self.rows_since = self.rows_since.max(former.rows_since);
        // The slots that it takes over are no longer followed, so only the record tells their end.
        self.recheck.at = job.reads_record().then_some(now);
    }
}

impl Reconciled {
    /// Makes `row` the job's, unless its slot already has an open problem.
    fn give(&mut self, state: &mut JobState, row: SlotRow) {
        if state.open.iter().any(|own| own.slot == row.slot && own.is_problem()) {
            return;
        }
        self.rows.push(row.clone());
        state.open.retain(|own| own.slot != row.slot);
        state.open.extend(row.is_open().then_some(row));
        state.open.sort_by_key(|row| row.slot.at);
    }

    /// Lets the `next` jobs go on from where the job `name` stood, and then retires that.
    fn hand_over(
        &mut self,
        name: &str,
        next: &Successors,
        states: &mut HashMap<String, JobState>,
        now: Timestamp,
    ) -> Vec<String> {
        let Some(mut former) = states.remove(name) else { return Vec::new() };
        // Open problems stay in sight, under the name that a person can act on. The jobs that come
        // after it read by that name too, and would take a slot with no row for done.
        let is_upstream = former.rows_since.is_some();
        for job in next.all() {
            let state = states.entry(job.name.clone()).or_default();
            state.take_over(job, name, &former, now);
            if is_upstream {
                self.copied.entry(job.name.clone()).or_default().push(name.to_owned());
            }
            for row in former.open.iter().filter(|row| is_upstream || row.is_problem()) {
                let mut moved = row.clone();
                moved.slot = job.slot(row.slot.at);
                moved.abandon("the job was renamed");
                self.give(state, moved);
            }
            former.work = former.work.take().and_then(|work| work.left_by(job));
        }
        former.open.iter_mut().filter(|row| row.is_problem()).for_each(|row| row.problem = None);
        // After a wrong guess it may come back, and must then still be paused.
        if next.same.is_some() {
            (former.pauses, former.skips) = Default::default();
        }
        states.insert(name.to_owned(), former);
        self.retire(name, states, now)
    }

    /// Closes the job's open slots, and names those whose end nobody would hear of.
    fn retire(
        &mut self,
        name: &str,
        states: &mut HashMap<String, JobState>,
        now: Timestamp,
    ) -> Vec<String> {
        let Some(state) = states.get_mut(name) else { return Vec::new() };
        (state.identity, state.left_at) = (None, state.work.as_ref().map(|_| now));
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
