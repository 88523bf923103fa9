//! GitHub's JSON objects, with every field that its OpenAPI description requires.

use serde_json::{Value, json};
use shared::time::{Timestamp, iso};

use super::state::{Repository, WORKFLOWS};
use super::workflow::{self, Workflow};
use super::{Dispatch, Issue, Run};

pub(super) const WEB: &str = "https://github.com";
pub(super) const BOT: &str = "github-actions[bot]";

/// Adds a field `NAME_url` for each of the space-separated `names`.
fn linked(mut object: Value, url: &str, names: &str) -> Value {
    object["url"] = url.into();
    for name in names.split_whitespace() {
        object[format!("{name}_url")] = format!("{url}/{name}").into();
    }
    object
}

pub(super) fn user(api: &str, login: &str) -> Value {
    let user = json!({
        "login": login, "id": 1, "node_id": "U_1", "gravatar_id": "", "site_admin": false,
        "type": if login == BOT { "Bot" } else { "User" },
    });
    let links = "avatar events followers following gists html organizations received_events repos \
                 starred subscriptions";
    linked(user, &format!("{api}/users/{}", shared::github::encode(login)), links)
}

/// The short form, as it stands inside a run.
fn minimal_repository(api: &str, repo: &Repository) -> Value {
    let (owner, name) = repo.name.split_once('/').unwrap();
    let object = json!({
        "id": repo.id, "node_id": format!("R_{}", repo.id), "name": name, "full_name": repo.name,
        "owner": user(api, owner), "private": repo.settings.private, "fork": repo.settings.fork,
        "description": null, "html_url": format!("{WEB}/{}", repo.name),
    });
    let links = "archive assignees blobs branches collaborators comments commits compare contents \
                 contributors deployments downloads events forks git_commits git_refs git_tags \
                 hooks issue_comment issue_events issues keys labels languages merges milestones \
                 notifications pulls releases stargazers statuses subscribers subscription tags \
                 teams trees";
    linked(object, &format!("{api}/repos/{}", repo.name), links)
}

pub(super) fn repository(api: &str, repo: &Repository) -> Value {
    let mut object = minimal_repository(api, repo);
    let mut fill = |keys: &str, value: Value| {
        keys.split_whitespace().for_each(|key| object[key] = value.clone());
    };
    fill("default_branch", repo.settings.default_branch.clone().into());
    fill("has_issues", repo.settings.has_issues.into());
    fill("archived", repo.settings.archived.into());
    fill("topics", repo.settings.topics.clone().into());
    fill("visibility", if repo.settings.private { "private" } else { "public" }.into());
    fill("open_issues open_issues_count", repo.issues.iter().filter(|it| it.open).count().into());
    fill("created_at updated_at pushed_at", iso(repo.created_at).into());
    fill("clone_url git_url ssh_url svn_url", format!("{WEB}/{}.git", repo.name).into());
    fill("has_downloads has_projects has_wiki has_pages has_discussions disabled", false.into());
    fill("homepage language mirror_url license", Value::Null);
    fill("forks forks_count size stargazers_count watchers watchers_count", 0.into());
    fill("network_count subscribers_count", 0.into());
    object
}

/// The part of an event file that is particular to the dispatch.
pub(super) fn event(repo: &Repository, dispatch: &Dispatch) -> Value {
    let Dispatch { name, payload, reference, .. } = dispatch;
    if dispatch.event == "repository_dispatch" {
        return json!({"action": name, "branch": reference, "client_payload": payload});
    }
    let inputs = repo.workflow_at(reference, name).and_then(|it| it.inputs(payload).ok());
    json!({
        "inputs": inputs,
        "ref": format!("refs/heads/{reference}"),
        "workflow": format!("{WORKFLOWS}{name}"),
    })
}

pub(super) fn workflow(api: &str, repo: &Repository, workflow: &Workflow) -> Value {
    let id = workflow::id(&workflow.file);
    let object = json!({
        "id": id, "node_id": format!("W_{id}"), "name": workflow.name(), "state": workflow.state,
        "path": format!("{WORKFLOWS}{}", workflow.file),
        "html_url": format!("{WEB}/{}/blob/HEAD/{WORKFLOWS}{}", repo.name, workflow.file),
        "created_at": iso(repo.created_at), "updated_at": iso(repo.created_at),
    });
    linked(object, &format!("{api}/repos/{}/actions/workflows/{id}", repo.name), "badge")
}

pub(super) fn run(api: &str, repo: &Repository, run: &Run) -> Value {
    let repository = minimal_repository(api, repo);
    let number = repo.runs.iter().filter(|it| it.workflow == run.workflow && it.id <= run.id);
    let object = json!({
        "id": run.id, "node_id": format!("WFR_{}", run.id), "run_number": number.count(),
        "run_attempt": run.attempt, "event": run.event, "display_title": run.display_title,
        "status": run.status, "conclusion": run.conclusion,
        "workflow_id": workflow::id(&run.workflow), "path": format!("{WORKFLOWS}{}", run.workflow),
        "head_branch": run.branch, "head_commit": null, "pull_requests": [],
        "head_sha": repo.git.head(&run.branch).cloned().unwrap_or_else(|| "0".repeat(40)),
        "created_at": iso(run.created_at), "run_started_at": iso(run.started_at),
        "updated_at": iso(run.updated_at),
        "html_url": format!("{WEB}/{}/actions/runs/{}", repo.name, run.id),
        "repository": repository, "head_repository": repository,
    });
    let url = format!("{api}/repos/{}/actions/runs/{}", repo.name, run.id);
    linked(object, &url, "jobs logs check_suite cancel rerun artifacts workflow")
}

pub(super) fn issue(api: &str, repo: &Repository, issue: &Issue) -> Value {
    let (number, time) = (issue.number, iso(repo.created_at));
    let url = format!("{api}/repos/{}/issues/{number}", repo.name);
    let labels: Vec<_> = issue.labels.iter().map(|name| json!({"name": name})).collect();
    let mut object = json!({
        "id": 9000 + number, "node_id": format!("I_{number}"), "number": number,
        "title": issue.title, "body": (!issue.body.is_empty()).then_some(&issue.body),
        "state": if issue.open { "open" } else { "closed" }, "locked": false,
        "user": user(api, &issue.author), "labels": labels, "assignee": null, "milestone": null,
        "comments": issue.comments.len(),
        "created_at": time, "updated_at": time, "closed_at": (!issue.open).then_some(&time),
        "html_url": format!("{WEB}/{}/issues/{number}", repo.name),
    });
    if issue.pull_request {
        object["pull_request"] = linked(json!({}), &url, "html diff patch");
    }
    linked(object, &url, "comments events labels repository")
}

pub(super) fn comment(api: &str, repo: &Repository, issue: &Issue, now: Timestamp) -> Value {
    let id = issue.number * 1000 + issue.comments.len() as u64;
    json!({
        "id": id, "node_id": format!("IC_{id}"), "body": issue.comments.last(),
        "user": user(api, BOT), "created_at": iso(now), "updated_at": iso(now),
        "url": format!("{api}/repos/{}/issues/comments/{id}", repo.name),
        "issue_url": format!("{api}/repos/{}/issues/{}", repo.name, issue.number),
        "html_url": format!("{WEB}/{}/issues/{}#issuecomment-{id}", repo.name, issue.number),
    })
}
