//! What a dispatch's payload and the manual form may hold.
//!
//! Nothing here is lenient: no trimming, no other letter case, no key that is merely ignored. A
//! typo in a free-form payload is how a test becomes a write to production.

mod fields;
mod params;

use std::collections::BTreeMap;
use std::fmt;

use chrono::{NaiveDate, NaiveDateTime, TimeDelta};
use fields::{Field, refuse_value};
pub use fields::{Fields, Refusal};
use params::{DISPATCH_KEYS, MANUAL_KEYS};
pub use params::{Params, is_reserved};
use serde::Serialize;

use crate::batch::Redo;
use crate::payload::{Envelope, RELAY_KEY};
use crate::record::Environment;
use crate::slot::{Slot, check_name};
use crate::text::sanitize;

/// A schedule for 29 February can wait eight years; nothing waits longer.
const LONGEST_GAP: TimeDelta = TimeDelta::days(3660);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Run,
    Test,
    Recovery,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What an event asks for, once it has passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    pub mode: Mode,
    pub dry_run: bool,
    pub environment: Environment,
    pub target: Option<String>,
    pub slot: Option<NamedSlot>,
    /// The params that the event gave; the others take their defaults.
    pub params: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NamedSlot {
    Relay(Envelope),
    Id(Slot),
    Date(NaiveDate),
    New,
}

/// Checks the `client_payload` of a `repository_dispatch`.
pub fn dispatch(payload: &Fields, params: &Params) -> Result<Order, Refusal> {
    let manual_only = |key: &&str| MANUAL_KEYS.contains(key) && !DISPATCH_KEYS.contains(key);
    if let Some(key) = payload.keys().find(manual_only) {
        return Err(Refusal::new(
            "unknown_key",
            format!(
                "`{key}` is not a payload key: it belongs to the manual form, and a dispatch \
                 always runs in prod; remove it, or use Run workflow"
            ),
        ));
    }
    payload.allow_only(DISPATCH_KEYS.into_iter().chain(params.names()))?;
    if let Some(field) = payload.iter().find(Field::is_blank) {
        let key = field.key;
        return Err(Refusal::new(
            "empty_value",
            format!("`{key}` is empty; give it a value, or leave the key out for the default"),
        ));
    }
    let mode = mode(payload.get("mode"), &[Mode::Run, Mode::Test])?;
    Ok(Order {
        mode,
        dry_run: flag(payload.get("dry_run"))? || mode == Mode::Test,
        environment: Environment::Prod,
        target: None,
        slot: payload.get(RELAY_KEY).map(envelope).transpose()?.map(NamedSlot::Relay),
        params: params.given_in(payload)?,
    })
}

/// Checks the `inputs` of a `workflow_dispatch`, but for those that are `ignored`.
pub fn manual(inputs: &Fields, params: &Params, ignored: &[String]) -> Result<Order, Refusal> {
    let ignored = ignored.iter().map(String::as_str);
    inputs.allow_only(MANUAL_KEYS.into_iter().chain(params.names()).chain(ignored))?;
    batch_input(inputs)?;
    let mode = mode(inputs.get("mode"), &[Mode::Run, Mode::Test, Mode::Recovery])?;
    let environment = inputs.get("environment");
    let environment = environment.map(|it| it.one_of(&[Environment::Dev, Environment::Prod]));
    let order = Order {
        mode,
        dry_run: flag(inputs.get("dry_run"))? || mode == Mode::Test,
        environment: environment.transpose()?.unwrap_or(Environment::Dev),
        target: inputs.get("target").map(target).transpose()?,
        slot: inputs.get("slot").map(named_slot).transpose()?,
        params: params.given_in(inputs)?,
    };
    let confirmed = flag(inputs.get("confirm_dml"))?;
    let (id, message) = match (mode, &order.target, &order.slot) {
        (Mode::Recovery, None, _) => {
            ("target_required", "`mode = recovery` needs a `target`: a task's name, or `failed`")
        }
        (Mode::Recovery, _, Some(NamedSlot::New)) => (
            "bad_value",
            "`slot = new` has nothing to recover; name the slot, or leave it empty for the latest",
        ),
        (Mode::Run, Some(_), _) => (
            "target_refused",
            "`mode = run` runs every task; clear `target`, or choose `recovery` or `test`",
        ),
        (_, Some(target), _) if order.dry_run && Redo::parse(target).is_some() => {
            ("target_refused", "a redo has no dry run; clear `target`, or name one task")
        }
        _ if !order.dry_run && !confirmed => (
            "not_confirmed",
            "a real run by hand needs `confirm_dml = true`; set it, or set `dry_run = true`",
        ),
        _ => return Ok(order),
    };
    Err(Refusal::new(id, message))
}

/// The manual input `batch`, which must be known before the rest can be checked.
pub fn batch_input(inputs: &Fields) -> Result<Option<String>, Refusal> {
    inputs.get("batch").map(name).transpose()
}

/// Whether a payload plainly asks for a dry run, whatever else is wrong with it.
pub fn asks_for_dry_run(payload: &Fields) -> bool {
    mode(payload.get("mode"), &[Mode::Test]) == Ok(Mode::Test)
        || flag(payload.get("dry_run")) == Ok(true)
}

fn mode(field: Option<Field>, allowed: &[Mode]) -> Result<Mode, Refusal> {
    field.map_or(Ok(Mode::Run), |field| field.one_of(allowed))
}

fn flag(field: Option<Field>) -> Result<bool, Refusal> {
    match field {
        None => Ok(false),
        Some(field) => field.parse().map_or_else(|| field.one_of(&[true, false]), Ok),
    }
}

fn name(field: Field) -> Result<String, Refusal> {
    let name = field.text()?;
    check_name(&name).map_err(|why| refuse_value(field.key, why))?;
    Ok(name)
}

fn target(field: Field) -> Result<String, Refusal> {
    Redo::parse(&field.text()?).map_or_else(|| name(field), |redo| Ok(redo.to_string()))
}

fn named_slot(field: Field) -> Result<NamedSlot, Refusal> {
    let text = field.text()?;
    let date = crate::time::parse_instant(&format!("{text}T00:00:00Z")).map(|at| at.date_naive());
    match (text.parse(), date) {
        _ if text == "new" => Ok(NamedSlot::New),
        (Ok(slot), _) => Ok(NamedSlot::Id(slot)),
        (_, Ok(date)) if date.to_string() == text => Ok(NamedSlot::Date(date)),
        _ => Err(refuse_value(
            field.key,
            format!(
                "`{}` is not allowed; write a slot id like daily@2026-07-13T12:15:00Z, a date \
                 like 2026-07-13, or `new`",
                sanitize(&text)
            ),
        )),
    }
}

fn envelope(field: Field) -> Result<Envelope, Refusal> {
    let refuse = |why: String| refuse_value(RELAY_KEY, why);
    let inner = Fields::parse(field.json).map_err(|refusal| Refusal {
        message: format!("in `{RELAY_KEY}`: {}", refusal.message),
        ..refusal
    })?;
    if inner.get("slot").is_none() {
        return Err(refuse("`slot` is missing; give it, or leave the whole key out".to_owned()));
    }
    let envelope: Envelope =
        serde_json::from_str(field.json).map_err(|error| refuse(sanitize(&error.to_string())))?;
    let Envelope { slot, date, next, occurrences, .. } = &envelope;
    // No zone is more than a day from UTC.
    if let Some(date) = date.filter(|date| (*date - slot.at.date_naive()).num_days().abs() > 1) {
        return Err(refuse(format!("`date` is {date}, which is not the date of {slot} anywhere")));
    }
    if next.is_some_and(|next| next <= slot.at || next - slot.at > LONGEST_GAP) {
        return Err(refuse(format!("`next` must come after {slot}, and within ten years")));
    }
    // A claim on a wild range would turn every later slot away.
    let is_near = |local: NaiveDateTime| (local - slot.at.naive_utc()).abs() <= LONGEST_GAP;
    if occurrences.is_some_and(|it| it.first > it.last || !is_near(it.first) || !is_near(it.last)) {
        return Err(refuse(format!(
            "`occurrences` must be in order, and within ten years of {slot}"
        )));
    }
    Ok(envelope)
}
