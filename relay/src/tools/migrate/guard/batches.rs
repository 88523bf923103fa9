//! The batches of a guarded workflow: one for each group of its cron lines.

use shared::batch::StateKeys;
use shared::text::sanitize;
use yaml_serde::Value;

use crate::tools::migrate::checkout::{Checkout, split_mark};
use crate::tools::migrate::context::{Context, RUNNER_TOML, runner_file};
use crate::tools::migrate::jobs::{TYPE_SUFFIX, check_event_type};
use crate::tools::migrate::lines::{self, Group, name_of_file, numbered};
use crate::tools::migrate::related;

pub(super) struct Batch {
    pub(super) name: String,
    pub(super) event_type: String,
    /// Its cron lines, as the workflow has them.
    pub(super) lines: Vec<String>,
}

/// Adds to `runner.toml` those that it lacks.
pub(super) fn add(
    tree: &Value,
    context: &Context,
    name: Option<&str>,
    checkout: &mut Checkout,
) -> Result<Vec<Batch>, String> {
    let root = context.root.as_ref().ok_or(
        "it is not under a `.github` folder, so its batch has nowhere to go; guard it in its checkout",
    )?;
    let path = root.join(RUNNER_TOML);
    let mut text = checkout.read_if_there(&path)?.unwrap_or_default();
    let file = runner_file(&path, &text)?;
    if matches!(file.state, Some(StateKeys::None {} | StateKeys::File { .. })) {
        return Err(format!(
            "the [state] of {RUNNER_TOML} cannot pass a claim from one job to another; keep it on GitHub"
        ));
    }
    let written: toml::Table = split_mark(&text).1.parse().unwrap_or_default();
    let guarding = context.workflow.runner_call().filter(|_| context.workflow.guard().is_some());
    let name = guarding.and_then(|call| call.batch.as_deref()).or(name);
    let stem = name.map_or_else(|| name_of_file(context.file.as_str()), str::to_owned);

    let groups = lines::grouped(tree, context)?;
    if let Some(guard) = context.workflow.guard().filter(|_| groups.is_empty()) {
        // After the switch, only runner.toml has the lines.
        let known = file.batches.iter().filter_map(|batch| {
            let event_type = batch.event_types.iter().find(|it| guard.claims_for(it))?.clone();
            let lines = batch.schedule.as_ref()?.cron.iter().map(ToString::to_string).collect();
            Some(Batch { name: batch.name.clone(), event_type, lines })
        });
        return Ok(known.collect());
    }
    let (count, mut batches) = (groups.len(), Vec::<Batch>::new());
    for (index, group) in groups.into_iter().enumerate() {
        let name = numbered(&stem, index, count);
        let asked = context.event_type.as_deref().map(|it| numbered(it, index, count));
        let mut event_type = asked.clone().unwrap_or_else(|| format!("{name}{TYPE_SUFFIX}"));
        if let Ok(known) = file.batch(&name) {
            let has_tasks = written["batches"][&name].get("tasks").is_some();
            if has_tasks || related::owner_of(known, context).is_some() {
                return Err(format!(
                    "{RUNNER_TOML} has a batch `{name}` for other work; name this one with --batch"
                ));
            }
            event_type = known
                .event_types
                .first()
                .filter(|_| asked.is_none())
                .cloned()
                .unwrap_or(event_type);
            known.check_event_type(&event_type)?;
        } else if let Some(other) =
            file.batches.iter().find(|it| it.event_types.contains(&event_type))
        {
            return Err(format!(
                "`{}` starts the batch `{}`; choose another type with --event-type",
                sanitize(&event_type),
                other.name
            ));
        } else {
            append(&mut text, &name, &event_type, &group);
        }
        check_event_type(&event_type)?;
        if context.workflow.guard().is_some_and(|guard| !guard.claims_for(&event_type)) {
            return Err(format!(
                "its guard makes no claim for `{event_type}`; delete its three `runner-` jobs, and guard it again"
            ));
        }
        if batches.iter().any(|other| other.lines == group.written) {
            return Err(format!(
                "`{}` is there in two zones, and a run is not told which one fired; write one differently",
                group.written.join(", ")
            ));
        }
        batches.push(Batch { name, event_type, lines: group.written });
    }
    runner_file(&path, &text).map_err(|_| {
        format!("no table can be added to {RUNNER_TOML}; write each batch as [batches.NAME]")
    })?;
    checkout.change(&path, text);
    Ok(batches)
}

fn append(text: &mut String, name: &str, event_type: &str, group: &Group) {
    let (rule, quoted) = (group.schedule.rule(), toml::Value::from);
    let key = if name.contains('.') { quoted(name).to_string() } else { name.to_owned() };
    let gap = match text.as_bytes() {
        [] => "",
        [.., b'\n'] => "\n",
        _ => "\n\n",
    };
    let table = format!(
        "{gap}[batches.{key}]\nevent_type = {}\nschedule = {}\ntimezone = {}\n",
        quoted(event_type),
        rule.cron.to_toml(),
        quoted(rule.zone.name()),
    );
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    text.push_str(&table.replace('\n', newline));
}
