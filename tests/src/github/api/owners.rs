//! Lists of repositories: an organisation's, a user's and an installation's.

use serde_json::{Value, json};

use super::call::page;
use super::{Answer, not_found, refusal};
use crate::github::shapes;
use crate::github::state::{Repository, World};
use crate::{Request, Token};

pub(super) fn list(
    world: &World,
    request: &Request,
    token: Option<&Token>,
    path: &[&str],
) -> Answer {
    let is_user = |owner: &str| world.users.iter().any(|it| it.eq_ignore_ascii_case(owner));
    let is_granted = |repo: &Repository| token.is_some_and(|token| token.sees(repo));
    let is_listed: &dyn Fn(&Repository) -> bool = match (path, token) {
        (["orgs" | "users", owner, _], _) if !world.repos.iter().any(|it| it.is_of(owner)) => {
            return Err(not_found());
        }
        (["orgs", owner, _], _) if is_user(owner) => return Err(not_found()),
        (["orgs", owner, _], _) => {
            &move |repo| repo.is_of(owner) && (!repo.settings.private || is_granted(repo))
        }
        (["users", owner, _], _) => &move |repo| repo.is_of(owner) && !repo.settings.private,
        (_, None) => return Err(refusal(401, "Requires authentication")),
        ([kind, _], Some(token)) if token.installation == (*kind == "installation") => &is_granted,
        _ => return Err(refusal(403, "Resource not accessible by this kind of token")),
    };
    let repos = world.repos.iter().filter(|it| !it.is_deleted && !it.settings.is_missed_by_lists);
    let repos: Vec<_> = repos.filter(|repo| is_listed(repo)).collect();
    Ok(page(request, &world.url, world.prefix, &repos, |shown| {
        let shown: Value = shown.iter().map(|repo| shapes::repository(&world.url, repo)).collect();
        match path {
            ["installation", _] => json!({"total_count": repos.len(), "repositories": shown}),
            _ => shown,
        }
    }))
}
