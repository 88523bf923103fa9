//! `relay plan`

use chrono::{Datelike, NaiveDate};
use serde::Serialize;
use shared::cli::{Exit, Stop, print, print_json, table};
use shared::say;
use shared::schedule::Due;
use shared::time::{Clock, iso};

use super::global::Global;
use crate::config::Job;
pub(super) use crate::tools::planner::slots::Args;
use crate::tools::planner::{self, ics, months};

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
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    if global.json && (args.calendar || args.ics) {
        Err(Stop::bad_input(
            "--json is for the list of slots; leave it out with --calendar or --ics",
        ))?;
    }
    let now = Clock::System.now();
    let config = planner::load(&global.config, now).await?;
    let jobs = config.select(args.job.as_deref())?;
    if args.calendar {
        for job in jobs {
            say!("{}: {} in {}\n", job.name, job.schedule.rule().describe(), job.zone());
            say!("{}", args.draw(job, now));
        }
        say!("{}", months::LEGEND);
        return Ok(Exit::Done);
    }
    let slots = args.slots(jobs, now)?;
    if args.ics {
        print(ics::write(&slots, now));
    } else if global.json {
        print_json(&slots.iter().map(planned).collect::<Vec<_>>())?;
    } else {
        say!("{}", table(["SLOT", "LOCAL TIME", "DAY", "NOTE"], slots.iter().map(row)));
        args.estimated_days_off(&slots, now).iter().for_each(|note| say!("{note}"));
    }
    Ok(Exit::Done)
}

fn planned<'a>((job, due): &(&'a Job, Due)) -> Planned<'a> {
    Planned {
        job: &job.name,
        slot: job.slot(due.at).to_string(),
        at: iso(due.at),
        local: job.zone().local(due.at).to_rfc3339(),
        date: due.date,
        estimated: due.estimated,
    }
}

fn row(slot: &(&Job, Due)) -> [String; 4] {
    let ((job, due), planned) = (slot, planned(slot));
    let anchors = [due.first_anchor, due.last_anchor].map(|at| job.zone().date(at));
    let own = job.schedule.occurrences(due.at).map(|it| [it.first.date(), it.last.date()]);
    let [first, last] = own.unwrap_or(anchors);
    let moved = (!(first..=last).contains(&due.date)).then(|| format!("moved from {first}"));
    let notes: Vec<String> =
        moved.into_iter().chain(due.estimated.then(|| "estimated".to_owned())).collect();
    [planned.slot, planned.local, due.date.weekday().to_string(), notes.join(", ")]
}
