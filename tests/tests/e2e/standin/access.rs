//! Tokens, limits, renames and the App.

use chrono::TimeDelta;
use dispatch_tests::{APP_ID, GitHub, Options, REPO, TOKEN, Token};
use serde_json::json;

use crate::standin::client::{BATCH, Client, jwt};

#[test]
fn a_token_is_refused_as_github_refuses_it() {
    let github = GitHub::start();
    let api = Client::repo(&github);
    github.add_token(Token::new("small").write("actions"));
    github.add_token(Token::all("elsewhere").only("acme/other"));

    api.token("unknown").get("").refuses(401, "Bad credentials");
    api.token("elsewhere").get("").is(404);
    api.token("small").get("").is(200);
    let refusal = api.token("small").dispatch().unwrap().refuses(403, "not accessible");
    assert_eq!(refusal.header("x-accepted-github-permissions"), "contents=write");
    assert!(github.dispatches().is_empty());
}

#[test]
fn anyone_with_a_user_agent_may_read_a_public_repository() {
    let github = GitHub::start();
    let nameless = Client::at(github.url() + BATCH);
    let anonymous = nameless.header("user-agent", "test");
    anonymous.get("/actions/runs").is(404);
    github.repo(REPO).set(|repo| repo.private = false);
    assert_eq!(anonymous.get("/actions/runs").is(200).header("x-ratelimit-limit"), "60");
    anonymous.dispatch().unwrap().is(401);
    nameless.meant_to_fail().get("").refuses(403, "User-Agent");
    anonymous.meant_to_fail().get("/").is(404);
}

#[test]
fn a_token_expires_by_the_stand_ins_clock() {
    let github = GitHub::start();
    let end = "2027-01-31T23:00:00Z".parse().unwrap();
    github.add_token(Token::all(TOKEN).expires(end));
    github.set_now(end - TimeDelta::hours(3));
    let reply = Client::repo(&github).get("").is(200);
    assert_eq!(reply.header("github-authentication-token-expiration"), "2027-01-31 23:00:00 UTC");
    assert!(reply.header("date").starts_with("Sun, 31 Jan 2027 20:"));
    github.set_now(end);
    Client::repo(&github).get("").is(401);
}

#[test]
fn a_304_is_free_and_the_limit_lasts_an_hour() {
    let github = GitHub::start();
    let api = Client::repo(&github);
    github.set_rate_limit(Some(2));
    let unchanged = api.header("if-none-match", api.get("").header("etag"));
    unchanged.get("").is(304);
    assert_eq!(Client::root(&github).get("/rate_limit").body["rate"]["remaining"], 1);
    assert_eq!(github.rate_used(TOKEN), 1);

    github.repo(REPO).set(|repo| repo.has_issues = false);
    unchanged.get("").is(200);
    assert_eq!(api.get("").refuses(403, "rate limit").header("x-ratelimit-remaining"), "0");
    github.set_now(github.now() + TimeDelta::hours(1));
    api.get("").is(200);
}

#[test]
fn a_renamed_repository_redirects_under_the_enterprise_prefix() {
    let github = GitHub::with(Options { enterprise: true, ..Options::default() });
    assert!(github.url().ends_with("/api/v3"));
    github.repo(REPO).rename("acme/new");
    let api = Client::repo(&github);
    api.dispatch().unwrap().is(307);
    assert!(github.dispatches().is_empty());
    let moved = api.get("").is(301);
    let path = moved.header("location").strip_prefix(&github.url()).unwrap();
    assert_eq!(Client::root(&github).get(path).body["full_name"], "acme/new");
}

#[test]
fn the_app_mints_narrow_tokens_that_last_an_hour() {
    let github = GitHub::start();
    github.repo("acme/other");
    let (root, lookup) = (Client::root(&github), format!("{BATCH}/installation"));
    let app = root.token(&jwt(APP_ID, 540));
    app.get(&lookup).is(404);
    github.install_app(Token::new("").write("contents").read("actions"));
    for bad in
        [TOKEN.into(), jwt(1, 540), jwt(APP_ID, -1), jwt(APP_ID, 3600), jwt(APP_ID, 540) + "A"]
    {
        root.token(&bad).get(&lookup).is(401);
    }

    let mint = format!("/app/installations/{}/access_tokens", app.get(&lookup).is(200).body["id"]);
    app.post(&mint, json!({"permissions": {"actions": "write"}})).is(422);
    app.post(&mint, json!({"repositories": [REPO]})).is(422);
    let narrow = json!({"repositories": ["batch"], "permissions": {"contents": "write"}});
    let minted = root.token(app.post(&mint, narrow).is(201).body["token"].as_str().unwrap());
    minted.get(BATCH).is(200);
    minted.get(&format!("{BATCH}/actions/runs")).refuses(403, "by integration");
    minted.get("/repos/acme/other").is(404);
    github.set_now(github.now() + TimeDelta::hours(1));
    minted.get(BATCH).is(401);
}
