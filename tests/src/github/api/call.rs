//! One request to one repository.

use serde::de::DeserializeOwned;
use serde_json::Value;
use shared::time::Timestamp;

use super::{Answer, refusal};
use crate::github::state::Repository;
use crate::{Dispatch, Request, Response, Token};

const DEFAULT_PAGE: usize = 30;
const LARGEST_PAGE: usize = 100;

pub(super) struct Call<'a> {
    pub(super) request: &'a Request,
    pub(super) token: Option<&'a Token>,
    pub(super) stale: bool,
    pub(super) now: Timestamp,
    pub(super) api: &'a str,
    pub(super) prefix: &'a str,
    pub(super) repo: &'a mut Repository,
    pub(super) dispatches: &'a mut Vec<Dispatch>,
}

pub(super) fn body<T: DeserializeOwned>(request: &Request) -> Answer<T> {
    let json: Value =
        serde_json::from_str(&request.body).map_err(|_| refusal(400, "Problems parsing JSON"))?;
    serde_json::from_value(json).map_err(invalid)
}

pub(super) fn invalid(why: impl std::fmt::Display) -> Box<Response> {
    refusal(422, format!("Invalid request.\n\n{why}"))
}

impl Call<'_> {
    /// Requires `permission`: to read for a GET, else to write. Anyone reads a public repository.
    pub(super) fn needs(&mut self, permission: &str) -> Answer<&mut Self> {
        let level = if self.request.method == "GET" { "read" } else { "write" };
        if level == "read" && !self.repo.settings.private {
            return Ok(self);
        }
        let token = self.token.ok_or_else(|| refusal(401, "Requires authentication"))?;
        if !(token.sees(self.repo) && token.may(permission, level)) {
            let kind = if token.installation { "integration" } else { "personal access token" };
            let refusal = Response::error(403, format!("Resource not accessible by {kind}"));
            let wanted = format!("{permission}={level}");
            return Err(Box::new(refusal.header("x-accepted-github-permissions", wanted)));
        }
        if level == "write" && self.repo.settings.archived {
            return Err(refusal(403, "Repository was archived so is read-only."));
        }
        Ok(self)
    }

    /// The API's address for something in this repository.
    pub(super) fn url(&self, path: &str) -> String {
        format!("{}/repos/{}/{path}", self.api, self.repo.name)
    }

    pub(super) fn page<T>(&self, items: &[T], show: impl FnOnce(&[T]) -> Value) -> Response {
        page(self.request, self.api, self.prefix, items, show)
    }
}

/// Answers with the page of `items` that was asked for, and a `Link` to the others.
pub(super) fn page<T>(
    request: &Request,
    api: &str,
    prefix: &str,
    items: &[T],
    show: impl FnOnce(&[T]) -> Value,
) -> Response {
    let number = |name| request.param(name)?.parse::<usize>().ok().filter(|n| *n > 0);
    let size = number("per_page").unwrap_or(DEFAULT_PAGE).min(LARGEST_PAGE);
    let (page, last) = (number("page").unwrap_or(1), items.len().div_ceil(size));
    let response = Response::json(200, show(items.chunks(size).nth(page - 1).unwrap_or(&[])));

    let others = request.query.split('&').filter(|it| !it.is_empty());
    let others: String =
        others.filter(|it| !it.starts_with("page=")).flat_map(|it| [it, "&"]).collect();
    let url = format!("{api}{}?{others}", &request.path[prefix.len()..]);
    let links = [
        (page > 1, page - 1, "prev"),
        (page < last, page + 1, "next"),
        (page < last, last, "last"),
        (page > 1, 1, "first"),
    ];
    let links = links.iter().filter(|(exists, ..)| *exists);
    let links: Vec<_> =
        links.map(|(_, n, rel)| format!("<{url}page={n}>; rel=\"{rel}\"")).collect();
    if links.is_empty() { response } else { response.header("link", links.join(", ")) }
}
