//! Sending a test dispatch, or one real slot.

use chrono::{TimeDelta, Timelike};
use relay_core::alerts::likely_cause;
use relay_core::{Answer, Status};
use serde::Serialize;
use shared::cli::{Exit, Stop};
use shared::payload::Envelope;
use shared::slot::Slot;
use shared::time::Clock;
use shared::verdict::{State, Verdict};

use super::known::{Eligibility, KnownSlot};
use super::{Control, slots, wait};
use crate::config::{Guard, Job, Mode};
use crate::engine::view;
use crate::github::Clients;
use crate::ledger::Ledger;

/// What is asked of a real slot.
pub(crate) struct Request<'a> {
    /// Its id, instant or local date; `None` for the latest.
    pub(crate) slot: Option<&'a str>,
    /// Without this, the slot is only described.
    pub(crate) confirmed: bool,
    /// Send it although no claim would stop a second run.
    pub(crate) again: bool,
    pub(crate) wait: bool,
}

#[derive(Serialize)]
pub(crate) struct Outcome {
    pub(crate) slot: Slot,
    real: bool,
    /// Whether GitHub took a dispatch from this command.
    sent: bool,
    /// Of a real slot, before this command.
    #[serde(rename = "standing")]
    eligibility: Option<Eligibility>,
    /// With `--wait`, once it is known.
    outcome: Option<Status>,
    /// The run, or else the page that lists the job's runs.
    pub(crate) url: String,
    pub(crate) note: String,
    #[serde(skip)]
    pub(crate) exit: Exit,
}

impl Control<'_> {
    pub(crate) async fn send_test(&self, wait: bool) -> anyhow::Result<Outcome> {
        let Self { config, job, clock, .. } = *self;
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
        let envelope = Envelope { date: Some(job.zone().date(now)), ..slot.clone().into() };
        let clients = Clients::new(config, clock);
        self.log(&Ledger::open(&config.ledger)?, "send", format!("test {slot}"), now)?;
        let run = match clients.dispatch(job, &envelope, Mode::Test).await {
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
        let (run_id, url) =
            run.map_or((None, None), |run| (Some(run.workflow_run_id), run.html_url));
        let note = "sent as a test. A 204 alone never proves a run: see the page, or use --wait";
        let mut outcome = Outcome { sent: true, ..Outcome::new(job, slot, None, note.to_owned()) };
        outcome.url = url.unwrap_or(outcome.url);
        if wait {
            outcome.await_run(&clients, job, run_id, clock).await;
        }
        Ok(outcome)
    }

    pub(crate) async fn send_real(&self, request: Request<'_>) -> anyhow::Result<Outcome> {
        let Self { config, job, clock, .. } = *self;
        let ledger = Ledger::open_to_read(&config.ledger)?;
        let due = slots::choose(request.slot, job, &ledger, clock.now())?;
        let known = slots::look_up(&ledger, job, due, &self.record().await)?;
        let upstreams = self.upstreams(&Clients::new(config, clock), &ledger).await;
        let known = self.with_needs(known, &upstreams)?;
        let (slot, obstacle) = (job.slot(known.due.at), obstacle(&known, request.again));
        let seen = format!("due {}; {}", job.zone().show(slot.at), known.describe());
        let mut outcome = Outcome::new(job, slot.clone(), Some(known.eligibility), seen.clone());
        if !request.confirmed {
            let advice = obstacle.unwrap_or(match known.eligibility {
                Eligibility::Doubtful => {
                    "It may have run: look for its run first. To send it, add --yes."
                }
                _ => "To send it, add --yes.",
            });
            outcome.note = format!("{seen}. Nothing was sent. {advice}");
            return Ok(outcome);
        }
        if let Some(obstacle) = obstacle {
            Err(Stop::bad_input(format!("{slot} was not sent: {seen}. {obstacle}")))?;
        }

        let relay = self.relay()?;
        outcome.exit = self.dispatch(&relay, &known, "send").await?;
        outcome.sent = outcome.exit == Exit::Done;
        let (waits, followed) = (request.wait && outcome.sent, job.follow.is_some());
        let row = if waits && followed {
            wait::await_end(&relay, job, &slot).await?
        } else {
            relay.ledger.slot(&slot)?
        };
        let Some(row) = row else { return Ok(outcome) };
        outcome.note = view::outcome(&row);
        if waits && followed {
            outcome.conclude(row.status());
            outcome.url = row.run().url.clone().unwrap_or(outcome.url);
        } else if waits {
            outcome.await_run(&relay.clients, job, row.run().id, clock).await;
        }
        Ok(outcome)
    }
}

/// Why the slot must not be sent, and what to do instead.
fn obstacle(known: &KnownSlot, again: bool) -> Option<&'static str> {
    let claimed = known.is_guarded || known.verdict.is_some();
    match known.eligibility {
        Eligibility::Sendable | Eligibility::Doubtful => None,
        Eligibility::Skipped => Some("It is skipped: first undo that with `relay skip --undo`."),
        Eligibility::Blocked => Some("To send it without what it needs, add --yes --force."),
        Eligibility::Displaced => {
            Some("The runner would turn it away: it needs a batch of its own.")
        }
        Eligibility::TooOld => Some(
            "The runner would refuse it. If it has not run, run each task by hand with mode = recovery and its name as target.",
        ),
        Eligibility::UnderWay => {
            Some("It is under way: wait for it to end. If its run has died, use `relay recover`.")
        }
        Eligibility::NeedsRecovery | Eligibility::Succeeded if claimed => Some(
            "It is claimed, so a dispatch would be turned away: finish it with `relay recover`.",
        ),
        _ if again => None,
        _ => Some(
            "No claim would turn it away, so it could run twice. If that is what you want, add --yes --again.",
        ),
    }
}

impl Outcome {
    /// Of a slot that has not been sent. Only a real one has an `eligibility`.
    fn new(job: &Job, slot: Slot, eligibility: Option<Eligibility>, note: String) -> Self {
        let (real, url) = (eligibility.is_some(), job.runs_page());
        Self { slot, real, sent: false, eligibility, outcome: None, url, note, exit: Exit::Done }
    }

    async fn await_run(&mut self, clients: &Clients, job: &Job, run_id: Option<u64>, clock: Clock) {
        tracing::info!("GitHub took {}; waiting for its run", self.slot);
        let run = match wait::await_run(clients, job, &self.slot, run_id, || clock.now()).await {
            Ok(run) => run,
            Err(why) => {
                return self.note =
                    format!("sent, but its run cannot be read ({why}); look at this page");
            }
        };
        let verdict = run.as_ref().map(Verdict::of_run);
        let status = match verdict.as_ref().map(|verdict| verdict.state) {
            Some(State::Succeeded) => Status::Succeeded,
            Some(State::Failed) => Status::Failed,
            Some(State::Cancelled) => Status::Cancelled,
            Some(State::Running) => Status::Overdue,
            _ => Status::NeverStarted,
        };
        self.note = match (verdict, status) {
            (None, _) => {
                format!("no run has this slot in its name; try `relay doctor {}`", job.name)
            }
            (Some(verdict), Status::Failed) => format!("the run failed: {}", verdict.note),
            (Some(verdict), Status::NeverStarted) => verdict.note,
            (_, Status::Overdue) => "the run is still going".to_owned(),
            (_, Status::Cancelled) => "the run was cancelled".to_owned(),
            _ => "the run succeeded".to_owned(),
        };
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
