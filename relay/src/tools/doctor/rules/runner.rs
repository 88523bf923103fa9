//! Will the runner take this job's dispatch, and does it expect the same slots?

use shared::allowlist::{self, Fields, Params};
use shared::batch::{Batch, NoBatch, Selector};
use shared::payload::Envelope;
use shared::schedule::{Rule, Schedule, first_difference};
use shared::text::sanitize;
use shared::time::Timestamp;

use super::Route;
use crate::config::{Guard, Job, Target};
use crate::github::workflow::RunnerUse;
use crate::tools::doctor::finding::Finding;
use crate::tools::doctor::runner_file::RemoteFile;

/// Over a year of daily slots, so that every holiday has its turn.
const SLOTS_COMPARED: usize = 400;

pub(super) fn judge(route: Route, now: Timestamp) -> Vec<Finding> {
    let Some(call) = route.workflow.runner_call() else { return Vec::new() };
    let (check, path) = (route.check("runner.config"), sanitize(call.config_or_default()));
    let file = match route.repository.runner_files.get(call.config_or_default()) {
        None => return Vec::new(),
        Some(Ok(Some(file))) => file,
        // `derive` needs no file.
        Some(Ok(None)) if call.effect() == RunnerUse::Derive => {
            return vec![payload(route, &Params::default(), &[], now)];
        }
        Some(Ok(None)) => {
            return vec![check.warning(
                format!("the default branch has no {path}, so the runner's side was not checked"),
                "Commit it, unless the step runs in another folder or names it by a variable.",
            )];
        }
        Some(Err(why)) => {
            return vec![check.not_made(why.as_str(), "Run `runner check` in the repository.")];
        }
    };
    let batch = match choose(route, file) {
        Ok(chosen) => chosen,
        Err(why) => {
            let fix =
                "Make the job's `event_type` and the batch's agree, or name the batch in the step.";
            return vec![check.failed(sanitize(&format!("{path} {why}")), fix)];
        }
    };
    let name = sanitize(&batch.name);
    let config = match route.job.guard {
        Guard::Claim if !file.file.keeps_claims() => check.failed(
            format!("{path} keeps no state, so no claim stops a second run"),
            "Remove `kind = \"none\"` from [state], or set guard = \"derive\".",
        ),
        _ => check.ok(format!("the dispatch goes to the batch `{name}` of {path}")),
    };
    vec![
        config,
        payload(route, &batch.params, &batch.ignore_inputs, now),
        slots(route, file.schedules.get(&batch.name), now),
    ]
}

/// The batch that the runner picks for this job's dispatch.
pub(super) fn choose<'a>(route: Route, remote: &'a RemoteFile) -> Result<&'a Batch<Rule>, String> {
    let (selector, input) = match &route.job.target {
        Target::Event { event_type, .. } => (Some(Selector::EventType(event_type)), None),
        Target::Workflow { inputs, .. } => (None, inputs.get("batch")),
    };
    let named = route.workflow.runner_call().and_then(|it| it.batch.as_ref()).or(input);
    // Only a cron line is matched by the time.
    let picked = remote.file.pick(named.map(String::as_str), selector, Timestamp::UNIX_EPOCH);
    let batch = picked.map_err(|why| match why {
        NoBatch::Unknown(why) => format!("has {why}"),
        NoBatch::SeveralMatch => "has several batches for this dispatch".to_owned(),
        NoBatch::NoMatch => "has no batch for this dispatch".to_owned(),
    })?;
    if let Some(Selector::EventType(sent)) = selector {
        batch.check_event_type(sent).map_err(|why| format!("says that {why}"))?;
    }
    Ok(batch)
}

fn payload(route: Route, params: &Params, ignored: &[String], now: Timestamp) -> Finding {
    let (job, check) = (route.job, route.check("runner.allowlist"));
    let envelope = Envelope::from(job.slot(now));
    let body = job.target.body(&envelope);
    let sent = |key: &str| Fields::parse(&body[key].to_string());
    let order = match job.target {
        Target::Event { .. } => {
            sent("client_payload").and_then(|fields| allowlist::dispatch(&fields, params))
        }
        Target::Workflow { .. } => {
            sent("inputs").and_then(|fields| allowlist::manual(&fields, params, ignored))
        }
    };
    match order {
        Ok(order) if order.dry_run => check.warning(
            "the runner takes every dispatch of this job as a dry run",
            "For real runs, take `mode = \"test\"` and `dry_run` out of the job.",
        ),
        Ok(_) => check.ok("the runner's allowlist takes what the job sends"),
        Err(refusal) => check.failed(
            format!("the runner would refuse the dispatch: {refusal}"),
            "Change what the job sends, or allow it in the batch's `params`.",
        ),
    }
}

fn slots(route: Route, schedule: Option<&Result<Schedule, String>>, now: Timestamp) -> Finding {
    let check = route.check("runner.slots");
    let theirs = match schedule {
        None => return check.ok("the batch has no schedule of its own, and goes by the relay's"),
        Some(Ok(schedule)) => schedule,
        Some(Err(why)) => {
            let why = format!("the batch's slots cannot be worked out from here: {why}");
            return check.not_made(why, "Compare its schedule and calendar with the job's by eye.");
        }
    };
    match compare(route.job, theirs, now) {
        Ok(0) => check.not_made("one of the two calendars has ended", "Add a newer holiday file."),
        Ok(count) => check.ok(format!("the next {count} slots of the job and the batch agree")),
        Err(difference) => check.warning(
            format!("{difference}, so a deadline may be wrong, or a run may miss its claim"),
            "Give both the same `schedule`, `timezone`, `calendar`, `on_day_off` and `offset`.",
        ),
    }
}

/// How many slots agree, as far as both calendars reach; or the first difference.
fn compare(job: &Job, theirs: &Schedule, now: Timestamp) -> Result<usize, String> {
    let [ours, theirs]: [Vec<_>; 2] = [&job.schedule, theirs].map(|schedule| {
        schedule.after(now).map_while(Result::ok).map(|due| due.at).take(SLOTS_COMPARED).collect()
    });
    let count = ours.len().min(theirs.len());
    let Some(at) = first_difference(&ours[..count], &theirs[..count]) else { return Ok(count) };
    let side = if ours.contains(&at) { "job" } else { "batch" };
    Err(format!("only the {side} has a slot at {}", job.zone().show(at)))
}
