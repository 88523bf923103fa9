//! What `migrate` tells a person: warnings, and the next steps.

use std::collections::BTreeSet;

use shared::text::sanitize;

use super::context::Context;
use super::jobs::Jobs;
use super::places::{Kind, Place};
use crate::config::Guard;
use crate::github::workflow::SLOT_EXPRESSION;

pub(super) const STEPS: &str = "\
permissions:
  contents: write # for the claim
  issues: write # for the Issue that a failure opens
steps:
  # after the checkout, with `runner` on PATH:
  - id: slot
    run: exec runner begin
    env:
      GITHUB_TOKEN: ${{ github.token }}
  - if: steps.slot.outputs.real_run == 'true' # on each step that writes
    run: ./your-batch
  - if: always()
    run: exec runner finish --outcome \"$OUTCOME\"
    env:
      GITHUB_TOKEN: ${{ github.token }}
      OUTCOME: ${{ job.status }}
";

/// Why a change needs `--force`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Objection {
    #[error(
        "it has no `schedule` with a cron line, so there is nothing to take over; \
         to add the listener all the same, pass --force"
    )]
    NoSchedule,
    /// Unlike the others, this does not stop a preview, which is how to learn what to do about it.
    #[error(
        "`runner` does not guard its steps, so any dispatch would be a real run, a test included; \
         pass --guard, or put in the `runner begin` and `runner finish` steps first, or pass --force"
    )]
    Unguarded,
    #[error(
        "it has no `repository_dispatch` listener for `{event_type}`, so without `schedule` nothing would \
         start it; run `--stage add` first, name the job's type with --event-type, or pass --force"
    )]
    NoListener { event_type: String },
    #[error(
        "{place} reads the event outside an expression, so it could do other work in the relay's runs; \
         give it `${{{{ github.event_name }}}}` or `${{{{ github.event.schedule }}}}` through `env`, or pass --force"
    )]
    ScriptReadsEvent { place: String },
    #[error(
        "{place} would take the relay's runs for another sender's dispatch; \
         test `github.event.action` instead, or pass --force"
    )]
    TestsForDispatch { place: String },
    #[error(
        "`docker/metadata-action` makes its `type=schedule` tags, a default, only for `schedule`, so \
         the relay's runs would push others; in its place, write \
         `type=raw,value=nightly,enable=${{{{ github.event_name == 'schedule' }}}}` (a new `tags` also needs the \
         other defaults: `type=ref,event=branch`, `type=ref,event=tag` and `type=ref,event=pr`), or pass --force"
    )]
    TagsByEvent,
    #[error(
        "`audit-check` opens Issues only for `schedule`, so in the relay's runs an advisory would \
         fail the slot instead; leave this workflow on `schedule`, or pass --force"
    )]
    IssuesByEvent,
    #[error(
        "the batch `{name}` is now due at `{new}`, and its guard still names `{old}`; replace that \
         throughout the workflow and the files that it calls, or pass --force"
    )]
    OldCronLine { name: String, old: String, new: String },
    #[error(
        "it reads `github.event.schedule`, and a dispatch cannot tell which cron line of the batch \
         `{name}` is due; give each line a batch of its own, or pass --force"
    )]
    SeveralCronLines { name: String },
    #[error(
        "{place} would never be true again; have it accept 'repository_dispatch' too, or pass --force"
    )]
    ListenerStops { place: String },
    #[error(
        "its cron lines and its batch's `schedule` in runner.toml differ, and only the batch's times \
         would run; make them agree, or pass --force"
    )]
    OtherSchedule,
    #[error("the relay is not ready to take over: {why}; put that right, or pass --force")]
    NotReady { why: String },
}

pub(super) fn on_listeners(shared: bool, types: &[&str], context: &Context) -> Vec<String> {
    let mut notes = Vec::new();
    if shared && context.workflow.guard().is_none() {
        let listed = context.workflow.listener().into_iter().flat_map(|listener| &listener.types);
        let others: Vec<_> =
            listed.map(String::as_str).filter(|name| !types.contains(name)).collect();
        let others = match others.as_slice() {
            [] => "every other event type".to_owned(),
            others => format!("`{}`", sanitize(&others.join("`, `"))),
        };
        notes.push(format!(
            "The workflow also listens for {others}. So that those dispatches do not count as the schedule, \
             a comparison widened here tests `github.event.action` too; do the same in any that you widen."
        ));
    }
    for (file, other) in &context.neighbours {
        if let Some(name) = types.iter().find(|name| other.workflow.listens_for(name)) {
            notes.push(format!(
                "{} would be started by `{name}` too, tests included. Give it `types:` that leave that out.",
                sanitize(file)
            ));
        }
    }
    if context.repo.is_none() && context.workflow.has_schedule() {
        notes.push("Fill in the job's `repo`, or pass --repo OWNER/NAME.".to_owned());
    }
    notes
}

pub(super) fn on_places(places: &[Place], jobs: &Jobs) -> Vec<String> {
    let job = jobs.first_name().unwrap_or("JOB");
    let advice = |kind| match kind {
        Kind::Comparison => {
            "A comparison with 'schedule' is not true of a dispatch; `--stage add` widens it."
                .to_owned()
        }
        Kind::EventName => {
            "In the relay's runs the event's name is `repository_dispatch`, not `schedule`."
                .to_owned()
        }
        Kind::CronLine => format!(
            "`github.event.schedule` is empty in the relay's runs, and cannot be widened. Each cron line has a \
             job of its own, in order, so test for it beside the line: `startsWith({SLOT_EXPRESSION}, '{job}@')`."
        ),
        Kind::RunsEvent => {
            "For the relay's runs, `workflow_run.event` is `repository_dispatch`, not `schedule`."
                .to_owned()
        }
        Kind::OtherDispatch => {
            "A test for 'repository_dispatch' or for `client_payload` now meets the relay's \
             runs too; `github.event.action` tells the types apart."
                .to_owned()
        }
    };
    let met: BTreeSet<Kind> = places.iter().map(|place| place.kind).collect();
    met.into_iter().map(advice).collect()
}

const REVIEW_FIRST: &str =
    "Change each line listed above that would treat the relay's run differently.";

pub(super) fn after_add(jobs: &Jobs, to_review: bool, context: &Context) -> Vec<String> {
    let mut steps = Vec::from_iter(to_review.then(|| REVIEW_FIRST.to_owned()));
    if !jobs.notes.is_empty() {
        steps.push("Deal with the notes above.".to_owned());
    }
    steps.push("Merge the change into the default branch.".to_owned());
    let Some(job) = jobs.first_name() else { return steps };
    steps.push(match jobs.yields {
        true => "Add the job to relay.toml. It sends nothing on its own while the workflow has `schedule`.",
        false => "Add the job to relay.toml. Both triggers then fire, and the claim lets one of them run.",
    }.to_owned());
    steps.push(match jobs.guard {
        Guard::None => "Check the path with `relay doctor`. A test dispatch would be a real run, so none can be sent.".to_owned(),
        Guard::Derive | Guard::Claim => format!("Prove the path with a dry run: `relay send {job} --wait`."),
    });
    let event_type =
        context.event_type.as_ref().map(|name| format!(" --event-type {name}")).unwrap_or_default();
    steps.push(format!(
        "Remove `schedule`: `relay migrate {} --stage switch{event_type} --write`.",
        context.path
    ));
    steps
}

pub(super) fn after_switch(jobs: &Jobs, to_review: bool) -> Vec<String> {
    // The relay knows nothing of a slot from before it had the job, and GitHub may still owe that one.
    let (merge, roll_back) = match jobs.yields {
        true => (
            "Merge the change once every run that is due has started, and well before the next slot. The merge is the cutover.",
            "To roll back, revert that merge, hours away from any slot: GitHub may fire late for one that the relay \
             has sent, which would run it twice, or not yet fire for the next.",
        ),
        false => (
            "Merge the change once the relay has sent a real slot, or every run that is due has started. The merge is the cutover.",
            "To roll back, revert that merge, at any time.",
        ),
    };
    let steps =
        ["See with `relay status` that the relay has the job and is running.", merge, roll_back];
    to_review.then_some(REVIEW_FIRST).into_iter().chain(steps).map(str::to_owned).collect()
}
