//! Moving a workflow from `schedule` to the relay, in two stages. Text in, text and advice out.

mod advice;
mod checkout;
mod context;
mod expression;
pub(crate) mod file;
mod gates;
mod guard;
mod jobs;
mod lines;
mod places;
mod ready;
mod related;
mod source;
mod triggers;

use serde::Serialize;
use yaml_serde::Value;

use crate::config::Guard;
use crate::github::workflow::Workflow;
pub(crate) use advice::Objection;
use context::Context;
use jobs::Jobs;
use places::Kind;
pub(crate) use places::Place;
use source::{Source, UNUSUAL};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    /// Listen for the relay, beside `schedule`
    Add,
    /// Remove `schedule`
    Switch,
}

#[derive(Debug, Serialize)]
pub(crate) struct Migration {
    #[serde(skip)]
    pub(crate) text: String,
    #[serde(skip)]
    pub(crate) objection: Option<Objection>,
    #[serde(skip)]
    event_types: Vec<String>,
    /// The names of the jobs in `job_toml`.
    pub(crate) jobs: Vec<String>,
    guard: Guard,
    pub(crate) job_toml: Option<String>,
    pub(crate) widened: Vec<Place>,
    /// Places that a person must look at.
    pub(crate) review: Vec<Place>,
    pub(crate) notes: Vec<String>,
    /// The `begin` and `finish` steps, for a workflow that has no guard.
    pub(crate) steps_yaml: Option<&'static str>,
    pub(crate) next: Vec<String>,
}

fn migrate(stage: Stage, text: &str, context: &Context) -> Result<Migration, String> {
    let (bom, body) = checkout::split_mark(text);
    let source = Source::parse(body)?;
    let jobs = Jobs::plan(&source.tree, context)?;
    let mut migration = match stage {
        Stage::Add => add(&source, &jobs, context)?,
        Stage::Switch => switch(&source, &jobs, context)?,
    };
    if migration.text == body {
        migration.objection = None;
    }
    // `--guard` copied the lines, so one of the two has been edited since.
    if context.workflow.guard().is_some() {
        migration.objection = (jobs.differs_from_batch.then_some(Objection::OtherSchedule))
            .or(migration.objection)
            .or_else(|| guard::copied_lines::objection(&source.tree, context));
    }
    migration.text.insert_str(0, bom);
    Ok(migration)
}

fn add(source: &Source, jobs: &Jobs, context: &Context) -> Result<Migration, String> {
    let (workflow, types) = (&context.workflow, jobs.event_types());
    let shared_listener = workflow.listener().is_some_and(|listener| {
        listener.types.is_empty()
            || listener.types.iter().any(|name| !types.contains(&name.as_str()))
    });
    let scan = places::scan(source, shared_listener.then_some(&types))?;
    let run_name =
        (!workflow.run_name_carries_slot()).then(|| triggers::name_runs(source)).transpose()?;
    let mut edits = scan.edits;
    edits.extend(run_name);
    edits.extend(triggers::listen(source, workflow.listener(), &types)?);

    let text = source.edited(edits);
    let (after, mut review) = reread(source, &text, "repository_dispatch")?;
    let valid = types.iter().all(|name| after.listens_for(name))
        && after.run_name_carries_slot()
        && review.iter().all(|place| place.kind != Kind::Comparison);
    if !valid {
        return Err(UNUSUAL.to_owned());
    }

    let widened: Vec<_> =
        scan.places.into_iter().filter(|place| place.kind == Kind::Comparison).collect();
    review.extend(related::places(&source.tree, context)?);
    let mut notes = jobs.notes.clone();
    notes.extend(related::notes(&source.tree, context));
    notes.extend(advice::on_listeners(shared_listener, &types, context));
    notes.extend(advice::on_places(&review, jobs));
    let unguarded = jobs.guard == Guard::None;
    Ok(Migration {
        text,
        objection: match workflow.has_schedule() {
            true => unguarded.then_some(Objection::Unguarded),
            false => workflow.guard().is_none().then_some(Objection::NoSchedule),
        },
        event_types: jobs.event_types().into_iter().map(str::to_owned).collect(),
        jobs: jobs.names(),
        guard: jobs.guard,
        job_toml: jobs.to_toml(context),
        next: advice::after_add(jobs, !review.is_empty(), context),
        widened,
        review,
        notes,
        steps_yaml: unguarded.then_some(advice::STEPS),
    })
}

fn switch(source: &Source, jobs: &Jobs, context: &Context) -> Result<Migration, String> {
    let text = source.edited(triggers::unschedule(source)?);
    let (after, mut review) = reread(source, &text, "schedule")?;
    review.extend(related::places(&source.tree, context)?);
    if after.has_schedule() {
        return Err(UNUSUAL.to_owned());
    }
    let workflow = &context.workflow;
    let unheard = jobs.event_types().into_iter().find(|name| !workflow.listens_for(name));
    let mut notes = advice::on_places(&review, jobs);
    if after.has_workflow_dispatch() && !workflow.has_workflow_dispatch() {
        notes.push("`schedule` was the only trigger, and a workflow needs one, so `workflow_dispatch` takes its place.".to_owned());
    }
    Ok(Migration {
        text,
        objection: (unheard.map(|name| Objection::NoListener { event_type: name.to_owned() }))
            .or(review.iter().filter(|it| it.kind == Kind::RunsEvent).find_map(Place::objection)),
        event_types: jobs.event_types().into_iter().map(str::to_owned).collect(),
        jobs: jobs.names(),
        guard: jobs.guard,
        // The last chance to see it: the cron lines are about to go.
        job_toml: jobs.to_toml(context),
        next: advice::after_switch(jobs, !review.is_empty()),
        widened: Vec::new(),
        review,
        notes,
        steps_yaml: None,
    })
}

/// Reads an edited text back, and refuses it if more has changed than was meant to: the one
/// event, the run name, and strings that name the event. Gives the places still to be looked at.
fn reread(before: &Source, text: &str, event: &str) -> Result<(Workflow, Vec<Place>), String> {
    let after = Source::parse(text).map_err(|_| UNUSUAL)?;
    let kept = |name: &&str| *name != event;
    let settings = |source: &Source, name: &str| match &source.tree["on"][name] {
        Value::Mapping(settings) if settings.is_empty() => Value::Null,
        settings => settings.clone(),
    };
    let same_events = triggers::events(&before.tree).into_iter().filter(kept).all(|name| {
        triggers::events(&after.tree).contains(&name)
            && alike(&settings(before, name), &settings(&after, name))
    });
    let mut keys = before.tree.as_mapping().into_iter().flatten();
    let same_rest =
        keys.all(|(key, value)| key == "on" || key == "run-name" || alike(value, &after.tree[key]));
    if !(same_events && same_rest) {
        return Err(UNUSUAL.to_owned());
    }
    Ok((Workflow::parse(text).map_err(|_| UNUSUAL)?, places::scan(&after, None)?.places))
}

fn alike(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::String(text), Value::String(_)) if text.to_lowercase().contains("event_name") => {
            true
        }
        (Value::Sequence(before), Value::Sequence(after)) => {
            before.len() == after.len()
                && before.iter().zip(after).all(|(old, new)| alike(old, new))
        }
        (Value::Mapping(before), Value::Mapping(after)) => {
            before.keys().eq(after.keys())
                && before.values().zip(after.values()).all(|(old, new)| alike(old, new))
        }
        _ => before == after,
    }
}

#[cfg(test)]
mod tests;
