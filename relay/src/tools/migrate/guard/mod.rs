//! `--guard`: one claim for all the jobs of a workflow, which keeps them as they are.
//!
//! A first job claims the slot and a last one records the outcome. The runner is never started in
//! the workflow's own jobs, so they may be on Windows, in a container or in another workflow.
//! The first job runs for every event: were it skipped, so would be every job that comes after it.

mod added_jobs;
mod batches;
pub(super) mod copied_lines;
mod other_actions;
mod own_jobs;
mod stand_ins;

use std::path::Path;

use shared::batch::DEFAULT_TIMEOUT;
use shared::text::sanitize;
use yaml_serde::Value;

use super::advice::Objection;
use super::checkout::{Checkout, split_mark, tree_of};
use super::context::{Context, RUNNER_TOML};
use super::places::{Kind, Place};
use super::source::{Edit, Source, UNUSUAL};
use super::{lines, triggers};
use crate::github::workflow::{Guard, RunnerUse, is_guards_job, work_jobs};

#[derive(Clone, Copy)]
pub(super) struct Options<'a> {
    pub(super) action: Option<&'a str>,
    pub(super) batch: Option<&'a str>,
}

/// Changes the workflow, those that it calls and `runner.toml`. Gives notes for a person.
pub(super) fn apply(
    context: &Context,
    options: Options,
    checkout: &mut Checkout,
) -> Result<Vec<String>, String> {
    let path = Path::new(&context.path);
    let tree = Source::parse(split_mark(&checkout.read(path)?).1)?.tree;
    check(&tree, context)?;
    let batches = batches::add(&tree, context, options.batch, checkout)?;

    for (name, called) in context.called_or_used(&tree) {
        edit(checkout, &called.path, |source| stand_ins::edits(source, &batches))
            .map_err(|why| format!("{}, which it calls: {why}", sanitize(&name)))?;
    }
    edit(checkout, path, |source| stand_ins::edits(source, &batches))?;
    let types: Vec<&str> = batches.iter().map(|batch| batch.event_type.as_str()).collect();
    edit(checkout, path, |source| triggers::listen(source, context.workflow.listener(), &types))?;

    if let Some(action) = options.action.filter(|_| context.workflow.guard().is_some()) {
        edit(checkout, path, |source| added_jobs::use_action(source, action))?;
    }
    let (before, after) = edit(checkout, path, |source| {
        let mut edits = own_jobs::edits(source)?;
        edits.extend(match context.workflow.guard() {
            Some(_) => added_jobs::refresh(source)?,
            None => added_jobs::insert(source, context, &batches, options.action)?,
        });
        Ok(edits)
    })?;
    let is_whole = Guard::of(&after).is_some_and(|guard| guard.gaps.is_empty());
    if !is_whole || untouched(&before, &before) != untouched(&after, &before) {
        return Err(UNUSUAL.to_owned());
    }
    Ok(notes(&tree, context, options))
}

/// What tests for the event unseen would do other work in the relay's runs, and end green.
pub(super) fn objection(text: &str, review: &[Place], context: &Context) -> Option<Objection> {
    // A listener is unaffected until `schedule` goes, since the job yields.
    let mut own = review.iter().filter(|place| place.kind != Kind::RunsEvent);
    own.find_map(Place::objection)
        .or_else(|| other_actions::objection(&context.trees(&tree_of(text)?)))
}

/// Edits one file, and gives what it held before and after.
fn edit(
    checkout: &mut Checkout,
    path: &Path,
    edits: impl FnOnce(&Source) -> Result<Vec<Edit>, String>,
) -> Result<(Value, Value), String> {
    let text = checkout.read(path)?;
    let (mark, body) = split_mark(&text);
    let source = Source::parse(body)?;
    let edited = source.edited(edits(&source)?);
    let after = Source::parse(&edited).map_err(|_| UNUSUAL)?.tree;
    checkout.change(path, format!("{mark}{edited}"));
    Ok((source.tree, after))
}

/// `tree` without what guarding `original` is meant to change. An anchor can carry an edit further.
fn untouched(tree: &Value, original: &Value) -> Value {
    fn trim(value: &mut Value) {
        match value {
            // A script at the very end of the file gains a line end.
            Value::String(text) => text.truncate(text.trim_end().len()),
            Value::Sequence(items) => items.iter_mut().for_each(trim),
            Value::Mapping(entries) => entries.values_mut().for_each(trim),
            _ => {}
        }
    }
    let mut tree = tree.clone();
    if let Some(jobs) = tree["jobs"].as_mapping_mut() {
        jobs.retain(|name, _| !name.as_str().is_some_and(is_guards_job));
        for job in work_jobs(original).filter(|job| job.lacks_check()) {
            if let Some(keys) = jobs.get_mut(job.name).and_then(Value::as_mapping_mut) {
                keys.retain(|key, _| key != "needs" && key != "if");
            }
        }
    }
    trim(&mut tree);
    tree
}

fn check(tree: &Value, context: &Context) -> Result<(), String> {
    let workflow = &context.workflow;
    if workflow.guard().is_some() {
        return Ok(());
    }
    if !workflow.has_schedule() {
        return Err("it has no `schedule` with a cron line, so there is no batch to guard".into());
    }
    let called = context.called(tree);
    let mut workflows = called.values().map(|other| &other.workflow).chain([workflow]);
    if workflows.any(|it| it.runner_use() == RunnerUse::Claim) {
        return Err("it claims its slot with `runner` already; leave out --guard".into());
    }
    if let Some(name) = tree["jobs"]
        .as_mapping()
        .into_iter()
        .flat_map(|it| it.keys())
        .filter_map(Value::as_str)
        .find(|it| is_guards_job(it))
    {
        return Err(format!("the guard needs the name of the job `{name}`; rename that job"));
    }
    for (file, other) in &context.neighbours {
        let callers = work_jobs(&other.tree);
        for job in callers.filter(|job| job.called_file() == Some(context.file.as_str())) {
            let granted = job.keys.get("permissions").unwrap_or(&other.tree["permissions"]);
            if granted != "write-all"
                && ["contents", "issues"].iter().any(|it| granted[it] != "write")
            {
                return Err(format!(
                    "the job `{}` of {} calls it, and GitHub would refuse that call once a job here asks \
                     for more than the caller has; give that job the permissions `contents: write` and \
                     `issues: write`, or move `schedule` to a file that calls this one and guard that",
                    sanitize(job.name),
                    sanitize(file)
                ));
            }
        }
    }
    Ok(())
}

fn notes(tree: &Value, context: &Context, options: Options) -> Vec<String> {
    let mut notes = Vec::new();
    if context.workflow.guard().is_some() {
        return notes;
    }
    if options.action.is_none() {
        notes.push(
            "The added jobs take `runner` from PATH, and GitHub's own machines have none. For those, \
             pass --action OWNER/REPO/runner@REF."
                .to_owned(),
        );
    }
    if context.root.as_ref().is_some_and(|root| root.join(RUNNER_TOML).exists()) {
        notes.push(
            "If runner.toml has channels or heartbeats, pass their secrets in the `env` of the two \
             `runner` steps."
                .to_owned(),
        );
    }
    if triggers::events(tree).contains(&"workflow_call") {
        notes.push(
            "A job that calls this workflow must now grant `contents: write` and `issues: write`."
                .to_owned(),
        );
    }
    notes.extend(added_jobs::note_on_machine(tree));
    if tree.get("concurrency").is_some() {
        notes.push(
            "A test or a duplicate joins the `concurrency` group too, and takes the place of a run \
             that waits there. Send a test only when none does."
                .to_owned(),
        );
    }
    let groups = lines::grouped(tree, context).unwrap_or_default();
    if groups.iter().any(|group| group.schedule.shortest_gap() < DEFAULT_TIMEOUT) {
        notes.push(
            "A slot is turned away, and alerted, while the one before it is running. A run that dies \
             counts as running for the batch's `timeout`, so set that in runner.toml: the default is 6h."
                .to_owned(),
        );
    }
    for job in work_jobs(tree) {
        let name = sanitize(job.name);
        if job.keys.get("continue-on-error").is_some_and(|it| *it != false) {
            notes.push(format!(
                "`{name}` has `continue-on-error`, so the slot succeeds even if that job fails."
            ));
        }
        if job.may_follow_a_failure() {
            notes.push(format!(
                "`{name}` can run after a job that it needs has failed, and a recovery runs it again. \
                 See that it is safe to repeat."
            ));
        }
        if job.keys.get("strategy").is_some_and(|it| it["fail-fast"] != false) {
            notes.push(format!(
                "A failed leg of `{name}` cuts the others off, and a recovery starts those over. \
                 `fail-fast: false` lets them end."
            ));
        }
    }
    for (file, other) in &context.neighbours {
        let mut claims = other.workflow.runner_calls().filter(|it| it.effect() == RunnerUse::Claim);
        if claims.any(|call| call.batch.is_none() && !call.has_variable_batch) {
            notes.push(format!(
                "{} names no batch, and runner.toml now has several. Name it in the `runner` steps.",
                sanitize(file)
            ));
        }
    }
    notes
}
