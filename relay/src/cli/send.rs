//! `relay send`

use std::sync::Arc;

use chrono::{TimeDelta, Timelike};
use serde::Serialize;
use shared::cli::{Exit, Stop, print_json};
use shared::payload::Envelope;
use shared::say;
use shared::schedule::Due;
use shared::slot::Slot;
use shared::time::{Clock, Timestamp};

use super::Global;
use super::time::{Now, When};
use crate::config::{Config, Guard, Job, MAX_EARLY, Mode};
use crate::engine::by_hand::{self, Known, Standing};
use crate::engine::pass::{Driver, Relay};
use crate::engine::view;
use crate::github::{Hub, Observer};
use crate::ledger::{Ledger, Steering};
use relay_core::alerts::likely_cause;
use relay_core::{Answer, RunState, Status};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    job: String,
    /// Show the latest real slot and what is known of it, instead of sending a test
    #[arg(long)]
    real: bool,
    /// Another slot than the latest: its id, its instant or its local date
    #[arg(long, value_name = "S", requires = "real")]
    slot: Option<String>,
    /// Send the real slot
    #[arg(long, requires = "real")]
    yes: bool,
    /// Send it although it has gone out before and no claim would turn it away
    #[arg(long, requires = "yes")]
    again: bool,
    /// Wait for the run, and print its link and outcome
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    now: Now,
}

#[derive(Serialize)]
struct Outcome {
    slot: Slot,
    real: bool,
    /// Whether GitHub took a dispatch from this command.
    sent: bool,
    /// Of a real slot, before this command.
    standing: Option<Standing>,
    /// With `--wait`, once it is known.
    outcome: Option<Status>,
    /// The run, or else the page that lists the job's runs.
    url: String,
    note: String,
    #[serde(skip)]
    exit: Exit,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let (job, clock) = (config.job(&args.job)?, args.now.for_writing(&config)?);
    let outcome = if args.real {
        real(&args, &config, job, clock).await?
    } else {
        test(&args, &config, job, clock).await?
    };
    if global.json {
        print_json(&outcome)?;
    } else {
        say!("{}  {}", outcome.slot, outcome.note);
        if !outcome.note.contains(&outcome.url) {
            say!("{}", outcome.url);
        }
    }
    Ok(outcome.exit)
}

async fn test(args: &Args, config: &Config, job: &Job, clock: Clock) -> anyhow::Result<Outcome> {
    let name = &job.name;
    if job.guard == Guard::None {
        Err(Stop::bad_input(format!(
            "{name} has guard = \"none\", so a test dispatch would be a real run; once the workflow uses `runner`, \
             set guard = \"claim\" or \"derive\", or send a real slot with `relay send {name} --real`"
        )))?;
    }
    let now = clock.now();
    // Real slots fall on whole minutes, so this id is never one of theirs.
    let slot = job.slot(if now.second() == 0 { now + TimeDelta::seconds(1) } else { now });
    let envelope = Envelope {
        slot: slot.clone(),
        date: Some(job.zone().date(now)),
        next: None,
        attempt: Some(1),
    };
    let hub = Hub::new(config, clock);
    Ledger::open(&config.ledger)?.put_steering(&Steering::new(
        "send",
        name,
        format!("test {slot}"),
        now,
    ))?;
    let run = match hub.dispatch(job, &envelope, Mode::Test).await {
        Answer::Accepted(run) => run,
        Answer::Failed(failure) => {
            let message = format!(
                "the test dispatch failed: {}\n{}",
                failure.what,
                likely_cause(job, failure.cause).en
            );
            return Err(Stop { exit: failure.cause.exit(), message }.into());
        }
    };
    let (run_id, url) = run.map_or((None, None), |run| (Some(run.workflow_run_id), run.html_url));
    let note =
        "sent as a test. A 204 alone never proves a run: see the page, or use --wait".to_owned();
    let url = url.unwrap_or_else(|| job.runs_page());
    let mut outcome = Outcome {
        slot,
        real: false,
        sent: true,
        standing: None,
        outcome: None,
        url,
        note,
        exit: Exit::Done,
    };
    if args.wait {
        outcome.await_run(&hub, job, run_id, clock).await;
    }
    Ok(outcome)
}

async fn real(
    args: &Args,
    config: &Arc<Config>,
    job: &Job,
    clock: Clock,
) -> anyhow::Result<Outcome> {
    let ledger = Ledger::open_to_read(&config.ledger)?;
    let due = choose(args.slot.as_deref(), job, &ledger, clock.now())?;
    let record = Observer::new(&Hub::new(config, clock), None).record(job).await;
    record.failure().inspect(|failure| tracing::warn!("cannot read the record: {}", failure.what));
    let known = by_hand::look_up(&ledger, job, due, &record)?;
    let (slot, obstacle) = (job.slot(known.due.at), obstacle(job, &known, args.again));
    let seen = format!("due {}; {}", job.zone().show(slot.at), known.describe());
    let mut outcome = Outcome {
        slot: slot.clone(),
        real: true,
        sent: false,
        standing: Some(known.standing),
        outcome: None,
        url: job.runs_page(),
        note: seen.clone(),
        exit: Exit::Done,
    };
    if !args.yes {
        let advice = obstacle.unwrap_or(match known.standing {
            Standing::Doubtful => "It may have run: look for its run first. To send it, add --yes.",
            _ => "To send it, add --yes.",
        });
        outcome.note = format!("{seen}. Nothing was sent. {advice}");
        return Ok(outcome);
    }
    if let Some(obstacle) = obstacle {
        Err(Stop::bad_input(format!("{slot} was not sent: {seen}. {obstacle}")))?;
    }

    let relay = Relay::open(Arc::clone(config), clock, Driver::Command)?;
    outcome.exit = by_hand::send(&relay, job, &known, "send").await?;
    outcome.sent = outcome.exit == Exit::Done;
    let (waits, followed) = (args.wait && outcome.sent, job.follow.is_some());
    let row = if waits && followed {
        by_hand::await_end(&relay, job, &slot).await?
    } else {
        relay.ledger.slot(&slot)?
    };
    let Some(row) = row else { return Ok(outcome) };
    outcome.note = view::outcome(&row);
    if waits && followed {
        outcome.conclude(row.status());
        outcome.url = row.run().url.clone().unwrap_or(outcome.url);
    } else if waits {
        outcome.await_run(&relay.hub, job, row.run().id, clock).await;
    }
    Ok(outcome)
}

/// Why the slot must not be sent, and what to do instead.
fn obstacle(job: &Job, known: &Known, again: bool) -> Option<&'static str> {
    let claimed = job.guard == Guard::Claim || known.fate.is_some();
    match known.standing {
        Standing::Sendable | Standing::Doubtful => None,
        Standing::UnderWay => {
            Some("It is under way: wait for it to end. If its run has died, use mode = recovery.")
        }
        Standing::NeedsRecovery | Standing::Succeeded if claimed => Some(
            "It is claimed, so a dispatch would be turned away: run the workflow by hand with mode = recovery.",
        ),
        _ if again => None,
        _ => Some(
            "No claim would turn it away, so it could run twice. If that is what you want, add --yes --again.",
        ),
    }
}

fn choose(named: Option<&str>, job: &Job, ledger: &Ledger, now: Timestamp) -> anyhow::Result<Due> {
    let name = &job.name;
    let Some(named) = named else {
        let latest = job
            .schedule
            .until(now)
            .next()
            .ok_or_else(|| Stop::bad_input(format!("{name} has had no slot yet")))?;
        return Ok(latest.map_err(Stop::bad_input)?);
    };
    let refuse = |why: String| Stop::bad_input(format!("--slot: {why}"));
    let when =
        match named.contains('@').then(|| named.parse::<Slot>()).transpose().map_err(refuse)? {
            Some(slot) if slot.job != *name => {
                Err(refuse(format!("{slot} is not a slot of {name}")))?
            }
            Some(slot) => When::Instant(slot.at),
            None => named.parse().map_err(refuse)?,
        };
    let (start, end) = (when.start(job.zone()), when.end(job.zone()));
    let mut found = match ledger.slot(&job.slot(start))?.filter(|_| start == end) {
        Some(row) => vec![by_hand::due_of(&row)],
        None => by_hand::slots_in(job, start..=end).take(2).collect::<Result<_, _>>()?,
    };
    match (found.pop(), found.pop()) {
        (Some(due), None) if due.at <= now + MAX_EARLY => Ok(due),
        (Some(due), None) => Err(refuse(format!("{} is not due yet", job.slot(due.at))))?,
        (Some(_), Some(_)) => Err(refuse(format!(
            "{name} has several slots that day; give one's id, from `relay history {name}`"
        )))?,
        (None, _) => Err(refuse(format!(
            "{name} has no slot then; see `relay explain {name} {}`",
            job.zone().date(start)
        )))?,
    }
}

impl Outcome {
    async fn await_run(&mut self, hub: &Hub, job: &Job, run_id: Option<u64>, clock: Clock) {
        tracing::info!("GitHub took {}; waiting for its run", self.slot);
        let run = match by_hand::await_run(hub, job, &self.slot, run_id, || clock.now()).await {
            Ok(run) => run,
            Err(why) => {
                return self.note =
                    format!("sent, but its run cannot be read ({why}); look at this page");
            }
        };
        let (status, note) = match run.as_ref().map(|run| &run.state) {
            None => (
                Status::NeverStarted,
                format!("no run has this slot in its name; try `relay doctor {}`", job.name),
            ),
            Some(RunState::Queued) => (Status::NeverStarted, "the run is still queued".to_owned()),
            Some(RunState::InProgress) => (Status::Overdue, "the run is still going".to_owned()),
            Some(RunState::Succeeded) => (Status::Succeeded, "the run succeeded".to_owned()),
            Some(RunState::Cancelled) => (Status::Cancelled, "the run was cancelled".to_owned()),
            Some(RunState::Failed(conclusion)) => {
                (Status::Failed, format!("the run failed: it concluded `{conclusion}`"))
            }
        };
        self.note = note;
        self.conclude(status);
        if let Some(run) = run {
            self.url = run.url;
        }
    }

    fn conclude(&mut self, status: Status) {
        self.outcome = Some(status);
        self.exit = if status == Status::Succeeded { Exit::Done } else { Exit::Failed };
    }
}
