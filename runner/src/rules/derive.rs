//! From an event to what is asked: which batch, how, and for which slot.

use std::collections::BTreeMap;

use chrono::SubsecRound;
use shared::allowlist::{self, Fields, Mode, NamedSlot, Params, Refusal};
use shared::record::Environment;
use shared::schedule::{Cron, Schedule};
use shared::text::suggest;
use shared::time::Timestamp;
use shared::zone::Zone;

use super::{Batch, Config, Event, Wanted, place};
use crate::config::ALL_FAILED;

/// Two cron lines that agree on this many occurrences in a row are taken for the same.
const OCCURRENCES_COMPARED: usize = 32;

/// An event that has passed the allowlist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub mode: Mode,
    pub dry_run: bool,
    pub automatic: bool,
    pub environment: Environment,
    pub target: Option<String>,
    pub wanted: Wanted,
    /// Every param of the batch, with its default where the event gave none.
    pub params: BTreeMap<String, String>,
    /// The params that must agree with an earlier claim on the slot.
    pub(super) insisted: BTreeMap<String, String>,
    /// The relay has sent this slot before.
    pub(super) resent: bool,
}

impl Request {
    /// Whether anything is to be written, as far as can be told without the record.
    pub fn is_real(&self) -> bool {
        !self.dry_run && self.wanted != Wanted::Nothing
    }
}

/// The batch that is named, else the one that the event points to, else the only one.
pub fn pick<'a>(
    config: &'a Config,
    named: Option<&str>,
    event: &Event,
    now: Timestamp,
) -> Result<&'a Batch, Refusal> {
    let find = |name: &str| config.batch(name).map_err(|why| Refusal::new("unknown_batch", why));
    let input = match event {
        Event::Manual { inputs } => allowlist::batch_input(inputs)?,
        _ => None,
    };
    let input = input.as_deref().map(find).transpose()?;
    if let Some(batch) = named.map(find).transpose()?.or(input) {
        return Ok(batch);
    }
    if let [only] = config.batches.as_slice() {
        return Ok(only);
    }
    let pointed: Vec<&Batch> =
        config.batches.iter().filter(|batch| points_to(event, batch, now)).collect();
    if let [batch] = pointed[..] {
        return Ok(batch);
    }
    let (what, fix) = match event {
        Event::Schedule { .. } => ("cron line", "give exactly one batch that `schedule`"),
        Event::Dispatch { .. } => ("type", "give exactly one batch that `event_type`"),
        Event::Manual { .. } => ("form", "fill in the input `batch`"),
    };
    let count = if pointed.is_empty() { "no batch" } else { "several batches" };
    let names: Vec<&str> = config.batches.iter().map(|batch| batch.name.as_str()).collect();
    let names = names.join("`, `");
    Err(Refusal::new(
        "unknown_batch",
        format!("the event's {what} points to {count}; {fix}, or name one of `{names}`"),
    ))
}

fn points_to(event: &Event, batch: &Batch, now: Timestamp) -> bool {
    match (event, &batch.schedule) {
        (Event::Dispatch { event_type: Some(sent), .. }, _) => {
            batch.event_type.as_ref() == Some(sent)
        }
        (Event::Schedule { cron: Some(cron) }, Some(schedule)) => is_same_line(cron, schedule, now),
        _ => false,
    }
}

/// A workflow's line is in UTC unless it has a `timezone`, which the event does not show.
fn is_same_line(cron: &Cron, schedule: &Schedule, now: Timestamp) -> bool {
    let recent = |cron: &Cron, zone: &Zone| {
        let occurrences = Schedule::every_day(cron.clone(), zone.clone()).until(now);
        occurrences.flatten().map(|due| due.at).take(OCCURRENCES_COMPARED)
    };
    let rule = schedule.rule();
    [&Zone::UTC, &rule.zone]
        .into_iter()
        .any(|zone| recent(cron, zone).eq(recent(&rule.cron, &rule.zone)))
}

/// Checks an event against the allowlist and chooses its slot. `attempt` is `GITHUB_RUN_ATTEMPT`.
pub fn derive(
    batch: Option<&Batch>,
    event: &Event,
    attempt: u32,
    now: Timestamp,
) -> Result<Request, Refusal> {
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
    let wanted = place::choose(batch, event, &order, attempt, now.trunc_subsecs(0))?;
    let mut all = params.defaults();
    all.extend(order.params.clone());
    Ok(Request {
        mode: order.mode,
        dry_run: order.dry_run,
        automatic: event.is_automatic(),
        environment: order.environment,
        target: order.target,
        wanted,
        // A recovery goes on with the slot's own values.
        insisted: if order.mode == Mode::Recovery { order.params } else { all.clone() },
        params: all,
        resent: matches!(order.slot, Some(NamedSlot::Relay(it)) if it.attempt > Some(1)),
    })
}

/// A batch with no tasks has steps instead, whose names only the workflow knows.
fn check_target(batch: &Batch, target: &str) -> Result<(), Refusal> {
    if batch.tasks.is_empty() || target == ALL_FAILED || batch.task(target).is_some() {
        return Ok(());
    }
    let names = batch.tasks.iter().map(|task| task.name.as_str()).chain([ALL_FAILED]);
    let message = format!("`target`: there is no task `{target}`; {}", suggest(target, names));
    Err(Refusal::new("unknown_task", message))
}
