//! Finishing a slot, whatever is wrong with it: first a plan, then its performance.

use std::hash::{DefaultHasher, Hash, Hasher};

use chrono::NaiveDate;
use relay_core::{Event, Method, Needs, Obstacle, Order, Plan, Purpose, SlotRow, Stage, Status};
use serde::Serialize;
use shared::batch::ALL_FAILED;
use shared::cli::{Exit, Stop};
use shared::slot::{Slot, check_name};
use shared::text::{Text, sanitize};

use super::look::{Look, unread};
use super::needs::goes_without;
use super::{Control, slots, wait};
use crate::config::Job;
use crate::engine::{Relay, view};
use crate::github::{Clients, credential};

/// What `recover` would do. These JSON fields are public.
#[derive(Serialize)]
pub(crate) struct Recovery {
    pub(crate) slot: Slot,
    pub(crate) date: NaiveDate,
    /// `None` if the slot has left no trace.
    pub(crate) status: Option<Status>,
    /// Exactly one of these two is set.
    pub(crate) plan: Option<Plan>,
    pub(crate) obstacle: Option<Obstacle>,
    /// What it lacks of the jobs in `after`.
    #[serde(serialize_with = "view::needs")]
    pub(crate) waits_for: Needs,
    /// Differs once anything has been asked for the slot, or has run.
    #[serde(skip)]
    pub(crate) stamp: String,
}

impl Recovery {
    /// What would run, or why nothing can.
    pub(crate) fn describe(&self, job: &Job) -> Text {
        let obstacle = self.obstacle.as_ref().map(|it| it.describe(job, &self.slot));
        let plan = |it: &Plan| Text::join([&it.describe(), &goes_without(&self.waits_for)], "\n");
        obstacle.or_else(|| self.plan.as_ref().map(plan)).unwrap_or_default()
    }
}

pub(crate) struct Request<'a> {
    /// A local date, a slot id or an instant.
    pub(crate) date: &'a str,
    pub(crate) task: Option<&'a str>,
    pub(crate) reason: Option<&'a str>,
    /// The [`Recovery::stamp`] of the plan that the person has agreed to.
    pub(crate) stamp: &'a str,
}

/// These JSON fields are public.
#[derive(Serialize)]
pub(crate) struct Outcome {
    #[serde(flatten)]
    pub(crate) recovery: Recovery,
    /// Whether GitHub took a request from this command.
    pub(crate) sent: bool,
    /// How the slot stands after a wait.
    pub(crate) outcome: Option<Status>,
    /// The run, or else the page that lists the job's runs.
    pub(crate) url: String,
    pub(crate) note: String,
    #[serde(skip)]
    pub(crate) exit: Exit,
}

impl Outcome {
    /// Of a plan that is only shown.
    pub(crate) fn unsent(job: &Job, recovery: Recovery) -> Self {
        let (url, note) = (job.runs_page(), recovery.describe(job).en);
        Self { recovery, sent: false, outcome: None, url, note, exit: Exit::Done }
    }
}

impl Control<'_> {
    /// Writes nothing.
    pub(crate) async fn plan_recovery(
        &self,
        date: &str,
        task: Option<&str>,
    ) -> anyhow::Result<Recovery> {
        let clients = Clients::new(self.config, self.clock);
        let look = self.look(&clients, Some(date)).await?;
        self.plan_repair(&clients, &look, task).await
    }

    /// Does what was planned, unless the slot has changed since. An obstacle comes back as an
    /// outcome with nothing sent.
    pub(crate) async fn recover(&self, request: Request<'_>) -> anyhow::Result<Outcome> {
        let (job, relay) = (self.job, self.relay()?);
        let look = self.look(&relay.clients, Some(request.date)).await?;
        let recovery = self.plan_repair(&relay.clients, &look, request.task);
        let mut outcome = Outcome::unsent(job, recovery.await?);
        let Recovery { slot, plan, obstacle, stamp, .. } = &outcome.recovery;
        let Some(plan) = plan else {
            outcome.exit = obstacle.as_ref().map_or(Exit::Done, exit_of);
            return Ok(outcome);
        };
        if stamp != request.stamp {
            Err(changed(slot))?;
        }
        let line = log_line(slot, request.task, request.reason);
        outcome.exit = match plan.order.clone() {
            None => self.dispatch_noting(&relay, &look.known, "recover", line).await?,
            Some(order) => {
                self.request_repair(&relay, &look, order, Purpose::Recover, line).await?
            }
        };
        outcome.sent = outcome.exit == Exit::Done;
        if let Some(row) = slots::deciding_row(&relay.ledger, job, look.known.due)? {
            outcome.read(job, &row);
        }
        Ok(outcome)
    }

    /// Waits for what is under way on the slot, whoever asked for it.
    pub(crate) async fn await_recovery(&self, outcome: &mut Outcome) -> anyhow::Result<()> {
        let (job, relay) = (self.job, self.relay()?);
        let id = outcome.recovery.slot.to_string();
        let due = slots::choose(Some(&id), job, &relay.ledger, self.clock.now())?;
        let Some(row) = slots::deciding_row(&relay.ledger, job, due)? else { return Ok(()) };
        if !row.is_followed() && row.repairs.pending().is_none() {
            return Ok(());
        }
        let Some(row) = wait::await_end(&relay, job, &row.slot).await? else { return Ok(()) };
        outcome.read(job, &row);
        let repair = row.repairs.last.as_ref();
        let mut is_done = repair.map_or(row.ended_well(), |it| it.stage == Stage::Succeeded);
        // Somebody else's request may have been for only some of the tasks.
        if is_done
            && outcome.recovery.plan.is_none()
            && repair.is_some()
            && (!row.ended_well() || self.plan_recovery(&id, None).await?.plan.is_some())
        {
            is_done = false;
            outcome.note = format!(
                "An earlier request has ended, and the slot is not finished: relay recover {} {id}",
                job.name
            );
        }
        outcome.outcome = Some(row.status());
        outcome.exit = if is_done { Exit::Done } else { outcome.exit.max(Exit::Failed) };
        Ok(())
    }

    pub(super) async fn plan_repair(
        &self,
        clients: &Clients,
        look: &Look<'_>,
        task: Option<&str>,
    ) -> anyhow::Result<Recovery> {
        let task = task.filter(|name| *name != ALL_FAILED);
        task.map(check_name)
            .transpose()
            .map_err(|why| Stop::bad_input(format!("--task: {why}")))?;
        look.require_record()?;
        let (row, claim) = (look.facts(None).row(), look.facts(None).claim());
        let mut workflow = None;
        if let Some(file) = look.workflow.as_ref().filter(|_| claim.is_some()) {
            let read = clients.workflow(self.job, file).await;
            workflow = read.map_err(|it| unread(file.as_str(), "Contents", &it))?;
        }
        let mut plan = look.facts(workflow.as_ref().map(|(_, form)| form)).plan(task);
        // The runner checks a task's needs too, so a file that cannot be read only costs a run.
        if plan.is_ok()
            && let Some((task, claim)) = task.zip(claim)
            && let Some(((workflow, form), batch)) = workflow.zip(self.job.recorded_batch())
            && let Ok(batch) = self.batch_of(clients, &workflow, &form, batch).await
            && let Some(task) = batch.tasks.iter().find(|it| it.name == task)
            && let Some(need) =
                task.needs.iter().find(|need| claim.undone().any(|(name, _)| name == *need))
        {
            plan = Err(Obstacle::NeedsTask { name: need.clone() });
        }
        // A plain dispatch needs no permission on Actions, and the claim turns a second one away.
        if !matches!(plan, Ok(Plan { method: Method::Send, .. }) | Err(Obstacle::Blocked { .. }))
            && !matches!(&plan, Err(why) if why.is_passing() || *why == Obstacle::Succeeded)
        {
            look.require_runs()?;
        }
        let mut hasher = DefaultHasher::new();
        let holder = claim.map(|claim| (&claim.holder.token, claim.holder.writes));
        (requests(look.known.row.as_ref()), holder, format!("{plan:?}")).hash(&mut hasher);
        Ok(Recovery {
            slot: look.slot(),
            date: look.known.due.date,
            status: row.map(|row| row.status()),
            obstacle: plan.as_ref().err().cloned(),
            plan: plan.ok(),
            waits_for: look.known.needs.clone(),
            stamp: format!("{:016x}", hasher.finish()),
        })
    }

    /// Sends a form or a re-run, unless anything was asked for the slot since the look.
    pub(super) async fn request_repair(
        &self,
        relay: &Relay,
        look: &Look<'_>,
        order: Order,
        purpose: Purpose,
        line: String,
    ) -> anyhow::Result<Exit> {
        let (job, ledger) = (self.job, &relay.ledger);
        credential::check(&job.credential, &relay.config.base)?;
        let report = relay.act_by_hand(job, |now| {
            let stored = slots::deciding_row(ledger, job, look.known.due)?;
            let is_same = requests(stored.as_ref()) == requests(look.known.row.as_ref());
            // A row under a former name stays as it is.
            let stored = stored.filter(|row| row.slot.job == job.name);
            let row = job.row_after(&look.known.due, stored.as_ref(), &look.poll, now);
            let (true, Some(row)) = (is_same, row) else {
                return Err(changed(&look.slot()).into());
            };
            let command = if purpose == Purpose::Redo { "redo" } else { "recover" };
            self.log(ledger, command, line, now)?;
            Ok(Event::Repair { row, order, purpose })
        });
        Ok(report.await?.exit())
    }
}

impl Outcome {
    fn read(&mut self, job: &Job, row: &SlotRow) {
        let repair = row.repairs.last.as_ref();
        let run = repair.and_then(|repair| repair.run).map(|id| job.run_page(id));
        self.url =
            run.or(row.run().url.clone().filter(|_| repair.is_none())).unwrap_or(job.runs_page());
        self.note = repair.map_or_else(|| view::outcome(row), |repair| view::repair(job, repair));
    }
}

fn exit_of(obstacle: &Obstacle) -> Exit {
    match obstacle {
        Obstacle::Succeeded => Exit::Done,
        _ if obstacle.is_passing() => Exit::Failed,
        _ => Exit::BadInput,
    }
}

/// What tells that a dispatch or a repair has been asked for.
fn requests(row: Option<&SlotRow>) -> (u32, Option<shared::time::Timestamp>) {
    row.map_or((0, None), |row| (row.attempts, row.repairs.last.as_ref().map(|repair| repair.at)))
}

fn changed(slot: &Slot) -> Stop {
    Stop::failed(format!(
        "{slot} has changed since it was looked at, so nothing was sent; look again: relay show {} {slot}",
        slot.job
    ))
}

/// The history's note: `daily@…Z, task load: the reason`.
pub(super) fn log_line(slot: &Slot, task: Option<&str>, reason: Option<&str>) -> String {
    let task = task.map(|name| format!(", task {}", sanitize(name))).unwrap_or_default();
    let why = reason.map(|reason| format!(": {}", sanitize(reason))).unwrap_or_default();
    format!("{slot}{task}{why}")
}
