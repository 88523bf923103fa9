//! `relay explain`

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;
use shared::cli::{Exit, print_json, table};
use shared::say;
use shared::schedule::Entry;
use shared::time::Timestamp;

use super::Global;
use super::time::{Now, When};
use crate::config::Job;
use crate::engine::view::{self, SlotView};
use crate::ledger::{Ledger, SlotFilter};
use crate::tools::planner::{self, why::Why};
use relay_core::{JobState, SlotRow};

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
    /// The slots that the rule and calendar give the day as they are now.
    planned: Vec<String>,
    /// What the ledger has for the day.
    recorded: Vec<SlotView<'a>>,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let now = args.now.for_reading().now();
    let config = planner::load(&global.config, now).await?;
    let job = config.job(&args.job)?;
    let date = job.zone().date(args.date.start(job.zone()));
    let (why, planned) = (Why::of(&job.schedule, date), planned(job, date));

    let ledger = Ledger::open_to_read(&config.ledger)?;
    let (from, to) = around(job, date);
    let filter = SlotFilter {
        job: Some(&job.name),
        from: Some(from),
        to: Some(to),
        ..SlotFilter::default()
    };
    let recorded: Vec<SlotRow> =
        ledger.slots(&filter)?.into_iter().rev().filter(|row| row.date == date).collect();

    if global.json {
        print_json(&Explanation {
            job: &job.name,
            date,
            why: &why,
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
        show_slots(job, &planned, &recorded, &ledger.job_state(&job.name)?, now);
    }
    Ok(Exit::Done)
}

/// Wide enough for every slot of `date`, even those recorded under another `timezone`.
fn around(job: &Job, date: NaiveDate) -> (Timestamp, Timestamp) {
    let (start, margin) = (job.zone().start_of(date), chrono::Days::new(2));
    (start - margin, start + margin + chrono::Days::new(1))
}

fn planned(job: &Job, date: NaiveDate) -> Vec<Timestamp> {
    let (from, to) = around(job, date);
    let entries = job.schedule.entries(from, to);
    entries
        .filter(|entry| matches!(entry, Entry::Due(due) if due.date == date))
        .map(|entry| entry.at())
        .collect()
}

fn show_slots(
    job: &Job,
    planned: &[Timestamp],
    recorded: &[SlotRow],
    state: &JobState,
    now: Timestamp,
) {
    let expected = planned.iter().map(|at| (*at, unrecorded(*at, state, now).to_owned()));
    let known = recorded.iter().map(|row| (row.slot.at, view::outcome(row)));
    let slots: BTreeMap<Timestamp, String> = expected.chain(known).collect();
    if slots.is_empty() {
        return;
    }
    let rows = slots.iter().take(SHOWN_SLOTS).map(|(at, outcome)| {
        [
            job.slot(*at).to_string(),
            job.zone().local(*at).format("%H:%M").to_string(),
            outcome.clone(),
        ]
    });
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

/// Why the ledger has nothing for a slot.
fn unrecorded(at: Timestamp, state: &JobState, now: Timestamp) -> &'static str {
    match state.mark {
        _ if at > now && state.pause(at).is_some() => "still to come, inside a pause",
        _ if at > now => "still to come",
        Some(mark) if at <= mark => {
            "no record: it is older than this schedule, or than the ledger's memory"
        }
        _ => "no record: no pass has come since it was due",
    }
}
