//! Issues and their comments.

use serde::Deserialize;
use serde_json::Value;

use super::call::{body, invalid};
use super::{Answer, Call, not_found, refusal};
use crate::github::shapes::{self, BOT};
use crate::{Issue, Response};

const LONGEST_BODY: usize = 65_536;
const LONGEST_TITLE: usize = 256;

#[derive(Deserialize)]
struct Fields {
    title: Option<String>,
    body: Option<String>,
    state: Option<State>,
    labels: Option<Vec<String>>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum State {
    Open,
    Closed,
}

pub(super) fn route(call: &mut Call, method: &str, path: &[&str]) -> Answer {
    match (method, path) {
        ("GET", []) => Ok(list(call)),
        _ if !call.repo.settings.has_issues => {
            Err(refusal(410, "Issues are disabled for this repo"))
        }
        ("POST", []) => {
            let fields = fields(call)?;
            let title =
                fields.title.as_ref().ok_or_else(|| invalid("\"title\" wasn't supplied."))?;
            call.repo.add_issue(Issue { author: BOT.to_owned(), ..Issue::new(title, "") });
            Ok(update(call, 201, call.repo.issues.len() - 1, fields))
        }
        ("PATCH", [number]) => {
            let (index, fields) = (find(call, number)?, fields(call)?);
            Ok(update(call, 200, index, fields))
        }
        ("POST", [number, "comments"]) => {
            let index = find(call, number)?;
            let text = fields(call)?.body.ok_or_else(|| invalid("\"body\" wasn't supplied."))?;
            call.repo.issues[index].comments.push(text);
            let comment = shapes::comment(call.api, call.repo, &call.repo.issues[index], call.now);
            Ok(Response::json(201, comment))
        }
        _ => Err(not_found()),
    }
}

fn find(call: &Call, number: &str) -> Answer<usize> {
    call.repo
        .issues
        .iter()
        .position(|issue| number.parse() == Ok(issue.number))
        .ok_or_else(not_found)
}

fn fields(call: &Call) -> Answer<Fields> {
    let fields: Fields = body(call.request)?;
    for (name, text, most) in
        [("title", &fields.title, LONGEST_TITLE), ("body", &fields.body, LONGEST_BODY)]
    {
        if text.as_ref().is_some_and(|text| text.chars().count() > most) {
            return Err(refusal(422, format!("{name} is too long (maximum is {most} characters)")));
        }
    }
    Ok(fields)
}

fn update(call: &mut Call, status: u16, index: usize, fields: Fields) -> Response {
    let may_push = call.token.is_some_and(|token| token.may("contents", "write"));
    let old = call.repo.issues[index].clone();
    call.repo.issues[index] = Issue {
        title: fields.title.unwrap_or(old.title),
        body: fields.body.unwrap_or(old.body),
        open: fields.state.map_or(old.open, |state| state == State::Open),
        // Without push access, labels are dropped and nothing says so.
        labels: fields.labels.filter(|_| may_push).unwrap_or(old.labels),
        ..old
    };
    Response::json(status, shapes::issue(call.api, call.repo, &call.repo.issues[index]))
}

fn list(call: &Call) -> Response {
    let [state, creator, labels, direction] =
        ["state", "creator", "labels", "direction"].map(|name| call.request.param(name));
    let wanted = |issue: &&Issue| {
        let mut labels = labels.iter().flat_map(|labels| labels.split(','));
        (issue.pull_request || call.repo.settings.has_issues)
            && (state.as_deref() == Some("all")
                || issue.open != (state.as_deref() == Some("closed")))
            && creator.as_ref().is_none_or(|creator| issue.author == *creator)
            && labels.all(|label| issue.labels.iter().any(|it| it == label))
    };
    let newest_first = call.repo.issues.iter().rev().skip(call.stale.into());
    let mut issues: Vec<_> = newest_first.filter(wanted).collect();
    if direction.as_deref() == Some("asc") {
        issues.reverse();
    }
    call.page(&issues, |page| {
        page.iter().map(|issue| shapes::issue(call.api, call.repo, issue)).collect::<Value>()
    })
}
