//! From an event to what is asked: which batch, how, and for which slot.

use std::collections::BTreeMap;

use chrono::SubsecRound;
use shared::allowlist::{self, Fields, Mode, NamedSlot, Params, Refusal};
use shared::batch::{ALL_FAILED, Batch, NoBatch, Redo, RunnerFile, Selector};
use shared::record::Environment;
use shared::slot::Slot;
use shared::text::suggest;
use shared::time::Timestamp;

use super::event::Event;
use super::wanted::{self, Wanted};

/// An event that has passed the allowlist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub mode: Mode,
    pub dry_run: bool,
    pub automatic: bool,
    pub environment: Environment,
    pub target: Option<String>,
    pub wanted: Wanted,
    /// Whether the claim is to cover every job of a guarded workflow. No event says so.
    pub(crate) covers_jobs: bool,
    /// Every param of the batch, with its default where the event gave none.
    pub params: BTreeMap<String, String>,
    /// The params that must agree with an earlier claim on the slot.
    pub(super) insisted: BTreeMap<String, String>,
    /// GitHub may have taken an earlier dispatch of this slot.
    pub(super) resent: bool,
    /// The slot, under the name that the relay which sent it has for the job.
    pub(crate) from_relay: Option<Slot>,
}

impl Request {
    /// Whether anything is to be written, as far as can be told without the record.
    pub fn is_real(&self) -> bool {
        !self.dry_run && self.wanted != Wanted::Nothing
    }
}

/// The batch that the command or the form names, else the one that the event points to.
pub fn pick<'a>(
    file: &'a RunnerFile,
    named: Option<&str>,
    event: &Event,
    now: Timestamp,
) -> Result<&'a Batch, Refusal> {
    let (input, selector, what, fix) = match event {
        Event::Schedule { cron } => (
            None,
            cron.as_ref().map(Selector::Cron),
            "cron line",
            "give exactly one batch that `schedule`",
        ),
        Event::Dispatch { event_type, .. } => (
            None,
            event_type.as_deref().map(Selector::EventType),
            "type",
            "give exactly one batch that `event_type`",
        ),
        Event::Manual { inputs } => {
            (allowlist::batch_input(inputs)?, None, "form", "fill in the input `batch`")
        }
    };
    let refusal = |why| {
        let count = match why {
            NoBatch::Unknown(why) => {
                return Refusal::new("unknown_batch", format!("there is {why}"));
            }
            NoBatch::NoMatch => "no batch",
            NoBatch::SeveralMatch => "several batches",
        };
        let names: Vec<&str> = file.batches.iter().map(|batch| batch.name.as_str()).collect();
        let names = names.join("`, `");
        let message =
            format!("the event's {what} points to {count}; {fix}, or name one of `{names}`");
        Refusal::new("unknown_batch", message)
    };
    // The form's value must be a batch even where the command names another.
    input
        .as_deref()
        .map(|name| file.batch(name))
        .transpose()
        .map_err(NoBatch::Unknown)
        .map_err(refusal)?;
    file.pick(named.or(input.as_deref()), selector, now).map_err(refusal)
}

/// Checks an event against the allowlist and chooses its slot. `attempt` is `GITHUB_RUN_ATTEMPT`.
pub fn derive(
    batch: Option<&Batch>,
    event: &Event,
    attempt: u32,
    now: Timestamp,
) -> Result<Request, Refusal> {
    if let (Some(batch), Event::Dispatch { event_type: Some(sent), .. }) = (batch, event) {
        batch.check_event_type(sent).map_err(|why| {
            let fix = "add the type to its `event_type`, or keep this step from running for it";
            Refusal::new("wrong_event_type", format!("{why}; {fix}"))
        })?;
    }
    let no_params = Params::default();
    let params = batch.map_or(&no_params, |batch| &batch.params);
    let order = match event {
        Event::Schedule { .. } => allowlist::dispatch(&Fields::default(), params),
        Event::Dispatch { payload, .. } => allowlist::dispatch(payload, params),
        Event::Manual { inputs } => {
            allowlist::manual(inputs, params, batch.map_or(&[], |batch| &batch.ignore_inputs))
        }
    }?;
    if let (Some(batch), Some(target)) = (batch, &order.target) {
        check_target(batch, target)?;
    }
    let wanted = wanted::choose(batch, event, &order, attempt, now.trunc_subsecs(0))?;
    let mut all = params.defaults();
    all.extend(order.params.clone());
    Ok(Request {
        mode: order.mode,
        dry_run: order.dry_run,
        automatic: event.is_automatic(),
        environment: order.environment,
        target: order.target,
        wanted,
        covers_jobs: false,
        // A recovery goes on with the slot's own values.
        insisted: if order.mode == Mode::Recovery { order.params } else { all.clone() },
        params: all,
        from_relay: match &order.slot {
            Some(NamedSlot::Relay(envelope)) => Some(envelope.slot.clone()),
            _ => None,
        },
        resent: matches!(order.slot, Some(NamedSlot::Relay(it))
            if it.resent.unwrap_or(it.attempt > Some(1))),
    })
}

/// A batch with no tasks has steps instead, whose names only the workflow knows.
fn check_target(batch: &Batch, target: &str) -> Result<(), Refusal> {
    let redo = Redo::parse(target);
    let Some(target) = redo.as_ref().map_or(Some(target), |it| it.from_task.as_deref()) else {
        return Ok(());
    };
    if batch.tasks.is_empty() || target == ALL_FAILED || batch.task(target).is_some() {
        return Ok(());
    }
    let names = batch.tasks.iter().map(|task| task.name.as_str()).chain([ALL_FAILED]);
    let message = format!("`target`: there is no task `{target}`; {}", suggest(target, names));
    Err(Refusal::new("unknown_task", message))
}
