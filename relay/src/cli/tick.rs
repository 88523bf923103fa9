//! `relay tick`

use relay_core::{SlotRow, Status};
use serde_json::json;
use shared::alert::Alert;
use shared::cli::Exit;
use shared::say;

use super::global::Global;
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
    let slots: Vec<_> = report.slots.values().map(SlotView::from).collect();
    let raised =
        |it: &Alert| json!({ "kind": it.kind, "summary": it.summary.en, "slots": it.slots });
    let alerts: Vec<_> = report.alerts.iter().map(raised).collect();
    let outcome = json!({ "dry_run": args.dry_run, "slots": slots, "alerts": alerts });
    global.print(&outcome, || show(&report, args.dry_run))?;
    Ok(report.exit())
}

/// An idle pass prints nothing, so that cron has nothing to mail.
fn show(report: &Report, dry_run: bool) {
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
        let idle = if report.slots.is_empty() { "nothing is due; " } else { "" };
        say!("Dry run: {idle}nothing was sent or written.");
    }
}
