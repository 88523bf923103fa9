//! Tokens, Apps, and keeping them secret.

use dispatch_tests::{APP_CLIENT_ID, APP_ID, Fault, REPO, Response, TOKEN, Token, app_private_key};

use crate::relay::world::{SLOT, World, assert_has, daily, job};

#[test]
fn a_missing_token_is_alerted_ahead_and_the_slot_waits_for_it() {
    let world = World::new(&daily(""));
    for now in ["13 12:00", "13 12:01", "13 12:15", "13 12:16", "13 12:17", "13 12:18", "13 12:19"]
    {
        world
            .relay("tick", now)
            .env_remove("GITHUB_TOKEN")
            .run()
            .exits(3)
            .stderr_has("GITHUB_TOKEN");
    }
    assert_eq!(world.kinds(), ["credential", "dispatch_failed"]);
    world.tick("13 12:30").exits(0);
    assert_eq!(world.github.dispatches()[0].payload["relay"]["attempt"], 1);
    assert_eq!(world.kinds()[2..], ["recovered"]);
}

#[test]
fn a_job_may_have_a_token_of_its_own() {
    let world = World::new(&daily("token = { file = 'own' }"));
    world.github.add_token(Token::new("own-token").write("contents"));
    world.sandbox.write("own", "own-token\r\n");
    let config = world.sandbox.path("relay.toml");
    world
        .relay("tick", "13 12:15")
        .dir("/")
        .env("RELAY_CONFIG", config)
        .env_remove("GITHUB_TOKEN")
        .run()
        .exits(0);
    assert_eq!(world.github.requests()[0].header("authorization"), Some("Bearer own-token"));
    assert!(world.sandbox.exists("relay.db"));
}

fn with_app() -> World {
    let app = format!("app = {{ id = {APP_ID}, private_key = {{ file = 'key.pem' }} }}\n");
    let world = World::new(&(app + &daily("") + &job("other", "15 21 * * *", "")));
    world.sandbox.write("key.pem", app_private_key());
    world
}

#[test]
fn an_app_mints_one_token_narrowed_to_the_repository() {
    let world = with_app();
    world.github.install_app(Token::all("grant"));
    let output = world.relay("tick -vv", "13 12:15").env_remove("GITHUB_TOKEN").run().exits(0);
    let [minted] = &world.github.minted_tokens()[..] else { panic!("not one token") };
    assert_eq!((&minted.repos, world.sent().len()), (&Some(vec![REPO.to_owned()]), 2));
    output.never_says(&minted.value).never_says("PRIVATE KEY");
}

#[test]
fn an_app_may_be_named_by_its_client_id_and_its_key_kept_on_one_line() {
    let key = app_private_key();
    let quoted = format!("'{APP_ID}'");
    for (id, key) in [
        (APP_ID.to_string(), key.replace('\n', r"\n")),
        (quoted, format!("\"{}\"", key.replace('\n', r"\r\n"))),
        (format!("'{APP_CLIENT_ID}'"), key.replace('\n', " ")),
    ] {
        let app = format!("app = {{ id = {id}, private_key = {{ env = 'KEY' }} }}\n");
        let world = World::new(&(app + &daily("")));
        world.github.install_app(Token::all("grant"));
        world.relay("check", "13 12:00").env("KEY", &key).run().exits(0);
        world.relay("tick", "13 12:15").env("KEY", &key).run().exits(0);
        assert_eq!(world.sent(), [SLOT]);
    }
    let world = World::new("app = { id = '0123secret', private_key = { env = 'KEY' } }");
    world
        .relay("check", "13 12:00")
        .run()
        .exits(2)
        .stderr_has("client ID")
        .never_says("0123secret");
}

#[test]
fn an_unusable_key_or_token_is_found_before_the_slot() {
    let (world, key) = (with_app(), app_private_key());
    let lines: Vec<_> = key.lines().collect();
    for bad in [lines[..9].join("\n"), [&lines[..5], &lines[6..]].concat().join("\n")] {
        world.sandbox.write("key.pem", bad);
        let output = world.relay("check --json", "13 00:00").run().exits(3).never_says(lines[2]);
        assert_eq!(output.stderr_has("key.pem: the App's private key").json()["ok"], false);
    }
    world.tick("13 00:00").exits(3);
    assert_eq!(world.kinds(), ["credential"]);
    // It may be only where the timer runs.
    std::fs::remove_file(world.sandbox.path("key.pem")).unwrap();
    world.relay("check", "13 00:00").run().exits(0);

    world.configure("", &daily(""));
    let check = world.relay("check", "13 00:00").env("GITHUB_TOKEN", "Bearer pasted");
    check.run().exits(3).stderr_has("GITHUB_TOKEN").never_says("pasted");
}

#[test]
fn trouble_in_minting_is_certainly_not_a_dispatch() {
    let world = with_app();
    world.github.install_app(Token::all("grant"));
    world.github.fail(Fault::status(502).on("POST", "access_tokens").times(2));
    world.tick("13 12:15").exits(0);
    assert_eq!(world.sent().len(), 2);
    assert_has(&world.said(0), &["getting the App's token", "502"]);
}

#[test]
fn no_secret_is_printed_stored_or_sent_even_when_a_server_echoes_it() {
    let world = World::new("");
    world.configure(
        &format!("heartbeat = '{}/secret-beat'", dispatch_tests::refused_url()),
        &daily(""),
    );
    world.github.fail(Fault::reply(Response::error(401, format!("bad token {TOKEN}"))));
    world.hook.fail(Fault::reply(Response::new(500).body("no route /secret-path")).times(2));
    let mut seen = String::new();
    for (command, now) in
        [("tick -vv", "13 12:15"), ("tick -vv --log-format json --json", "13 12:16")]
    {
        seen += &world.relay(command, now).run().both();
        seen += &String::from_utf8_lossy(&std::fs::read(world.sandbox.path("relay.db")).unwrap());
    }
    seen += &world.said(0);
    assert_has(&seen, &[SLOT, "bad token ***", "heartbeat did not get through"]);
    for secret in [TOKEN, "secret-path", "secret-beat"] {
        assert!(!seen.contains(secret), "{secret}");
    }
}
