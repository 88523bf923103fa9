//! `relay history`

use std::collections::{BTreeSet, HashMap};

use chrono::TimeDelta;
use shared::cli::{Exit, Stop, print_json, table};
use shared::say;
use shared::zone::Zone;

use super::Global;
use super::time::When;
use crate::config::Config;
use crate::engine::status::history::{self, Line};
use crate::engine::status::words;
use crate::ledger::{Ledger, SlotFilter};
use relay_core::Status;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Only this job; it may be one that is gone from the configuration
    job: Option<String>,
    /// Only slots with one of these statuses
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = shared::cli::one_of(Status::ALL))]
    status: Vec<Status>,
    /// Only slots in trouble: short for every such status
    #[arg(long)]
    trouble: bool,
    /// From this instant, or the start of this date in each job's zone
    #[arg(long, value_name = "T")]
    from: Option<When>,
    /// Up to this instant, or the end of this date
    #[arg(long, value_name = "T")]
    to: Option<When>,
    /// Show the newest N lines
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
}

pub(crate) async fn run(mut args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Config::load_usable(&global.config)?;
    let ledger = Ledger::open_to_read(&config.ledger)?;
    let recorded: BTreeSet<String> = ledger.job_states()?.into_keys().collect();
    if let Some(name) = args.job.as_ref().filter(|name| !recorded.contains(*name)) {
        config.job(name)?;
    }
    if args.trouble {
        args.status.extend(Status::all().filter(|status| status.is_trouble()));
    }
    let zones = Zones::of(&config);
    let filters = args.filters(&recorded, &zones)?;
    // One more than is shown tells whether there are more.
    let mut lines = history::read(&ledger, filters, args.limit.saturating_add(1))?;
    let is_cut = lines.len() > args.limit as usize;
    lines.truncate(args.limit as usize);

    if global.json {
        print_json(&lines)?;
    } else if lines.is_empty() {
        say!("The ledger has no such slots.");
    } else {
        let rows = lines.iter().map(|line| row(line, zones.of_job(line.job())));
        say!("{}", table(["WHEN", "JOB", "WHAT", "LATE", "NOTE"], rows));
    }
    if is_cut {
        tracing::info!("these are the newest {}; see more with --limit or --to", args.limit);
    }
    Ok(Exit::Done)
}

impl Args {
    /// One filter will do, unless a date means another span of time for each job.
    fn filters<'a>(
        &'a self,
        recorded: &'a BTreeSet<String>,
        zones: &Zones,
    ) -> Result<Vec<SlotFilter<'a>>, Stop> {
        let has_date = [self.from, self.to].iter().any(|when| matches!(when, Some(When::Date(_))));
        match &self.job {
            Some(job) => Ok(vec![self.filter(Some(job), zones.of_job(job))?]),
            None if has_date && zones.common.is_none() => {
                recorded.iter().map(|job| self.filter(Some(job), zones.of_job(job))).collect()
            }
            None => Ok(vec![self.filter(None, zones.fallback())?]),
        }
    }

    fn filter<'a>(&'a self, job: Option<&'a str>, zone: &Zone) -> Result<SlotFilter<'a>, Stop> {
        let (from, last) =
            (self.from.map(|when| when.start(zone)), self.to.map(|when| when.end(zone)));
        if from.zip(last).is_some_and(|(from, last)| from > last) {
            return Err(Stop::bad_input("--from is after --to; swap them"));
        }
        let to = last.map(|last| last + TimeDelta::seconds(1));
        Ok(SlotFilter { job, from, to, statuses: &self.status, limit: None })
    }
}

/// The zone in which each job's dates are read and its times shown.
struct Zones<'a> {
    by_job: HashMap<&'a str, &'a Zone>,
    /// The one that all jobs have, if they agree.
    common: Option<&'a Zone>,
}

impl<'a> Zones<'a> {
    fn of(config: &'a Config) -> Self {
        let by_job: HashMap<_, _> =
            config.jobs.iter().map(|job| (job.name.as_str(), job.zone())).collect();
        let first = by_job.values().next().copied();
        let common = first.filter(|first| by_job.values().all(|zone| zone == first));
        Self { by_job, common }
    }

    fn of_job(&self, job: &str) -> &Zone {
        self.by_job.get(job).copied().unwrap_or(self.fallback())
    }

    /// For a job that is broken or gone.
    fn fallback(&self) -> &Zone {
        static UTC: Zone = Zone::UTC;
        self.common.unwrap_or(&UTC)
    }
}

fn row(line: &Line, zone: &Zone) -> [String; 5] {
    let (what, late, note) = match line {
        Line::Slot(row) => {
            let note = format!("{} {}", row.note(), row.run().url.as_deref().unwrap_or_default());
            (words::status(row.status()), words::lateness(row), note.trim().to_owned())
        }
        Line::Steering(line) => {
            (format!("> {}", line.command), String::new(), history::steering_note(line))
        }
    };
    [zone.show(line.at()), line.job().to_owned(), what, late, note]
}
