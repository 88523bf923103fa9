//! `relay plan`

use chrono::NaiveDate;
use serde::Serialize;
use shared::cli::{Exit, Stop, print_json, table};
use shared::say;
use shared::time::{Clock, iso};

use super::Global;
use super::time::When;
use crate::config::Config;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The default is every job
    job: Option<String>,
    /// List the slots strictly after this instant, or from this local date [default: now]
    #[arg(long, value_name = "T")]
    from: Option<When>,
    /// How many slots of each job
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    count: u32,
}

#[derive(Serialize)]
struct Planned {
    job: String,
    slot: String,
    at: String,
    local: String,
    date: NaiveDate,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let (config, now) = (Config::load(&global.config)?, Clock::System.now());
    let mut slots = Vec::new();
    for job in config.select(args.job.as_deref())? {
        let from = args.from.map_or(now, |from| from.start(job.zone()));
        for due in job.schedule.after(from).take(args.count as usize) {
            let due = due.map_err(Stop::bad_input)?;
            let local = job.zone().local(due.at).to_rfc3339();
            let slot = job.slot(due.at).to_string();
            slots.push(Planned {
                job: job.name.clone(),
                slot,
                at: iso(due.at),
                local,
                date: due.date,
            });
        }
    }
    slots.sort_by(|a, b| a.at.cmp(&b.at));
    if global.json {
        print_json(&slots)?;
    } else {
        say!(
            "{}",
            table(["SLOT", "LOCAL TIME"], slots.into_iter().map(|slot| [slot.slot, slot.local]))
        );
    }
    Ok(Exit::Done)
}
