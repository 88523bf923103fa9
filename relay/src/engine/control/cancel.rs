//! Cancelling a slot's runs.

use relay_core::{Run, RunState, SlotRow, Status};
use serde::Serialize;
use shared::cli::{Exit, Stop};
use shared::slot::Slot;

use super::Control;
use super::recover::log_line;
use crate::github::Clients;
use crate::ledger::Ledger;

pub(crate) struct Request<'a> {
    /// Without one, the slot that is under way, or else the latest.
    pub(crate) date: Option<&'a str>,
    pub(crate) confirmed: bool,
    pub(crate) force: bool,
    pub(crate) reason: Option<&'a str>,
}

/// These JSON fields are public.
#[derive(Serialize)]
pub(crate) struct Cancellation {
    pub(crate) slot: Slot,
    /// Those that have not ended: the claim's, and any that wait behind it.
    pub(crate) runs: Vec<CancelledRun>,
    #[serde(skip)]
    pub(crate) exit: Exit,
}

#[derive(Serialize)]
pub(crate) struct CancelledRun {
    id: u64,
    pub(crate) url: String,
    /// Whether GitHub took the request. The run may take minutes to stop.
    cancelled: bool,
    pub(crate) note: String,
}

impl Control<'_> {
    pub(crate) async fn cancel(&self, request: Request<'_>) -> anyhow::Result<Cancellation> {
        let (job, clients) = (self.job, Clients::new(self.config, self.clock));
        let date = match request.date {
            Some(date) => Some(date.to_owned()),
            None => self.slot_under_way()?.map(|slot| slot.to_string()),
        };
        let look = self.look(&clients, date.as_deref()).await?;
        look.require_runs()?;
        if look.workflow.is_none() {
            Err(look.no_run())?;
        }
        let (slot, unfinished) = (look.slot(), look.facts(None).unfinished_runs());
        let runs = unfinished.iter().map(|run| CancelledRun::new(run)).collect();
        let mut outcome = Cancellation { slot, runs, exit: Exit::Done };
        if !request.confirmed || outcome.runs.is_empty() {
            return Ok(outcome);
        }
        let line = log_line(&outcome.slot, None, request.reason);
        self.log(&Ledger::open(&self.config.ledger)?, "cancel", line, self.clock.now())?;
        // Newest first, so that none that waits starts when the one before it stops.
        for run in &mut outcome.runs {
            let answer = clients.cancel(job, run.id, request.force).await;
            run.cancelled = answer == Ok(true);
            run.note = match answer {
                Ok(true) => "GitHub is cancelling it".to_owned(),
                Ok(false) => "it has just ended".to_owned(),
                Err(failure) => {
                    outcome.exit = outcome.exit.max(failure.cause.exit());
                    let is_unknown = failure.cause.may_have_landed();
                    let what = if is_unknown { "perhaps not cancelled" } else { "not cancelled" };
                    format!("{what}: {}", failure.on_steering())
                }
            };
        }
        Ok(outcome)
    }

    fn slot_under_way(&self) -> anyhow::Result<Option<Slot>> {
        let state = Ledger::open_to_read(&self.config.ledger)?.job_state(&self.job.name)?;
        let is_under_way = |row: &SlotRow| {
            row.repairs.pending().is_some()
                || matches!(row.status(), Status::Sent | Status::Running | Status::Overdue)
        };
        let slots: Vec<Slot> =
            state.open.into_iter().filter(is_under_way).map(|row| row.slot).collect();
        match &slots[..] {
            [first, second, ..] => Err(Stop::bad_input(format!(
                "{first} and {second} are both under way; name the one that you mean"
            )))?,
            _ => Ok(slots.into_iter().next()),
        }
    }
}

impl CancelledRun {
    fn new(run: &Run) -> Self {
        let note = if run.state == RunState::Queued { "queued" } else { "running" };
        Self { id: run.id, url: run.url.clone(), cancelled: false, note: note.to_owned() }
    }
}
