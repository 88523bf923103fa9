//! `runner begin`: claim the slot for a workflow's own steps, or for all of its jobs.

use super::held::Held;
use super::receipt;
use super::start::{self, BatchRun, Start};
use super::trigger::Trigger;
use crate::cancellation;
use crate::options::Global;
use crate::report::run::{Ending, Report};
use crate::rules::{Halt, Next};

pub(crate) async fn begin(
    args: &Trigger,
    all_jobs: bool,
    global: &Global,
) -> anyhow::Result<Report> {
    let config = start::configure(args, global).await?;
    let mut batch_run = BatchRun::start(args, global.notifier(&config)).await?;
    batch_run.batch = batch_run.batch.as_steps();
    batch_run.request.covers_jobs = all_jobs;
    let report = if batch_run.request.dry_run {
        batch_run.report(Ending::DryRun, None, "this is a dry run; nothing is claimed".to_owned())
    } else if !batch_run.request.is_real() {
        batch_run.idle()
    } else {
        if let Err(stop) = receipt::write(&batch_run, None) {
            return Err(batch_run.not_run(stop).await.into());
        }
        match batch_run.claim().await? {
            Start::Won(mut held) => hand_over(&batch_run, &mut held).await?,
            Start::NotClaimed(report) => *report,
        }
    };
    Ok(report)
}

async fn hand_over(batch_run: &BatchRun<'_>, held: &mut Held) -> anyhow::Result<Report> {
    if cancellation::has_come().await {
        held.claim.stop(Halt::Cancelled, batch_run.clock().now());
    } else if let Next::Run(assignment) = held.claim.next() {
        let entry = assignment.entry();
        receipt::write(batch_run, Some(&entry.holder.token))?;
        return Ok(batch_run.report(
            Ending::Claimed,
            Some(entry),
            format!("{} is claimed", entry.slot),
        ));
    } else {
        batch_run.notifier.console.error(
            "the steps were interrupted in an earlier attempt, so a re-run does not repeat them",
        );
    }
    let mut report = batch_run.conclude(held).await?;
    report.values.real_run = false;
    Ok(report)
}
