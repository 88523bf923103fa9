//! `relay pause`

use shared::cli::{Exit, Stop, print_json};
use shared::say;
use shared::text::sanitize;
use shared::time::Span;

use super::Global;
use super::time::{Now, When};
use crate::config::{Config, Guard};
use crate::ledger::{Ledger, Steering};
use relay_core::Pause;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    job: String,
    /// Resume by itself at this instant, at the start of this local date, or after a time such as 3d
    #[arg(long, value_name = "T", value_parser = parse_until)]
    until: Option<Until>,
    /// Why; it is noted on each paused slot
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    now: Now,
}

#[derive(Clone, Copy, Debug)]
enum Until {
    At(When),
    After(Span),
}

fn parse_until(text: &str) -> Result<Until, String> {
    let at = || text.parse().map(Until::At).map_err(|why| format!("{why}, nor a length (3d, 12h)"));
    text.parse().map(Until::After).or_else(|_| at())
}

pub(crate) fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Config::load_usable(&global.config)?;
    let (job, now) = (config.job(&args.job)?, args.now.for_writing(&config)?.now());
    let until = args.until.map(|until| match until {
        Until::At(when) => when.start(job.zone()),
        Until::After(span) => now + span.0,
    });
    if let Some(until) = until.filter(|until| *until <= now) {
        Err(Stop::bad_input(format!(
            "--until: {} is past; give a time to come",
            job.zone().show(until)
        )))?;
    }
    let pause = Pause { since: now, until, reason: args.reason.as_deref().map(sanitize) };
    let extent = until.map_or_else(
        || "until it is resumed".to_owned(),
        |until| format!("until {}", job.zone().show(until)),
    );
    let note =
        pause.reason.iter().fold(extent.clone(), |extent, reason| format!("{extent}: {reason}"));

    let ledger = Ledger::open(&config.ledger)?;
    ledger.write(|| {
        let mut state = ledger.job_state(&job.name)?;
        state.start_pause(pause.clone());
        ledger.put_job_state(&job.name, &state)?;
        Ok(ledger.put_steering(&Steering::new("pause", &job.name, note, now))?)
    })?;

    if global.json {
        print_json(
            &serde_json::json!({ "job": job.name, "paused": true, "until": until, "reason": pause.reason }),
        )?;
        return Ok(Exit::Done);
    }
    say!("{} is paused {extent}. Its slots are recorded, and are not sent later.", job.name);
    say!(
        "The runner does not know of the pause: its switch goes overdue after the next slot, so `runner health` \
         and any heartbeat will alert."
    );
    if job.guard == Guard::Claim {
        say!("Another relay, or a `schedule` in the workflow, would still start the batch.");
    }
    Ok(Exit::Done)
}
