//! The two ends of a real run, which `run`, `begin` and `finish` share: the claim, and the finish.

use std::time::Duration;

use shared::alert::Alert;
use shared::cli::{Exit, Stop};
use shared::record::{Entry, EntryState, Environment};
use shared::time::Clock;

use super::report::{Ending, Report, Values};
use super::{Global, trigger};
use crate::actions;
use crate::config::Config;
use crate::heartbeat::{Beat, Pulse};
use crate::notify::Notifier;
use crate::notify::alerts::{self, Subject};
use crate::rules::{self, Arrival, Batch, Claim, Halt, Request, Run, Saved};
use crate::store::Store;

/// What stands for the batch in the alert about an event that points to none.
const NO_BATCH: &str = "runner";
/// Notices of the start may not hold the work up for longer.
const START_PATIENCE: Duration = Duration::from_secs(5);

/// Reads the configuration. A mistake in it that costs an automatic run is alerted, as far as the
/// file still says where to.
pub(super) async fn configure(args: &trigger::Args, global: &Global) -> Result<Config, Stop> {
    let (config, problems) = Config::inspect(&Config::document(global.config_path())?);
    let Err(stop) = problems.check() else { return Ok(config) };
    let notifier = global.notifier(&config);
    let refused = args.refused(stop, &config, args.event().ok().as_ref(), notifier.clock.now());
    Err(tell_of(refused, "bad_configuration", notifier).await)
}

async fn tell_of(refused: trigger::Refused, kind: &str, notifier: Notifier<'_>) -> Stop {
    if refused.is_a_miss {
        let batch = refused.batch.as_deref().unwrap_or(NO_BATCH);
        let alert = alerts::not_run(kind, batch, Environment::Prod, &refused.stop.message);
        let link = actions::run().ok().and_then(|run| run.url);
        notifier.raise(batch, Environment::Prod, &Alert { link, ..alert }).await;
    }
    refused.stop
}

/// One process's part in one batch.
pub(super) struct Shift<'a> {
    pub(super) notifier: Notifier<'a>,
    pub(super) batch: Batch,
    pub(super) request: Request,
    pub(super) run: Run,
}

/// What came of asking for the slot.
pub(super) enum Entrance {
    Won(Box<Held>),
    Away(Box<Report>),
}

/// A claim, and the store that it is in.
pub(super) struct Held {
    pub(super) claim: Claim,
    pub(super) store: Store,
}

impl<'a> Shift<'a> {
    /// Checks the event. A refusal that costs an automatic run is alerted.
    pub(super) async fn start(args: &trigger::Args, notifier: Notifier<'a>) -> Result<Self, Stop> {
        match args.request(notifier.config, notifier.clock.now()) {
            Ok((batch, request)) => {
                Ok(Self { notifier, batch: batch.clone(), request, run: actions::run()? })
            }
            Err(refused) => Err(tell_of(refused, "event_refused", notifier).await),
        }
    }

    pub(super) fn clock(&self) -> Clock {
        self.notifier.clock
    }

    pub(super) fn open_store(&self) -> Result<Store, Stop> {
        let (config, environment) = (self.notifier.config, self.request.environment);
        Store::open_to_write(config, &self.batch.name, environment, self.clock())
    }

    pub(super) fn report(&self, outcome: Ending, entry: Option<&Entry>, message: String) -> Report {
        let mut values = Values::of(&self.request);
        values.real_run &=
            !matches!(outcome, Ending::Duplicate | Ending::TurnedAway | Ending::NothingToDo);
        if let Some(entry) = entry {
            values.adopt(entry);
        }
        Report { batch: self.batch.name.clone(), values, outcome, message, tasks: Vec::new() }
    }

    pub(super) fn idle(&self) -> Report {
        let message = format!("{}: no slot is due, so there is nothing to do", self.batch.name);
        self.report(Ending::NothingToDo, None, message)
    }

    /// Tells of a real run that cannot start. Bad input from a person is theirs to read.
    pub(super) async fn not_run(&self, stop: Stop) -> Stop {
        let is_bad_input = stop.exit == Exit::BadInput;
        let is_watched = !self.request.automatic || self.run.is_rerun();
        if self.request.is_real() && !(is_bad_input && is_watched) {
            let kind = if is_bad_input { "event_refused" } else { "run_not_started" };
            let alert = Alert {
                slots: self.request.wanted.place().iter().map(|it| it.slot.to_string()).collect(),
                link: self.run.url.clone(),
                ..alerts::not_run(kind, &self.batch.name, self.request.environment, &stop.message)
            };
            self.raise(&alert).await;
        }
        stop
    }

    /// Asks the record for the slot.
    pub(super) async fn enter(&self) -> Result<Entrance, Stop> {
        let mut store = match self.open_store() {
            Ok(store) => store,
            // A mistake on the command line, which comes before any run.
            Err(stop) if stop.exit == Exit::BadInput && !actions::in_actions() => return Err(stop),
            Err(stop) => return Err(self.not_run(stop).await),
        };
        let report = match self.arrive(&self.run, &mut store).await {
            Ok(Arrival::Won(claim)) => {
                let held = Held { claim: *claim, store };
                self.announce(&held).await;
                return Ok(Entrance::Won(Box::new(held)));
            }
            Ok(Arrival::Duplicate(entry)) => {
                let Entry { slot, holder, state, .. } = &*entry;
                let message =
                    format!("{slot} is taken by {holder}, {state}; this duplicate does nothing");
                self.notifier.console.annotate("notice", &message);
                self.report(Ending::Duplicate, Some(&entry), message)
            }
            Ok(Arrival::Complete(entry)) => {
                let message = format!("{} has nothing left to repeat", entry.slot);
                self.report(Ending::NothingToDo, Some(&entry), message)
            }
            Ok(Arrival::TurnedAway(skipped)) => {
                let (slot, behind) = (skipped.slot, skipped.behind);
                let message = format!("{slot} is recorded as skipped: {behind} is still running");
                self.notifier.console.warning(&message);
                self.report(Ending::TurnedAway, None, message)
            }
            Ok(Arrival::Idle) => self.idle(),
            Ok(Arrival::Refused(why) | Arrival::NotFound(why)) => {
                return Err(self.not_run(Stop::bad_input(why)).await);
            }
            Err(stop) => {
                let message = format!("the slot could not be claimed, so nothing ran: {stop}");
                return Err(self.not_run(Stop { message, ..stop }).await);
            }
        };
        Ok(Entrance::Away(Box::new(report)))
    }

    pub(super) async fn arrive(&self, run: &Run, store: &mut Store) -> Result<Arrival, Stop> {
        let Self { batch, request, .. } = self;
        loop {
            let rule =
                |record: Option<&_>| rules::arrive(batch, request, run, record, self.clock().now());
            let arrival = store.change(rule).await?;
            if !matches!(arrival, Arrival::NotFound(_)) || !store.look_again().await {
                return Ok(arrival);
            }
        }
    }

    async fn announce(&self, Held { claim, store }: &Held) {
        let Some(record) = store.record() else { return };
        let console = self.notifier.console;
        let is_first = record.claims.len() == 1 && claim.entry().earlier_runs.is_empty();
        if is_first
            && record.created_at == claim.entry().holder.started_at
            && !store.keeps_nothing()
        {
            console.warning(format!(
                "starting a new {} record for `{}`. If it had one, that was deleted, and earlier \
                 slots are no longer protected",
                record.environment, record.batch
            ));
        }
        for entry in claim.abandoned(record) {
            console.warning(format!("{} never finished, and is now marked so", entry.slot));
            self.raise(&self.subject().abandoned(entry)).await;
        }
        if claim.is_current(record) {
            let _ =
                tokio::time::timeout(START_PATIENCE, self.beat(Pulse::Start, claim, store)).await;
        }
    }

    /// Saves the claim. If that cannot be done, the run is stopped and the saving tried once more.
    pub(super) async fn save(&self, Held { claim, store }: &mut Held) -> Result<(), Stop> {
        let mut saved = store.change(|record| claim.save(record)).await;
        if let Err(stop) = &saved {
            self.notifier.console.error(format!("no further task will start: {stop}"));
            claim.stop(Halt::Failed, self.clock().now());
            saved = store.change(|record| claim.save(record)).await;
        }
        match saved? {
            Saved::Kept => Ok(()),
            Saved::Lost => Err(Stop::failed(
                "this run's claim has expired and another run has taken it up; if runs take this \
                 long, raise the batch's `timeout`",
            )),
        }
    }

    /// Tells everyone how a finished claim ended. `was_failing` is from before its last save.
    pub(super) async fn conclude(&self, held: &Held, was_failing: bool) -> Report {
        let Held { claim, store } = held;
        let entry = claim.entry();
        let is_current = store.record().is_some_and(|record| claim.is_current(record));
        let (slot, state) = (&entry.slot, entry.state);
        let (ending, message) = match state {
            EntryState::Cancelled => (Ending::Cancelled, format!("{slot} was cancelled")),
            _ if !claim.did_its_work() => (Ending::Failed, format!("{slot} failed")),
            EntryState::Succeeded => (Ending::Succeeded, format!("{slot} succeeded")),
            _ => (Ending::Succeeded, format!("that task is done, but {slot} is still incomplete")),
        };
        let pulse = if state == EntryState::Succeeded { Pulse::Success } else { Pulse::Failure };
        let heartbeats = async {
            if is_current {
                self.beat(pulse, claim, store).await;
            }
        };
        let people = async {
            if ending != Ending::Succeeded {
                self.raise(&self.subject().failed(claim)).await;
            } else if is_current && pulse == Pulse::Success {
                self.all_clear(entry, was_failing).await;
            }
        };
        tokio::join!(heartbeats, people);
        self.report(ending, Some(entry), message)
    }

    /// Tells of a run whose end the record does not show.
    pub(super) async fn unrecorded(&self, held: &Held, stop: &Stop) {
        self.raise(&self.subject().unrecorded(held.claim.entry(), &stop.message)).await;
    }

    async fn all_clear(&self, entry: &Entry, was_failing: bool) {
        let alert = self.subject().recovered(entry);
        if was_failing {
            self.notifier.alert(&alert).await;
        }
        if self.request.environment == Environment::Prod {
            self.notifier.close_issue(&self.batch.name, &alert).await;
        }
    }

    async fn beat(&self, pulse: Pulse, claim: &Claim, store: &Store) {
        let beat = Beat {
            pulse,
            batch: &self.batch.name,
            environment: self.request.environment,
            entry: claim.entry(),
            next_deadline: store.record().and_then(|record| record.next_deadline),
        };
        self.notifier.beat(&beat).await;
    }

    async fn raise(&self, alert: &Alert) {
        self.notifier.raise(&self.batch.name, self.request.environment, alert).await;
    }

    fn subject(&self) -> Subject<'_> {
        Subject { batch: &self.batch, environment: self.request.environment }
    }
}

impl Held {
    pub(super) fn is_failing(&self) -> bool {
        self.store.record().is_some_and(|record| record.failing_since.is_some())
    }
}
