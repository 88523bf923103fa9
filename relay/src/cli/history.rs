//! `relay history`

use relay_core::Status;
use shared::cli::{Exit, print_json, table};
use shared::say;
use shared::text::Language;
use shared::zone::Zone;

use super::global::Global;
use crate::config::Config;
use crate::engine::When;
use crate::engine::status::history::{self, Line, Query, Zones};
use crate::engine::status::words;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A job, or a glob in quotes, such as 'acme.billing-*'. It also finds jobs that are gone from the configuration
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
    /// Taken as by the other commands. The history is the same at any time
    #[arg(long, value_name = "T", value_parser = shared::time::parse_instant)]
    now: Option<shared::time::Timestamp>,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Config::load_usable(&global.config)?;
    let Args { job, mut status, trouble, from, to, limit, now: _ } = args;
    if trouble {
        status.extend(Status::all().filter(|status| status.is_trouble()));
    }
    let (lines, is_cut) = Query { job, status, from, to, limit }.run(&config)?;
    if global.json {
        print_json(&lines)?;
    } else if lines.is_empty() {
        say!("The ledger has no such slots.");
    } else {
        let zones = Zones::of(&config);
        let rows = lines.iter().map(|line| row(line, zones.of_job(line.job())));
        say!("{}", table(["WHEN", "JOB", "WHAT", "LATE", "NOTE"], rows));
    }
    if is_cut {
        tracing::info!("these are the newest {limit}; see more with --limit or --to");
    }
    Ok(Exit::Done)
}

fn row(line: &Line, zone: &Zone) -> [String; 5] {
    let (what, late, note) = match line {
        Line::Slot(row) => {
            let note = format!("{} {}", row.note(), row.run().url.as_deref().unwrap_or_default());
            (
                words::status(row.status(), Language::En),
                words::lateness(row),
                note.trim().to_owned(),
            )
        }
        Line::Steering(line) => {
            (format!("> {}", line.command), String::new(), history::steering_note(line))
        }
    };
    [zone.show(line.at()), line.job().to_owned(), what, late, note]
}
