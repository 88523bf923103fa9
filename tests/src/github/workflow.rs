//! What GitHub reads from a workflow file: its triggers, inputs and run name.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

use super::git::hash;
use super::state::WORKFLOWS;

pub(super) struct Workflow {
    pub(super) file: String,
    pub(super) state: String,
    /// Null for a file that is not YAML, which listens for nothing.
    yaml: Value,
}

pub(super) fn id(file: &str) -> u64 {
    u64::from_str_radix(&hash("workflow", file.as_bytes())[..7], 16).unwrap()
}

impl Workflow {
    pub(super) fn parse(file: &str, state: &str, yaml: &[u8]) -> Self {
        let yaml = yaml_serde::from_slice(yaml).unwrap_or_default();
        Self { file: file.to_owned(), state: state.to_owned(), yaml }
    }

    pub(super) fn name(&self) -> String {
        self.yaml["name"].as_str().map_or_else(|| format!("{WORKFLOWS}{}", self.file), Into::into)
    }

    pub(super) fn has_trigger(&self, event: &str) -> bool {
        self.yaml["on"].get(event).is_some() || names(&self.yaml["on"], event)
    }

    pub(super) fn listens_for(&self, event_type: &str) -> bool {
        let types = &self.yaml["on"]["repository_dispatch"]["types"];
        self.has_trigger("repository_dispatch") && (types.is_null() || names(types, event_type))
    }

    /// The inputs as the event file has them: strings, with defaults filled in. Or GitHub's refusal.
    pub(super) fn inputs(&self, given: &Value) -> Result<Value, String> {
        let declared = &self.yaml["on"]["workflow_dispatch"]["inputs"];
        let given_names = given.as_object().into_iter().flat_map(Map::keys);
        let unexpected: Vec<_> = given_names.filter(|name| declared.get(name).is_none()).collect();
        if !unexpected.is_empty() {
            return Err(format!("Unexpected inputs provided: {unexpected:?}"));
        }
        let Some(declared) = declared.as_object() else { return Ok(Value::Null) };
        let mut inputs = Map::new();
        for (name, input) in declared {
            let Some(value) = given.get(name).or(input.get("default")).map(text) else {
                if input["required"] == true {
                    return Err(format!("Required input '{name}' not provided"));
                }
                continue;
            };
            let allowed = match input["type"].as_str() {
                Some("choice") => names(&input["options"], &value),
                Some("boolean") => matches!(&*value, "true" | "false"),
                _ => true,
            };
            if !allowed {
                return Err(format!(
                    "Provided value '{value}' for input '{name}' not in the list of allowed values"
                ));
            }
            inputs.insert(name.clone(), value.into());
        }
        Ok(inputs.into())
    }

    /// The run's `display_title`.
    pub(super) fn title(&self, event_name: &str, event: &Value) -> String {
        static EXPRESSION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?s)\$\{\{(.*?)\}\}").unwrap());
        let context = json!({
            "github": {"event_name": event_name, "event": event, "workflow": self.name()},
            "inputs": event["inputs"],
        });
        let template = self.yaml["run-name"].as_str().unwrap_or_default();
        let title = EXPRESSION.replace_all(template, |it: &Captures| evaluate(&it[1], &context));
        match title.trim() {
            "" => event["action"].as_str().map_or_else(|| self.name(), Into::into),
            title => title.to_owned(),
        }
    }
}

/// Whether `value` is `name`, or a list that holds it.
fn names(value: &Value, name: &str) -> bool {
    value == name || value.as_array().is_some_and(|list| list.iter().any(|it| text(it) == name))
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Knows property paths, 'strings', brackets, `format`, `||`, `&&`, `==` and `!=`. Every value is
/// text, and the empty one is false.
fn evaluate(expression: &str, context: &Value) -> String {
    let expression = expression.trim();
    for operator in ["||", "&&", "==", "!="] {
        let Some((left, right)) = split(expression, operator) else { continue };
        let (left, right) = (evaluate(left, context), evaluate(right, context));
        return match operator {
            "||" if !left.is_empty() => left,
            "&&" if left.is_empty() => left,
            "||" | "&&" => right,
            _ if left.eq_ignore_ascii_case(&right) == (operator == "==") => "true".to_owned(),
            _ => String::new(),
        };
    }
    let between = |start, end| expression.strip_prefix(start)?.strip_suffix(end);
    if let Some(literal) = between("'", "'") {
        literal.replace("''", "'")
    } else if let Some(inner) = between("(", ")") {
        evaluate(inner, context)
    } else if let Some(mut rest) = between("format(", ")") {
        let mut arguments = Vec::new();
        while let Some((argument, more)) = split(rest, ",") {
            arguments.push(evaluate(argument, context));
            rest = more;
        }
        arguments.push(evaluate(rest, context));
        let fill =
            |text: String, (n, value): (_, &String)| text.replace(&format!("{{{n}}}"), value);
        arguments[1..].iter().enumerate().fold(arguments[0].clone(), fill)
    } else {
        text(expression.split('.').fold(context, |value, key| &value[key]))
    }
}

/// Splits at the first `operator` outside quotes and brackets.
fn split<'a>(expression: &'a str, operator: &str) -> Option<(&'a str, &'a str)> {
    let (mut quoted, mut depth) = (false, 0);
    for (at, character) in expression.char_indices() {
        match character {
            '\'' => quoted = !quoted,
            '(' if !quoted => depth += 1,
            ')' if !quoted => depth -= 1,
            _ if !quoted && depth == 0 && expression[at..].starts_with(operator) => {
                return Some((&expression[..at], &expression[at + operator.len()..]));
            }
            _ => {}
        }
    }
    None
}
