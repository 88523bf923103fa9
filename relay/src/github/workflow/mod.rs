//! What a workflow file says about how it starts, and about `runner`.

mod guard;
mod jobs;
mod steps;
mod triggers;

use serde::Deserialize;
use shared::github::{Contents, Reply, Repo, encode};
use shared::record::BEGIN_JOB;
use shared::text::sanitize;

pub(crate) use guard::{Guard, WorkJob, is_guards_job, one_or_list, result_of, work_jobs};
use jobs::Jobs;
pub(crate) use steps::{RunnerCall, RunnerUse};
use triggers::Triggers;
pub(crate) use triggers::{CronLine, Input, Listener};

/// Where a dispatch carries its slot id, as a workflow's expressions name it.
pub(crate) const SLOT_EXPRESSION: &str = "github.event.client_payload.relay.slot";

#[derive(Clone, Debug)]
pub(crate) struct Workflow {
    run_name: Option<String>,
    triggers: Triggers,
    runner_calls: Vec<RunnerCall>,
    is_watchdog: bool,
    guard: Option<Guard>,
}

#[derive(Deserialize)]
#[serde(expecting = "a mapping with `on` and `jobs`")]
struct File {
    #[serde(rename = "run-name")]
    run_name: Option<String>,
    on: Triggers,
    jobs: Option<Jobs>,
}

impl Workflow {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}');
        let file: File = yaml_serde::from_str(text)
            .map_err(|error| format!("not a workflow: {}", sanitize(&error.to_string())))?;
        let tree = text.contains(BEGIN_JOB).then(|| yaml_serde::from_str(text).ok()).flatten();
        Ok(Self {
            run_name: file.run_name,
            triggers: file.on,
            is_watchdog: file.jobs.as_ref().is_some_and(Jobs::ask_for_health),
            runner_calls: file.jobs.map(|jobs| jobs.runner_calls()).unwrap_or_default(),
            guard: tree.as_ref().and_then(Guard::of),
        })
    }

    /// What `migrate --guard` has put in.
    pub(crate) fn guard(&self) -> Option<&Guard> {
        self.guard.as_ref().filter(|_| self.runner_use() == RunnerUse::Claim)
    }

    /// Whether it calls `runner health`, and runs no batch.
    pub(crate) fn is_watchdog(&self) -> bool {
        self.is_watchdog && self.runner_use() != RunnerUse::Claim
    }

    pub(crate) fn schedules(&self) -> &[CronLine] {
        &self.triggers.schedule
    }

    /// Whether GitHub starts it by the clock. A `schedule` with no cron line starts nothing.
    pub(crate) fn has_schedule(&self) -> bool {
        !self.schedules().is_empty()
    }

    /// Its `repository_dispatch` trigger.
    pub(crate) fn listener(&self) -> Option<&Listener> {
        self.triggers.repository_dispatch.as_ref()
    }

    pub(crate) fn listens_for(&self, event_type: &str) -> bool {
        self.listener().is_some_and(|listener| listener.takes(event_type))
    }

    pub(crate) fn has_workflow_dispatch(&self) -> bool {
        self.triggers.workflow_dispatch.is_some()
    }

    /// The fields of the manual form.
    pub(crate) fn inputs(&self) -> &[Input] {
        self.triggers.workflow_dispatch.as_deref().unwrap_or_default()
    }

    pub(crate) fn run_name(&self) -> Option<&str> {
        self.run_name.as_deref()
    }

    /// Whether a run started by `repository_dispatch` shows its slot id in its title.
    pub(crate) fn run_name_carries_slot(&self) -> bool {
        self.run_name_reads(SLOT_EXPRESSION)
    }

    /// Whether an expression in `run-name` reads `path`, such as `inputs.slot`.
    pub(crate) fn run_name_reads(&self, path: &str) -> bool {
        let name = self.run_name().unwrap_or_default().to_lowercase();
        let dotted = name.replace("['", ".").replace("']", "");
        dotted.split("${{").skip(1).any(|expression| expression.contains(&path.to_lowercase()))
    }

    /// The most that any of its steps does with `runner`.
    pub(crate) fn runner_use(&self) -> RunnerUse {
        self.runner_call().map_or(RunnerUse::None, RunnerCall::effect)
    }

    /// Every step that does that much.
    pub(crate) fn runner_calls(&self) -> impl Iterator<Item = &RunnerCall> {
        let most = self.runner_use();
        self.runner_calls.iter().filter(move |call| call.effect() == most)
    }

    /// The path of the configuration that its runner reads.
    pub(crate) fn runner_config(&self) -> &str {
        self.runner_call().map_or(steps::DEFAULT_CONFIG, RunnerCall::config_or_default)
    }

    /// The first of them.
    pub(crate) fn runner_call(&self) -> Option<&RunnerCall> {
        self.runner_calls.iter().rev().max_by_key(|call| call.effect())
    }
}

pub(crate) fn contents_path(repo: &Repo, file: &str) -> String {
    format!("/repos/{repo}/contents/.github/workflows/{}", encode(file))
}

impl Workflow {
    /// From a 200 at [`contents_path`].
    pub(crate) fn from_contents(reply: &Reply) -> Result<Self, String> {
        Self::parse(&String::from_utf8_lossy(&reply.json::<Contents>()?.bytes()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Workflow {
        Workflow::parse(text).unwrap()
    }

    #[test]
    fn every_form_of_on_is_read() {
        for text in [
            "on: repository_dispatch",
            "on: [push, repository_dispatch]",
            "'on':\n- repository_dispatch",
            "\u{feff}on:\r\n  repository_dispatch:\r\n",
            "on: {repository_dispatch: {types: daily}}",
            "on:\n  repository_dispatch:\n    types:\n      - 7\n      - daily",
        ] {
            assert!(parse(text).listens_for("daily"), "{text}");
            assert!(!parse(text).has_schedule(), "{text}");
        }
        assert!(!parse("on: {repository_dispatch: {types: [deploy]}}").listens_for("daily"));
        assert!(!parse("on: push").listens_for("daily"));
    }

    #[test]
    fn cron_lines_keep_their_zones() {
        let workflow = parse(
            "on:\n  schedule:\n  - cron: 0 1 * * *\n  - {cron: '0 2 * * 1', timezone: Asia/Tokyo}",
        );
        let lines: Vec<_> = workflow
            .schedules()
            .iter()
            .map(|line| (&*line.cron, line.timezone.as_deref()))
            .collect();
        assert_eq!(lines, [("0 1 * * *", None), ("0 2 * * 1", Some("Asia/Tokyo"))]);
        assert!(!parse("on:\n  schedule:\n  # - cron: 0 1 * * *\n  push:").has_schedule());
    }

    #[test]
    fn a_file_that_cannot_be_understood_is_an_error_not_a_file_without_schedule() {
        for text in
            ["", "name: x", "on:", "on: {schedule: nightly}", "on: {schedule: [{}]}", "on: ["]
        {
            assert!(Workflow::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn inputs_are_listed() {
        let workflow = parse(
            "on:\n  workflow_dispatch:\n    inputs:\n      a: {required: true}\n      b: {required: true, default: false}\n      c:",
        );
        let inputs: Vec<_> =
            workflow.inputs().iter().map(|input| (&*input.name, input.must_be_given)).collect();
        assert_eq!(inputs, [("a", true), ("b", false), ("c", false)]);
        assert!(parse("on: workflow_dispatch").has_workflow_dispatch());
    }

    #[test]
    fn the_slot_counts_only_inside_an_expression() {
        let named = |name: &str| parse(&format!("on: push\nrun-name: {name}"));
        assert!(
            named("Daily ${{ github.event.client_payload.relay['slot'] }}").run_name_carries_slot()
        );
        assert!(!named(SLOT_EXPRESSION).run_name_carries_slot());
    }
}
