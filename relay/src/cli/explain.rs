//! `relay explain`

use chrono::NaiveDate;
use serde::Serialize;
use shared::cli::{Exit, print_json, table};
use shared::say;

use super::global::Global;
use super::time::Now;
use crate::config::Job;
use crate::engine::When;
use crate::engine::view::SlotView;
use crate::ledger::Ledger;
use crate::tools::planner;
use crate::tools::planner::after::{self, Needed};
use crate::tools::planner::day::{self, Day};
use crate::tools::planner::why::Why;

/// Of a job that runs every few minutes, the text shows this many slots; JSON has them all.
const SHOWN_SLOTS: usize = 48;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The job's name
    job: String,
    /// A date in the job's zone, such as 2026-07-20
    date: When,
    #[command(flatten)]
    now: Now,
}

#[derive(Serialize)]
struct Explanation<'a> {
    job: &'a str,
    date: NaiveDate,
    #[serde(flatten)]
    why: &'a Why,
    planned: Vec<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    needs: &'a [Needed],
    recorded: Vec<SlotView<'a>>,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let now = args.now.for_reading().now();
    let config = planner::load(&global.config, now).await?;
    let job = config.job(&args.job)?;
    let date = job.zone().date(args.date.start(job.zone()));
    let day = day::read(&Ledger::open_to_read(&config.ledger)?, job, date, now)?;
    let Day { why, planned, recorded, .. } = &day;
    let needs = &after::needed(&config, job, planned);

    if global.json {
        print_json(&Explanation {
            job: &job.name,
            date,
            why,
            needs,
            planned: planned.iter().map(|at| job.slot(*at).to_string()).collect(),
            recorded: recorded.iter().map(SlotView::from).collect(),
        })?;
    } else {
        let slots = match planned.len() {
            0 => "no slot".to_owned(),
            1 => "one slot".to_owned(),
            count => format!("{count} slots"),
        };
        say!("By its rule, {} has {slots} on {}.", job.name, date.format("%A %Y-%m-%d"));
        why.reasons.iter().for_each(|reason| say!("  {reason}"));
        needs.iter().for_each(|needed| say!("  {needed}"));
        show_slots(job, &day);
    }
    Ok(Exit::Done)
}

fn show_slots(job: &Job, Day { planned, recorded, outcomes: slots, .. }: &Day) {
    if slots.is_empty() {
        return;
    }
    let local = |at| job.zone().local(at).format("%H:%M").to_string();
    let rows = slots
        .iter()
        .take(SHOWN_SLOTS)
        .map(|(at, outcome)| [job.slot(*at).to_string(), local(*at), outcome.clone()]);
    say!("\n{}", table(["SLOT", "LOCAL", "OUTCOME"], rows));
    if slots.len() > SHOWN_SLOTS {
        say!("and {} more; --json lists them all", slots.len() - SHOWN_SLOTS);
    }
    if recorded.iter().any(|row| row.may_have_left() && !planned.contains(&row.slot.at)) {
        say!(
            "A slot that the rule does not give was sent by hand, or before the schedule or calendar changed."
        );
    }
}
