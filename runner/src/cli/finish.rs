//! `runner finish`: record how the steps after `begin` ended.

use shared::alert::Alert;
use shared::cli::{Exit, Stop};
use shared::record::{EntryState, Environment, Record};

use super::held::Held;
use super::receipt::{self, Receipt};
use super::report::{Ending, Report};
use super::shift::Shift;
use super::{Global, trigger};
use crate::actions;
use crate::notify::Notifier;
use crate::rules::{self, Arrival, Claim, Event, Halt, Outcome, Run, Trouble};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// How the steps ended; pass `${{ job.status }}`
    #[arg(long, value_enum)]
    outcome: Steps,
    #[command(flatten)]
    trigger: trigger::Args,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Steps {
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

/// Exits 0 once the outcome is recorded, whichever it is: a job that failed is red already.
pub(super) async fn run(args: &Args, global: &Global) -> anyhow::Result<Exit> {
    let config = global.read_config()?;
    let mut shift = shift(&args.trigger, global.notifier(&config))?;
    let mut held = find(&shift).await;
    if matches!(held, Ok(None)) && args.trigger.name().is_none() {
        shift.request.environment = Environment::Dev;
        held = find(&shift).await;
    }
    let report = match held {
        Ok(Some(mut held)) => close(&shift, &mut held, args.outcome).await?,
        Err(stop) => return Err(tell_of(&shift, args.outcome, stop).await.into()),
        Ok(None) => {
            let message = "this run holds no claim, so there is nothing to record".to_owned();
            shift.report(Ending::NothingToDo, None, message)
        }
    };
    report.show(global.console())?;
    Ok(Exit::Done)
}

/// `begin` has told of any refusal already.
fn shift<'a>(args: &trigger::Args, notifier: Notifier<'a>) -> Result<Shift<'a>, Stop> {
    let (config, now) = (notifier.config, notifier.clock.now());
    let (batch, request) = if args.name().is_some() {
        args.request(config, now).map_err(|refused| refused.stop)?
    } else {
        let event = Event::Schedule { cron: None };
        let batch = rules::pick(config, args.batch.as_deref(), &event, now);
        let batch = batch.map_err(Stop::bad_input)?;
        (batch, rules::derive(Some(batch), &event, 1, now).map_err(Stop::bad_input)?)
    };
    Ok(Shift { notifier, batch: batch.as_steps(), request, run: actions::run()? })
}

/// The claim that `begin` won for this job, if it is still unfinished.
async fn find(shift: &Shift<'_>) -> Result<Option<Held>, Stop> {
    let token = match receipt::read(shift) {
        _ if shift.request.dry_run => return Ok(None),
        Receipt::Lost => return Ok(None),
        Receipt::Won { token } => Some(token),
        Receipt::Absent => None,
    };
    let mut store = shift.open_store()?;
    if store.keeps_nothing() {
        // There is no record to find it in, but heartbeats and alerts still want the outcome.
        let run = Run { token: token.unwrap_or_default(), ..shift.run.clone() };
        let Arrival::Won(claim) = shift.arrive(&run, &mut store).await? else { return Ok(None) };
        return Ok(Some(Held::new(*claim, store)));
    }
    let (batch, run, token) = (&shift.batch, &shift.run, token.as_deref());
    loop {
        let record = store.read().await?;
        let resume = |record| Claim::resume(batch, run, token, record, shift.clock().now());
        if let Some(claim) = record.and_then(resume) {
            return Ok(Some(Held::new(claim, store)));
        }
        if record.is_some_and(|record| has_finished(shift, record)) {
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
async fn tell_of(shift: &Shift<'_>, steps: Steps, stop: Stop) -> Stop {
    if stop.exit != Exit::BadInput {
        let state = steps.outcome().state();
        let alert = shift.subject().steps_unrecorded(state, &stop.message);
        shift.raise(&Alert { link: shift.run.url.clone(), ..alert }).await;
    }
    stop
}

fn has_finished(Shift { run, .. }: &Shift, record: &Record) -> bool {
    record.claims.iter().any(|entry| {
        (&entry.holder.run_id, entry.holder.attempt) == (&run.id, run.attempt)
            && !matches!(entry.state, EntryState::Running | EntryState::Interrupted)
    })
}

async fn close(shift: &Shift<'_>, held: &mut Held, steps: Steps) -> Result<Report, Stop> {
    let now = shift.clock().now();
    held.claim.report(&steps.outcome(), now);
    if steps == Steps::Cancelled {
        held.claim.stop(Halt::Cancelled, now);
    }
    if let Err(stop) = shift.save(held).await {
        return Err(shift.unrecorded(held, stop).await);
    }
    Ok(shift.conclude(held).await)
}
