//! GitHub, as far as the programs can tell: dispatches, runs and reads.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use futures_util::FutureExt;
use relay::config::Job;
use relay_core::{
    Answer, Cause, Failure, PollResult, RUNS_PER_PAGE, Run, RunLink, RunSearch, RunSource,
    RunState, ScheduleCheck, Source,
};
use runner::rules::Event;
use shared::payload::Envelope;
use shared::schedule::Occurrences;
use shared::time::Timestamp;

use crate::dice::Fault;
use crate::truth::occurrences;
use crate::world::{Happening, World};

/// The name of a run that no relay asked for.
pub(crate) const UNNAMED: &str = "job";
/// More than a person's slowest re-run reaches back.
const KEPT_RUNS: usize = 600;
/// How long a new run can be missing from the list.
const LIST_LAG: TimeDelta = TimeDelta::seconds(20);

#[derive(Default)]
pub(crate) struct GitHub {
    pub(crate) runs: BTreeMap<u64, WorkflowRun>,
    /// When the workflow's `schedule` is removed.
    pub(crate) cutover: Option<Timestamp>,
    /// Until then, every request of a relay fails in this way.
    outage: Option<(Timestamp, Cause)>,
}

/// What starts a run.
#[derive(Clone)]
pub(crate) struct Trigger {
    pub(crate) event: Event,
    /// The run's name, which holds the slot's id if a relay sent it.
    pub(crate) title: String,
    /// The slot that its sender had in mind. The runner is not told.
    pub(crate) slot: Timestamp,
    /// The job that its sender had in mind.
    pub(crate) job: usize,
    /// What the slot stands for, if the event says so.
    pub(crate) occurrences: Option<Occurrences>,
}

impl Trigger {
    pub(crate) fn unnamed(event: Event, slot: Timestamp) -> Self {
        Self { event, title: UNNAMED.to_owned(), slot, job: 0, occurrences: None }
    }
}

pub(crate) struct WorkflowRun {
    pub(crate) trigger: Trigger,
    pub(crate) listed: Run,
}

pub(crate) fn failure(cause: Cause) -> Failure {
    Failure { cause, what: format!("{cause:?}"), wait: None }
}

impl World {
    pub(crate) fn dispatch(&mut self, relay: usize, job: &Job, envelope: &Envelope) -> Answer {
        if self.strikes(Fault::NoCredential) {
            return Answer::Failed(failure(Cause::NoCredential));
        }
        self.check_request(relay, envelope);
        if let Some(failure) = self.turned_down() {
            return Answer::Failed(failure);
        }
        self.check_taken(envelope.slot.at);
        let (slot, title) = (envelope.slot.at, envelope.slot.to_string());
        let occurrences = occurrences(&job.schedule, slot);
        if !self.scenario.claims() {
            self.check_occurrences(slot, occurrences);
        }
        let body = job.target.body(envelope);
        let event = if self.scenario.by_workflow_dispatch {
            Event::new("workflow_dispatch", Some(&body["inputs"].to_string()), None)
        } else {
            let payload = body["client_payload"].to_string();
            Event::new("repository_dispatch", Some(&payload), body["event_type"].as_str())
        };
        let event = event.expect("the runner reads what the relay sends");
        let occurrences = occurrences.filter(|_| !self.scenario.by_workflow_dispatch);
        let trigger = Trigger { event, title, slot, job: self.relays[relay].job, occurrences };
        // Only a claim can stand up to this.
        if self.scenario.claims() && self.strikes(Fault::RunDuplicated) {
            self.within(TimeDelta::seconds(30), Happening::Trigger(trigger.clone()));
        }
        self.take(trigger, self.scenario.by_workflow_dispatch)
    }

    /// What becomes of a request that GitHub has not turned down.
    pub(crate) fn take(&mut self, trigger: Trigger, names_run: bool) -> Answer {
        if self.strikes(Fault::TakenLate) {
            self.within(TimeDelta::minutes(10), Happening::Trigger(trigger));
            return Answer::Failed(failure(Cause::Lost));
        }
        let id =
            if self.strikes(Fault::RunDropped) { None } else { Some(self.create_run(trigger)) };
        if self.strikes(Fault::ReplyLost) {
            Answer::Failed(failure(Cause::Lost))
        } else if self.strikes(Fault::ErrorTaken) {
            Answer::Failed(failure(Cause::Unexpected))
        } else {
            let id = id.filter(|_| names_run);
            Answer::Accepted(id.map(|id| RunLink { workflow_run_id: id, html_url: None }))
        }
    }

    /// Why a dispatch is not taken, if it is not.
    pub(crate) fn turned_down(&mut self) -> Option<Failure> {
        use Cause::{
            BadToken, Invalid, Lost, Moved, NoConnection, NotFound, Permission, Unexpected,
        };
        if let Some(failure) = self.outage() {
            Some(failure)
        } else if self.strikes(Fault::NoConnection) {
            Some(failure(NoConnection))
        } else if self.strikes(Fault::RateLimit) {
            let wait = Some(self.dice.up_to(TimeDelta::hours(1)));
            Some(Failure { wait, ..failure(Cause::RateLimit) })
        } else if self.strikes(Fault::Refusal) {
            Some(failure(self.dice.pick(&[Moved, BadToken, Permission, NotFound, Invalid])))
        } else {
            let strikes = self.strikes(Fault::ErrorUntaken);
            strikes.then(|| failure(self.dice.pick(&[Unexpected, Lost])))
        }
    }

    fn outage(&mut self) -> Option<Failure> {
        self.github.outage.take_if(|(until, _)| *until <= self.now);
        if self.github.outage.is_none() && self.strikes(Fault::Outage) {
            let until = self.now + self.dice.up_to(self.scenario.long_while());
            let cause = self.dice.pick(&[Cause::NoConnection, Cause::Unexpected, Cause::BadToken]);
            self.github.outage = Some((until, cause));
        }
        self.github.outage.map(|(_, cause)| failure(cause))
    }

    fn has_schedule(&self) -> bool {
        self.scenario.schedule_on && self.github.cutover.is_none_or(|at| self.now < at)
    }

    pub(crate) fn fire_schedule(&mut self, slot: Timestamp) {
        if self.has_schedule() {
            self.check_taken(slot);
            let event = Event::Schedule { cron: None };
            self.create_run(Trigger::unnamed(event, slot));
        }
    }

    pub(crate) fn create_run(&mut self, trigger: Trigger) -> u64 {
        let id = self.next_serial();
        self.note(format_args!("run {id}: made, {:?}", trigger.event));
        let listed = Run {
            id,
            title: trigger.title.clone(),
            scheduled: matches!(trigger.event, Event::Schedule { .. }),
            attempt: 1,
            by_form: matches!(trigger.event, Event::Manual { .. }),
            state: RunState::Queued,
            url: String::new(),
            created_at: self.now,
            updated_at: self.now,
        };
        self.github.runs.insert(id, WorkflowRun { trigger, listed });
        if self.github.runs.len() > KEPT_RUNS {
            // A relay may still ask for the run that it follows, however old.
            let rows = self.relays.iter().flat_map(|relay| relay.ledger.open());
            let is_free = |id: &u64| rows.clone().all(|row| row.run().id != Some(*id));
            if let Some(oldest) = self.github.runs.keys().copied().find(is_free) {
                self.github.runs.remove(&oldest);
            }
        }
        self.queue_run(id);
        id
    }

    pub(crate) fn queue_run(&mut self, id: u64) {
        let is_stuck = self.strikes(Fault::RunQueued);
        let longest = if is_stuck { TimeDelta::hours(24) } else { TimeDelta::seconds(30) };
        self.within(longest, Happening::Start(id));
    }

    pub(crate) fn set_run_state(&mut self, id: u64, state: RunState) {
        self.note(format_args!("run {id}: {state:?}"));
        if let Some(run) = self.github.runs.get_mut(&id) {
            (run.listed.state, run.listed.updated_at) = (state, self.now);
        }
    }

    /// What a relay's poll sees.
    pub(crate) fn poll(&mut self, relay: usize, job: &Job) -> PollResult {
        let open: Vec<_> = self.relays[relay].ledger.open().cloned().collect();
        let search = RunSearch::for_slots(job, &open, self.relays[relay].clock(self.now));
        let mut poll = PollResult { runs: Source::Unused, record: Source::Unused };
        if let Some(search) = search.filter(|_| self.scenario.reads_runs()) {
            poll.runs = self.list_runs(&search);
        }
        if self.scenario.reads_record() {
            poll.record = match self.failed_read() {
                Some(failure) => Source::Failed(failure),
                None => Source::Seen(self.read_record().map(|it| self.shown_to_relay(&it))),
            };
        }
        poll
    }

    pub(crate) fn schedule_check(&mut self, slot: Timestamp) -> ScheduleCheck {
        let has_schedule = self.failed_read().map_or(Ok(self.has_schedule()), |it| Err(it.what));
        ScheduleCheck {
            has_schedule,
            runs: self.list_runs(&RunSearch { since: slot, known: Vec::new() }),
        }
    }

    fn failed_read(&mut self) -> Option<Failure> {
        self.outage().or_else(|| self.strikes(Fault::ReadFails).then(|| failure(Cause::Unexpected)))
    }

    fn list_runs(&mut self, search: &RunSearch) -> Source<Vec<Run>> {
        if let Some(failure) = self.failed_read() {
            return Source::Failed(failure);
        }
        let as_of = if self.strikes(Fault::ReadStale) { self.now - LIST_LAG } else { self.now };
        let read = search.read(&RunList { github: &self.github, as_of }).now_or_never();
        read.expect("the model answers at once").map_or_else(Source::Failed, Source::Seen)
    }
}

/// The runs, in a list that lacks those made after `as_of`.
struct RunList<'a> {
    github: &'a GitHub,
    as_of: Timestamp,
}

impl RunSource for RunList<'_> {
    async fn page(&self, number: usize) -> Result<(Vec<Run>, bool), Failure> {
        let runs = self.github.runs.values().rev().map(|run| &run.listed);
        let listed = runs.skip_while(|run| run.created_at > self.as_of);
        let mut rest = listed.skip((number - 1) * RUNS_PER_PAGE);
        Ok((rest.by_ref().take(RUNS_PER_PAGE).cloned().collect(), rest.next().is_some()))
    }

    async fn run(&self, id: u64) -> Result<Option<Run>, Failure> {
        Ok(self.github.runs.get(&id).map(|run| run.listed.clone()))
    }
}
