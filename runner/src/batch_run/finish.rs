//! `runner finish`: record how the steps or jobs after `begin` ended.

use shared::alert::Alert;
use shared::cli::{Exit, Stop};
use shared::record::{Entry, EntryState, Environment, Record};

use super::held::Held;
use super::receipt::{self, Receipt};
use super::results::{Results, Status};
use super::start::BatchRun;
use super::trigger::Trigger;
use crate::notify::{Notifier, next_step};
use crate::options::Global;
use crate::report::run::{Ending, Report};
use crate::rules::{self, Claim, ClaimResult, Event, Halt, Outcome, Run};

pub(crate) async fn finish(
    args: &Trigger,
    results: &Results,
    global: &Global,
) -> Result<Report, Stop> {
    let config = global.read_config()?;
    let mut batch_run = resume(args, global.notifier(&config))?;
    batch_run.request.covers_jobs = matches!(results, Results::Jobs(_));
    let mut found = find(&batch_run, results).await;
    if matches!(found, Ok(None)) && args.name().is_none() {
        batch_run.request.environment = Environment::Dev;
        found = find(&batch_run, results).await;
    }
    match found {
        Ok(Some(found)) => close(&batch_run, found, results).await,
        Err(stop) => Err(alert_stop(&batch_run, results, stop).await),
        Ok(None) => {
            let message = "this run holds no claim, so there is nothing to record".to_owned();
            Ok(batch_run.report(Ending::NothingToDo, None, message))
        }
    }
}

struct Found {
    held: Held,
    /// An earlier attempt was cut off, and no `begin` has dealt with that since.
    was_in_doubt: bool,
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

/// The claim that `begin` won for this work, if its outcome is still to be recorded.
async fn find(batch_run: &BatchRun<'_>, results: &Results) -> Result<Option<Found>, Stop> {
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
        return Ok(Some(Found { held: Held::new(*claim, store), was_in_doubt: false }));
    }
    let (batch, run, token) = (&batch_run.batch, &batch_run.run, token.as_deref());
    let (may_take_up, mut was_in_doubt) = (token.is_none() && results.follow_a_claim(), false);
    loop {
        let (record, now) = (store.read().await?, batch_run.clock().now());
        if let Some(claim) = record.and_then(|it| Claim::resume(batch, run, token, it, now)) {
            return Ok(Some(Found { held: Held::new(claim, store), was_in_doubt }));
        }
        if let Some(finished) = record.and_then(|record| finished_entry(run, record)) {
            // GitHub lets a person re-run one job of a green run, and asks no claim.
            if may_take_up && finished.jobs.is_some() && finished.holder.attempt < run.attempt {
                batch_run.notifier.console.warning(format!(
                    "{} had already succeeded, so each job that was re-run did its work a second time",
                    finished.slot
                ));
            }
            return Ok(None);
        }
        let left = record.and_then(|record| rules::left_behind(run, record));
        let is_steps = |entry: &&Entry| entry.tasks.keys().all(|name| batch.task(name).is_some());
        if let Some(left) = left.filter(is_steps).filter(|_| may_take_up) {
            was_in_doubt = left.tasks.values().any(|row| row.state.is_in_doubt());
            store.change(|record| rules::take_up(run, record, now)).await?;
        } else if !store.look_again().await {
            break;
        }
    }
    match results {
        _ if token.is_some() => Err(Stop::failed(
            "the claim that `begin` won is no longer in force, so the outcome is not recorded; if \
             the steps take this long, raise the batch's `timeout`",
        )),
        Results::Jobs(_) if results.status() != Status::Skipped => Err(Stop::failed(
            "jobs have run, but the record has no claim of this run, so their outcome is not \
             recorded; see whether another run did the same work",
        )),
        _ => Ok(None),
    }
}

/// With the claim out of reach, this alert is all that anyone will hear of the steps.
async fn alert_stop(batch_run: &BatchRun<'_>, results: &Results, stop: Stop) -> Stop {
    if stop.exit != Exit::BadInput {
        let state = results.outcome().state();
        let mut alert = batch_run.subject().steps_unrecorded(state, &stop.message);
        if batch_run.request.covers_jobs {
            alert.hint = next_step::rerun_failed_jobs();
        }
        batch_run.raise(&Alert { link: batch_run.run.url.clone(), ..alert }).await;
    }
    stop
}

fn finished_entry<'a>(run: &Run, record: &'a Record) -> Option<&'a Entry> {
    let mut own = record.claims.iter().filter(|entry| entry.holder.run_id == run.id);
    own.find(|entry| match entry.state {
        EntryState::Succeeded => true,
        EntryState::Failed | EntryState::Cancelled => entry.holder.attempt == run.attempt,
        EntryState::Running | EntryState::Interrupted => false,
    })
}

async fn close(batch_run: &BatchRun<'_>, found: Found, results: &Results) -> Result<Report, Stop> {
    let (Found { mut held, was_in_doubt }, now) = (found, batch_run.clock().now());
    let outcome = match (results, results.outcome()) {
        // The job may have failed before it came to `begin`, which settles nothing.
        (Results::Steps(_), Outcome::Failed(why)) if was_in_doubt => Outcome::Interrupted(why),
        (_, outcome) => outcome,
    };
    held.claim.report(&outcome, now);
    if results.status() == Status::Cancelled {
        held.claim.stop(Halt::Cancelled, now);
    }
    if let Results::Jobs(jobs) = results {
        held.claim.note_worked(jobs.worked());
    }
    batch_run.conclude(&mut held).await
}
