//! `relay tick`

use relay_core::{SlotRow, Status};
use serde::Serialize;
use shared::cli::{Exit, print_json};
use shared::say;

use super::Global;
use super::time::Now;
use crate::config::Config;
use crate::engine::pass::{self, Report};
use crate::engine::view::{self, SlotView};
use crate::tools::doctor::self_check;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Show what the pass would do; send and write nothing. It allows --now with any api_url
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    now: Now,
}

#[derive(Serialize)]
struct Outcome<'a> {
    dry_run: bool,
    /// The slots that this pass changed.
    slots: Vec<SlotView<'a>>,
    alerts: Vec<Raised<'a>>,
}

#[derive(Serialize)]
struct Raised<'a> {
    kind: &'a str,
    summary: &'a str,
    slots: &'a [String],
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let report = if args.dry_run {
        let config = Config::load_usable(&global.config)?;
        config.problems.errors().for_each(|problem| tracing::error!("{problem}"));
        pass::preview(&config, args.now.for_reading().now())?
    } else {
        let config = Config::fetching(&global.config, args.now.for_reading().now()).await?;
        let clock = args.now.for_writing(&config)?;
        pass::tick(config, clock, self_check).await?
    };
    show(&report, args.dry_run, global)?;
    Ok(report.exit())
}

/// An idle pass prints nothing, so that cron has nothing to mail.
fn show(report: &Report, dry_run: bool, global: &Global) -> anyhow::Result<()> {
    if global.json {
        let alerts = report.alerts.iter().map(|alert| Raised {
            kind: &alert.kind,
            summary: &alert.summary.en,
            slots: &alert.slots,
        });
        return print_json(&Outcome {
            dry_run,
            slots: report.slots.values().map(SlotView::from).collect(),
            alerts: alerts.collect(),
        });
    }
    let line = |row: &SlotRow| match row.status() {
        Status::Sending if dry_run => "would be sent".to_owned(),
        Status::Checking if dry_run => {
            "would be sent, unless the workflow still has a `schedule`".to_owned()
        }
        _ => view::outcome(row),
    };
    report.slots.values().for_each(|row| say!("{}  {}", row.slot, line(row)));
    if dry_run {
        report.alerts.iter().for_each(|alert| say!("would alert: {}", alert.summary.en));
        say!(
            "Dry run: {}nothing was sent or written.",
            if report.slots.is_empty() { "nothing is due; " } else { "" }
        );
    }
    Ok(())
}
