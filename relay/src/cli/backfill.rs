//! `relay backfill`

use std::sync::Arc;
use std::time::Duration;

use chrono::NaiveDate;
use serde::Serialize;
use shared::cli::{Exit, Stop, print_json, table};
use shared::say;
use shared::schedule::Due;
use shared::slot::Slot;
use shared::time::Clock;

use super::Global;
use super::time::{Now, When};
use crate::config::{Config, Job};
use crate::engine::by_hand::{self, Known, Standing};
use crate::engine::pass::{Driver, Relay};
use crate::engine::view;
use crate::github::{Hub, Observer};
use crate::ledger::Ledger;
use relay_core::{SlotRow, Status};

/// Over a year of daily slots, and inside GitHub's 500 writes an hour.
const MAX_SLOTS: usize = 400;
/// GitHub asks for this between bulk writes.
const SPACING: Duration = Duration::from_secs(1);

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
    #[command(flatten)]
    now: Now,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Plan {
    Send,
    /// Under way, perhaps from a backfill that was interrupted. No later slot leaves before its end.
    Wait,
    Skip,
    NeedsRecovery,
}

#[derive(Serialize)]
struct Line {
    slot: Slot,
    date: NaiveDate,
    action: Plan,
    /// Where it stands in the ledger.
    status: Option<Status>,
    note: String,
}

impl Line {
    fn new(job: &Job, known: &Known) -> Self {
        let row = known.row.as_ref();
        let awaited = row.is_some_and(|row| {
            row.is_followed() && matches!(row.status(), Status::Sent | Status::Running)
        });
        let has_ended =
            row.is_some_and(|row| matches!(row.status(), Status::Failed | Status::Cancelled));
        let action = match known.standing {
            Standing::NeedsRecovery => Plan::NeedsRecovery,
            Standing::Succeeded => Plan::Skip,
            // A run that was killed leaves its claim open.
            Standing::UnderWay if has_ended => Plan::NeedsRecovery,
            Standing::UnderWay => Plan::Wait,
            _ if awaited => Plan::Wait,
            // Unfollowed, a 204 is all that will ever be known.
            Standing::Sendable if row.is_none_or(|row| row.status() != Status::Sent) => Plan::Send,
            _ => Plan::Skip,
        };
        Self {
            slot: job.slot(known.due.at),
            date: known.due.date,
            action,
            status: row.map(|row| row.status()),
            note: known.describe(),
        }
    }

    fn action(&self) -> &'static str {
        match self.action {
            Plan::Send => "send",
            Plan::Wait => "wait",
            Plan::Skip => "skip",
            Plan::NeedsRecovery => "needs recovery",
        }
    }
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let (job, clock) = (config.job(&args.job)?, args.now.for_writing(&config)?);
    let (from, to) = (args.from.start(job.zone()), args.to.end(job.zone()));
    if to < from {
        Err(Stop::bad_input("--to is before --from; swap them"))?;
    }
    let slots: Vec<Due> = by_hand::slots_in(job, from..=to.min(clock.now()))
        .take(MAX_SLOTS + 1)
        .collect::<Result<_, _>>()?;
    if slots.len() > MAX_SLOTS {
        Err(Stop::bad_input(format!(
            "this range has over {MAX_SLOTS} slots; backfill it in parts"
        )))?;
    }
    if slots.is_empty() {
        tracing::warn!("{} has no past slot in this range", job.name);
    }
    if job.follow.is_none() && slots.len() > 1 {
        tracing::warn!(
            "{} has no `follow`, so each slot is sent without waiting for the last: runs may overlap, or be turned away",
            job.name
        );
    }

    let (lines, exit) = match args.yes {
        true => {
            send_all(&Relay::open(Arc::clone(&config), clock, Driver::Command)?, job, slots, global)
                .await?
        }
        false => (list(&config, job, slots, clock).await?, Exit::Done),
    };
    if global.json {
        print_json(&lines)?;
    } else if !args.yes {
        let rows = lines.iter().map(|line| {
            [
                line.slot.to_string(),
                line.date.to_string(),
                line.action().to_owned(),
                line.note.clone(),
            ]
        });
        say!("{}", table(["SLOT", "DATE", "ACTION", "KNOWN"], rows));
        say!(
            "Nothing was sent. To send {} of these, add --yes.",
            lines.iter().filter(|line| line.action == Plan::Send).count()
        );
    }
    if lines.iter().any(|line| line.action == Plan::NeedsRecovery) {
        tracing::warn!(
            "a claimed slot cannot be sent again: run the workflow by hand with mode = recovery and that slot"
        );
    }
    Ok(exit)
}

async fn list(
    config: &Config,
    job: &Job,
    slots: Vec<Due>,
    clock: Clock,
) -> anyhow::Result<Vec<Line>> {
    let (ledger, hub) = (Ledger::open_to_read(&config.ledger)?, Hub::new(config, clock));
    let record = Observer::new(&hub, None).record(job).await;
    record.failure().inspect(|failure| tracing::warn!("cannot read the record: {}", failure.what));
    slots
        .into_iter()
        .map(|due| Ok(Line::new(job, &by_hand::look_up(&ledger, job, due, &record)?)))
        .collect()
}

/// Progress lives in the ledger, so the same command takes up where an interrupted one stopped.
async fn send_all(
    relay: &Relay,
    job: &Job,
    slots: Vec<Due>,
    global: &Global,
) -> anyhow::Result<(Vec<Line>, Exit)> {
    let Some(_only_one) = relay.ledger.files.try_lock_backfill(&job.name)? else {
        return Err(Stop::failed(format!(
            "another backfill of {} is running; wait for it",
            job.name
        ))
        .into());
    };
    let (count, mut lines, mut exit) = (slots.len(), Vec::new(), Exit::Done);
    for (number, due) in (1..).zip(slots) {
        let record = Observer::new(&relay.hub, Some(&relay.ledger)).record(job).await;
        if let Some(failure) = record.failure() {
            Err(Stop {
                exit: failure.cause.exit(),
                message: format!("cannot read the record: {}", failure.what),
            })?;
        }
        let known = by_hand::look_up(&relay.ledger, job, due, &record)?;
        let mut line = Line::new(job, &known);
        let stopped = match line.action {
            Plan::Send | Plan::Wait => see_through(relay, job, &known, &mut line).await?,
            Plan::NeedsRecovery | Plan::Skip => Exit::Done,
        };
        exit = exit.max(stopped).max(if line.action == Plan::NeedsRecovery {
            Exit::Failed
        } else {
            Exit::Done
        });
        let progress =
            format!("[{number}/{count}] {}  {}: {}", line.slot, line.action(), line.note);
        if global.json {
            tracing::info!("{progress}")
        } else {
            say!("{progress}")
        }
        lines.push(line);
        if stopped != Exit::Done {
            tracing::error!(
                "stopped, since later slots may build on this one; once it has ended or is mended, run the same command again"
            );
            break;
        }
    }
    Ok((lines, exit))
}

async fn see_through(
    relay: &Relay,
    job: &Job,
    known: &Known,
    line: &mut Line,
) -> anyhow::Result<Exit> {
    let mut exit = Exit::Done;
    if line.action == Plan::Send {
        exit = by_hand::send(relay, job, known, "backfill").await?;
        if job.follow.is_none() {
            tokio::time::sleep(SPACING).await;
        }
    }
    let slot = known
        .row
        .as_ref()
        .filter(|_| line.action == Plan::Wait)
        .map_or(&line.slot, |row| &row.slot);
    let row = by_hand::await_end(relay, job, slot).await?;
    let ended_well = |row: &SlotRow| {
        row.status() == Status::Succeeded || (row.status() == Status::Sent && !row.is_open())
    };
    // Of a run that another sender started, only the record knows.
    if let Some(row) = row.as_ref().filter(|row| line.action == Plan::Send || row.may_have_left()) {
        (line.status, line.note) = (Some(row.status()), view::outcome(row));
    }
    Ok(if row.as_ref().is_some_and(ended_well) { Exit::Done } else { exit.max(Exit::Failed) })
}
