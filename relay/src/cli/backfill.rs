//! `relay backfill`

use std::sync::Arc;

use shared::cli::{Exit, print_json, table};
use shared::say;

use super::global::Global;
use super::time::Now;
use crate::config::Config;
use crate::engine::When;
use crate::engine::control::Control;
use crate::engine::control::backfill::{Line, Plan};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    job: String,
    /// The first local date, or instant
    #[arg(long, value_name = "T")]
    from: When,
    /// The last local date, or instant; slots that are not yet due are left out
    #[arg(long, value_name = "T")]
    to: When,
    /// Send them; without this they are only listed
    #[arg(long)]
    yes: bool,
    /// Also send those that wait for slots of the jobs in `after`
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    now: Now,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let control = Control { force: args.force, ..args.now.control(&config, &args.job)? };
    let progress = |number, count, line: &Line| {
        let text = format!("[{number}/{count}] {}  {}: {}", line.slot, line.action(), line.note);
        if global.json { tracing::info!("{text}") } else { say!("{text}") }
    };
    let (lines, exit) = match args.yes {
        true => control.backfill(args.from, args.to, progress).await?,
        false => (control.plan_backfill(args.from, args.to).await?, Exit::Done),
    };
    if global.json {
        print_json(&lines)?;
    } else if !args.yes {
        let rows = lines.iter().map(|it| {
            [it.slot.to_string(), it.date.to_string(), it.action().into(), it.note.clone()]
        });
        say!("{}", table(["SLOT", "DATE", "ACTION", "KNOWN"], rows));
        let count = lines.iter().filter(|line| line.action == Plan::Send).count();
        say!("Nothing was sent. To send {count} of these, add --yes.");
    }
    if lines.iter().any(|line| line.action == Plan::NeedsRecovery) {
        tracing::warn!("a claimed slot cannot be sent again: finish it with `relay recover`");
    }
    if lines.iter().any(|line| line.action == Plan::Blocked) {
        tracing::warn!("a blocked slot is not sent: first repair what it needs, or add --force");
    }
    Ok(exit)
}
