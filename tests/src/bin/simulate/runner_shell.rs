//! A run of the workflow. With claims it is the runner's shell, which can die at every wait.

use std::rc::Rc;

use chrono::TimeDelta;
use relay_core::RunState;
use runner::rules::{
    self, Change, Claim, ClaimResult, Halt, Next, Outcome, Request, Run, Saved, Task, Trouble,
};
use shared::record::Record;
use shared::schedule::Occurrences;
use shared::time::Timestamp;

use crate::dice::Fault;
use crate::sabotage::Sabotage;
use crate::scenario::Edition;
use crate::store::Put;
use crate::truth::occurrences;
use crate::world::{Happening, World};

/// Reads in a row, after which the runner gives up on the record.
const MAX_READS: u32 = 5;
const LATENCY: TimeDelta = TimeDelta::seconds(3);
const USUAL_TASK: TimeDelta = TimeDelta::seconds(90);

/// What a run got when it asked for its slot, and the rarer things that it did with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum Reception {
    Won,
    /// By a re-run or a recovery.
    Resumed,
    Duplicate,
    Complete,
    TurnedAway,
    Skipped,
    Refused,
    Retried,
    /// `finish` found the claim that `begin` won.
    Finished,
}

pub(crate) struct Process {
    id: u64,
    edition: Rc<Edition>,
    pub(crate) run: Run,
    pub(crate) request: Request,
    /// What its slot stands for, by its event or else by its own files.
    occurrences: Option<Occurrences>,
    claim: Option<Box<Claim>>,
    /// How a workflow's own steps ended, while `finish` looks for the claim that `begin` won.
    steps: Option<Outcome>,
    /// The record as last read or written.
    known: Option<Rc<Record>>,
    reads: u32,
    /// Why the run is being ended early.
    halt: Option<Halt>,
    waits_for: Option<Wait>,
}

/// One try of a task.
pub(crate) struct Try {
    pub(crate) slot: Timestamp,
    pub(crate) task: Task,
    /// From 1.
    pub(crate) number: u32,
    pub(crate) window: Option<(Option<Timestamp>, Timestamp)>,
    pub(crate) outcome: Outcome,
}

enum Wait {
    Read,
    Write(Rc<Record>),
    Task(Box<Try>),
    /// The whole of a workflow that has no claims.
    Steps(Timestamp),
}

/// What to wait for next, or how the run concludes.
type Flow = Result<Wait, RunState>;

fn failed() -> RunState {
    RunState::Failed("failure".to_owned())
}

impl World {
    pub(crate) fn start_run(&mut self, id: u64) {
        let Some(run) = self.github.runs.get(&id) else { return };
        let (edition, attempt, slot) = (self.edition.clone(), run.listed.attempt, run.trigger.slot);
        let told = run.trigger.occurrences;
        let batch = self.scenario.claims().then_some(&edition.batch);
        let request = rules::derive(batch, &run.trigger.event, attempt, self.now);
        self.set_run_state(id, RunState::InProgress);
        let request = match request {
            Ok(request) => request,
            Err(refusal) => {
                self.receive(id, Reception::Refused, &refusal);
                return self.conclude(id, failed());
            }
        };
        // A workflow that passes the wrong mode. Only the record can give that away.
        if self.scenario.reads_record() && self.strikes(Fault::RunDry) {
            return self.conclude(id, RunState::Succeeded);
        }
        let token = self.next_serial().to_string();
        let run = Run { id: Some(id.to_string()), attempt, url: None, token };
        let wanted = request.wanted.run_slot().zip(edition.batch.schedule.as_ref());
        let process = Process {
            id,
            occurrences: told.or_else(|| wanted.and_then(|(it, due)| occurrences(due, it.slot.at))),
            edition,
            run,
            request,
            claim: None,
            steps: None,
            known: None,
            reads: 0,
            halt: None,
            waits_for: None,
        };
        let first = if self.scenario.claims() { Wait::Read } else { Wait::Steps(slot) };
        self.wait(Box::new(process), first);
    }

    fn wait(&mut self, mut process: Box<Process>, wait: Wait) {
        let is_work = matches!(wait, Wait::Task(..) | Wait::Steps(_));
        let length = match (&wait, &process.claim) {
            (Wait::Task(this), Some(claim)) if matches!(this.outcome, Outcome::TimedOut(_)) => {
                let left = claim.entry().holder.expires_at - self.now;
                this.task.timeout.map_or(left, |limit| limit.0.min(left))
            }
            (Wait::Steps(_), _) if self.strikes(Fault::TaskHangs) => process.edition.batch.timeout,
            _ => self.dice.up_to(if is_work { USUAL_TASK } else { LATENCY }),
        };
        process.waits_for = Some(wait);
        self.after(length, Happening::Step(process));
    }

    pub(crate) fn step_runner(&mut self, mut process: Box<Process>) {
        let Some(wait) = process.waits_for.take() else { return };
        // What was under way takes effect even if the runner does not live to see it.
        let flow = self.complete(&mut process, wait);
        let flow = match flow {
            _ if self.strikes(Fault::RunnerKilled) => Err(failed()),
            Some(flow) => flow,
            None => self.go_on(&mut process),
        };
        match flow {
            Ok(wait) => self.wait(process, wait),
            Err(conclusion) => self.conclude(process.id, conclusion),
        }
    }

    /// `None` if it is for the rules to say what comes next.
    fn complete(&mut self, process: &mut Process, wait: Wait) -> Option<Flow> {
        match wait {
            Wait::Read if self.strikes(Fault::ReadFails) => return Some(process.read_again(self)),
            Wait::Read => process.known = self.read_record(),
            Wait::Write(record) => {
                let (over, occurrences) = (process.known.clone(), process.occurrences);
                if !self.write_record(Put { over, record: record.clone(), occurrences }) {
                    return Some(process.read_again(self));
                }
                process.known = Some(record);
            }
            Wait::Task(this) => return self.end_try(process, this),
            Wait::Steps(slot) => {
                return Some(Err(if self.strikes(Fault::TaskFails) {
                    failed()
                } else if self.strikes(Fault::RunCancelled) {
                    RunState::Cancelled
                } else {
                    self.slot_succeeded(slot);
                    RunState::Succeeded
                }));
            }
        }
        None
    }

    fn start_try(&mut self, process: &Process, this: Box<Try>) -> Flow {
        self.check_start(process, &this);
        Ok(Wait::Task(this))
    }

    fn end_try(&mut self, process: &mut Process, mut this: Box<Try>) -> Option<Flow> {
        self.task_ended(&this);
        let expires_at = process.claim.as_ref()?.entry().holder.expires_at;
        let is_cancelled = matches!(this.outcome, Outcome::Interrupted(_));
        let wait = this.outcome.retry_after(&this.task, this.number).filter(|_| !is_cancelled);
        if wait.is_some_and(|wait| self.now + wait < expires_at) {
            self.tally.receptions.count(Reception::Retried);
            (this.number, this.outcome) = (this.number + 1, self.task_outcome());
            return Some(self.start_try(process, this));
        }
        if self.sabotage == Some(Sabotage::HiddenFailure) {
            this.outcome = Outcome::Succeeded;
        }
        if process.edition.batch.is_steps {
            (process.claim, process.steps) = (None, Some(this.outcome));
            return Some(Ok(Wait::Read));
        }
        process.report(&this.outcome, self);
        None
    }

    /// `finish` has `begin`'s token, unless it is in another job. `None` once it has the claim.
    fn finish(&mut self, process: &mut Process) -> Option<Flow> {
        let Process { edition, run, known, .. } = &*process;
        let token = self.dice.one_in(2).then_some(run.token.as_str());
        let resume = |record| Claim::resume(&edition.batch, run, token, record, self.now);
        let Some(claim) = known.as_deref().and_then(resume) else {
            return Some(process.read_again(self));
        };
        self.receive(process.id, Reception::Finished, &claim.entry().slot);
        (process.claim, process.reads) = (Some(claim.into()), 0);
        let outcome = process.steps.take()?;
        process.report(&outcome, self);
        None
    }

    fn go_on(&mut self, process: &mut Process) -> Flow {
        loop {
            let Some(claim) = &mut process.claim else {
                let flow = if process.steps.is_some() {
                    self.finish(process)
                } else {
                    self.arrive(process)
                };
                match flow {
                    Some(flow) => return flow,
                    None => continue,
                }
            };
            match claim.next() {
                Next::Run(_) if self.now >= claim.entry().holder.expires_at => {
                    process.stop(Halt::Failed, self);
                }
                Next::Run(_) if self.strikes(Fault::RunCancelled) => {
                    process.stop(Halt::Cancelled, self);
                }
                Next::Run(assignment) => {
                    let (task, slot) = (assignment.task.clone(), assignment.entry().slot.at);
                    let window = assignment.window.map(|it| (it.since, it.until));
                    let this = Try { slot, task, number: 1, window, outcome: self.task_outcome() };
                    return self.start_try(process, this.into());
                }
                Next::Save => match claim.save(process.known.as_deref()) {
                    Change::Write(record) => return Ok(Wait::Write(record.into())),
                    Change::Stale => return process.read_again(self),
                    Change::Settled(Saved::Lost) => return Err(failed()),
                    Change::Settled(Saved::Kept) => {
                        self.progress_saved(claim.entry());
                        process.reads = 0;
                    }
                },
                Next::Done if claim.did_its_work() => return Err(RunState::Succeeded),
                Next::Done if process.halt == Some(Halt::Cancelled) => {
                    return Err(RunState::Cancelled);
                }
                Next::Done => return Err(failed()),
            }
        }
    }

    /// `None` once the claim is won.
    fn arrive(&mut self, process: &mut Process) -> Option<Flow> {
        let Process { id, edition, run, request, known, .. } = &*process;
        let shown = known.as_deref().map(|record| self.shown_to_runner(record, &run.token));
        let record = shown.as_deref();
        let decided = rules::acquire(&edition.batch, request, run, record, self.now);
        let skips = self.skips_for_runner();
        let arrival = match rules::heed_skips(decided, &skips, &edition.batch, request, run) {
            Change::Write(record) => return Some(Ok(Wait::Write(record.into()))),
            Change::Settled(ClaimResult::NotFound(_)) if process.reads == 0 => {
                return Some(process.read_again(self));
            }
            Change::Stale => return Some(process.read_again(self)),
            Change::Settled(arrival) => arrival,
        };
        let (reception, conclusion, about): (_, _, &dyn std::fmt::Display) = match &arrival {
            ClaimResult::Won(claim) if process.is_asked() => {
                (Reception::Resumed, None, &claim.entry().slot)
            }
            ClaimResult::Won(claim) => (Reception::Won, None, &claim.entry().slot),
            ClaimResult::Duplicate(it) => {
                (Reception::Duplicate, Some(RunState::Succeeded), &it.slot)
            }
            ClaimResult::Complete(it) => (Reception::Complete, Some(RunState::Succeeded), &it.slot),
            ClaimResult::TurnedAway(it) => {
                (Reception::TurnedAway, Some(RunState::Succeeded), &it.slot)
            }
            ClaimResult::Refused(why) | ClaimResult::NotFound(why) => {
                (Reception::Refused, Some(failed()), why)
            }
            ClaimResult::Skipped(slot, _) => (Reception::Skipped, Some(RunState::Succeeded), slot),
            ClaimResult::Idle => return Some(Err(RunState::Succeeded)),
        };
        self.receive(*id, reception, about);
        if let ClaimResult::Won(claim) = arrival {
            (process.claim, process.reads) = (Some(claim), 0);
        }
        conclusion.map(Err)
    }

    fn receive(&mut self, id: u64, reception: Reception, about: &dyn std::fmt::Display) {
        self.tally.receptions.count(reception);
        self.note(format_args!("run {id}: {reception:?} {about}"));
    }

    fn task_outcome(&mut self) -> Outcome {
        if self.strikes(Fault::TaskFails) {
            Outcome::Failed(Trouble::new("exit 1"))
        } else if self.strikes(Fault::TaskHangs) {
            Outcome::TimedOut(Trouble::new("timed out"))
        } else if self.strikes(Fault::RunCancelled) {
            Outcome::Interrupted(Trouble::new("cancelled"))
        } else {
            Outcome::Succeeded
        }
    }

    fn conclude(&mut self, id: u64, conclusion: RunState) {
        let went_well = conclusion == RunState::Succeeded;
        self.set_run_state(id, conclusion);
        self.react_to_run(id, went_well);
    }
}

impl Process {
    /// Whether a person asked for this slot to be taken up again.
    pub(crate) fn is_asked(&self) -> bool {
        self.run.attempt > 1 || self.request.target.is_some()
    }

    fn report(&mut self, outcome: &Outcome, world: &World) {
        self.claim.iter_mut().for_each(|claim| claim.report(outcome, world.now));
        if matches!(outcome, Outcome::Interrupted(_)) {
            self.stop(Halt::Cancelled, world);
        }
    }

    fn stop(&mut self, why: Halt, world: &World) {
        self.halt = Some(why);
        if let Some(claim) = &mut self.claim {
            claim.stop(why, world.now);
        }
    }

    /// A holder that cannot save starts nothing more, and has one more go at saying so.
    fn read_again(&mut self, world: &World) -> Flow {
        self.reads += 1;
        if self.reads > MAX_READS {
            if self.claim.is_none() || self.halt.is_some() {
                return Err(failed());
            }
            self.stop(Halt::Failed, world);
            self.reads = 0;
        }
        Ok(Wait::Read)
    }
}
