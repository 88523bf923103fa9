//! `runner begin`: claim the slot for a workflow's own steps.

use shared::cli::Exit;

use super::held::Held;
use super::report::{Ending, Report};
use super::shift::{self, Entrance, Shift};
use super::{Global, receipt, trigger};
use crate::rules::Next;

pub(super) async fn run(args: &trigger::Args, global: &Global) -> anyhow::Result<Exit> {
    let config = shift::configure(args, global).await?;
    let mut shift = Shift::start(args, global.notifier(&config)).await?;
    shift.batch = shift.batch.as_steps();
    let report = if shift.request.dry_run {
        shift.report(Ending::DryRun, None, "this is a dry run; nothing is claimed".to_owned())
    } else if !shift.request.is_real() {
        shift.idle()
    } else {
        if let Err(stop) = receipt::write(&shift, None) {
            return Err(shift.not_run(stop).await.into());
        }
        match shift.enter().await? {
            Entrance::Won(mut held) => hand_over(&shift, &mut held).await?,
            Entrance::Away(report) => *report,
        }
    };
    if args.is_from_job() {
        report.write_outputs()?;
    }
    report.show_values(global.console())?;
    Ok(if report.outcome == Ending::Failed { Exit::Failed } else { Exit::Done })
}

async fn hand_over(shift: &Shift<'_>, held: &mut Held) -> anyhow::Result<Report> {
    if let Next::Run(assignment) = held.claim.next() {
        let entry = assignment.entry();
        receipt::write(shift, Some(&entry.holder.token))?;
        return Ok(shift.report(
            Ending::Claimed,
            Some(entry),
            format!("{} is claimed", entry.slot),
        ));
    }
    // A re-run, of steps that were cut off.
    shift.save(held).await?;
    shift.notifier.console.error(
        "the steps were interrupted in an earlier attempt, so a re-run does not repeat them; check \
         what they wrote, then use mode = recovery",
    );
    let mut report = shift.conclude(held).await;
    report.values.real_run = false;
    Ok(report)
}
