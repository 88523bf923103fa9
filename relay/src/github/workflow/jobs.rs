//! A workflow's jobs: where each call of `runner` runs, and whether anything heeds it.

use std::collections::BTreeMap;

use serde::Deserialize;
use yaml_serde::Value;

use super::steps::{RunnerCall, RunnerUse, action_call, calls_in_script};

#[derive(Deserialize)]
pub(super) struct Jobs(BTreeMap<String, Option<Job>>);

/// A key that may hold an expression in place of a list or a mapping is left as a [`Value`].
#[derive(Default, Deserialize)]
#[serde(default)]
struct Job {
    steps: Option<Vec<Step>>,
    #[serde(rename = "runs-on")]
    runs_on: Value,
    strategy: Value,
    outputs: Option<BTreeMap<String, Value>>,
    r#if: Value,
    env: Value,
    with: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    id: Option<String>,
    run: Option<String>,
    uses: Option<String>,
    r#if: Value,
    env: Value,
    with: Value,
}

impl Jobs {
    pub(super) fn runner_calls(&self) -> Vec<RunnerCall> {
        let mut calls = Vec::new();
        for (name, job) in self.jobs() {
            for step in job.steps() {
                let starts = step.calls().filter(|call| call.effect() != RunnerUse::None);
                calls.extend(starts.map(|call| {
                    let answers: &[&str] = match call.command.as_str() {
                        "begin" => &["real_run", "outcome"],
                        "derive" => &["real_run", "dry_run", "mode"],
                        _ => &[],
                    };
                    let is_ignored = !answers.is_empty() && !self.heed(name, job, step, answers);
                    RunnerCall { on_windows: job.can_be_on_windows(), is_ignored, ..call }
                }));
            }
        }
        calls
    }

    pub(super) fn ask_for_health(&self) -> bool {
        let mut calls = self.jobs().flat_map(|(_, job)| job.steps()).flat_map(Step::calls);
        calls.any(|call| call.command == "health")
    }

    fn jobs(&self) -> impl Iterator<Item = (&str, &Job)> {
        self.0.iter().filter_map(|(name, job)| Some((name.as_str(), job.as_ref()?)))
    }

    /// Whether a step of its own job, or another job, reads one of these outputs of `step`.
    fn heed(&self, name: &str, job: &Job, step: &Step, answers: &[&str]) -> bool {
        let reads_answer = |text: &str| {
            let outputs = |id| format!("steps.{id}.outputs");
            step.id.iter().any(|id| answers.iter().any(|it| reads(text, &outputs(id), it)))
        };
        // A script can also take the answer from what the call printed.
        let in_script = |script: &String| {
            script.match_indices(answers[0]).any(|(at, _)| !script[..at].ends_with('.'))
        };
        let is_read_elsewhere = |output: &str| {
            let outputs = format!("needs.{name}.outputs");
            self.jobs().any(|(_, other)| reads(&other.text(), &outputs, output))
        };
        let mut outputs = job.outputs.iter().flatten();
        job.work().any(|it| reads_answer(&it.text()) || it.run.as_ref().is_some_and(in_script))
            || outputs
                .any(|(output, value)| reads_answer(&text(value)) && is_read_elsewhere(output))
    }
}

impl Job {
    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().flatten()
    }

    /// A condition on `runner finish` holds no work back.
    fn work(&self) -> impl Iterator<Item = &Step> {
        let only_finishes = |step: &Step| {
            step.calls().next().is_some() && step.calls().all(|call| call.command == "finish")
        };
        self.steps().filter(move |step| !only_finishes(step))
    }

    fn text(&self) -> String {
        let own = [&self.r#if, &self.env, &self.with].map(text);
        own.into_iter().chain(self.work().map(Step::text)).collect::<Vec<_>>().join("\n")
    }

    fn can_be_on_windows(&self) -> bool {
        let labels = text(&self.runs_on).to_lowercase();
        labels.contains("windows")
            || (labels.contains("matrix")
                && text(&self.strategy).to_lowercase().contains("windows"))
    }
}

impl Step {
    fn calls(&self) -> impl Iterator<Item = RunnerCall> {
        let with = |key: &str| self.with.get(key).filter(|it| !it.is_null()).map(text);
        let scripted = self.run.as_deref().map(calls_in_script).unwrap_or_default();
        scripted.into_iter().chain(self.uses.as_deref().and_then(|uses| action_call(uses, with)))
    }

    fn text(&self) -> String {
        let keys = [&self.r#if, &self.env, &self.with].map(text).join("\n");
        format!("{keys}\n{}", self.run.as_deref().unwrap_or_default())
    }
}

/// Every scalar in it, a line each.
fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(flag) => flag.to_string(),
        Value::Number(number) => number.to_string(),
        Value::String(string) => string.clone(),
        Value::Sequence(items) => items.iter().map(text).collect::<Vec<_>>().join("\n"),
        Value::Mapping(pairs) => pairs.values().map(text).collect::<Vec<_>>().join("\n"),
        Value::Tagged(tagged) => text(&tagged.value),
    }
}

/// Whether an expression in `text` reads `object.key`, or the whole object.
fn reads(text: &str, object: &str, key: &str) -> bool {
    let dotted = text.to_lowercase().replace("['", ".").replace("']", "");
    let (object, member) = (object.to_lowercase(), format!("{object}.{key}").to_lowercase());
    let in_path = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
    dotted.split(|c| !in_path(c)).any(|path| path == object || path == member)
}
