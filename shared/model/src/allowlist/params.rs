//! The runner's own payload keys, and those that a batch adds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use super::fields::{Fields, Refusal};
use crate::payload::RELAY_KEY;
use crate::slot::check_name;

pub(super) const DISPATCH_KEYS: [&str; 3] = ["mode", "dry_run", RELAY_KEY];
pub(super) const MANUAL_KEYS: [&str; 7] =
    ["mode", "dry_run", "environment", "confirm_dml", "target", "slot", "batch"];

/// Whether `key` means something to the runner itself, and so cannot be a param.
pub fn is_reserved(key: &str) -> bool {
    DISPATCH_KEYS.iter().chain(&MANUAL_KEYS).any(|own| own.eq_ignore_ascii_case(key))
}

/// Further payload keys, each with the values that it may take. The first value is the default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "BTreeMap<String, Vec<Choice>>")]
pub struct Params(BTreeMap<String, Vec<Choice>>);

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a param's values are strings, whole numbers or booleans")]
enum Choice {
    Text(String),
    Number(i64),
    Flag(bool),
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
        }
    }
}

impl Params {
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.keys().map(String::as_str)
    }

    pub fn defaults(&self) -> BTreeMap<String, String> {
        let first = |(name, choices): (&String, &Vec<Choice>)| {
            Some((name.clone(), choices.first()?.to_string()))
        };
        self.0.iter().filter_map(first).collect()
    }

    /// The variable that carries a param to a task: `BATCH_PARAM_REGION`.
    pub fn variable(name: &str) -> String {
        format!("BATCH_PARAM_{}", name.to_ascii_uppercase().replace(['-', '.'], "_"))
    }

    /// A number or a boolean may come as itself or as exactly its string, as the form sends it.
    pub(super) fn given_in(&self, fields: &Fields) -> Result<BTreeMap<String, String>, Refusal> {
        let mut given = BTreeMap::new();
        for (name, choices) in &self.0 {
            let Some(field) = fields.get(name) else { continue };
            let typed = field.parse().filter(|choice| choices.contains(choice));
            let choice = typed.map_or_else(|| field.one_of(choices), Ok)?;
            given.insert(name.clone(), choice.to_string());
        }
        Ok(given)
    }
}

impl TryFrom<BTreeMap<String, Vec<Choice>>> for Params {
    type Error = String;

    fn try_from(params: BTreeMap<String, Vec<Choice>>) -> Result<Self, String> {
        let unfit = |text: String| text.is_empty() || text.contains(char::is_control);
        let mut variables = BTreeSet::new();
        for (name, choices) in &params {
            check_name(name)?;
            if is_reserved(name) {
                return Err(format!("`{name}` is one of the runner's own keys; rename the param"));
            }
            if choices.is_empty() || choices.iter().map(Choice::to_string).any(unfit) {
                return Err(format!(
                    "`{name}` needs a list of allowed values, each one line and not empty"
                ));
            }
            let variable = Self::variable(name);
            if let Some(variable) = variables.replace(variable) {
                return Err(format!("two params would both be {variable}; rename one"));
            }
        }
        Ok(Self(params))
    }
}
