//! Running past slots again although they have succeeded, oldest first.

use relay_core::{Form, Obstacle, Order, Purpose, RedoRequest, Stage};
use shared::batch::Batch;
use shared::cli::{Exit, Stop};
use shared::record::{Entry, EntryState};
use shared::schedule::{Due, Rule};
use shared::text::{sanitize, suggest};
use shared::time::iso;

use super::backfill::{Line, Plan};
use super::known::{Eligibility, KnownSlot};
use super::look::{Look, unread};
use super::{Control, slots, wait};
use crate::config::Guard;
use crate::engine::{Relay, When, view};
use crate::github::workflow::Workflow;
use crate::github::{Clients, Observer};
use crate::ledger::Ledger;

/// A redo that has passed its checks, and has sent nothing.
pub(crate) struct Redo {
    /// What it would do with each slot.
    pub(crate) lines: Vec<Line>,
    slots: Vec<Due>,
    request: RedoRequest,
    batch: Batch<Rule>,
    form: Form,
}

impl Control<'_> {
    /// Writes nothing.
    pub(crate) async fn plan_redo(
        &self,
        from: When,
        to: When,
        request: RedoRequest,
    ) -> anyhow::Result<Redo> {
        let (job, name, now) = (self.job, &self.job.name, self.clock.now());
        let Some(batch) = job.recorded_batch().filter(|_| job.guard == Guard::Claim) else {
            Err(Stop::bad_input(format!(
                "a redo goes by the batch's record; give {name} `guard = \"claim\"` and `follow.batch`"
            )))?
        };
        let (slots, clients) = (self.past_slots(from, to)?, Clients::new(self.config, self.clock));
        let source = Observer::new(&clients, None).record(job).await;
        source.failure().map_or(Ok(()), |it| Err(unread("the record", "Contents", it)))?;
        let record = source.seen().and_then(Option::as_ref);
        if request.again > record.and_then(RedoRequest::latest_again) {
            Err(Stop::bad_input(
                "--again is later than any earlier redo, so an interruption could repeat a date; leave it out, and the list shows the time to give",
            ))?;
        }
        let last_run = record.and_then(|record| record.claims.last()?.holder.run_id());
        let (batch, form) = self.read_batch(&clients, batch, last_run).await?;
        let ledger = Ledger::open_to_read(&self.config.ledger)?;
        check_tasks(&batch, &request)?;
        if !job.has_room_for(&ledger.job_state(name)?, batch.timeout, now) {
            Err(Stop::bad_input(format!(
                "{name} is due so often that a run as long as the batch's `timeout` would cost it a slot; shorten that, or first: relay pause {name}"
            )))?;
        }
        if record.is_some_and(|record| !record.heeds_skips) {
            tracing::warn!(
                "the runner that last ran in {} is too old for a redo, and would refuse it; upgrade it, or repeat each task by itself; see: relay recover --help",
                job.repo
            );
        }
        if !job.downstream.nearest.is_empty() {
            let others = job.downstream.nearest.join(", ");
            tracing::warn!("the jobs that come after {name} are not redone with it: {others}");
        }
        let mut redo = Redo { lines: Vec::new(), slots, request, batch, form };
        for due in &redo.slots {
            let known = slots::look_up(&ledger, job, *due, &source)?;
            let claim = record.and_then(|record| job.claim_on(due, known.row.as_ref(), record));
            redo.lines.push(self.redo_line(&redo, &known, claim));
        }
        Ok(redo)
    }

    /// Progress lives in the record, so the same command takes up where an interrupted one stopped.
    pub(crate) async fn redo(
        &self,
        redo: &Redo,
        reason: Option<&str>,
        progress: impl Fn(usize, usize, &Line),
    ) -> anyhow::Result<(Vec<Line>, Exit)> {
        let relay = &self.relay()?;
        let step = async |due| self.redo_slot(relay, redo, due, reason).await;
        self.oldest_first(relay, &redo.slots, step, progress).await
    }

    /// The batch and the form, as the next run will have them.
    async fn read_batch(
        &self,
        clients: &Clients,
        batch: &str,
        last_run: Option<u64>,
    ) -> Result<(Batch<Rule>, Form), Stop> {
        let job = self.job;
        let file = clients.workflow_file(job, last_run).await;
        let file = file.map_err(|it| unread("the runs", "Actions", &it))?.ok_or_else(|| {
            Stop::bad_input("name the job's workflow with `follow = { workflow = \"FILE\" }`")
        })?;
        let read = clients.workflow(job, &file).await;
        let read = read.map_err(|it| unread(file.as_str(), "Contents", &it))?;
        let Some((workflow, form)) = read.filter(|(_, form)| form.offers_recovery()) else {
            let why = Obstacle::NoForm.describe(job, &job.slot(self.clock.now())).en;
            return Err(Stop::bad_input(format!("{file} cannot start a redo. {why}")));
        };
        Ok((self.batch_of(clients, &workflow, &form, batch).await?, form))
    }

    /// The batch as a run that `form` starts will read it.
    pub(super) async fn batch_of(
        &self,
        clients: &Clients,
        workflow: &Workflow,
        form: &Form,
        batch: &str,
    ) -> Result<Batch<Rule>, Stop> {
        let path = workflow.runner_config();
        let read = clients.runner_file(self.job, path, &form.git_ref).await;
        let read = read.map_err(|it| unread(&sanitize(path), "Contents", &it))?;
        let batch = read.batch(batch).map_err(|why| {
            Stop::bad_input(format!("{} has {why}; correct `follow.batch`", sanitize(path)))
        })?;
        Ok(batch.clone())
    }

    fn redo_line(&self, redo: &Redo, known: &KnownSlot, claim: Option<&Entry>) -> Line {
        let (job, mut line) = (self.job, Line::new(self.job, known));
        let recover = format!("relay recover {} {}", job.name, line.slot);
        let Some(claim) = claim.filter(|claim| !claim.revived) else {
            let is_forgotten = claim.is_some()
                || matches!(known.eligibility, Eligibility::Succeeded | Eligibility::TooOld);
            if is_forgotten {
                line.note = "it is older than the claims that the record keeps".to_owned();
                line.action = Plan::NotPossible;
            } else if line.action == Plan::Send {
                (line.action, line.note) = (Plan::Skip, format!("it has not run: {recover}"));
            }
            return line;
        };
        let tasks = claim.redone_tasks(&redo.request.of(claim), &redo.batch.tasks);
        line.redone_at = redo.request.begun_at(claim);
        let is_whole = claim.undone().all(|(name, _)| tasks.iter().all(|it| it.name != *name));
        (line.action, line.note) = match (claim.state, line.redone_at) {
            _ if claim.is_running(self.clock.now()) => (Plan::Wait, "it is running".to_owned()),
            (EntryState::Succeeded, Some(at)) if is_whole => {
                (Plan::Skip, format!("redone at {}", iso(at)))
            }
            (EntryState::Succeeded, None) if tasks.is_empty() => {
                (Plan::Skip, "none of these tasks had work that day".to_owned())
            }
            (EntryState::Succeeded, None) => (Plan::Redo, "succeeded".to_owned()),
            (_, Some(_)) => (Plan::NeedsRecovery, format!("its redo is unfinished: {recover}")),
            (_, None) => (Plan::NeedsRecovery, format!("it has not succeeded: {recover}")),
        };
        if line.action == Plan::Redo {
            line.tasks = tasks.iter().map(|task| task.name.clone()).collect();
        }
        line
    }

    /// Waits for its turn first. The exit code is not `Done` if later slots must not follow.
    async fn redo_slot(
        &self,
        relay: &Relay,
        redo: &Redo,
        due: Due,
        reason: Option<&str>,
    ) -> anyhow::Result<(Line, Exit)> {
        let (job, mut delays) = (self.job, wait::delays());
        let patience = job.follow.clone().unwrap_or_default().finish_within.0;
        let (mut awaited, mut since) = (String::new(), self.clock.now());
        loop {
            let look = self.look_at(&relay.clients, &relay.ledger, due).await?;
            look.require_record()?;
            look.require_runs()?;
            let (facts, now) = (look.facts(Some(&redo.form)), self.clock.now());
            let mut line = self.redo_line(redo, &look.known, facts.claim());
            let at_risk = job.slot_at_risk(facts.state, redo.batch.timeout, now);
            let why =
                match (facts.plan_redo(&redo.request, &redo.batch.tasks), line.action, at_risk) {
                    (_, Plan::Skip | Plan::NotPossible, _) => return Ok((line, Exit::Done)),
                    (Ok(Some(order)), _, None) => {
                        return self.send_redo(relay, redo, &look, order, line, reason).await;
                    }
                    (Ok(Some(_)), _, Some(at)) => {
                        since = now;
                        format!(
                            "{} goes first, since a redo could outlast its `catch_up`.",
                            job.slot(at)
                        )
                    }
                    (Ok(None), ..) => {
                        let is_own_failure = line.redone_at.is_some();
                        if line.action == Plan::Wait {
                            line.note =
                                format!("its run died: relay recover {} {}", job.name, line.slot);
                        }
                        line.action = Plan::NeedsRecovery;
                        return Ok((line, if is_own_failure { Exit::Failed } else { Exit::Done }));
                    }
                    (Err(obstacle), ..) => obstacle.describe(job, &line.slot).en,
                };
            if why != awaited {
                tracing::warn!("{} waits. {why}", line.slot);
                (awaited, since) = (why, now);
            } else if now - since > patience {
                (line.action, line.note) = (Plan::Wait, why);
                return Ok((line, Exit::Failed));
            }
            tokio::time::sleep(delays.next().unwrap_or_default()).await;
            relay.follow(job).await?;
        }
    }

    async fn send_redo(
        &self,
        relay: &Relay,
        redo: &Redo,
        look: &Look<'_>,
        order: Order,
        mut line: Line,
        reason: Option<&str>,
    ) -> anyhow::Result<(Line, Exit)> {
        let (job, from) = (self.job, redo.request.from_task.as_deref());
        let from = from.map(|name| format!(", from task {name}")).unwrap_or_default();
        let why = reason.map(|reason| format!(": {}", sanitize(reason))).unwrap_or_default();
        let note = format!("{}{from}{why}", line.slot);
        let exit = self.request_repair(relay, look, order, Purpose::Redo, note).await?;
        // Its date may have gone to a slot at another time.
        let own = look.known.row.as_ref().filter(|row| row.slot.job == job.name);
        let slot = own.map_or(&line.slot, |row| &row.slot).clone();
        let row = wait::await_end(relay, job, &slot).await?;
        let repair = row.as_ref().and_then(|row| row.repairs.last.as_ref());
        line.status = row.as_ref().map(|row| row.status());
        line.note = repair.map(|repair| view::repair(job, repair)).unwrap_or_default();
        let stage = repair.map(|repair| repair.stage);
        if stage == Some(Stage::Failed) {
            line.note += &format!("\nFinish it with: relay recover {} {slot}", job.name);
        }
        Ok((
            line,
            if stage == Some(Stage::Succeeded) { Exit::Done } else { exit.max(Exit::Failed) },
        ))
    }
}

fn check_tasks(batch: &Batch<Rule>, request: &RedoRequest) -> Result<(), Stop> {
    let names = || batch.tasks.iter().map(|task| task.name.as_str());
    let why = match request.from_task.as_deref() {
        _ if batch.tasks.is_empty() => {
            "the batch has steps of its own and no tasks, so it cannot be redone in bulk; to repeat one date with --task, see: relay recover --help".to_owned()
        }
        Some(first) if !names().any(|name| name == first) => {
            format!("--from-task: there is no task `{first}`; {}", suggest(first, names()))
        }
        _ => return Ok(()),
    };
    Err(Stop::bad_input(sanitize(&why)))
}
