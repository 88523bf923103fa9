//! A JSON object as it was written. A map would keep one of two equal keys and hide the other.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::text::{sanitize, suggest};

/// Four times what GitHub delivers, for a payload given on the command line.
const MAX_BYTES: usize = 256 * 1024;

/// Why an event is not acted on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} [{id}]")]
pub struct Refusal {
    /// A stable word, listed in the manual.
    pub id: &'static str,
    /// The field, the cause and the fix.
    pub message: String,
}

impl Refusal {
    pub fn new(id: &'static str, message: impl Into<String>) -> Self {
        Self { id, message: message.into() }
    }
}

/// The keys of a payload, each of them once.
#[derive(Clone, Debug, Default)]
pub struct Fields(Vec<(String, Box<RawValue>)>);

impl Fields {
    /// Reads a JSON object. `null` is an object with no keys.
    pub fn parse(json: &str) -> Result<Self, Refusal> {
        if json.len() > MAX_BYTES {
            let message = format!("the payload is over {} KiB; send less", MAX_BYTES / 1024);
            return Err(Refusal::new("bad_payload", message));
        }
        let pairs: Option<Pairs> = serde_json::from_str(json).map_err(|error| {
            let why = sanitize(&error.to_string());
            Refusal::new("bad_payload", format!("the payload is not a JSON object: {why}"))
        })?;
        let pairs = pairs.map(|pairs| pairs.0).unwrap_or_default();
        let mut seen = BTreeSet::new();
        if let Some((key, _)) = pairs.iter().find(|(key, _)| !seen.insert(key)) {
            let message = format!("`{}` is given twice; give it once", sanitize(key));
            return Err(Refusal::new("repeated_key", message));
        }
        Ok(Self(pairs))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|field| field.key)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Field<'_>> {
        self.0.iter().map(|(key, value)| Field { key, json: value.get() })
    }

    /// A blank value counts as absent.
    pub(super) fn get(&self, key: &str) -> Option<Field<'_>> {
        self.iter().find(|field| field.key == key && !field.is_blank())
    }

    pub(super) fn allow_only<'a>(
        &self,
        allowed: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<(), Refusal> {
        match self.keys().find(|key| !allowed.clone().any(|known| known == *key)) {
            None => Ok(()),
            Some(key) => Err(Refusal::new(
                "unknown_key",
                format!("unknown key {}; {}", quote(key), suggest(key, allowed)),
            )),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Field<'a> {
    pub(super) key: &'a str,
    pub(super) json: &'a str,
}

impl Field<'_> {
    pub(super) fn is_blank(&self) -> bool {
        matches!(self.json, "null" | r#""""#)
    }

    pub(super) fn parse<T: DeserializeOwned>(self) -> Option<T> {
        serde_json::from_str(self.json).ok()
    }

    pub(super) fn text(self) -> Result<String, Refusal> {
        self.parse().ok_or_else(|| self.wrong_type("write it as a string"))
    }

    /// The choice whose spelling is exactly this string.
    pub(super) fn one_of<T: fmt::Display + Clone>(self, choices: &[T]) -> Result<T, Refusal> {
        let spellings: Vec<String> = choices.iter().map(T::to_string).collect();
        let Some(text) = self.parse::<String>() else {
            return Err(self.wrong_type(&format!("choose from `{}`", spellings.join("`, `"))));
        };
        let found = spellings.iter().position(|spelling| *spelling == text);
        found.map(|index| choices[index].clone()).ok_or_else(|| {
            let fix = suggest(&text, spellings.iter().map(String::as_str));
            refuse_value(self.key, format!("{} is not allowed; {fix}", quote(&text)))
        })
    }

    fn wrong_type(self, fix: &str) -> Refusal {
        let (key, json) = (self.key, sanitize(self.json));
        Refusal::new("wrong_type", format!("`{key}`: {json} has the wrong type; {fix}"))
    }
}

pub(super) fn refuse_value(key: &str, why: String) -> Refusal {
    Refusal::new("bad_value", format!("`{key}`: {why}"))
}

/// Quoted before it is tidied, so that a stray space at either end stays visible.
fn quote(text: &str) -> String {
    sanitize(&format!("`{text}`"))
}

struct Pairs(Vec<(String, Box<RawValue>)>);

impl<'de> Deserialize<'de> for Pairs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Pairs {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"an object such as {"mode": "run"}"#)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
