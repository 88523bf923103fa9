//! The jobs that claim the slot and record its outcome.

use shared::record::{BEGIN_JOB, CANCELLED_JOB, FINISH_JOB};
use shared::text::sanitize;
use yaml_serde::Value;
use yamlpath::route;

use super::batches::Batch;
use crate::github::workflow::{one_or_list, result_of, work_jobs};
use crate::tools::migrate::context::Context;
use crate::tools::migrate::source::{Edit, Source, UNUSUAL};
use crate::tools::migrate::triggers::events;

const BEGIN: &str = include_str!("../../../../templates/guard/begin.yml");
const FINISH: &str = include_str!("../../../../templates/guard/finish.yml");
const CHECKOUT: &str = "actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2";
/// The workflow's own are for its own steps.
const DEFAULTS: &str = "  defaults:\n    run: { shell: bash, working-directory: . }\n";

pub(super) fn insert(
    source: &Source,
    context: &Context,
    batches: &[Batch],
    action: Option<&str>,
) -> Result<Vec<Edit>, String> {
    let tree = &source.tree;
    let names: Vec<&str> = work_jobs(tree).map(|job| job.name).collect();
    let (first, last) = names.first().zip(names.last()).ok_or("it has no job to guard")?;
    if source.is_flow(&source.value(&route!["jobs"])?) {
        return Err("`jobs` is written in braces; put each job on lines of its own".to_owned());
    }
    let install = action.iter().flat_map(|it| install_step(it)).map(|line| format!("    {line}\n"));
    let blanks = [
        ("@RUNS_ON@", runs_on(tree)),
        ("@DEFAULTS@\n", tree.get("defaults").map_or("", |_| DEFAULTS).to_owned()),
        ("@CHECKOUT@", CHECKOUT.to_owned()),
        ("@INSTALL@\n", install.collect()),
        ("@WORK@", list(&names)),
        ("@ALL@", list(&all_jobs(tree))),
        ("@RESULTS@", results(tree).join("\n      ")),
        ("@NAME@", if let [only] = batches { only.name.clone() } else { "\"$BATCH\"".to_owned() }),
        ("@BATCH@", batch_of_event(tree, context, batches).join("\n      || ")),
    ];
    let fill = |template: &str| -> Vec<String> {
        let text =
            blanks.iter().fold(template.to_owned(), |it, (blank, value)| it.replace(blank, value));
        text.lines().map(str::to_owned).collect()
    };
    let (first, last) =
        (source.entry(&route!["jobs", *first])?, source.entry(&route!["jobs", *last])?);
    let (newline, indent) = (source.newline(first.start), source.indent(first.start));
    let begin: String = fill(BEGIN).iter().map(|line| format!("{newline}{indent}{line}")).collect();
    let below_key = source.line(source.entry(&route!["jobs"])?.start).end;
    Ok(vec![Edit::insert(below_key, begin + newline), source.insert_below(&last, &fill(FINISH))])
}

fn install_step(action: &str) -> [String; 4] {
    ["- if: env.BATCH != ''", &format!("  uses: {action}"), "  with:", "    command: install"]
        .map(str::to_owned)
}

/// Makes the jobs of an earlier guard install the runner with `action`.
pub(super) fn use_action(source: &Source, action: &str) -> Result<Vec<Edit>, String> {
    let edit = |job: &str| {
        let steps = source.tree["jobs"][job]["steps"].as_sequence().ok_or(UNUSUAL)?;
        if let Some(index) = steps.iter().position(|step| step["with"]["command"] == "install") {
            let uses = source.value(&route!["jobs", job, "steps", index, "uses"])?;
            return Ok(Edit::replace(uses, action));
        }
        let checkout = source.value(&route!["jobs", job, "steps", 0])?;
        Ok(source.insert_below(&checkout, &install_step(action)))
    };
    [BEGIN_JOB, FINISH_JOB].into_iter().map(edit).collect()
}

/// Brings the lists of jobs up to date, and leaves alone whatever else a person has added.
pub(super) fn refresh(source: &Source) -> Result<Vec<Edit>, String> {
    let tree = &source.tree;
    let all = all_jobs(tree);
    if work_jobs(tree).all(|job| job.is_reported(tree))
        && one_or_list(&tree["jobs"][FINISH_JOB]["needs"]).iter().all(|it| all.contains(it))
    {
        return Ok(Vec::new());
    }
    let work: Vec<&str> = work_jobs(tree).map(|job| job.name).collect();
    let mut edits = Vec::new();
    for (job, names) in [(CANCELLED_JOB, work), (FINISH_JOB, all)] {
        let entry = source.entry(&route!["jobs", job, "needs"])?;
        edits.push(Edit::replace(entry, format!("needs: {}", list(&names))));
    }
    let entry = source.entry(&route!["jobs", FINISH_JOB, "env", "JOBS"])?;
    let between = format!("{}{}  ", source.newline(entry.start), source.indent(entry.start));
    let end = entry.start + source.text()[entry.clone()].trim_end().len();
    let jobs = format!("JOBS: >-{between}{}", results(tree).join(&between));
    edits.push(Edit::replace(entry.start..end, jobs));
    Ok(edits)
}

fn list(names: &[&str]) -> String {
    let mut all = vec![BEGIN_JOB];
    all.extend(names.iter().filter(|name| **name != BEGIN_JOB));
    format!("[{}]", all.join(", "))
}

fn all_jobs(tree: &Value) -> Vec<&str> {
    work_jobs(tree).map(|job| job.name).chain([BEGIN_JOB, CANCELLED_JOB]).collect()
}

fn results(tree: &Value) -> Vec<String> {
    let own = [BEGIN_JOB, CANCELLED_JOB].map(|name| result_of(name, false));
    work_jobs(tree).map(|job| job.result()).chain(own).collect()
}

/// The alternatives of an expression that gives the event's batch.
fn batch_of_event(tree: &Value, context: &Context, batches: &[Batch]) -> Vec<String> {
    // A called workflow sees its caller's event, and the caller's `schedule` is not this batch's.
    let is_own = events(tree)
        .contains(&"workflow_call")
        .then(|| format!(" && github.workflow == '{}'", context.name(tree).replace('\'', "''")));
    let alternative = |Batch { name, event_type, lines }: &Batch| {
        let scheduled = match batches {
            [_] => "github.event_name == 'schedule'".to_owned(),
            _ => format!("github.event.schedule == '{}'", lines[0]),
        };
        let is_own = is_own.as_deref().unwrap_or_default();
        format!("({scheduled}{is_own} || github.event.action == '{event_type}') && '{name}'")
    };
    batches.iter().map(alternative).collect()
}

/// Where the choice of [`runs_on`] is a guess.
pub(super) fn note_on_machine(tree: &Value) -> Option<String> {
    let is_hosted = |label: &Value| {
        let starts =
            |it: &str| ["ubuntu-", "windows-", "macos-"].iter().any(|os| it.starts_with(os));
        label.is_null() || label.as_str().is_some_and(|it| starts(it) || it.contains("matrix."))
    };
    work_jobs(tree).any(|job| !is_hosted(&job.keys["runs-on"])).then(|| {
        format!(
            "The three added jobs have `runs-on: {}`. Change that if it is not a Linux or macOS \
             machine that is quickly free.",
            sanitize(&runs_on(tree))
        )
    })
}

/// GitHub's Linux machine, unless the workflow keeps to machines of the team's own.
fn runs_on(tree: &Value) -> String {
    let labels = work_jobs(tree).map(|job| &job.keys["runs-on"]).filter(|it| !it.is_null());
    let labels: Vec<String> = labels.filter_map(|it| serde_json::to_string(it).ok()).collect();
    let has =
        |label: &str, words: &[&str]| words.iter().any(|it| label.to_lowercase().contains(it));
    let own = labels.iter().find(|label| !has(label, &["windows", "\"win", "\"macos-", "${{"]));
    let own = own.filter(|_| !labels.iter().any(|label| has(label, &["\"ubuntu-"])));
    own.cloned().unwrap_or_else(|| "ubuntu-latest".to_owned())
}
