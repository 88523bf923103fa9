//! An App's tokens: refused while they are new, minted early, and kept from tick to tick.

use std::fs;

use chrono::TimeDelta;
use dispatch_tests::{APP_ID, Token, app_private_key};

use crate::relay::world::{SLOT, World, daily};

fn with_app(keys: &str) -> World {
    let app = format!("app = {{ id = {APP_ID}, private_key = {{ file = 'key.pem' }} }}\n");
    let world = World::new(&(app + &daily(keys)));
    world.sandbox.write("key.pem", app_private_key());
    world.github.install_app(Token::all("grant"));
    world
}

fn statuses(world: &World, method: &str, path: &str) -> Vec<u16> {
    world.github.requests_to(method, path).iter().map(|it| it.status.unwrap()).collect()
}

#[test]
fn a_new_token_that_is_refused_is_tried_again() {
    for status in [401, 403] {
        let world = with_app("");
        world.github.delay_new_tokens(TimeDelta::seconds(3), status);
        world.tick("13 12:15").exits(0);
        assert_eq!(world.sent(), [SLOT]);
        assert_eq!(statuses(&world, "POST", "/dispatches")[0], status);
        assert_eq!((world.github.minted_tokens().len(), world.kinds().len()), (1, 0));
    }
}

#[test]
fn a_permission_that_the_app_lacks_is_alerted_without_a_wait() {
    let world = with_app("");
    world.github.install_app(Token::new("grant").read("contents"));
    world.tick("13 12:15").exits(3);
    assert_eq!(statuses(&world, "POST", "/dispatches"), [403]);
    assert_eq!(world.kinds(), ["dispatch_failed"]);
}

#[test]
fn the_token_is_minted_before_the_slot_and_kept_unreadable() {
    let world = with_app("");
    world.github.delay_new_tokens(TimeDelta::seconds(30), 401);
    for (now, minted) in [("13 12:10", 0), ("13 12:13", 1), ("13 12:14", 1), ("13 12:15", 1)] {
        world.tick(now).exits(0);
        assert_eq!(world.github.minted_tokens().len(), minted, "at {now}");
    }
    assert_eq!(statuses(&world, "POST", "/dispatches"), [204]);
    let token = &world.github.minted_tokens()[0].value;
    world.sandbox.command("grep").args(["-rF", token, "."]).run().exits(1);
}

#[test]
fn a_kept_token_that_no_longer_serves_costs_no_slot() {
    let spoilers: [fn(&World); 3] = [
        |world| world.github.revoke_token(&world.github.minted_tokens()[0].value),
        |world| {
            let minted = world.github.minted_tokens().remove(0);
            world.github.add_token(minted.read("contents"));
        },
        |world| {
            let files = fs::read_dir(world.sandbox.path("relay.db.d")).unwrap().flatten();
            let kept = files.filter(|it| it.file_name().to_string_lossy().starts_with("token-"));
            kept.for_each(|it| fs::write(it.path(), "damaged beyond its nonce").unwrap());
        },
    ];
    for spoil in spoilers {
        let world = with_app("");
        world.tick("13 12:13").exits(0);
        spoil(&world);
        world.tick("13 12:15").exits(0);
        assert_eq!(world.sent(), [SLOT]);
        assert_eq!((world.github.minted_tokens().len(), world.kinds().len()), (2, 0));
    }
}

#[test]
fn ticks_share_a_token_and_so_their_etags() {
    let world = with_app("follow = { workflow = 'daily.yml' }");
    let title = "run-name: ${{ github.event.client_payload.relay.slot }}";
    world
        .repo()
        .add_workflow("daily.yml", &format!("{title}\non: repository_dispatch\njobs: {{}}"));
    world.tick("13 12:15").exits(0);
    world.repo().start_run(world.github.dispatches()[0].runs[0]);
    for now in ["13 12:20", "13 12:30", "13 12:40", "13 13:20"] {
        world.tick(now).exits(0);
    }
    assert_eq!(statuses(&world, "GET", "daily.yml/runs"), [200, 304, 304, 200]);
    assert_eq!(world.github.minted_tokens().len(), 2);
}
