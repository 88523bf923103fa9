//! Whether today's JSON still holds all of the release's.

use std::mem::discriminant;

use serde_json::{Value, json};

/// Fields whose wording is not public, or whose value comes from the clock or the build.
const FREE: [&str; 7] = ["message", "hint", "summary", "detail", "reasons", "now", "zone_rules"];

/// Asserts that `new` has every field of `old`, with its value. It may have further fields.
/// Those in [`FREE`] and `also_free` need only have their type, and not have become empty.
#[track_caller]
pub(super) fn assert_keeps(what: &str, old: &Value, new: &Value, also_free: &[&str]) {
    let lost = losses("", old, new, &[&FREE, also_free].concat());
    assert!(lost.is_empty(), "{what} differs from the release:\n{}", lost.join("\n"));
}

fn losses(path: &str, old: &Value, new: &Value, free: &[&str]) -> Vec<String> {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => old
            .iter()
            .flat_map(|(key, old)| match new.get(key) {
                None => vec![format!("{path}.{key} is gone")],
                Some(new) if free.contains(&key.as_str()) && is_like(old, new) => vec![],
                Some(new) => losses(&format!("{path}.{key}"), old, new, free),
            })
            .collect(),
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => (old.iter().zip(new))
            .enumerate()
            .flat_map(|(index, (old, new))| losses(&format!("{path}[{index}]"), old, new, free))
            .collect(),
        _ if old == new => vec![],
        _ => vec![format!("{path} was {old}, and is {new}")],
    }
}

fn is_like(old: &Value, new: &Value) -> bool {
    let is_empty = |value: &Value| value == "" || value.as_array().is_some_and(Vec::is_empty);
    discriminant(old) == discriminant(new) && (is_empty(old) || !is_empty(new))
}

#[test]
fn only_new_fields_and_new_wording_pass() {
    let old = json!([{ "late": 1, "url": null, "hint": "Do this." }]);
    for (new, lost) in [
        (json!([{ "late": 1, "url": null, "hint": "Do that.", "more": 2 }]), 0),
        (json!([{ "late": 2, "url": null, "hint": "Do this." }]), 1),
        (json!([{ "late": 1, "hint": "Do this." }]), 1),
        (json!([{ "late": 1, "url": null, "hint": "" }]), 1),
        (json!([{ "late": "1", "url": null, "hint": null }]), 2),
        (json!([]), 1),
    ] {
        assert_eq!(losses("", &old, &new, &FREE).len(), lost, "{new}");
    }
}
