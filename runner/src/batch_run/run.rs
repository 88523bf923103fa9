//! `runner run`: derive, claim, run the tasks, record.

use std::collections::BTreeMap;

use shared::batch::{ALL_FAILED, Task};
use shared::cli::Stop;
use shared::record::{Record, TaskState};

use super::held::Held;
use super::start::{self, BatchRun, Start};
use super::trigger::Trigger;
use crate::options::Global;
use crate::report::run::{Ending, Report, TaskReport, Values};
use crate::rules::{self, Next, RunSlot};
use crate::store::Store;
use crate::tasks::{Executor, Ran};

pub(crate) async fn run(args: &Trigger, global: &Global) -> Result<Report, Stop> {
    let config = start::configure(args, global).await?;
    let batch_run = BatchRun::start(args, global.notifier(&config)).await?;
    let report = if batch_run.request.is_real() || batch_run.request.dry_run {
        let mut executor = match prepare(&batch_run) {
            Ok(executor) => executor,
            Err(stop) => return Err(batch_run.not_run(stop).await),
        };
        if batch_run.request.dry_run {
            dry_run(&batch_run, &mut executor).await
        } else {
            match batch_run.claim().await? {
                Start::Won(mut held) => perform(&batch_run, &mut held, &mut executor).await?,
                Start::NotClaimed(report) => *report,
            }
        }
    } else {
        batch_run.idle()
    };
    Ok(report)
}

fn prepare(BatchRun { notifier, batch, request, .. }: &BatchRun) -> Result<Executor, Stop> {
    if batch.tasks.is_empty() {
        return Err(Stop::bad_input(format!(
            "batch `{0}` has no tasks; add [[batches.{0}.tasks]], or put `runner begin` and \
             `runner finish` around the workflow's own steps",
            batch.name
        )));
    }
    Executor::open(notifier.config, batch, request.dry_run, notifier.console)
}

async fn perform(
    batch_run: &BatchRun<'_>,
    held: &mut Held,
    executor: &mut Executor,
) -> Result<Report, Stop> {
    let mut values = Values::of(&batch_run.request);
    values.adopt(held.claim.entry());
    executor.variables = values.variables();
    let mut runs = BTreeMap::new();
    loop {
        if let Some(why) = executor.halt().await {
            held.claim.stop(why, batch_run.clock().now());
        }
        match held.claim.next() {
            Next::Run(assignment) => {
                let ran = executor.perform(&assignment).await;
                annotate(batch_run, assignment.task, &ran);
                let name = assignment.task.name.clone();
                held.claim.report(&ran.outcome, batch_run.clock().now());
                runs.insert(name, ran);
            }
            Next::Save if held.claim.entry().finished_at.is_none() => batch_run.save(held).await?,
            Next::Save | Next::Done => break,
        }
    }
    let tasks = batch_run.batch.tasks.iter().filter_map(|Task { name, .. }| {
        Some(TaskReport::new(name, held.claim.entry().task(name)?, runs.get(name)))
    });
    let tasks = tasks.collect();
    Ok(Report { tasks, ..batch_run.conclude(held).await? })
}

/// A dry run: the `dry_run` commands, and no write of any kind.
async fn dry_run(batch_run: &BatchRun<'_>, executor: &mut Executor) -> Report {
    let (batch, now) = (&batch_run.batch, batch_run.clock().now());
    // With no slot to go by, a command still gets a date to work with.
    let run_slot = batch_run
        .request
        .wanted
        .run_slot()
        .cloned()
        .unwrap_or_else(|| RunSlot::one_off(batch, now));
    let date = run_slot.date_in(batch);
    let mut values = Values::of(&batch_run.request);
    (values.slot, values.date) = (Some(run_slot.slot.clone()), Some(date));
    executor.variables = values.variables();
    let record = watermarks(batch_run).await;
    let only = batch_run.request.target.as_deref().filter(|target| *target != ALL_FAILED);
    let (mut tasks, mut blocked, mut failed) = (Vec::new(), Vec::new(), false);
    for task in batch.tasks.iter().filter(|task| only.is_none_or(|only| only == task.name)) {
        let is_due = only.is_some() || task.is_due(date);
        let is_blocked = is_due
            && (executor.halt().await.is_some()
                || task.needs.iter().any(|it| blocked.contains(&it)));
        let window = rules::window(batch, task, record.as_ref(), run_slot.slot.at.min(now));
        let ran = if is_due && !is_blocked { executor.dry_run(task, window).await } else { None };
        let passed_over = if is_due { TaskState::Skipped } else { TaskState::NotDue };
        let state = ran.as_ref().map_or(passed_over, |ran| ran.outcome.state());
        let mut report = TaskReport::new(&task.name, state, ran.as_ref());
        if is_blocked || report.reason.is_some() {
            blocked.push(&task.name);
            failed |= !task.optional || only.is_some();
        } else if is_due && ran.is_none() {
            report.reason = Some("it has no `dry_run` command".to_owned());
        }
        ran.iter().for_each(|ran| annotate(batch_run, task, ran));
        tasks.push(report);
    }
    let (outcome, word) =
        if failed { (Ending::Failed, "failed") } else { (Ending::DryRun, "passed") };
    let message = format!("the dry run of {} {word}; nothing was recorded", run_slot.slot);
    Report { values, tasks, ..batch_run.report(outcome, None, message) }
}

/// The record, if a `dry_run` command needs its watermark and it can be read.
async fn watermarks(batch_run: &BatchRun<'_>) -> Option<Record> {
    let BatchRun { notifier, batch, request, .. } = batch_run;
    batch.tasks.iter().find(|task| task.incremental && task.dry_run.is_some())?;
    let read = async {
        let mut store =
            Store::open(notifier.config, &batch.name, request.environment, batch_run.clock())?;
        Ok::<_, Stop>(store.read().await?.cloned())
    };
    read.await.unwrap_or_else(|stop| {
        notifier.console.warning(format!("BATCH_SINCE does not show the watermark: {stop}"));
        None
    })
}

fn annotate(batch_run: &BatchRun<'_>, task: &Task, ran: &Ran) {
    let (console, name) = (batch_run.notifier.console, &task.name);
    match ran.outcome.trouble() {
        Some(it) if task.optional => {
            console.warning(format!("optional task `{name}`: {}", it.reason))
        }
        Some(it) => console.error(format!("task `{name}`: {}", it.reason)),
        None => {}
    }
}
