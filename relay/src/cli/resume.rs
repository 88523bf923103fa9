//! `relay resume`

use chrono::TimeDelta;
use shared::cli::{Exit, print_json};
use shared::say;
use shared::time::Timestamp;

use super::Global;
use super::time::Now;
use crate::config::{Config, Job};
use crate::ledger::{Ledger, SlotFilter, Steering};
use relay_core::JobState;

/// A slot older than this cannot share its date with one that is still to come.
const SAME_DATE: TimeDelta = TimeDelta::days(2);

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    job: String,
    /// Also undo a clock that ran ahead: slots past now fall due again, unless they were sent
    #[arg(long)]
    rewind: bool,
    #[command(flatten)]
    now: Now,
}

pub(crate) fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Config::load_usable(&global.config)?;
    let (job, now) = (config.job(&args.job)?, args.now.for_writing(&config)?.now());
    let ledger = Ledger::open(&config.ledger)?;
    let note = ledger.write(|| {
        let mut state = ledger.job_state(&job.name)?;
        let mut notes =
            vec![if state.end_pause(now) { "resumed" } else { "was not paused" }.to_owned()];
        if args.rewind {
            notes.push(rewind(&ledger, job, &mut state, now)?);
        }
        let note = notes.join("; ");
        ledger.put_job_state(&job.name, &state)?;
        ledger.put_steering(&Steering::new("resume", &job.name, &note, now))?;
        Ok(note)
    })?;
    let next = job.schedule.after(now).next().and_then(Result::ok).map(|due| job.slot(due.at));
    if global.json {
        print_json(
            &serde_json::json!({ "job": job.name, "paused": false, "note": note, "next": next }),
        )?;
    } else {
        say!("{}: {note}.", job.name);
        next.inspect(|slot| say!("The next slot is {slot} ({}).", job.zone().show(slot.at)));
    }
    Ok(Exit::Done)
}

fn rewind(
    ledger: &Ledger,
    job: &Job,
    state: &mut JobState,
    now: Timestamp,
) -> anyhow::Result<String> {
    let rows = ledger.slots(&SlotFilter {
        job: Some(&job.name),
        from: Some(now - SAME_DATE),
        ..SlotFilter::default()
    })?;
    let (ahead, past): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.slot.at > now);
    let (sent, unsent): (Vec<_>, Vec<_>) = ahead.into_iter().partition(|row| row.may_have_left());
    unsent.iter().try_for_each(|row| ledger.forget_slot(&row.slot))?;
    let taken = past.iter().find(|row| row.is_taken());
    state.rewind(now, sent.iter().map(|row| row.slot.at), taken);
    let kept: String = sent
        .iter()
        .rev()
        .map(|row| format!("; {} was sent ahead and is not sent again", row.slot))
        .collect();
    Ok(format!("rewound to now{kept}"))
}
