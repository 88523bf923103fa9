//! Workflows and their runs.

use std::cmp::Reverse;

use serde_json::{Value, json};
use shared::time::iso;

use super::{Answer, Call, dispatches, not_found, steering};
use crate::github::shapes;
use crate::github::workflow::{self, Workflow};
use crate::{Response, Run};

/// A list with a filter is a search, which ends here.
const LONGEST_SEARCH: usize = 1000;

pub(super) fn route(call: &mut Call, method: &str, path: &[&str]) -> Answer {
    match (method, path) {
        ("GET", ["workflows"]) => {
            let all = call.repo.workflows();
            Ok(call.page(&all, |page| {
                let page = page.iter().map(|it| shapes::workflow(call.api, call.repo, it));
                json!({"total_count": all.len(), "workflows": page.collect::<Value>()})
            }))
        }
        ("GET", ["workflows", name]) => {
            Ok(Response::json(200, shapes::workflow(call.api, call.repo, &find(call, name)?)))
        }
        ("PUT", ["workflows", name, "enable"]) => {
            let file = find(call, name)?.file;
            call.repo.workflow_states.remove(&file);
            Ok(Response::new(204))
        }
        ("POST", ["workflows", name, "dispatches"]) => {
            let workflow = find(call, name)?;
            dispatches::workflow(call, &workflow)
        }
        ("GET", ["workflows", name, "runs"]) => Ok(runs(call, Some(&find(call, name)?.file))),
        ("GET", ["runs"]) => Ok(runs(call, None)),
        ("GET", ["runs", id]) => {
            let run = call.repo.runs.iter().find(|run| id.parse() == Ok(run.id));
            Ok(Response::json(200, shapes::run(call.api, call.repo, run.ok_or_else(not_found)?)))
        }
        _ => steering::route(call, method, path),
    }
}

/// By file name or by id.
fn find(call: &Call, name: &str) -> Answer<Workflow> {
    let mut workflows = call.repo.workflows().into_iter();
    workflows
        .find(|it| it.file == name || name.parse() == Ok(workflow::id(&it.file)))
        .ok_or_else(not_found)
}

fn runs(call: &Call, file: Option<&str>) -> Response {
    let filters = ["event", "branch", "status", "created"].map(|name| call.request.param(name));
    let [event, branch, status, created] = &filters;
    let wanted = |run: &&Run| {
        file.is_none_or(|file| run.workflow == file)
            && event.as_ref().is_none_or(|event| run.event == *event)
            && branch.as_ref().is_none_or(|branch| run.branch == *branch)
            && status.as_ref().is_none_or(|it| run.status == *it || run.conclusion == *status)
            && created.as_ref().is_none_or(|range| within(&iso(run.created_at), range))
    };
    let mut runs: Vec<_> = call.repo.runs.iter().filter(wanted).collect();
    runs.sort_by_key(|run| Reverse((run.created_at, run.id)));
    let runs = runs.get(call.stale.into()..).unwrap_or_default();
    let reach = if filters.iter().any(Option::is_some) { LONGEST_SEARCH } else { usize::MAX };
    call.page(&runs[..runs.len().min(reach)], |page| {
        let page = page.iter().map(|run| shapes::run(call.api, call.repo, run));
        json!({"total_count": runs.len(), "workflow_runs": page.collect::<Value>()})
    })
}

/// GitHub's search syntax, for dates or UTC instants: `>=A`, `<B`, `A..B` or `A`.
fn within(time: &str, range: &str) -> bool {
    let compare = |bound: &str| time[..bound.len().min(time.len())].cmp(bound);
    if let Some((from, to)) = range.split_once("..") {
        return (from == "*" || compare(from).is_ge()) && (to == "*" || compare(to).is_le());
    }
    let bound = range.trim_start_matches(['<', '>', '=']);
    match &range[..range.len() - bound.len()] {
        ">" => compare(bound).is_gt(),
        ">=" => compare(bound).is_ge(),
        "<" => compare(bound).is_lt(),
        "<=" => compare(bound).is_le(),
        _ => compare(bound).is_eq(),
    }
}
