//! `recover`, `backfill --redo` and the job key `rerun`: the person who asks, and GitHub's part.

use chrono::TimeDelta;
use relay::config::Job;
use relay_core::{
    Answer, Call, CallAnswer, Cause, Event, Facts, Form, Obstacle, Plan, PollResult, Purpose,
    RedoRequest, Source, Stage,
};
use runner::rules;
use shared::record::Entry;
use shared::schedule::Due;
use shared::time::Timestamp;

use crate::commands::Command;
use crate::dice::Fault;
use crate::github::{Trigger, failure};
use crate::sabotage::Sabotage;
use crate::truth::Promise;
use crate::world::{Happening, World};

/// What a person asks for one slot. They may type it again, as after an interruption.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Wish {
    Recover { task: Option<&'static str> },
    Redo { from_task: Option<&'static str>, again: Option<Timestamp> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum RepairEnd {
    Recovered,
    Redone,
    Rerun,
    Failed,
    NotRun,
}

impl RepairEnd {
    pub(crate) fn of(purpose: Purpose, stage: Stage) -> Option<Self> {
        match (stage, purpose) {
            (Stage::Succeeded, Purpose::Recover) => Some(Self::Recovered),
            (Stage::Succeeded, Purpose::Redo) => Some(Self::Redone),
            (Stage::Succeeded, Purpose::Rerun) => Some(Self::Rerun),
            (Stage::Failed, _) => Some(Self::Failed),
            (Stage::NotRun, _) => Some(Self::NotRun),
            _ => None,
        }
    }
}

fn form() -> Form {
    let fields = ["mode", "target", "slot", "environment", "confirm_dml", "region"];
    let file = "job.yml".to_owned().try_into().expect("it is a workflow's name");
    Form { file, git_ref: "main".to_owned(), fields: fields.map(str::to_owned).into() }
}

impl World {
    pub(crate) fn wish_for_recovery(&mut self, index: usize) {
        let task = self.dice.one_in(5).then_some("post");
        if let Some(due) = self.choose_slot(index).filter(|_| self.scenario.reads_record()) {
            self.ask_thrice(index, due, Wish::Recover { task });
        }
    }

    pub(crate) fn wish_for_redo(&mut self, index: usize) {
        let from_task = self.dice.one_in(2).then_some("post");
        let can_redo = self.scenario.reads_record() && !self.edition.batch.is_steps;
        if let Some(due) = self.choose_slot(index).filter(|_| can_redo) {
            // An edit may have moved the slot since its work was done.
            let job = self.edition.job(self.relays[index].job);
            let done_at = self.slot_of_occurrence(job, due.at).unwrap_or(due.at);
            self.work_mut(done_at).redos_owed += 1;
            let again = self.store.newest().and_then(RedoRequest::latest_again);
            self.ask_thrice(index, due, Wish::Redo { from_task, again });
        }
    }

    /// Now, at once again at any relay of the job, and much later.
    fn ask_thrice(&mut self, index: usize, due: Due, wish: Wish) {
        self.repair(index, due, wish);
        let other = (index + self.edition.relay.jobs.len()) % self.relays.len();
        for (relay, wait) in [(other, TimeDelta::seconds(10)), (index, TimeDelta::hours(12))] {
            self.within(wait, Happening::Command(relay, Command::Repair(due, wish)));
        }
    }

    pub(crate) fn repair(&mut self, index: usize, due: Due, wish: Wish) {
        let edition = self.edition.clone();
        let job = edition.job(self.relays[index].job);
        let Some(poll) = self.look(index, job) else { return };
        let relay = &self.relays[index];
        let (mut state, now) = (relay.ledger.state.clone(), relay.clock(self.now));
        state.open = relay.ledger.open().cloned().collect();
        let (row, form) = (relay.ledger.rows.get(&due.at).cloned(), form());
        let facts = Facts {
            job,
            state: &state,
            due: &due,
            row: row.as_deref(),
            poll: &poll,
            form: Some(&form),
            cannot_send: (!self.may_send(index, &due)).then_some(Obstacle::CouldRunTwice),
            now,
        };
        let (order, purpose) = match wish {
            Wish::Recover { task } => match facts.plan(task) {
                Ok(Plan { order: None, .. }) => return self.send_by_hand(index, due),
                plan => (plan.ok().and_then(|it| it.order), Purpose::Recover),
            },
            Wish::Redo { from_task, again } => {
                let forgets = self.sabotage == Some(Sabotage::RedoForgotten);
                let again = if forgets { Some(self.now) } else { again };
                let request = RedoRequest { from_task: from_task.map(str::to_owned), again };
                let is_safe = job.slot_at_risk(&state, edition.batch.timeout, now).is_none();
                (
                    facts
                        .plan_redo(&request, &edition.batch.tasks)
                        .ok()
                        .flatten()
                        .filter(|_| is_safe),
                    Purpose::Redo,
                )
            }
        };
        if let Some((order, row)) = order.zip(facts.row()) {
            let id = self.begin_process(index);
            self.take_outcome(id, Event::Repair { row, order, purpose });
            self.relays[index].account.printed(&[due.at]);
        }
    }

    /// `None` where the command would stop at a failed read.
    fn look(&mut self, index: usize, job: &Job) -> Option<PollResult> {
        let runs = self.github.runs.values().rev().map(|run| run.listed.clone()).collect();
        let poll = PollResult { runs: Source::Seen(runs), ..self.poll(index, job) };
        poll.record.seen().is_some().then_some(poll)
    }

    pub(crate) fn take_call(&mut self, relay: usize, slot: Timestamp, call: &Call) -> CallAnswer {
        if let Some(failure) = self.turned_down() {
            return CallAnswer::Failed(failure);
        }
        let job = self.relays[relay].job;
        match *call {
            Call::Form(ref form) => {
                let inputs = form.bare_body()["inputs"].to_string();
                let event = rules::Event::new("workflow_dispatch", Some(&inputs), None);
                let event = event.expect("the runner reads what the relay sends");
                let title = self.edition.job(job).slot(slot).to_string();
                match self.take(Trigger { event, title, slot, job, occurrences: None }, true) {
                    Answer::Accepted(run) => CallAnswer::Taken(run),
                    Answer::Failed(failure) => CallAnswer::Failed(failure),
                }
            }
            Call::Rerun { run, attempt, by_person } => {
                match self.github.runs.get(&run).map(|it| &it.listed) {
                    None => return CallAnswer::Failed(failure(Cause::NotFound)),
                    Some(run) if run.attempt > attempt => return CallAnswer::Taken(None),
                    Some(run) if !run.has_ended() => return CallAnswer::Unfinished,
                    Some(_) => self.rerun(run),
                }
                if !by_person && attempt > self.edition.job(job).rerun {
                    self.broke(Promise::BoundedRequests, format!("re-run {attempt} of run {run}"));
                }
                match self.strikes(Fault::ReplyLost) {
                    true => CallAnswer::Failed(failure(Cause::Lost)),
                    false => CallAnswer::Taken(None),
                }
            }
        }
    }

    /// The record has just taken up a redo. Each that a person asked for makes its tasks new, once.
    pub(crate) fn check_redo(&mut self, claim: &Entry) {
        let (edition, Some(redone)) = (self.edition.clone(), &claim.redone) else { return };
        let work = self.work_mut(claim.slot.at);
        let Some(owed) = work.redos_owed.checked_sub(1) else {
            return self.broke(Promise::NeverTwice, format!("{} is redone unasked", claim.slot));
        };
        work.redos_owed = owed;
        work.reopen(&claim.redone_tasks(&redone.redo, &edition.batch.tasks));
    }
}
