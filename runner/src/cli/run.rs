//! `runner derive`, `run`, `begin` and `finish`.

use shared::cli::{Exit, print, print_json};

use crate::actions;
use crate::batch_run::{self, Steps, Trigger};
use crate::options::Global;
use crate::report::run::{Ending, Values};

#[derive(Debug, clap::Args)]
pub(super) struct FinishArgs {
    /// How the steps ended; pass `${{ job.status }}`
    #[arg(long, value_enum)]
    outcome: Steps,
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

pub(super) async fn begin(trigger: &Trigger, global: &Global) -> anyhow::Result<Exit> {
    let report = batch_run::begin(trigger, global).await?;
    if trigger.is_from_job() {
        report.write_outputs()?;
    }
    report.show_values(global.console())?;
    let failed = matches!(report.outcome, Ending::Failed | Ending::Cancelled);
    Ok(if failed { Exit::Failed } else { Exit::Done })
}

/// Exits 0 once the outcome is recorded, whichever it is: a job that failed is red already.
pub(super) async fn finish(args: &FinishArgs, global: &Global) -> anyhow::Result<Exit> {
    batch_run::finish(&args.trigger, args.outcome, global).await?.show(global.console())?;
    Ok(Exit::Done)
}
