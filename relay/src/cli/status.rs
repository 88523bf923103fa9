//! `relay status`

use shared::cli::{Exit, print_json, table};
use shared::say;
use shared::text::sanitize;
use shared::time::{Timestamp, iso};

use super::Global;
use super::time::Now;
use crate::config::Config;
use crate::engine::status::{Contents, JobReport, Report, words};
use crate::ledger::Ledger;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Only this job, and what concerns the relay as a whole
    job: Option<String>,
    #[command(flatten)]
    now: Now,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Config::load_usable(&global.config)?;
    let contents = Contents::read(&Ledger::open_to_read(&config.ledger)?, &config)?;
    let mut report = Report::new(&config, &contents, args.now.for_reading().now());
    if let Some(name) = &args.job {
        if !config.broken_jobs.contains(name) {
            config.job(name)?;
        }
        report.narrow_to(name);
    }
    if global.json {
        print_json(&report)?;
    } else {
        print(&report);
    }
    Ok(report.exit())
}

fn print(report: &Report) {
    if !report.jobs.is_empty() {
        let header = ["JOB", "STATE", "LAST SLOT", "OUTCOME", "LATE", "NEXT SLOT"];
        say!("{}\n", table(header, report.jobs.iter().map(row)));
    }
    say!("{}. {}", report.headline(), report.summary());
    for concern in &report.concerns {
        let about = sanitize(concern.job.unwrap_or("relay"));
        say!("\n{about}: {}\n  {}", concern.message, concern.hint);
    }
    for job in &report.jobs {
        if let Some(pause) = job.pause {
            say!("\n{}: paused {}", job.name, words::pause(pause, |at| show(job, at)));
        }
    }
}

fn row(job: &JobReport) -> [String; 6] {
    let cells = [
        Some(sanitize(job.name)),
        Some(words::state(job.state).to_owned()),
        job.last.map(|row| show(job, row.slot.at)),
        job.last.map(|row| words::status(row.status())),
        job.last.map(words::lateness),
        job.next.map(|at| show(job, at)),
    ];
    cells.map(|cell| cell.filter(|text| !text.is_empty()).unwrap_or_else(|| "-".to_owned()))
}

fn show(job: &JobReport, at: Timestamp) -> String {
    job.job.map_or_else(|| iso(at), |job| job.zone().show(at))
}
