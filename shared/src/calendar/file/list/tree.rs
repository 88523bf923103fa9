//! JSON and YAML, as rows: a list of days or a map from date to day, however it is wrapped.

use serde_json::Value;

use super::row::{MAX_COLUMNS, Row};
use crate::calendar::file::Fault;
use crate::calendar::file::written_date::{is_whole, looks_like_date};
use crate::text::{sanitize, suggest};

type Record = Vec<(String, String)>;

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
    if parts.is_empty() && map.values().all(Value::is_object) {
        let day = |(name, day): (&String, _)| {
            [vec![("name".to_owned(), name.clone())], fields(key, day)].concat()
        };
        return Ok(map.iter().map(day).collect());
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
    let each = parts
        .iter()
        .map(|(name, part)| records(if names.len() > 1 { key } else { name }, part, division));
    Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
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
        Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), cell(value))).collect(),
        Value::Array(cells) => {
            (1..).zip(cells).map(|(at, value)| (format!("{at}"), cell(value))).collect()
        }
        _ => vec![(key.to_owned(), cell(day))],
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
