//! Which of a workflow's steps obey the runner's decision, and which run whatever it decides.

use std::sync::LazyLock;

use regex::Regex;
use shared::text::sanitize;
use yaml_serde::Value;

pub(super) fn any_entry(value: &Value, test: &impl Fn(&str, &Value) -> bool) -> bool {
    match value {
        Value::Sequence(items) => items.iter().any(|item| any_entry(item, test)),
        Value::Mapping(entries) => entries.iter().any(|(key, item)| {
            test(key.as_str().unwrap_or_default(), item) || any_entry(item, test)
        }),
        _ => false,
    }
}

/// Every string that is a value, at any depth.
pub(super) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Sequence(items) => items.iter().flat_map(strings).collect(),
        Value::Mapping(entries) => entries.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Whether some of the work reads `output`. A condition on the runner's own step protects nothing.
pub(super) fn work_reads(tree: &Value, output: &str) -> bool {
    let anywhere = |value| any_entry(value, &|_, value| mentions(value, output));
    // Through a job's `outputs`, it reaches later jobs under any name.
    jobs(tree).any(|job| anywhere(&job["outputs"]) || mentions(&job["if"], output))
        || work(tree).any(|(_, step)| anywhere(step))
}

/// The work that a duplicate or a test would do too, by name. GitHub's own actions only set up.
pub(super) fn ungated(tree: &Value) -> Vec<String> {
    static ON_FAILURE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:^|[\s(])failure\(\)").expect("a valid regex"));
    let names = work(tree).filter_map(|(job, step)| {
        let sets_up = step["uses"].as_str().is_some_and(|action| {
            action.starts_with("actions/") && !action.starts_with("actions/github-script")
        });
        let name = ["name", "uses", "run"].into_iter().find_map(|key| step[key].as_str())?;
        let gated = [&job["if"], &step["if"]].into_iter().any(|condition| {
            let on_failure = condition.as_str().is_some_and(|text| ON_FAILURE.is_match(text));
            on_failure || mentions(condition, "real_run")
        });
        (!sets_up && !gated).then(|| sanitize(name.lines().next().unwrap_or_default()))
    });
    names.collect()
}

fn jobs(tree: &Value) -> impl Iterator<Item = &Value> {
    tree["jobs"].as_mapping().into_iter().flat_map(|jobs| jobs.values())
}

/// Each step but the runner's own, with its job. A job that calls a workflow counts as one step.
fn work(tree: &Value) -> impl Iterator<Item = (&Value, &Value)> {
    jobs(tree).flat_map(|job| {
        let steps = job["steps"].as_sequence().map_or(std::slice::from_ref(job), Vec::as_slice);
        steps.iter().filter(|step| !only_calls_runner(step)).map(move |step| (job, step))
    })
}

fn only_calls_runner(step: &Value) -> bool {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*(?:exec )?(?:\S*/)?runner [^\n;&|]*\s*$").expect("a valid regex")
    });
    let action = step["uses"].as_str().and_then(|action| action.split('@').next());
    action.is_some_and(|action| action.ends_with("/runner"))
        || step["run"].as_str().is_some_and(|script| CALL.is_match(script))
}

fn mentions(value: &Value, word: &str) -> bool {
    value.as_str().is_some_and(|text| text.to_lowercase().contains(word))
}
