//! A TOML table as JSON.

use serde::Deserialize;
use serde_json::{Map, Value};

/// A table, sent as JSON. Dates, which JSON lacks, become the text that they were written as.
#[derive(Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "toml::Table")]
#[schemars(with = "Map<String, Value>")]
pub(super) struct JsonTable(pub(super) Map<String, Value>);

impl TryFrom<toml::Table> for JsonTable {
    type Error = String;

    fn try_from(table: toml::Table) -> Result<Self, String> {
        table
            .into_iter()
            .map(|(key, value)| Ok((key, to_json(value)?)))
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

fn to_json(value: toml::Value) -> Result<Value, String> {
    Ok(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Float(number) => {
            return Err(format!("JSON has no `{number}`; write it in quotes"));
        }
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(date) => date.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(to_json).collect::<Result<_, _>>()?,
        toml::Value::Table(table) => JsonTable::try_from(table)?.0.into(),
    })
}
