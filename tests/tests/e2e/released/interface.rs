//! The release's commands, flags, configuration keys, and the inputs and outputs of its action.

use std::collections::BTreeSet;

use dispatch_tests::Sandbox;
use serde_json::Value;

use super::{command, fixture};

/// A program reads its arguments up to `--help`, refuses one that it does not know, and does
/// nothing else. So an old name that is kept but hidden passes too.
#[test]
fn every_command_and_flag_is_still_taken() {
    let sandbox = Sandbox::new();
    let help = |line: &str| command(&sandbox, line).arg("--help").run();
    for line in fixture("lists/commands.txt").lines() {
        let output = help(line);
        assert!(output.code == 0, "`{line}` is refused: {output}");
    }
    for unknown in ["relay tock", "relay tick --wet-run", "runner finish --outcome fine"] {
        help(unknown).exits(2);
    }
    for program in ["relay", "runner"] {
        command(&sandbox, program).arg("--version").run().exits(0).stdout_has(program);
    }
}

#[test]
fn every_configuration_key_is_still_in_the_schemas() {
    let (sandbox, mut found) = (Sandbox::new(), BTreeSet::new());
    for program in ["relay", "runner"] {
        let schema = command(&sandbox, program).arg("schema").run().exits(0).json();
        collect_keys(&schema, &schema, program, &mut found);
    }
    assert_all_found("lists/keys.txt", &found);
}

#[test]
fn the_action_still_has_every_input_output_and_default() {
    let action: Value =
        yaml_serde::from_str(include_str!("../../../../runner/action.yml")).unwrap();
    let mut found = BTreeSet::new();
    for section in ["inputs", "outputs"] {
        for (name, keys) in action[section].as_object().unwrap() {
            found.insert(format!("{section}.{name}"));
            found.extend(keys["default"].as_str().map(|it| format!("{section}.{name} = {it}")));
        }
    }
    assert_all_found("lists/action.txt", &found);
}

#[track_caller]
fn assert_all_found(list: &str, found: &BTreeSet<String>) {
    let text = fixture(list);
    let gone: Vec<_> = text.lines().filter(|line| !found.contains(*line)).collect();
    assert!(gone.is_empty(), "these lines of {list} are gone: {gone:#?}");
}

/// Writes `a.b` for a key, `a.*` for any name, `a[]` for an item, `a(k)` for the table whose `kind`
/// is `k`, and `a = v` for a listed value.
fn collect_keys(schema: &Value, node: &Value, path: &str, found: &mut BTreeSet<String>) {
    // A list may hold its own kind, without end.
    if !node.is_object() || path.ends_with("[][]") {
        return;
    }
    let list = |word| node[word].as_array().into_iter().flatten();
    let target = node["$ref"].as_str().map(|it| schema.pointer(&it[1..]).unwrap());
    for choice in ["allOf", "anyOf", "oneOf"].into_iter().flat_map(list).chain(target) {
        collect_keys(schema, choice, path, found);
    }
    let values = list("enum").chain([&node["const"]]).filter_map(Value::as_str);
    found.extend(values.map(|value| format!("{path} = {value}")));

    let kind = node["properties"]["kind"]["const"].as_str();
    let path = kind.map_or_else(|| path.to_owned(), |kind| format!("{path}({kind})"));
    for (name, child) in node["properties"].as_object().into_iter().flatten() {
        found.insert(format!("{path}.{name}"));
        collect_keys(schema, child, &format!("{path}.{name}"), found);
    }
    collect_keys(schema, &node["additionalProperties"], &format!("{path}.*"), found);
    collect_keys(schema, &node["items"], &format!("{path}[]"), found);
    found.insert(path);
}
