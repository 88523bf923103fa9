//! Unknown is not removed.

use dispatch_tests::{Fault, REPO, Response, TOKEN, Token};
use serde_json::json;

use super::{JOB, PATH, SOURCE, batch, file, slot_of};
use crate::relay::world::{Spoiler, World, assert_has};

pub(super) fn found() -> World {
    let world = World::of_source("");
    world.github.repo("acme/other");
    world.tick("13 11:00").exits(0);
    world
}

fn answer_graphql(world: &World, body: serde_json::Value) {
    world.github.fail(Fault::reply(Response::json(200, body)).on("POST", "/graphql"));
}

#[test]
fn what_cannot_be_learnt_keeps_the_job_and_is_alerted_once() {
    let spoilers: [(Spoiler, &str, &str); 11] = [
        (|it| it.merge(REPO, &batch("daily", "timout = '1h'")), "source_mistake", "timout"),
        (
            |it| it.merge(REPO, &batch("daily", "").replace("schedule", "cron")),
            "source_mistake",
            "cron",
        ),
        (|it| it.github.fail(Fault::status(500).on("GET", "/orgs/")), "source_failed", "500"),
        (|it| it.github.fail(Fault::status(502).on("POST", "/graphql")), "source_failed", "502"),
        (|it| it.repo().set(|it| it.graphql_error = Some("INTERNAL")), "source_failed", REPO),
        (|it| it.repo().set(|it| it.is_missed_by_lists = true), "source_failed", "lacks it"),
        (
            |it| answer_graphql(it, json!({"errors": [{"message": "Slow"}]})),
            "source_failed",
            "Slow",
        ),
        (|it| answer_graphql(it, json!({"data": {"r0": null}})), "source_failed", "lacks a part"),
        (|it| it.merge(REPO, "[batches.daily"), "source_mistake", "runner.toml:2"),
        (
            |it| it.merge(REPO, &batch("daily", "").replace("sch", "sh")),
            "source_mistake",
            "shedule",
        ),
        (
            |it| it.merge(REPO, &batch("daily", "calendar = 'relay:x'")),
            "source_mistake",
            "relay.toml",
        ),
    ];
    for (spoil, kind, cause) in spoilers {
        let world = found();
        spoil(&world);
        world.sync("13 12:01").exits(1).stdout_has(cause);
        world.tick("13 12:15").exits(0);
        assert_eq!((world.sent(), world.kinds()), (vec![slot_of(JOB, 13)], vec![kind.to_owned()]));
        assert_has(&world.said(0), &[cause]);
        world.relay("status", "13 12:15").run().exits(1).stdout_has(cause);

        world.github.heal();
        world.repo().set(|it| (it.graphql_error, it.is_missed_by_lists) = (None, false));
        world.merge(REPO, &batch("daily", ""));
        world.tick("13 12:20").exits(0);
        assert_eq!(world.kinds(), [kind, "recovered"]);
    }
}

#[test]
fn a_credential_that_sees_nothing_removes_nothing() {
    let world = found();
    world.github.add_token(Token::all(TOKEN).only("else/where"));
    (1..4).for_each(|minute| drop(world.sync(&format!("13 11:0{minute}")).exits(1)));
    world.github.revoke_token(TOKEN);
    world.sync("13 11:05").exits(3).never_says(TOKEN);
    assert_eq!(world.job_names(), [JOB]);
}

#[test]
fn a_job_goes_on_certain_evidence_and_a_person_is_told_why() {
    let spoilers: [(Spoiler, &str); 8] = [
        (|it| it.repo().delete_file("main", PATH), "has no .github/runner.toml"),
        (|it| it.merge(REPO, "[batches.other]"), "no such batch"),
        (|it| it.merge(REPO, "[batches.daily]"), "no `schedule`"),
        (
            |it| it.merge(REPO, &format!("[state]\nkind = 'none'\n{}", batch("daily", ""))),
            "no record",
        ),
        (
            |it| {
                it.merge(
                    REPO,
                    &format!("state = {{ kind = 'file', path = 'x' }}\n{}", batch("daily", "")),
                )
            },
            "one machine",
        ),
        (|it| it.repo().set(|it| it.archived = true), "archived"),
        (|it| it.repo().rename("else/batch"), "do not take else/batch"),
        (|it| it.configure("", &format!("{SOURCE}repos = ['other']")), "do not take acme/batch"),
    ];
    for (spoil, why) in spoilers {
        let world = found();
        spoil(&world);
        world.sync("13 11:01").exits(0).stdout_has("0 jobs: 0 added, 0 changed, 1 removed");
        world.tick("13 12:15").exits(0);
        assert_eq!((world.posts(), world.kinds()), (0, vec!["job_removed".to_owned()]), "{why}");
        assert_has(&world.said(0), &[JOB, why]);
    }
}

#[test]
fn a_deleted_repository_goes_at_the_second_refresh_that_cannot_find_it() {
    let world = found();
    world.repo().delete();
    world.sync("13 11:01").exits(1).stdout_has("1 job:");
    world.sync("13 11:06").exits(0).stdout_has("removed   acme.batch.daily: two refreshes");
}

#[test]
fn a_renamed_repository_keeps_its_history_mark_pause_and_slot_under_way() {
    let world = World::with_batch(SOURCE, "event_type = 'daily'\nschedule = '15 21 * * *'");
    world.repo().put_file("main", PATH, world.sandbox.read(PATH));
    world.run_day(13, true);
    world.tick("14 12:15").exits(0);
    world.relay(&format!("pause {JOB}"), "14 12:15:30").run().exits(0);
    let repo = world.repo();
    world.run_dispatch(1, "14 12:15:40").exits(0);
    repo.rename("acme/books");
    // The old name goes to another repository, whose job starts afresh.
    world.github.repo(REPO).put_file("main", PATH, file(&batch("daily", "").replace("21", "9")));
    world.sync("14 12:16").exits(0).stdout_has("acme.books.daily: renamed from acme.batch.daily");
    world.tick("14 12:17").exits(0);
    world.tick("15 00:15").exits(0);
    world.tick("15 12:15");

    let history = world.relay("history acme.books.daily --json", "15 12:16").run().exits(0);
    assert_eq!(history.stdout.matches("\"succeeded\"").count(), 2, "{history}");
    assert_has(&history.stdout, &["\"paused\"", "\"pause\""]);
    assert_eq!(world.sent()[2..], [format!("{JOB}@2026-07-15T00:15:00Z")]);
    assert!(!world.kinds().contains(&"job_removed".to_owned()));
}
