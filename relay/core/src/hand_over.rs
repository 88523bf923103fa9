//! Retiring a job that has left, and handing what it had to the jobs that replace it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use model::alert::Alert;
use model::time::Timestamp;

use crate::alerts;
use crate::job::Job;
use crate::merged_batch::half_done;
use crate::slot::SlotRow;
use crate::state::JobState;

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

/// The new jobs that go on from one that has left.
#[derive(Default)]
pub(crate) struct Successors<'a> {
    /// It sends the same request on the same schedule.
    pub(crate) same: Option<&'a Job>,
    pub(crate) guessed: Vec<&'a Job>,
}

impl<'a> Successors<'a> {
    fn all(&self) -> impl Iterator<Item = &'a Job> {
        self.same.iter().chain(&self.guessed).copied()
    }
}

impl Reconciled {
    /// `successors` is by the name of the job that has left.
    pub(crate) fn hand_over_all(
        &mut self,
        successors: &BTreeMap<String, Successors>,
        states: &mut HashMap<String, JobState>,
        now: Timestamp,
    ) {
        let mut formers = BTreeMap::<&String, (&Job, Vec<&String>)>::new();
        for (name, next) in successors {
            next.all()
                .for_each(|job| formers.entry(&job.name).or_insert((job, vec![])).1.push(name));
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
        for (name, next) in successors {
            let unsettled = self.hand_over(name, next, states, now);
            let is_told = next.guessed.is_empty() && !unsettled.is_empty();
            let alert = alerts::job_removed(name, unsettled);
            let guess = |job: &&Job| alerts::taken_for_renamed(alert.clone(), name, &job.name);
            self.alerts.extend(next.guessed.iter().map(guess));
            self.alerts.extend(is_told.then_some(alert));
        }
        for (job, half_done) in merges {
            let state = states.entry(job.name.clone()).or_default();
            half_done.into_iter().for_each(|row| self.give(state, row));
            state.unskip_problems();
        }
    }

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
    pub(crate) fn retire(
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

impl JobState {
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
