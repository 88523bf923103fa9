//! The JSON of <https://www.gov.uk/bank-holidays.json>, whole or one division of it.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::{Deserialize, Deserializer, de};

use super::{Builder, Fault};
use crate::calendar::source::Reading;
use crate::text::{sanitize, suggest};

#[derive(Deserialize)]
struct Division {
    #[serde(default)]
    division: String,
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    #[serde(default)]
    title: Option<String>,
    #[serde(deserialize_with = "date")]
    date: NaiveDate,
    #[serde(default)]
    notes: Option<String>,
}

/// Only a file of one division has this key at its top.
#[derive(Deserialize)]
struct Top {
    events: Option<de::IgnoredAny>,
}

pub(super) fn read(text: &str, reading: &Reading, listing: &mut Builder) -> Result<(), Fault> {
    let divisions = divisions(text).map_err(|error| {
        let why = sanitize(&error.to_string());
        Fault::at(
            error.line(),
            format!("{why}; JSON must be laid out as gov.uk's bank-holidays.json"),
        )
    })?;
    for event in &choose(&divisions, reading.division.as_deref())?.events {
        let [title, notes] = [&event.title, &event.notes].map(|text| text.as_deref().unwrap_or(""));
        if reading.keeps(&[title, notes]) {
            listing.add(event.date, event.date, &listing.reason(title)).map_err(Fault::whole)?;
        }
    }
    Ok(())
}

fn divisions(text: &str) -> serde_json::Result<BTreeMap<String, Division>> {
    if serde_json::from_str::<Top>(text)?.events.is_none() {
        return serde_json::from_str(text);
    }
    let only: Division = serde_json::from_str(text)?;
    Ok([(only.division.clone(), only)].into())
}

fn choose<'a>(
    divisions: &'a BTreeMap<String, Division>,
    wanted: Option<&str>,
) -> Result<&'a Division, Fault> {
    let names: Vec<String> = divisions.keys().map(|name| sanitize(name)).collect();
    let Some(wanted) = wanted else {
        return divisions.values().next().filter(|_| names.len() == 1).ok_or_else(|| {
            Fault::whole(format!(
                "it has {} divisions (`{}`); choose one, as in {{ path = \"…\", division = \"scotland\" }}",
                names.len(),
                names.join("`, `")
            ))
        });
    };
    let spelled = wanted.trim().replace(' ', "-");
    let found = divisions.iter().find(|(name, _)| name.eq_ignore_ascii_case(&spelled));
    found.map(|(_, division)| division).ok_or_else(|| {
        let fix = suggest(wanted, names.iter().map(String::as_str));
        Fault::whole(format!("it has no division `{}`; {fix}", sanitize(wanted)))
    })
}

/// Read here, so that serde gives a bad date its line.
fn date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<NaiveDate, D::Error> {
    let text = String::deserialize(deserializer)?;
    let date = super::written_date::certain(&text);
    date.ok_or_else(|| de::Error::custom(format!("`{text}` is not a date like 2026-12-25")))
}
