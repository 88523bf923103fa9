//! The other files that a change of trigger reaches: called workflows, the repository's own actions,
//! and workflows that listen with `workflow_run`.

use std::collections::BTreeSet;

use shared::batch::Batch;
use shared::schedule::{Rule, Schedule, first_difference};
use shared::text::sanitize;
use yaml_serde::Value;

use super::checkout::{Neighbour, split_mark};
use super::context::{Context, used_by};
use super::places::{self, Kind, Place};
use super::source::Source;
use crate::github::workflow::{RunnerUse, Workflow, one_or_list, work_jobs};

/// The lines of other files whose meaning changes.
pub(super) fn places(tree: &Value, context: &Context) -> Result<Vec<Place>, String> {
    let mut found = Vec::new();
    for (name, called) in context.called_or_used(tree) {
        let scan = Source::parse(split_mark(&called.text).1).and_then(|it| places::scan(&it, None));
        let scan = scan.map_err(|why| format!("{}, which it calls: {why}", sanitize(&name)))?;
        found.extend(scan.places.into_iter().map(|place| Place {
            file: Some(sanitize(&name)),
            kind: if place.kind == Kind::Comparison { Kind::EventName } else { place.kind },
            ..place
        }));
    }
    for (name, listener) in listeners(tree, context) {
        let source = Source::parse(split_mark(&listener.text).1);
        let reads = source.and_then(|it| places::of_listener(&it));
        let reads =
            reads.map_err(|why| format!("{}, which listens to it: {why}", sanitize(name)))?;
        found.extend(reads.into_iter().map(|place| Place { file: Some(sanitize(name)), ..place }));
    }
    Ok(found)
}

/// The workflows that start when a run of this one does or ends.
pub(super) fn listeners<'a>(tree: &Value, context: &'a Context) -> Vec<(&'a str, &'a Neighbour)> {
    let own = context.name(tree);
    let is_named = |name: &&str| match name.split_once('*') {
        Some((start, _)) => own.starts_with(start),
        None => name.eq_ignore_ascii_case(&own),
    };
    let all = context.neighbours.iter().map(|(name, other)| (name.as_str(), &**other));
    all.filter(|(_, it)| {
        one_or_list(&it.tree["on"]["workflow_run"]["workflows"]).iter().any(is_named)
    })
    .collect()
}

pub(super) fn notes(tree: &Value, context: &Context) -> Vec<String> {
    let listeners = listeners(tree, context).into_iter().map(|(name, _)| {
        format!(
            "{} starts after each run of this workflow. A test or a duplicate does no work but ends \
             green, so it starts that too.",
            sanitize(name)
        )
    });
    let (called, trees) = (context.called(tree), context.trees(tree));
    let workflows = trees.iter().flat_map(work_jobs).filter_map(|job| {
        let is_read = job.called_file().is_some_and(|file| called.contains_key(file));
        job.keys["uses"].as_str().filter(|_| !is_read).map(str::to_owned)
    });
    let actions = trees.iter().flat_map(used_by);
    let actions = actions.filter(|it| it.starts_with("./") && context.own_action(it).is_none());
    let unread = BTreeSet::from_iter(workflows.chain(actions)).into_iter().map(|uses| {
        format!(
            "`{}` is called but could not be read here. See that it does not test for `schedule`.",
            sanitize(&uses)
        )
    });
    listeners.chain(unread).collect()
}

/// The other workflow that runs `batch`, where nothing shows that this one does.
pub(super) fn owner_of<'a>(batch: &Batch<Rule>, context: &'a Context) -> Option<&'a str> {
    /// Enough to tell two rhythms apart.
    const COMPARED: usize = 8;
    let listens = |workflow: &Workflow| {
        let mut types = workflow.listener().into_iter().flat_map(|listener| &listener.types);
        types.any(|name| batch.event_types.contains(name))
    };
    let next = |schedule: Schedule| -> Vec<_> {
        schedule.after(context.now).flatten().map(|due| due.at).take(COMPARED).collect()
    };
    let fires = |workflow: &Workflow| {
        let mut lines = workflow.schedules().iter().filter_map(|line| line.schedule().ok());
        let own = batch.schedule.as_ref().map(|rule| next(rule.line()));
        own.is_some_and(|own| lines.any(|line| first_difference(&own, &next(line)).is_none()))
    };
    let runs_it = |other: &Workflow| match other.runner_calls().find_map(|it| it.batch.as_ref()) {
        Some(name) => *name == batch.name,
        None => listens(other) || (fires(other) && !fires(&context.workflow)),
    };
    let others = context.neighbours.iter().filter(|_| !listens(&context.workflow));
    let mut claiming = others.filter(|(_, it)| it.workflow.runner_use() == RunnerUse::Claim);
    claiming.find(|(_, other)| runs_it(&other.workflow)).map(|(name, _)| name.as_str())
}
