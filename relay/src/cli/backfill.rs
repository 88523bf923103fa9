//! `relay backfill`

use std::sync::Arc;

use relay_core::RedoRequest;
use shared::cli::{Exit, print_json, table};
use shared::say;
use shared::time::{Timestamp, iso, parse_instant};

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
    /// Run the slots that have succeeded a second time; needs the permission Actions: write
    #[arg(long)]
    redo: bool,
    /// Redo only this task and those that need it
    #[arg(long, value_name = "TASK", requires = "redo")]
    from_task: Option<String>,
    /// Also redo the slots that were redone at this instant or before; the list gives it
    #[arg(long, value_name = "T", requires = "redo", value_parser = parse_instant)]
    again: Option<Timestamp>,
    /// Why they are redone; it is kept in the history
    #[arg(long, requires = "redo")]
    reason: Option<String>,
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
    let (lines, exit) = if args.redo {
        let request = RedoRequest { from_task: args.from_task, again: args.again };
        let redo = control.plan_redo(args.from, args.to, request).await?;
        if !global.json {
            list_redo(&redo.lines, args.yes);
        }
        match args.yes {
            true => control.redo(&redo, args.reason.as_deref(), progress).await?,
            false => (redo.lines, Exit::Done),
        }
    } else if args.yes {
        control.backfill(args.from, args.to, progress).await?
    } else {
        let lines = control.plan_backfill(args.from, args.to).await?;
        if !global.json {
            list(&lines);
        }
        (lines, Exit::Done)
    };
    if global.json {
        print_json(&lines)?;
    }
    let unfinished = lines.iter().find(|line| line.action == Plan::NeedsRecovery);
    if let Some(Line { slot, .. }) = unfinished.filter(|_| !args.redo) {
        tracing::warn!("a claimed slot cannot be sent again: relay recover {} {slot}", slot.job);
    }
    if lines.iter().any(|line| line.action == Plan::Blocked) {
        tracing::warn!("a blocked slot is not sent: first repair what it needs, or add --force");
    }
    Ok(exit)
}

fn count(lines: &[Line], action: Plan) -> usize {
    lines.iter().filter(|line| line.action == action).count()
}

fn list(lines: &[Line]) {
    let rows = lines
        .iter()
        .map(|it| [it.slot.to_string(), it.date.to_string(), it.action().into(), it.note.clone()]);
    say!("{}", table(["SLOT", "DATE", "ACTION", "KNOWN"], rows));
    say!("Nothing was sent. To send {} of these, add --yes.", count(lines, Plan::Send));
}

fn list_redo(lines: &[Line], is_confirmed: bool) {
    let rows = lines.iter().map(|it| {
        let (slot, date) = (it.slot.to_string(), it.date.to_string());
        [slot, date, it.action().into(), it.tasks.join(", "), it.note.clone()]
    });
    say!("{}", table(["SLOT", "DATE", "ACTION", "TASKS", "KNOWN"], rows));
    if let Some(at) = lines.iter().filter_map(|line| line.redone_at).max() {
        say!("What has been redone is left out. To start over, add --again {}", iso(at));
    }
    match count(lines, Plan::Redo) {
        _ if is_confirmed => {}
        0 => say!("Nothing was sent, and there is nothing to redo."),
        count => say!("Nothing was sent. To run {count} of these a second time, add --yes."),
    }
}
