//! The start of a run, which `run` and `begin` share: the configuration, the event, the claim.

use std::time::Duration;

use shared::alert::{Alert, AlertKind};
use shared::batch::Batch;
use shared::cli::{Exit, Stop};
use shared::record::{Entry, Environment};
use shared::text::Text;
use shared::time::Clock;

use super::held::Held;
use super::trigger::{Refused, Trigger};
use crate::config::Config;
use crate::heartbeat::{Beat, Pulse};
use crate::notify::alerts::{self, Subject};
use crate::notify::{Notifier, next_step};
use crate::options::Global;
use crate::report::run::{Ending, Report, Values};
use crate::rules::{self, ClaimResult, Request, Run, Wanted};
use crate::store::Store;
use crate::{actions, cancellation};

/// What stands for the batch in the alert about an event that points to none.
const NO_BATCH: &str = "runner";
/// Notices of the start may not hold the work up for longer.
const START_TIMEOUT: Duration = Duration::from_secs(5);

/// Reads the configuration. A mistake in it that costs an automatic run is alerted, as far as the
/// file still says where to.
pub(super) async fn configure(args: &Trigger, global: &Global) -> Result<Config, Stop> {
    let (config, validity) = match Config::document(global.config_path()) {
        Ok(document) => {
            let (config, problems) = Config::inspect(&document);
            (config, problems.check())
        }
        Err(stop) => (Config::blank(), Err(stop)),
    };
    let Err(stop) = validity else { return Ok(config) };
    let notifier = global.notifier(&config);
    let refused = args.refused(stop, &config, args.event().ok().as_ref(), notifier.clock.now());
    Err(alert_stop(refused, AlertKind::BadConfiguration, notifier).await)
}

async fn alert_stop(refused: Refused, kind: AlertKind, notifier: Notifier<'_>) -> Stop {
    if refused.is_a_miss {
        let batch = refused.batch.as_deref().unwrap_or(NO_BATCH);
        // Without a listener the alert is still worth trying.
        let _ = cancellation::listen();
        let step = next_step::run_latest(Environment::Prod);
        let alert = alerts::not_run(kind, batch, Environment::Prod, &refused.stop.message, &step);
        let link = actions::run().ok().and_then(|run| run.url);
        notifier.raise(batch, Environment::Prod, &Alert { link, ..alert }).await;
    }
    refused.stop
}

/// One process's part in one batch.
pub(super) struct BatchRun<'a> {
    pub(super) notifier: Notifier<'a>,
    pub(super) batch: Batch,
    pub(super) request: Request,
    pub(super) run: Run,
}

/// What came of asking for the slot.
pub(super) enum Start {
    Won(Box<Held>),
    NotClaimed(Box<Report>),
}

impl<'a> BatchRun<'a> {
    /// Checks the event. A refusal that costs an automatic run is alerted.
    pub(super) async fn start(args: &Trigger, notifier: Notifier<'a>) -> Result<Self, Stop> {
        match args.request(notifier.config, notifier.clock.now()) {
            Ok((batch, request)) => Self::new(notifier, batch.clone(), request),
            Err(refused) => Err(alert_stop(refused, AlertKind::EventRefused, notifier).await),
        }
    }

    /// From here on, a signal is a cancellation to be told and recorded.
    pub(super) fn new(
        notifier: Notifier<'a>,
        batch: Batch,
        request: Request,
    ) -> Result<Self, Stop> {
        cancellation::listen().map_err(Stop::failed)?;
        Ok(Self { notifier, batch, request, run: actions::run()? })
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
        values.real_run &= !matches!(
            outcome,
            Ending::Duplicate | Ending::TurnedAway | Ending::Skipped | Ending::NothingToDo
        );
        if let Some(entry) = entry {
            values.adopt(entry);
        }
        Report {
            batch: self.batch.name.clone(),
            values,
            outcome,
            message,
            tasks: Vec::new(),
            next_step: None,
        }
    }

    pub(super) fn idle(&self) -> Report {
        let why = match self.batch.relay_calendar {
            Some(_) if self.request.wanted == Wanted::Nothing => {
                "only the relay knows whether today is a day off"
            }
            _ if self.request.wanted == Wanted::Nothing && !self.batch.after.is_empty() => {
                "only the relay knows whether the batches in `after` are done"
            }
            _ => "no slot is due",
        };
        let message = format!("{}: {why}, so there is nothing to do", self.batch.name);
        self.report(Ending::NothingToDo, None, message)
    }

    /// Tells of a real run that cannot start. Bad input from a person is theirs to read.
    pub(super) async fn not_run(&self, stop: Stop) -> Stop {
        let step = next_step::start_again(&self.batch, &self.request, &self.run, None);
        self.not_run_advising(stop, &step).await
    }

    async fn not_run_advising(&self, stop: Stop, step: &Text) -> Stop {
        let is_bad_input = stop.exit == Exit::BadInput;
        let is_watched = !self.request.automatic || self.run.is_rerun();
        if self.request.is_real() && !(is_bad_input && is_watched) {
            let kind =
                if is_bad_input { AlertKind::EventRefused } else { AlertKind::RunNotStarted };
            let alert = Alert {
                slots: self
                    .request
                    .wanted
                    .run_slot()
                    .iter()
                    .map(|it| it.slot.to_string())
                    .collect(),
                link: self.run.url.clone(),
                ..alerts::not_run(
                    kind,
                    &self.batch.name,
                    self.request.environment,
                    &stop.message,
                    step,
                )
            };
            self.raise(&alert).await;
        }
        stop
    }

    /// Asks the record for the slot.
    pub(super) async fn claim(&self) -> Result<Start, Stop> {
        let mut store = match self.open_store() {
            Ok(store) => store,
            // A mistake on the command line, which comes before any run.
            Err(stop) if stop.exit == Exit::BadInput && !actions::in_actions() => return Err(stop),
            Err(stop) => return Err(self.not_run(stop).await),
        };
        let report = match self.acquire(&self.run, &mut store).await {
            Ok(ClaimResult::Won(claim)) => {
                let held = Held::new(*claim, store);
                cancellation::briefly(self.announce(&held)).await;
                return Ok(Start::Won(Box::new(held)));
            }
            Ok(ClaimResult::Duplicate(entry)) => {
                let Entry { slot, holder, state, .. } = &*entry;
                let mut message =
                    format!("{slot} is taken by {holder}, {state}; this duplicate does nothing");
                let asked = self.request.wanted.run_slot().filter(|it| it.slot.at != slot.at);
                if asked.is_some_and(|it| it.date != Some(entry.date)) {
                    message +=
                        ". It is the same occurrence, which the calendar had put on that day";
                } else if asked.is_some() {
                    message += ". That claim took its whole date; to run several times a day, \
                                list every time in the batch's `schedule`";
                }
                self.report(Ending::Duplicate, Some(&entry), message)
            }
            Ok(ClaimResult::Complete(entry)) => {
                let message = format!("{} has nothing left to repeat", entry.slot);
                self.report(Ending::NothingToDo, Some(&entry), message)
            }
            Ok(ClaimResult::TurnedAway(skipped)) => {
                let (slot, behind) = (skipped.slot, skipped.behind);
                let message = format!("{slot} is recorded as skipped: {behind} is still running");
                self.report(Ending::TurnedAway, None, message)
            }
            Ok(ClaimResult::Skipped(slot, note)) => {
                let message = format!("{slot} is skipped: {note}; this run does nothing");
                self.report(Ending::Skipped, None, message)
            }
            Ok(ClaimResult::Idle) => self.idle(),
            // The same request would be refused again, and the refusal says what to do instead.
            Ok(ClaimResult::Refused(why)) => {
                return Err(self.not_run_advising(Stop::bad_input(why), &Text::default()).await);
            }
            Ok(ClaimResult::NotFound(why)) => return Err(self.not_run(Stop::bad_input(why)).await),
            Err(stop) => {
                let message = format!("the slot could not be claimed, so nothing ran: {stop}");
                let expires = self.clock().now() + self.batch.timeout;
                let expires = store.has_write_in_doubt().then_some(expires);
                let step = next_step::start_again(&self.batch, &self.request, &self.run, expires);
                return Err(self.not_run_advising(Stop { message, ..stop }, &step).await);
            }
        };
        Ok(Start::NotClaimed(Box::new(report)))
    }

    pub(super) async fn acquire(&self, run: &Run, store: &mut Store) -> Result<ClaimResult, Stop> {
        let Self { batch, request, .. } = self;
        let skips = store.read_with_skips().await?;
        loop {
            let rule = |record: Option<&_>| {
                let decided = rules::acquire(batch, request, run, record, self.clock().now());
                rules::heed_skips(decided, &skips, batch, request, run)
            };
            let result = store.change(rule).await?;
            if !matches!(result, ClaimResult::NotFound(_)) || !store.look_again().await {
                return Ok(result);
            }
        }
    }

    async fn announce(&self, held: &Held) {
        let Held { claim, store, .. } = held;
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
        self.notifier.check_channels();
        let _ = tokio::time::timeout(START_TIMEOUT, self.beat(Pulse::Start, held)).await;
    }

    pub(super) async fn beat(&self, pulse: Pulse, Held { claim, store, .. }: &Held) {
        if !claim.is_ahead() {
            return;
        }
        let beat = Beat {
            pulse,
            batch: &self.batch.name,
            environment: self.request.environment,
            entry: claim.entry(),
            next_deadline: store.record().and_then(|record| record.next_deadline),
        };
        self.notifier.beat(&beat).await;
    }

    pub(super) async fn raise(&self, alert: &Alert) {
        self.notifier.raise(&self.batch.name, self.request.environment, alert).await;
    }

    pub(super) fn subject(&self) -> Subject<'_> {
        Subject { batch: &self.batch, environment: self.request.environment }
    }
}
