//! The REST API: what every request passes through, and the routes.

mod actions;
mod call;
mod contents;
mod dispatches;
mod graphql;
mod installation;
mod issues;
mod objects;
mod owners;
mod rules;
mod steering;
mod writes;

use call::Call;
use percent_encoding::percent_decode_str;
use serde_json::json;
pub(super) use steering::LOG_HOST;

use super::state::World;
use super::{Token, git, shapes};
use crate::{Request, Response};

const VERSIONS: [&str; 2] = ["2022-11-28", "2026-03-10"];
const ANONYMOUS_LIMIT: u32 = 60;

type Answer<T = Response> = Result<T, Box<Response>>;

fn refusal(status: u16, message: impl AsRef<str>) -> Box<Response> {
    Box::new(Response::error(status, message))
}

fn not_found() -> Box<Response> {
    refusal(404, "Not Found")
}

pub(super) fn answer(world: &mut World, request: &Request, stale: bool) -> Response {
    admit(world, request, stale).unwrap_or_else(|refusal| *refusal)
}

fn admit(world: &mut World, request: &Request, stale: bool) -> Answer {
    if let Some(path) = request.path.strip_prefix(LOG_HOST) {
        return steering::download(world, request, path);
    }
    if request.header("user-agent").is_none() {
        return Err(refusal(403, "Please make sure your request has a User-Agent header"));
    }
    if request.header("x-github-api-version").is_some_and(|it| !VERSIONS.contains(&it)) {
        return Err(refusal(400, "The API version is not supported"));
    }
    // On Enterprise Server it is beside `/api/v3`, not under it.
    if request.method == "POST" && request.path == world.prefix.replace("/v3", "") + "/graphql" {
        return graphql::answer(world, request, authenticate(world, request)?.as_ref());
    }
    let path = request.path.strip_prefix(world.prefix).ok_or_else(not_found)?;
    let path = percent_decode_str(path).decode_utf8_lossy();
    let path: Vec<_> = path.split('/').skip(1).collect();
    match (&*request.method, &path[..]) {
        ("GET", ["repos", _, _, "installation"] | ["repositories", _, "installation"]) => {
            installation::get(world, request, &path)
        }
        ("GET", ["app", "installations"]) => installation::list(world, request),
        ("POST", ["app", "installations", id, "access_tokens"]) => {
            installation::mint(world, request, id)
        }
        _ => {
            let token = authenticate(world, request)?;
            let response = metered(world, request, token.as_ref(), &path, stale);
            Ok(match token.filter(|token| !token.installation).and_then(|token| token.expires) {
                Some(at) => response
                    .header("github-authentication-token-expiration", at.format("%F %T UTC")),
                None => response,
            })
        }
    }
}

fn credential(request: &Request) -> Option<&str> {
    request.header("authorization")?.split(' ').next_back()
}

fn authenticate(world: &World, request: &Request) -> Answer<Option<Token>> {
    let Some(value) = credential(request) else { return Ok(None) };
    let now = world.clock.now();
    let token = world.tokens.get(value).filter(|token| token.expires.is_none_or(|at| now < at));
    let token = token.ok_or_else(|| refusal(401, "Bad credentials"))?;
    let (delay, status) = world.new_token_delay;
    if token.minted_at.is_some_and(|at| (at..at + delay).contains(&now)) {
        let words = if status == 401 {
            "Bad credentials"
        } else {
            "Resource not accessible by integration"
        };
        return Err(refusal(status, words));
    }
    Ok(Some(token.clone()))
}

/// Answers within the rate limits. A 304 and `/rate_limit` are free.
fn metered(
    world: &mut World,
    request: &Request,
    token: Option<&Token>,
    path: &[&str],
    stale: bool,
) -> Response {
    if request.method != "GET"
        && let Some(refusal) = writes::refusal(world, token)
    {
        return refusal;
    }
    let serve = |world: &mut World| match route(world, request, token, path, stale) {
        Ok(response) => conditional(request, response),
        Err(refusal) => *refusal,
    };
    let Some(limit) = world.rate_limit else { return serve(world) };
    let limit = if token.is_some() { limit } else { limit.min(ANONYMOUS_LIMIT) };
    let account = token.map(|token| &*token.value);
    let quota = world.quota(account);
    let (mut used, reset) = (quota.used.min(limit), quota.reset.timestamp());
    let response = if request.method == "GET" && path == ["rate_limit"] {
        let rate = json!({"limit": limit, "used": used, "remaining": limit - used, "reset": reset});
        let search = json!({"limit": 30, "used": 0, "remaining": 30, "reset": reset});
        Response::json(200, json!({"resources": {"core": rate, "search": search}, "rate": rate}))
    } else if used == limit {
        Response::error(403, "API rate limit exceeded")
    } else {
        let response = serve(world);
        used += u32::from(response.status != 304);
        world.quota(account).used = used;
        response
    };
    response
        .header("x-ratelimit-limit", limit)
        .header("x-ratelimit-used", used)
        .header("x-ratelimit-remaining", limit - used)
        .header("x-ratelimit-reset", reset)
        .header("x-ratelimit-resource", "core")
}

fn conditional(request: &Request, response: Response) -> Response {
    if request.method != "GET" || response.status != 200 {
        return response;
    }
    // An ETag holds only for the token that it was given to.
    let hash = git::hash(credential(request).unwrap_or_default(), &response.body);
    let etag = format!("W/\"{hash}\"");
    let unchanged = request.header("if-none-match") == Some(&etag);
    if unchanged { Response::new(304) } else { response }.header("etag", etag)
}

/// The index of the repository that `path` names, and the rest of the path.
fn locate<'a>(
    world: &World,
    request: &Request,
    token: Option<&Token>,
    path: &'a [&'a str],
) -> Answer<(usize, &'a [&'a str])> {
    let (index, name, rest) = match path {
        ["repos", owner, name, rest @ ..] => {
            let name = format!("{owner}/{name}");
            (world.repos.iter().rposition(|repo| repo.answers_to(&name)), Some(name), rest)
        }
        ["repositories", id, rest @ ..] => {
            (world.repos.iter().position(|repo| id.parse() == Ok(repo.id)), None, rest)
        }
        _ => return Err(not_found()),
    };
    let index = index.ok_or_else(not_found)?;
    let repo = &world.repos[index];
    if repo.settings.private && !token.is_some_and(|token| token.sees(repo)) {
        return Err(not_found());
    }
    if name.is_none_or(|name| name.eq_ignore_ascii_case(&repo.name)) {
        return Ok((index, rest));
    }
    let tail = request.path[world.prefix.len()..].split('/').skip(4).map(|part| format!("/{part}"));
    let query =
        if request.query.is_empty() { String::new() } else { format!("?{}", request.query) };
    let url = format!("{}/repositories/{}{}{query}", world.url, repo.id, tail.collect::<String>());
    let status = if request.method == "GET" { 301 } else { 307 };
    let moved = Response::json(status, json!({"message": "Moved Permanently", "url": url}));
    Err(Box::new(moved.header("location", url)))
}

fn route(
    world: &mut World,
    request: &Request,
    token: Option<&Token>,
    path: &[&str],
    stale: bool,
) -> Answer {
    if let ["orgs" | "users", _, "repos"] | ["user", "repos"] | ["installation", "repositories"] =
        path
        && request.method == "GET"
    {
        return owners::list(world, request, token, path);
    }
    let (index, rest) = locate(world, request, token, path)?;
    let mut call = Call {
        request,
        token,
        stale,
        now: world.clock.now(),
        api: &world.url,
        prefix: world.prefix,
        repo: &mut world.repos[index],
        dispatches: &mut world.dispatches,
    };
    match (&*request.method, rest) {
        ("GET", ["contents", ""]) => contents::get(call.needs("contents")?, ""),
        (_, [.., ""]) => Err(not_found()),
        ("GET", []) => Ok(Response::json(200, shapes::repository(call.api, call.repo))),
        ("POST", ["dispatches"]) => dispatches::repository(call.needs("contents")?),
        ("GET", ["contents", path @ ..]) => contents::get(call.needs("contents")?, &path.join("/")),
        ("PUT", ["contents", path @ ..]) => contents::put(call.needs("contents")?, &path.join("/")),
        ("GET", ["rules", "branches", name @ ..]) => rules::list(&call, &name.join("/")),
        (method, ["git", rest @ ..]) => objects::route(call.needs("contents")?, method, rest),
        (method, ["actions", rest @ ..]) => actions::route(call.needs("actions")?, method, rest),
        (method, ["issues", rest @ ..]) => issues::route(call.needs("issues")?, method, rest),
        _ => Err(not_found()),
    }
}
