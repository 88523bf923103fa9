//! What an App does with its JWT: find its installation, and mint tokens.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde::Deserialize;
use serde_json::{Value, json};
use shared::time::iso;

use super::call::body;
use super::{Answer, credential, locate, not_found, refusal};
use crate::github::shapes::{self, WEB};
use crate::github::state::{Repository, World};
use crate::github::{APP_ID, app};
use crate::{Request, Response, Token};

const ID: u64 = 777;
const TOKEN_LIFE: TimeDelta = TimeDelta::hours(1);

/// A JWT is judged by the machine's clock, which is the one that signed it.
fn grant(world: &World, request: &Request) -> Answer<Token> {
    app::verify(credential(request).unwrap_or_default(), request.at)
        .map_err(|why| refusal(401, why))?;
    world.installation.clone().ok_or_else(not_found)
}

fn selection(token: &Token) -> &'static str {
    if token.repos.is_some() { "selected" } else { "all" }
}

pub(super) fn get(world: &World, request: &Request, path: &[&str]) -> Answer {
    let grant = grant(world, request)?;
    let repo = &world.repos[locate(world, request, Some(&grant), path)?.0];
    if !grant.sees(repo) {
        return Err(not_found());
    }
    Ok(Response::json(200, shape(world, &grant, repo)))
}

/// The App is installed on the account of the first repository that it was granted.
pub(super) fn list(world: &World, request: &Request) -> Answer {
    app::verify(credential(request).unwrap_or_default(), request.at)
        .map_err(|why| refusal(401, why))?;
    let installed = world.installation.iter().filter_map(|grant| {
        Some(shape(world, grant, world.repos.iter().find(|repo| grant.sees(repo))?))
    });
    Ok(Response::json(200, installed.collect()))
}

fn shape(world: &World, grant: &Token, repo: &Repository) -> Value {
    let owner = repo.name.split('/').next().unwrap();
    let mut account = shapes::user(&world.url, owner);
    // The description asks for the fields of a user and of an enterprise at once.
    let created = iso(repo.created_at);
    for (key, value) in
        [("name", owner), ("slug", owner), ("created_at", &created), ("updated_at", &created)]
    {
        account[key] = value.into();
    }
    json!({
        "id": ID, "app_id": APP_ID, "app_slug": "relay", "target_id": 1, "target_type": "User",
        "account": account,
        "repository_selection": selection(grant), "permissions": grant.permissions, "events": [],
        "access_tokens_url": format!("{}/app/installations/{ID}/access_tokens", world.url),
        "repositories_url": format!("{}/installation/repositories", world.url),
        "html_url": format!("{WEB}/settings/installations/{ID}"),
        "created_at": iso(repo.created_at), "updated_at": iso(repo.created_at),
        "single_file_name": null, "suspended_by": null, "suspended_at": null,
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Narrowing {
    /// Without their owner.
    repositories: Vec<String>,
    repository_ids: Vec<u64>,
    permissions: BTreeMap<String, String>,
}

pub(super) fn mint(world: &mut World, request: &Request, id: &str) -> Answer {
    let grant = grant(world, request)?;
    if id.parse() != Ok(ID) {
        return Err(not_found());
    }
    let asked = if request.body.is_empty() { Narrowing::default() } else { body(request)? };
    let expires = world.clock.now() + TOKEN_LIFE;
    let token = Token {
        value: format!("ghs_{APP_ID}_standin.{}", world.minted.len()),
        installation: true,
        minted_at: Some(world.clock.now()),
        ..narrow(world, &grant, asked)?.expires(expires)
    };
    let minted = json!({
        "token": token.value, "expires_at": iso(expires),
        "permissions": token.permissions, "repository_selection": selection(&token),
    });
    world.minted.push(token.clone());
    world.tokens.insert(token.value.clone(), token);
    Ok(Response::json(201, minted))
}

fn narrow(world: &World, grant: &Token, asked: Narrowing) -> Answer<Token> {
    let mut token = grant.clone();
    if !asked.permissions.iter().all(|(name, level)| grant.may(name, level)) {
        return Err(refusal(
            422,
            "The permissions requested are not granted to this installation.",
        ));
    }
    if !asked.permissions.is_empty() {
        token = Token { permissions: asked.permissions, ..token }.read("metadata");
    }
    let find = |is: &dyn Fn(&Repository) -> bool| {
        let repo = world.repos.iter().find(|repo| grant.sees(repo) && is(repo));
        repo.map(|repo| repo.name.clone()).ok_or_else(|| {
            refusal(
                422,
                "There is at least one repository that does not exist or is not accessible.",
            )
        })
    };
    let by_name = asked.repositories.iter().map(|name| {
        find(&|repo| repo.name.split_once('/').is_some_and(|(_, it)| it.eq_ignore_ascii_case(name)))
    });
    let by_id = asked.repository_ids.iter().map(|id| find(&|repo| repo.id == *id));
    let repos: Vec<_> = by_name.chain(by_id).collect::<Answer<_>>()?;
    Ok(if repos.is_empty() { token } else { Token { repos: Some(repos), ..token } })
}
