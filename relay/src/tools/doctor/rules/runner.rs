//! Will the runner take this job's dispatch, and does it expect the same slots?

use shared::allowlist::{self, Fields, Params};
use shared::batch::{Batch, NoBatch, Selector};
use shared::payload::Envelope;
use shared::schedule::{Rule, Schedule, first_difference};
use shared::text;
use shared::text::sanitize;
use shared::time::Timestamp;

use super::fallback;
use super::route::Route;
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
            let why = format!("{path} {why}");
            let what = text!("{why}", "runner が送信を受け付けません: {why}");
            let fix = text!(
                "Make the job's `event_type` and the batch's agree, or name the batch in the step.",
                "ジョブとバッチの `event_type` を揃えるか、ステップでバッチを指定してください。"
            );
            let finding = check.failed(what, fix);
            return vec![if call.has_variable_batch { finding } else { finding.alerted("batch") }];
        }
    };
    let name = sanitize(&batch.name);
    let config = match route.job.guard {
        Guard::Claim if !file.file.keeps_claims() => check.failed(
            text!("{path} keeps no state, so no claim stops a second run", "{path} は状態を保存しないため、二重実行を防げません"),
            text!("Remove `kind = \"none\"` from [state], or set guard = \"derive\".", "[state] から `kind = \"none\"` を削除するか、guard = \"derive\" にしてください。"),
        ).alerted("state"),
        _ => check.ok(format!("the dispatch goes to the batch `{name}` of {path}")),
    };
    let slots = turned_away(route, file, batch, now)
        .unwrap_or_else(|| slots(route, file, batch, now).clearing());
    let mut findings =
        vec![config, payload(route, &batch.params, &batch.ignore_inputs, now), slots];
    findings.extend(fallback::judge(route, file, batch, now));
    findings
}

/// The batch that the runner picks for this job's dispatch.
pub(super) fn choose<'a>(route: Route, remote: &'a RemoteFile) -> Result<&'a Batch<Rule>, String> {
    let (selector, input) = match &route.job.target {
        Target::Event { event_type, .. } => (Some(Selector::EventType(event_type)), None),
        Target::Workflow { inputs, .. } => (None, inputs.get("batch")),
    };
    // Steps can name several batches, each under a condition, or one by a variable.
    let followed = route.job.follow.as_ref().and_then(|follow| follow.batch.as_ref());
    let is_likely = |name: &String| {
        let takes =
            |sent| remote.file.batch(name).is_ok_and(|it| it.check_event_type(sent).is_ok());
        let is_taken = matches!(selector, Some(Selector::EventType(sent)) if takes(sent));
        (is_taken, Some(name) == input.or(followed))
    };
    let calls = || route.workflow.runner_calls();
    let names: Vec<&String> = calls().filter_map(|call| call.batch.as_ref()).collect();
    let by_variable = followed.filter(|_| calls().any(|call| call.has_variable_batch));
    let named =
        names.into_iter().rev().max_by_key(|name| is_likely(name)).or(input).or(by_variable);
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
        Ok(order) if order.dry_run => check
            .warning(
                "the runner takes every dispatch of this job as a dry run",
                "For real runs, take `mode = \"test\"` and `dry_run` out of the job.",
            )
            .clearing(),
        Ok(_) => check.ok("the runner's allowlist takes what the job sends"),
        Err(refusal) => check
            .failed(
                text!(
                    "the runner would refuse the dispatch: {refusal}",
                    "runner が送信を拒否します: {refusal}"
                ),
                text!(
                    "Change what the job sends, or allow it in the batch's `params`.",
                    "ジョブの送信内容を直すか、バッチの `params` で許可してください。"
                ),
            )
            .alerted("refused"),
    }
}

/// Whether the job's runs claim their slots in a record.
pub(super) fn claims(route: Route, remote: &RemoteFile) -> bool {
    route.workflow.runner_use() == RunnerUse::Claim
        && remote.file.keeps_claims()
        && !route.job.target.asks_for_dry_run()
}

/// Whether a claim on one of its slots takes the whole date.
pub(super) fn takes_dates(batch: &Batch<Rule>) -> bool {
    batch.schedule.as_ref().is_some_and(|rule| rule.has_one_time_of_day())
}

fn turned_away(
    route: Route,
    remote: &RemoteFile,
    batch: &Batch<Rule>,
    now: Timestamp,
) -> Option<Finding> {
    let job = route.job;
    if !claims(route, remote) || !takes_dates(batch) || job.schedule.has_one_time_of_day() {
        return None;
    }
    // The next day with a slot may have only its last one left.
    let slots: Vec<_> = job.schedule.after(now).map_while(Result::ok).take(3).collect();
    let second = slots.windows(2).find(|pair| pair[0].date == pair[1].date)?[1];
    let (name, at) = (&batch.name, job.zone().show(second.at));
    let what = text!(
        "the job has several slots a day and the batch `{name}` runs once a date, so the slot at {at} will be turned away",
        "ジョブは 1 日に複数のスロットを持ちますが、バッチ `{name}` は 1 日 1 回のため、{at} のスロットは実行されません"
    );
    let fix = text!(
        "Give the batch the job's `schedule`.",
        "バッチの `schedule` をジョブと同じにしてください。"
    );
    Some(route.check("runner.slots").failed(what, fix).alerted("turned_away"))
}

fn slots(route: Route, remote: &RemoteFile, batch: &Batch<Rule>, now: Timestamp) -> Finding {
    let check = route.check("runner.slots");
    let Some(schedules) = &remote.schedules else {
        return check.ok("the batch turns none of the job's slots away");
    };
    // The relay's own calendar is at hand in the job, if the job names the same one.
    let own = &route.job.schedule;
    let by_relay = batch.relay_calendar.as_ref().zip(batch.schedule.clone()).map(|(it, rule)| {
        let calendar = own.rule().calendar.clone();
        if calendar != rule.calendar && calendar.as_ref() != Some(&it.name) {
            return Err(format!("it has the relay's calendar `{}`, and the job has not", it.name));
        }
        own.with_rule(Rule { calendar, ..rule }).map_err(|invalid| invalid.message)
    });
    let theirs = match by_relay.as_ref().or(schedules.get(&batch.name)) {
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
            "Give both the same `schedule`, `every`, `timezone`, `calendar`, `on_day_off` and `offset`.",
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
