//! `runner derive`, `run`, `begin` and `finish`.

use shared::cli::{Exit, print, print_json};

use crate::actions;
use crate::batch_run::{self, JobResults, Results, Status, Trigger};
use crate::options::Global;
use crate::report::run::{Ending, Values};

#[derive(Debug, clap::Args)]
pub(super) struct BeginArgs {
    /// Claim for every job of the run, as `relay migrate --guard` writes it. No other run can then
    /// take the slot, and "Re-run all jobs" is refused if it would repeat work
    #[arg(long)]
    all_jobs: bool,
    #[command(flatten)]
    trigger: Trigger,
}

#[derive(Debug, clap::Args)]
pub(super) struct FinishArgs {
    /// How the work ended: pass `${{ job.status }}`, or from another job `${{ needs.JOB.result }}`.
    /// Work that was skipped under a claim fails the slot
    #[arg(long, value_enum, required_unless_present = "jobs")]
    outcome: Option<Status>,
    /// After `begin --all-jobs`: NAME=RESULT for each job, with spaces between. Write NAME/* for a
    /// matrix or a called workflow. The slot succeeds if a job did, and none failed or was cancelled
    #[arg(long, value_name = "RESULTS", conflicts_with = "outcome")]
    jobs: Option<JobResults>,
    #[command(flatten)]
    trigger: Trigger,
}

pub(super) fn derive(trigger: &Trigger, global: &Global) -> anyhow::Result<Exit> {
    let values = Values::of(&trigger.derive(global)?);
    if trigger.is_from_job() {
        actions::append("GITHUB_OUTPUT", &values.lines())?;
    }
    if global.json {
        print_json(&values)?;
    } else {
        print(values.lines());
    }
    Ok(Exit::Done)
}

pub(super) async fn run(trigger: &Trigger, global: &Global) -> anyhow::Result<Exit> {
    let report = batch_run::run(trigger, global).await?;
    if trigger.is_from_job()
        && let Err(error) = report.write_outputs()
    {
        global.console().warning(format_args!("{error:#}"));
    }
    report.show(global.console())?;
    let failed = matches!(report.outcome, Ending::Failed | Ending::Cancelled);
    Ok(if failed { Exit::Failed } else { Exit::Done })
}

pub(super) async fn begin(args: &BeginArgs, global: &Global) -> anyhow::Result<Exit> {
    let report = batch_run::begin(&args.trigger, args.all_jobs, global).await?;
    if args.trigger.is_from_job() {
        report.write_outputs()?;
    }
    report.show_values(global.console())?;
    let failed = matches!(report.outcome, Ending::Failed | Ending::Cancelled);
    Ok(if failed { Exit::Failed } else { Exit::Done })
}

/// With `--outcome` it exits 0 once that is recorded, since a job that failed is red already. A run
/// whose jobs were all skipped is not, so with `--jobs` the slot's failure is this job's too.
pub(super) async fn finish(args: &FinishArgs, global: &Global) -> anyhow::Result<Exit> {
    let results = args.jobs.clone().map(Results::Jobs).or(args.outcome.map(Results::Steps));
    let results = results.expect("clap requires one of the two");
    let report = batch_run::finish(&args.trigger, &results, global).await?;
    report.show(global.console())?;
    let failed = matches!(report.outcome, Ending::Failed | Ending::Cancelled);
    Ok(if failed && args.jobs.is_some() { Exit::Failed } else { Exit::Done })
}
