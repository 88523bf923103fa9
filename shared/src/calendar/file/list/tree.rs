//! JSON and YAML, as rows: a list of days or a map from date to day, however it is wrapped.

use serde_json::Value;

use super::row::{MAX_COLUMNS, Row};
use crate::calendar::file::builder::Fault;
use crate::calendar::file::words::{Heading, Says, Words, heading, says};
use crate::calendar::file::written_date::{is_whole, looks_like_date};
use crate::text::{sanitize, suggest};

type Record = Vec<(String, String)>;

/// The content of JSON or YAML; none for other text.
pub(in crate::calendar::file) fn parse(text: &str) -> Result<Option<Value>, Fault> {
    let invalid = |line, format: &str, error: String| {
        Fault::at(line, format!("{}; correct the {format}", sanitize(&error)))
    };
    if text.trim_start().starts_with(['{', '[']) {
        let tree = serde_json::from_str(text);
        return tree.map(Some).map_err(|error| invalid(error.line(), "JSON", error.to_string()));
    }
    // A list's title may have a colon too, so every line must have the look of YAML.
    let is_yaml = |line: &str| {
        let is_key = |key: &str| !key.contains([',', ';', '\t', '|']);
        line.is_empty()
            || line.starts_with([' ', '-', '#'])
            || format!("{line} ").split_once(": ").is_some_and(|(key, _)| is_key(key))
    };
    let opens = |line: &str| !line.starts_with([' ', '#']) && !line.is_empty();
    if !text.lines().all(is_yaml) || !text.lines().any(opens) {
        return Ok(None);
    }
    let tree = yaml_serde::from_str(text).map_err(|error| {
        invalid(error.location().map_or(1, |at| at.line()), "YAML", error.to_string())
    });
    tree.map(Some)
}

/// A header of every key, then a row for each day.
pub(super) fn rows(tree: &Value, text: &str, division: Option<&str>) -> Result<Vec<Row>, Fault> {
    // gov.uk's file of one division names it beside its days.
    let mut division = division.filter(|name| !tree["division"].as_str().is_some_and(same(name)));
    let records = records("date", tree, &mut division)?;
    if let Some(name) = division {
        return Err(Fault::whole(format!("it has no division `{}`; remove that", sanitize(name))));
    }
    let (mut rows, mut keys) = (Vec::new(), Vec::new());
    let (mut rest, mut line) = (text, 1);
    for record in records {
        let mut cells = vec![""; keys.len()];
        for (key, value) in &record {
            match keys.iter().position(|known| known == key) {
                Some(column) => cells[column] = value,
                None if keys.len() > MAX_COLUMNS => {}
                None => {
                    keys.push(key.clone());
                    cells.push(value);
                }
            }
        }
        // The parsers keep no places, so a row is placed where its date is next written.
        let date = cells.iter().find(|cell| cell.starts_with(char::is_numeric) && cell.len() > 5);
        if let Some(date) = date {
            let (before, after) = rest.split_once(date).unwrap_or_default();
            (rest, line) = (after, line + before.matches('\n').count());
        }
        rows.push(Row::new(line, cells));
    }
    rows.insert(0, Row::new(1, keys.iter().map(String::as_str)));
    Ok(rows)
}

fn records(key: &str, tree: &Value, division: &mut Option<&str>) -> Result<Vec<Record>, Fault> {
    let map = match tree {
        Value::Array(days) => return Ok(days.iter().map(|day| fields(key, day)).collect()),
        Value::Object(map) => map,
        _ => return Ok(Vec::new()),
    };
    if map.keys().any(|key| is_whole(key)) {
        let day = |(date, day): (&String, _)| {
            [vec![("start".to_owned(), date.clone())], fields("name", day)].concat()
        };
        return Ok(map.iter().map(day).collect());
    }
    let parts: Vec<_> = map.iter().filter(|(_, part)| holds_days(part)).collect();
    if parts.is_empty() && map.values().all(|day| day.is_object() || is_whole(&cell(day))) {
        let day = |(name, day): (&String, _)| {
            [vec![("name".to_owned(), name.clone())], fields(key, day)].concat()
        };
        return Ok(map.iter().filter(|(name, _)| !is_stamp(name)).map(day).collect());
    }
    let names: Vec<String> = parts.iter().map(|(name, _)| sanitize(name)).collect();
    if let Some((name, part)) = parts.iter().find(|(name, _)| division.is_some_and(same(name))) {
        *division = None;
        return records(name, part, division);
    } else if names.len() > 1 && !names.iter().all(|year| year.parse::<u16>().is_ok()) {
        return Err(Fault::whole(match division {
            Some(name) => {
                let fix = suggest(name, names.iter().map(String::as_str));
                format!("it has no division `{}`; {fix}", sanitize(name))
            }
            None => format!(
                "it has {} divisions (`{}`); choose one, as in {{ path = \"…\", division = {:?} }}",
                names.len(),
                names.join("`, `"),
                names[0]
            ),
        }));
    }
    let others = map.iter().filter(|(_, part)| !holds_days(part));
    let mut others = others.flat_map(|(name, part)| flatten(name, part));
    let stray = others.find(|(name, value)| is_whole(value) && !is_stamp(name));
    let worked = names.iter().find(|name| says(name).is_some_and(|says| says != Says::Off));
    if let Some(odd) = stray.as_ref().map(|(name, _)| name).or(worked)
        && let (Some(list), None) = (names.first(), *division)
    {
        return Err(Fault::whole(format!(
            "what is under `{}` may or may not be days off; if those under `{list}` are, and no \
             others, add `division = {list:?}` to the file's entry",
            sanitize(odd)
        )));
    }
    let each = parts
        .iter()
        .map(|(name, part)| records(if names.len() > 1 { key } else { name }, part, division));
    Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
}

fn is_stamp(key: &str) -> bool {
    heading(key) == Heading::Stamp || Words::of(key).has("made|timestamp|version")
}

fn same(name: &str) -> impl Fn(&str) -> bool {
    |other| other.trim().replace(' ', "-").eq_ignore_ascii_case(&name.trim().replace(' ', "-"))
}

/// A date that stands alone, such as when the file was made, is no list of days.
fn holds_days(tree: &Value) -> bool {
    match tree {
        Value::Array(days) => {
            days.iter().flat_map(|day| fields("", day)).any(|(_, value)| looks_like_date(&value))
        }
        Value::Object(map) => map.iter().any(|(key, part)| is_whole(key) || holds_days(part)),
        _ => false,
    }
}

fn fields(key: &str, day: &Value) -> Record {
    match day {
        Value::Object(map) => map.iter().flat_map(|(key, value)| flatten(key, value)).collect(),
        Value::Array(cells) => {
            (1..).zip(cells).map(|(at, value)| (format!("{at}"), cell(value))).collect()
        }
        _ => vec![(key.to_owned(), cell(day))],
    }
}

/// Each value in a nested object is a column too, so that none goes unseen.
fn flatten(key: &str, value: &Value) -> Record {
    match value {
        Value::Object(map) => map
            .iter()
            .flat_map(|(inner, value)| flatten(&format!("{key}.{inner}"), value))
            .collect(),
        _ => vec![(key.to_owned(), cell(value))],
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        _ => value.to_string(),
    }
}
