//! `runner run`: derive, claim, run the tasks, record.

use std::collections::BTreeMap;

use shared::cli::{Exit, Stop};
use shared::record::{Record, TaskState};

use super::held::Held;
use super::report::{Ending, Report, TaskReport, Values};
use super::shift::{self, Entrance, Shift};
use super::{Global, trigger};
use crate::config::ALL_FAILED;
use crate::rules::{self, Halt, Next, Place, Task};
use crate::store::Store;
use crate::tasks::{Ran, Workshop};

pub(super) async fn run(args: &trigger::Args, global: &Global) -> anyhow::Result<Exit> {
    let config = shift::configure(args, global).await?;
    let shift = Shift::start(args, global.notifier(&config)).await?;
    let report = if shift.request.is_real() || shift.request.dry_run {
        let mut workshop = match prepare(&shift) {
            Ok(workshop) => workshop,
            Err(stop) => return Err(shift.not_run(stop).await.into()),
        };
        if shift.request.dry_run {
            rehearse(&shift, &mut workshop).await
        } else {
            match shift.enter().await? {
                Entrance::Won(mut held) => perform(&shift, &mut held, &mut workshop).await?,
                Entrance::Away(report) => *report,
            }
        }
    } else {
        shift.idle()
    };
    if args.is_from_job()
        && let Err(error) = report.write_outputs()
    {
        global.console().warning(format_args!("{error:#}"));
    }
    report.show(global.console())?;
    let failed = matches!(report.outcome, Ending::Failed | Ending::Cancelled);
    Ok(if failed { Exit::Failed } else { Exit::Done })
}

fn prepare(Shift { notifier, batch, request, .. }: &Shift) -> Result<Workshop, Stop> {
    if batch.tasks.is_empty() {
        return Err(Stop::bad_input(format!(
            "batch `{0}` has no tasks; add [[batches.{0}.tasks]], or put `runner begin` and \
             `runner finish` around the workflow's own steps",
            batch.name
        )));
    }
    Workshop::open(notifier.config, batch, request.dry_run, notifier.console)
}

async fn perform(
    shift: &Shift<'_>,
    held: &mut Held,
    workshop: &mut Workshop,
) -> Result<Report, Stop> {
    let mut values = Values::of(&shift.request);
    values.adopt(held.claim.entry());
    workshop.variables = values.variables();
    let mut runs = BTreeMap::new();
    loop {
        if let Some(why) = workshop.halt().await {
            held.claim.stop(why, shift.clock().now());
            if why == Halt::Cancelled {
                held.store.hurry();
            }
        }
        match held.claim.next() {
            Next::Run(assignment) => {
                let ran = workshop.perform(&assignment).await;
                annotate(shift, assignment.task, &ran);
                let name = assignment.task.name.clone();
                held.claim.report(&ran.outcome, shift.clock().now());
                runs.insert(name, ran);
            }
            Next::Save => {
                // A save may wait for minutes. Dropping it is no worse than losing its reply.
                let is_hurried = held.store.is_hurried();
                let saved = tokio::select! {
                    saved = shift.save(held) => saved,
                    () = workshop.cancelled(), if !is_hurried => continue,
                };
                if let Err(stop) = saved {
                    return Err(shift.unrecorded(held, stop).await);
                }
            }
            Next::Done => break,
        }
    }
    let tasks = shift.batch.tasks.iter().filter_map(|Task { name, .. }| {
        Some(TaskReport::new(name, held.claim.entry().task(name)?, runs.get(name)))
    });
    let tasks = tasks.collect();
    Ok(Report { tasks, ..shift.conclude(held).await })
}

/// A dry run: the `dry_run` commands, and no write of any kind.
async fn rehearse(shift: &Shift<'_>, workshop: &mut Workshop) -> Report {
    let (batch, now) = (&shift.batch, shift.clock().now());
    // With no slot to go by, a command still gets a date to work with.
    let place = shift.request.wanted.place().cloned().unwrap_or_else(|| Place::one_off(batch, now));
    let date = place.date_in(batch);
    let mut values = Values::of(&shift.request);
    (values.slot, values.date) = (Some(place.slot.clone()), Some(date));
    workshop.variables = values.variables();
    let record = watermarks(shift).await;
    let only = shift.request.target.as_deref().filter(|target| *target != ALL_FAILED);
    let (mut tasks, mut blocked, mut failed) = (Vec::new(), Vec::new(), false);
    for task in batch.tasks.iter().filter(|task| only.is_none_or(|only| only == task.name)) {
        let is_due = only.is_some() || task.is_due(date);
        let is_blocked = is_due
            && (workshop.halt().await.is_some()
                || task.needs.iter().any(|it| blocked.contains(&it)));
        let window = rules::window(batch, task, record.as_ref(), place.slot.at.min(now));
        let ran = if is_due && !is_blocked { workshop.rehearse(task, window).await } else { None };
        let passed_over = if is_due { TaskState::Skipped } else { TaskState::NotDue };
        let state = ran.as_ref().map_or(passed_over, |ran| ran.outcome.state());
        let mut report = TaskReport::new(&task.name, state, ran.as_ref());
        if is_blocked || report.reason.is_some() {
            blocked.push(&task.name);
            failed |= !task.optional || only.is_some();
        } else if is_due && ran.is_none() {
            report.reason = Some("it has no `dry_run` command".to_owned());
        }
        ran.iter().for_each(|ran| annotate(shift, task, ran));
        tasks.push(report);
    }
    let (outcome, word) =
        if failed { (Ending::Failed, "failed") } else { (Ending::DryRun, "passed") };
    let message = format!("the dry run of {} {word}; nothing was recorded", place.slot);
    Report { values, tasks, ..shift.report(outcome, None, message) }
}

/// The record, if a `dry_run` command needs its watermark and it can be read.
async fn watermarks(shift: &Shift<'_>) -> Option<Record> {
    let Shift { notifier, batch, request, .. } = shift;
    batch.tasks.iter().find(|task| task.incremental && task.dry_run.is_some())?;
    let read = async {
        let mut store =
            Store::open(notifier.config, &batch.name, request.environment, shift.clock())?;
        Ok::<_, Stop>(store.read().await?.cloned())
    };
    read.await.unwrap_or_else(|stop| {
        notifier.console.warning(format!("BATCH_SINCE does not show the watermark: {stop}"));
        None
    })
}

fn annotate(shift: &Shift<'_>, task: &Task, ran: &Ran) {
    let (console, name) = (shift.notifier.console, &task.name);
    match ran.outcome.trouble() {
        Some(it) if task.optional => {
            console.warning(format!("optional task `{name}`: {}", it.reason))
        }
        Some(it) => console.error(format!("task `{name}`: {}", it.reason)),
        None => {}
    }
}
