//! `runner finish`: record how the steps after `begin` ended.

use shared::alert::Alert;
use shared::cli::{Exit, Stop};
use shared::record::{EntryState, Environment, Record};

use super::held::Held;
use super::receipt::{self, Receipt};
use super::start::BatchRun;
use super::trigger::Trigger;
use crate::notify::Notifier;
use crate::options::Global;
use crate::report::run::{Ending, Report};
use crate::rules::{self, Claim, ClaimResult, Event, Halt, Outcome, Run, Trouble};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Steps {
    Success,
    Failure,
    Cancelled,
}

impl Steps {
    fn outcome(self) -> Outcome {
        match self {
            Self::Success => Outcome::Succeeded,
            Self::Failure => Outcome::Failed(Trouble::new("a step of the workflow failed")),
            Self::Cancelled => Outcome::Interrupted(Trouble::new("the run was cancelled")),
        }
    }
}

pub(crate) async fn finish(args: &Trigger, steps: Steps, global: &Global) -> Result<Report, Stop> {
    let config = global.read_config()?;
    let mut batch_run = resume(args, global.notifier(&config))?;
    let mut held = find(&batch_run).await;
    if matches!(held, Ok(None)) && args.name().is_none() {
        batch_run.request.environment = Environment::Dev;
        held = find(&batch_run).await;
    }
    match held {
        Ok(Some(mut held)) => close(&batch_run, &mut held, steps).await,
        Err(stop) => Err(alert_stop(&batch_run, steps, stop).await),
        Ok(None) => {
            let message = "this run holds no claim, so there is nothing to record".to_owned();
            Ok(batch_run.report(Ending::NothingToDo, None, message))
        }
    }
}

/// `begin` has told of any refusal already.
fn resume<'a>(args: &Trigger, notifier: Notifier<'a>) -> Result<BatchRun<'a>, Stop> {
    let (config, now) = (notifier.config, notifier.clock.now());
    let (batch, request) = if args.name().is_some() {
        args.request(config, now).map_err(|refused| refused.stop)?
    } else {
        let event = Event::Schedule { cron: None };
        let batch = rules::pick(&config.file, args.batch.as_deref(), &event, now);
        let batch = batch.map_err(Stop::bad_input)?;
        (batch, rules::derive(Some(batch), &event, 1, now).map_err(Stop::bad_input)?)
    };
    BatchRun::new(notifier, batch.as_steps(), request)
}

/// The claim that `begin` won for this job, if it is still unfinished.
async fn find(batch_run: &BatchRun<'_>) -> Result<Option<Held>, Stop> {
    let token = match receipt::read(batch_run) {
        _ if batch_run.request.dry_run => return Ok(None),
        Receipt::Lost => return Ok(None),
        Receipt::Won { token } => Some(token),
        Receipt::Absent => None,
    };
    let mut store = batch_run.open_store()?;
    if store.keeps_nothing() {
        // There is no record to find it in, but heartbeats and alerts still want the outcome.
        let run = Run { token: token.unwrap_or_default(), ..batch_run.run.clone() };
        let ClaimResult::Won(claim) = batch_run.acquire(&run, &mut store).await? else {
            return Ok(None);
        };
        return Ok(Some(Held::new(*claim, store)));
    }
    let (batch, run, token) = (&batch_run.batch, &batch_run.run, token.as_deref());
    loop {
        let record = store.read().await?;
        let resume = |record| Claim::resume(batch, run, token, record, batch_run.clock().now());
        if let Some(claim) = record.and_then(resume) {
            return Ok(Some(Held::new(claim, store)));
        }
        if record.is_some_and(|record| has_finished(batch_run, record)) {
            return Ok(None);
        }
        if !store.look_again().await {
            break;
        }
    }
    let Some(_) = token else { return Ok(None) };
    Err(Stop::failed(
        "the claim that `begin` won is no longer in force, so the outcome is not recorded; if the \
         steps take this long, raise the batch's `timeout`",
    ))
}

/// With the claim out of reach, this alert is all that anyone will hear of the steps.
async fn alert_stop(batch_run: &BatchRun<'_>, steps: Steps, stop: Stop) -> Stop {
    if stop.exit != Exit::BadInput {
        let state = steps.outcome().state();
        let alert = batch_run.subject().steps_unrecorded(state, &stop.message);
        batch_run.raise(&Alert { link: batch_run.run.url.clone(), ..alert }).await;
    }
    stop
}

fn has_finished(BatchRun { run, .. }: &BatchRun, record: &Record) -> bool {
    record.claims.iter().any(|entry| {
        (&entry.holder.run_id, entry.holder.attempt) == (&run.id, run.attempt)
            && !matches!(entry.state, EntryState::Running | EntryState::Interrupted)
    })
}

async fn close(batch_run: &BatchRun<'_>, held: &mut Held, steps: Steps) -> Result<Report, Stop> {
    let now = batch_run.clock().now();
    held.claim.report(&steps.outcome(), now);
    if steps == Steps::Cancelled {
        held.claim.stop(Halt::Cancelled, now);
    }
    batch_run.conclude(held).await
}
