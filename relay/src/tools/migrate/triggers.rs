//! The edits to `on:` and `run-name:`.

use std::ops::Range;

use yaml_serde::Value;
use yamlpath::route;

use super::source::{Edit, Scalar, Source, UNUSUAL, is_comment};
use crate::github::workflow::{Listener, SLOT_EXPRESSION};

/// Makes the workflow listen for `types` as well as for whatever it did.
pub(super) fn listen(
    source: &Source,
    listener: Option<&Listener>,
    types: &[&str],
) -> Result<Vec<Edit>, String> {
    let missing = types.iter().filter(|name| listener.is_none_or(|listener| !listener.takes(name)));
    let missing: Vec<String> = missing.map(|name| as_yaml(name)).collect();
    match listener {
        _ if missing.is_empty() => Ok(Vec::new()),
        Some(_) => source.extend_list(
            &route!["on", "repository_dispatch", "types"],
            &source.tree["on"]["repository_dispatch"]["types"],
            &missing,
        ),
        None => add_listener(source, &format!("types: [{}]", missing.join(", "))),
    }
}

fn as_yaml(name: &str) -> String {
    let plain = shared::slot::check_name(name).is_ok()
        && yaml_serde::from_str::<Value>(name).is_ok_and(|value| value.is_string());
    if plain { name.to_owned() } else { format!("'{}'", name.replace('\'', "''")) }
}

fn add_listener(source: &Source, types: &str) -> Result<Vec<Edit>, String> {
    let on = source.value(&route!["on"])?;
    let in_flow = format!(", repository_dispatch: {{{types}}}");
    let in_block = |neighbour: &Range<usize>| {
        let step = source.indent(neighbour.start).len().max(2);
        let lines = ["repository_dispatch:".to_owned(), format!("{:step$}{types}", "")];
        source.insert_below(neighbour, &lines)
    };
    match &source.tree["on"] {
        Value::Mapping(events) => {
            let beside = match events.contains_key("schedule") {
                true => "schedule",
                false => events.keys().last().and_then(Value::as_str).ok_or(UNUSUAL)?,
            };
            let entry = source.entry(&route!["on", beside])?;
            Ok(vec![match source.is_flow(&on) {
                true => Edit::insert(entry.end, in_flow),
                false => in_block(&entry),
            }])
        }
        // Only a mapping can name types, and without them every dispatch would start a run.
        Value::Sequence(events) => {
            let items = (0..events.len()).map(|index| source.value(&route!["on", index]));
            let items = items.collect::<Result<Vec<_>, _>>()?;
            let last = items.last().ok_or(UNUSUAL)?;
            let mut edits = Vec::new();
            if source.is_flow(&on) {
                edits.push(Edit::replace(on.start..on.start + 1, "{"));
                edits.extend(items.iter().map(|item| Edit::insert(item.end, ": {}")));
                edits.extend([
                    Edit::insert(last.end, in_flow),
                    Edit::replace(on.end - 1..on.end, "}"),
                ]);
            } else {
                let indent = format!("{}  ", source.indent(source.entry(&route!["on"])?.start));
                for item in &items {
                    edits.push(Edit::replace(source.line(item.start).start..item.start, &indent));
                    edits.push(Edit::insert(item.end, ":"));
                }
                let newline = source.newline(last.end);
                let added =
                    format!("{newline}{indent}repository_dispatch:{newline}{indent}  {types}");
                edits.push(Edit::insert(source.line(last.end).end, added));
            }
            Ok(edits)
        }
        _ => Ok(vec![
            Edit::insert(on.start, "{"),
            Edit::insert(on.end, format!(": {{}}{in_flow}}}")),
        ]),
    }
}

/// Puts the slot id into the run's title. For any other event the expression is empty, and GitHub
/// gives a run whose name is blank its usual title.
pub(super) fn name_runs(source: &Source) -> Result<Edit, String> {
    let slot = format!("${{{{ {SLOT_EXPRESSION} }}}}");
    match source.tree.get("run-name") {
        Some(Value::Null) => {
            let entry = source.entry(&route!["run-name"])?;
            Ok(Edit::replace(entry, format!("run-name: \"{slot}\"")))
        }
        Some(_) => {
            let name = Scalar::at(source, source.value(&route!["run-name"])?);
            Ok(name.insert(name.text.trim_end().len(), &format!(" {slot}")))
        }
        None => {
            let (on, line) = (source.entry(&route!["on"])?, format!("run-name: {slot}"));
            Ok(if source.is_flow(&source.value(&route![])?) {
                Edit::insert(on.start, format!("\"run-name\": \"{slot}\", "))
            } else if let Ok(name) = source.entry(&route!["name"]) {
                source.insert_below(&name, &[line])
            } else {
                Edit::insert(on.start, line + source.newline(on.start) + source.indent(on.start))
            })
        }
    }
}

/// The events that `on:` names, in order.
pub(super) fn events(tree: &Value) -> Vec<&str> {
    match &tree["on"] {
        Value::Mapping(events) => events.keys().filter_map(Value::as_str).collect(),
        Value::Sequence(events) => events.iter().filter_map(Value::as_str).collect(),
        event => event.as_str().into_iter().collect(),
    }
}

/// Takes `schedule` out. A workflow needs some trigger, so the last one becomes the manual button.
pub(super) fn unschedule(source: &Source) -> Result<Vec<Edit>, String> {
    let events = events(&source.tree);
    let Some(index) = events.iter().position(|event| *event == "schedule") else {
        return Ok(Vec::new());
    };
    let on = source.value(&route!["on"])?;
    let (entry, manual) = match source.tree["on"] {
        Value::Mapping(_) => (source.entry(&route!["on", "schedule"])?, "workflow_dispatch: {}"),
        Value::Sequence(_) => (source.value(&route!["on", index])?, "workflow_dispatch"),
        _ => return Ok(vec![Edit::replace(on, "workflow_dispatch")]),
    };
    Ok(match (events.len(), source.is_flow(&on)) {
        (1, true) => vec![Edit::replace(entry, manual)],
        (_, true) => vec![Edit::replace(with_its_comma(source, entry), "")],
        (count, false) => {
            let mut lines = content_lines(source, &entry);
            let replaced = (count == 1).then(|| {
                let key_line = source.line(lines.remove(0).start);
                let comment = comment_at(&source.text()[key_line.clone()]);
                let end = comment.map_or(key_line.end, |at| key_line.start + at - 1);
                Edit::replace(entry.start..end, manual)
            });
            lines.into_iter().map(|line| keep_comment(source, line)).chain(replaced).collect()
        }
    })
}

/// Removes a line, but for a comment at its end.
fn keep_comment(source: &Source, line: Range<usize>) -> Edit {
    let indent = source.indent(line.start).len();
    match comment_at(&source.text()[line.clone()]) {
        Some(at) => Edit::replace(line.start + indent..line.start + at, ""),
        None => Edit::replace(line, ""),
    }
}

/// No cron line or zone has a `#` after a blank.
fn comment_at(line: &str) -> Option<usize> {
    line.match_indices('#').map(|(at, _)| at).find(|at| line[..*at].ends_with([' ', '\t']))
}

/// The lines of a block entry. Comments on lines of their own are not among them.
fn content_lines(source: &Source, entry: &Range<usize>) -> Vec<Range<usize>> {
    let lines = source.lines_from(entry.start).take_while(|(range, _)| range.start < entry.end);
    let content = lines.filter(|(_, line)| !is_comment(line) && !line.trim().is_empty());
    content.map(|(range, _)| range).collect()
}

fn with_its_comma(source: &Source, entry: Range<usize>) -> Range<usize> {
    let (before, after) = (&source.text()[..entry.start], &source.text()[entry.end..]);
    if let Some(rest) = after.trim_start().strip_prefix(',') {
        let end = source.text().len() - rest.trim_start_matches(' ').len();
        let line = source.line(entry.start);
        let alone = before[line.start..].trim().is_empty() && source.line(end).end == end;
        return if alone { line.start..end + source.newline(end).len() } else { entry.start..end };
    }
    // A comma on an earlier line may be in a comment; left there, it is still valid YAML.
    before.trim_end_matches(' ').strip_suffix(',').map_or(entry.start, str::len)..entry.end
}
