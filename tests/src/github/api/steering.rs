//! Re-running and cancelling runs, their jobs, and the host that serves logs.

use chrono::TimeDelta;
use serde_json::{Value, json};
use shared::time::iso;

use super::{Answer, Call, not_found, refusal};
use crate::github::shapes::WEB;
use crate::github::state::{RunJob, World};
use crate::{Request, Response, Run};

/// Where the stand-in plays the host that a log's redirect leads to.
pub(in crate::github) const LOG_HOST: &str = "/_logs/";
const RERUN_WITHIN: TimeDelta = TimeDelta::days(30);
const MOST_RERUNS: u32 = 50;
const LINK_LASTS: TimeDelta = TimeDelta::minutes(1);
/// A job's id is made of its run's, the attempt and its place.
const JOBS_PER_ATTEMPT: u64 = 1000;
const IDS_PER_RUN: u64 = 100 * JOBS_PER_ATTEMPT;

pub(super) fn route(call: &mut Call, method: &str, path: &[&str]) -> Answer {
    match (method, path) {
        ("POST", ["runs", id, "rerun"]) => rerun(call, id, false),
        ("POST", ["runs", id, "rerun-failed-jobs"]) => rerun(call, id, true),
        ("POST", ["runs", id, "cancel"]) => cancel(call, id, false),
        ("POST", ["runs", id, "force-cancel"]) => cancel(call, id, true),
        ("GET", ["runs", id, "jobs"]) => {
            let run = find(call, id)?.clone();
            let jobs = run.all_jobs().into_iter().zip(0..);
            let jobs: Vec<Value> = jobs.map(|(job, nth)| shape(call, &run, &job, nth)).collect();
            Ok(call.page(&jobs, |page| json!({"total_count": jobs.len(), "jobs": page})))
        }
        ("GET", ["jobs", id, "logs"]) => {
            let id = id.parse().map_err(|_| not_found())?;
            log_of(&call.repo.runs, id).ok_or_else(not_found)?;
            let host = call.api.strip_suffix(call.prefix).unwrap_or(call.api);
            let (repo, until) = (call.repo.id, (call.now + LINK_LASTS).timestamp());
            let url = format!("{host}{LOG_HOST}{repo}/{id}?se={until}&sig=signed-secret");
            Ok(Response::new(302).header("location", url))
        }
        _ => Err(not_found()),
    }
}

fn find<'a>(call: &'a mut Call, id: &str) -> Answer<&'a mut Run> {
    call.repo.runs.iter_mut().find(|run| id.parse() == Ok(run.id)).ok_or_else(not_found)
}

fn rerun(call: &mut Call, id: &str, only_failed: bool) -> Answer {
    let now = call.now;
    let run = find(call, id)?;
    let why = match run.conclusion.as_deref() {
        None => "This workflow is already running",
        _ if now - run.created_at > RERUN_WITHIN => {
            "Unable to retry this workflow run because it was created over a month ago"
        }
        Some("success") if only_failed => "This workflow run cannot be retried",
        _ if run.attempt > MOST_RERUNS => "This workflow run cannot be retried",
        _ => "",
    };
    if !why.is_empty() {
        // GitHub names the route's permission whether or not that is the cause.
        let refused = Response::error(403, why);
        return Err(Box::new(refused.header("x-accepted-github-permissions", "actions=write")));
    }
    for job in &mut run.jobs {
        if !(only_failed && job.conclusion.as_deref() == Some("success")) {
            (job.conclusion, job.log) = (None, String::new());
        }
    }
    (run.status, run.conclusion, run.is_cancelling) = ("queued".to_owned(), None, false);
    (run.attempt, run.started_at, run.updated_at) = (run.attempt + 1, now, now);
    let id = run.id;
    call.repo.reruns_to_start.push(id);
    Ok(Response::json(201, json!({})))
}

/// A run in progress goes on until its jobs have stopped.
fn cancel(call: &mut Call, id: &str, force: bool) -> Answer {
    let now = call.now;
    let run = find(call, id)?;
    if run.conclusion.is_some() {
        return Err(refusal(409, "Cannot cancel a workflow run that is completed."));
    }
    run.is_cancelling = true;
    if force || run.status == "queued" {
        *run = Run { updated_at: now, ..run.clone().concluded("cancelled") };
    }
    Ok(Response::json(202, json!({})))
}

fn job_id(run: &Run, nth: u64) -> u64 {
    run.id * IDS_PER_RUN + u64::from(run.attempt) * JOBS_PER_ATTEMPT + nth
}

fn shape(call: &Call, run: &Run, job: &RunJob, nth: u64) -> Value {
    let id = job_id(run, nth);
    let has_ended = job.conclusion.is_some();
    json!({
        "id": id, "node_id": format!("CR_{id}"), "run_id": run.id, "run_attempt": run.attempt,
        "name": job.name, "conclusion": job.conclusion,
        "status": if has_ended { "completed" } else { &run.status },
        "workflow_name": run.workflow, "head_branch": run.branch, "head_sha": "0".repeat(40),
        "created_at": iso(run.started_at), "started_at": iso(run.started_at),
        "completed_at": has_ended.then(|| iso(run.updated_at)),
        "labels": [], "runner_id": null, "runner_name": null,
        "runner_group_id": null, "runner_group_name": null,
        "url": call.url(&format!("actions/jobs/{id}")),
        "run_url": call.url(&format!("actions/runs/{}", run.id)),
        "check_run_url": call.url(&format!("check-runs/{id}")),
        "html_url": format!("{WEB}/{}/actions/runs/{}/job/{id}", call.repo.name, run.id),
    })
}

/// Each line begins with a time. A job that has not ended, or was skipped, has no log.
fn log_of(runs: &[Run], id: u64) -> Option<String> {
    let run = runs.iter().find(|run| run.id == id / IDS_PER_RUN)?;
    let (job, _) = run.all_jobs().into_iter().zip(0..).find(|(_, nth)| job_id(run, *nth) == id)?;
    job.conclusion.filter(|it| it != "skipped")?;
    let time = run.started_at.format("%FT%T.0000000Z");
    Some(job.log.lines().fold("\u{feff}".to_owned(), |log, line| format!("{log}{time} {line}\r\n")))
}

/// Like Azure's storage, it takes a signature and refuses any other credential.
pub(super) fn download(world: &World, request: &Request, path: &str) -> Answer {
    let until = request.param("se").and_then(|it| it.parse().ok());
    if request.header("authorization").is_some() || until < Some(world.clock.now().timestamp()) {
        return Err(Box::new(Response::new(403).body("AuthenticationFailed")));
    }
    let log = path.split_once('/').and_then(|(repo, id)| {
        let repo = world.repos.iter().find(|it| repo.parse() == Ok(it.id))?;
        log_of(&repo.runs, id.parse().ok()?)
    });
    Ok(Response::new(200).body(log.ok_or_else(not_found)?))
}
