//! `relay plan`

use chrono::{Datelike, NaiveDate};
use serde::Serialize;
use shared::cli::{Exit, Stop, print, print_json, table};
use shared::say;
use shared::schedule::Due;
use shared::time::{Clock, iso};

use super::global::Global;
use super::time::Now;
use crate::config::Job;
use crate::ledger::Ledger;
use crate::tools::planner::{self, ics, months, slots};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    #[command(flatten)]
    slots: slots::Args,
    #[command(flatten)]
    now: Now,
}

#[derive(Serialize)]
struct Planned<'a> {
    job: &'a str,
    slot: String,
    at: String,
    local: String,
    date: NaiveDate,
    /// Present where a holiday with an estimated date could change the slot.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    estimated: bool,
    /// Present where a person has skipped it: why, and who.
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<String>,
}

pub(crate) async fn run(Args { slots: args, now }: Args, global: &Global) -> anyhow::Result<Exit> {
    if global.json && (args.calendar || args.ics) {
        Err(Stop::bad_input(
            "--json is for the list of slots; leave it out with --calendar or --ics",
        ))?;
    }
    let config = planner::load(&global.config, Clock::System.now()).await?;
    let (jobs, now) = (&config.select(args.job.as_deref())?, now.for_reading().now());
    if args.calendar {
        for job in jobs {
            say!("{}: {} in {}\n", job.name, job.schedule.rule().describe(), job.zone());
            say!("{}", args.draw(job, now));
        }
        say!("{}", months::LEGEND);
        return Ok(Exit::Done);
    }
    let states = Ledger::open_to_read(&config.ledger).and_then(|it| Ok(it.job_states()?));
    let states = states.inspect_err(|why| tracing::warn!("skips are not shown: {why:#}"));
    let states = states.unwrap_or_default();
    let skip =
        |(job, due): &(&Job, Due)| Some(states.get(&job.name)?.skips.covering(due.at)?.note());
    let mut slots = args.slots(jobs, now)?;
    if args.ics {
        slots.retain(|slot| skip(slot).is_none());
        print(ics::write(&slots, now));
    } else if global.json {
        print_json(&slots.iter().map(|slot| planned(slot, skip(slot))).collect::<Vec<_>>())?;
    } else {
        say!(
            "{}",
            table(
                ["SLOT", "LOCAL TIME", "DAY", "NOTE"],
                slots.iter().map(|slot| row(slot, skip(slot)))
            )
        );
        args.estimated_days_off(&slots, now).iter().for_each(|note| say!("{note}"));
    }
    Ok(Exit::Done)
}

fn planned<'a>((job, due): &(&'a Job, Due), skipped: Option<String>) -> Planned<'a> {
    Planned {
        job: &job.name,
        slot: job.slot(due.at).to_string(),
        at: iso(due.at),
        local: job.zone().local(due.at).to_rfc3339(),
        date: due.date,
        estimated: due.estimated,
        skipped,
    }
}

fn row(slot: &(&Job, Due), skipped: Option<String>) -> [String; 4] {
    let ((job, due), planned) = (slot, planned(slot, None));
    let skipped = skipped.map(|note| format!("skipped: {note}"));
    let anchors = [due.first_anchor, due.last_anchor].map(|at| job.zone().date(at));
    let own = job.schedule.occurrences(due.at).map(|it| [it.first.date(), it.last.date()]);
    let [first, last] = own.unwrap_or(anchors);
    let moved = (!(first..=last).contains(&due.date)).then(|| format!("moved from {first}"));
    let notes: Vec<String> = moved
        .into_iter()
        .chain(due.estimated.then(|| "estimated".to_owned()))
        .chain(skipped)
        .collect();
    [planned.slot, planned.local, due.date.weekday().to_string(), notes.join(", ")]
}
