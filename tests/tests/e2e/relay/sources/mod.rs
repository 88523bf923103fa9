//! Jobs that the relay finds in an owner's repositories.

mod files;
mod removal;
mod renamed_batch;

use dispatch_tests::{APP_ID, Fault, Options, Output, REPO, Token, app_private_key, wait_until};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::relay::world::{World, assert_has, daily, instant};

const SOURCE: &str = "[sources.acme]\nowner = 'acme'\n";
const PATH: &str = ".github/runner.toml";
const JOB: &str = "acme.batch.daily";

fn batch(name: &str, keys: &str) -> String {
    format!("[batches.{name}]\nevent_type = '{name}'\nschedule = '15 21 * * *'\n{keys}\n")
}

fn file(batches: &str) -> String {
    format!("timezone = 'Asia/Tokyo'\n{batches}")
}

impl World {
    /// A source whose one repository has the batch `daily`, before any refresh.
    fn of_source(keys: &str) -> Self {
        let world = Self::new(&format!("{SOURCE}{keys}"));
        world.merge(REPO, &batch("daily", ""));
        world
    }

    fn merge(&self, repo: &str, batches: &str) {
        self.github.repo(repo).put_file("main", PATH, file(batches));
    }

    fn sync(&self, when: &str) -> Output {
        self.relay("sync", when).run()
    }

    fn job_names(&self) -> Vec<String> {
        let status = self.relay("status --json", "13 11:00").run().json();
        let jobs = status["jobs"].as_array().unwrap().iter();
        jobs.map(|job| job["job"].as_str().or(job["name"].as_str()).unwrap().to_owned()).collect()
    }
}

fn slot_of(job: &str, day: u32) -> String {
    format!("{job}@{}", instant(&format!("{day} 12:15")))
}

#[test]
fn a_merged_batch_is_found_sent_and_followed_with_no_edit_of_the_relay() {
    let world = World::with_batch(SOURCE, "event_type = 'daily'\nschedule = '15 21 * * *'");
    world.tick("13 12:00").exits(0);
    world.repo().put_file("main", PATH, world.sandbox.read(PATH));
    world.tick("13 12:01").exits(0);
    assert!(world.job_names().is_empty());
    world.tick("13 12:05").exits(0);
    assert_eq!(world.job_names(), [JOB]);

    // Later than a new job looks back, so it counts that the pass which found it also took it up.
    world.tick("13 12:40").exits(0);
    assert_eq!(world.sent(), [slot_of(JOB, 13)]);
    world.run_dispatch(0, "13 12:41").exits(0);
    world.tick("13 12:42").exits(0);
    assert_eq!((world.statuses(), world.kinds()), (vec!["succeeded".to_owned()], vec![]));
}

#[test]
fn sync_says_what_it_did_and_a_dry_run_writes_nothing() {
    let world = World::of_source("repos = ['BA*', 'old', 'copy']");
    world.merge(REPO, &format!("{}[batches.by_hand]", batch("daily", "")));
    for name in ["acme/old", "acme/copy", "acme/other", "else/batch"] {
        world.merge(name, &batch("daily", ""));
    }
    world.github.repo("acme/old").set(|it| it.archived = true);
    world.github.repo("acme/copy").set(|it| it.fork = true);
    let expected = "added     acme.batch.daily: 15 21 * * * in Asia/Tokyo\n\
                    left out  acme/batch, batch by_hand: it has no `schedule`\n\
                    left out  acme/old: it is archived\n\
                    left out  acme/copy: it is a fork\n\
                    1 job: 1 added, 0 changed, 0 removed.\n";
    let dry = world.relay("sync --dry-run", "13 11:00").run().exits(0);
    assert_eq!(dry.stdout, format!("{expected}Dry run: nothing was written.\n"));
    assert!(!world.sandbox.path("relay.db").exists());
    assert_eq!(world.sync("13 11:00").exits(0).stdout, expected);

    world.merge(REPO, &batch("daily", "").replace("15 21", "30 21"));
    let changed = world.relay("sync --json", "13 11:01").run().exits(0).json();
    let why = "its schedule, to 30 21 * * * in Asia/Tokyo";
    assert_eq!(changed["changed"], json!([{"job": JOB, "repo": REPO, "why": why}]));

    let requests = world.github.requests().len();
    world.relay("check", "13 11:02").run().exits(0).stdout_has("1 job");
    world.relay("plan", "13 11:02").run().exits(0).stdout_has("21:30");
    assert_eq!(world.github.requests().len(), requests);
}

#[test]
fn an_unchanged_refresh_takes_two_requests_for_each_hundred_repositories() {
    let world = World::of_source("");
    for number in 1..250 {
        let repo = format!("acme/r{number}");
        world.merge(
            &repo,
            &format!("{}[calendars.own]\nfiles = ['off.csv']", batch("daily", "calendar = 'own'")),
        );
        world.github.repo(&repo).put_file("main", "off.csv", "2026-12-30\n");
    }
    world.sync("13 11:00").exits(0).stdout_has("250 jobs: 250 added");
    let before = world.github.requests().len();
    world.sync("13 11:05").exits(0).stdout_has("250 jobs: 0 added, 0 changed");
    assert_eq!(world.github.requests().len() - before, 6);
}

#[test]
fn an_app_a_persons_account_and_enterprise_server_are_read_too() {
    let app = format!("{SOURCE}app = {{ id = {APP_ID}, private_key = {{ file = 'key.pem' }} }}");
    let world = World::with(Options { enterprise: true, ..Options::default() }, &app);
    world.sandbox.write("key.pem", app_private_key());
    world.merge(REPO, &batch("daily", ""));
    world.merge("acme/closed", &batch("daily", ""));
    world.sync("13 11:00").exits(1).stdout_has("the App is not installed on acme");
    world.github.install_app(Token::all("app").only(REPO));
    world.github.fail(Fault::status(401).on("GET", "/installation/repositories").once());
    world.sync("13 11:00").exits(0).stdout_has("1 job: 1 added");
    assert_eq!(world.github.minted_tokens()[0].permissions["contents"], "read");

    // The dispatch follows a rename that no refresh has seen.
    world.repo().rename("acme/books");
    world.tick("13 12:15").exits(0);
    assert_eq!(world.github.dispatches()[0].repo, "acme/books");

    let world = World::of_source("topic = 'batch'");
    world.github.add_user("acme");
    world.merge("acme/other", &batch("daily", ""));
    world.repo().set(|it| it.topics = vec!["batch".to_owned()]);
    world.sync("13 11:00").exits(0);
    assert_eq!(world.job_names(), [JOB]);
}

#[test]
fn a_written_job_wins_and_no_batch_is_sent_by_two() {
    let world = World::of_source(&format!("[sources.again]\nowner = 'ACME'\n{}", daily("")));
    world.merge(REPO, &(batch("daily", "") + &batch("second", "")));
    world.sync("13 11:00").exits(0).stdout_has("batch daily: the job `daily` stands for it");
    assert_eq!(world.job_names(), ["daily", "acme.batch.second"]);
}

#[test]
fn a_sources_keys_are_checked_like_a_jobs_and_given_to_each() {
    let keys =
        "owner = 'acme/batch'\nrefresh = '5s'\nrepos = ['acme/x']\nalerts = ['hok']\nearly = '1h'";
    let output = World::new(&format!("[sources.acme]\n{keys}")).relay("check", "13 11:00").run();
    let places = [":9: sources.acme.owner", ":10: sources.acme.refresh", ":11: sources.acme.repos"];
    assert_has(&output.stderr, &places);
    output.exits(2).stderr_has(":12: sources.acme.alerts").stderr_has(":13: sources.acme.early");
    World::new(&daily("")).sync("13 11:00").exits(2).stderr_has("has no source");

    let world = World::of_source("catch_up = '5m'");
    world.tick("13 11:00").exits(0);
    world.tick("13 12:30");
    assert_eq!(world.statuses(), ["missed"]);
}

#[test]
fn long_and_equal_names_still_give_slot_ids() {
    let world = World::of_source("");
    let long = format!("acme/{}", "r".repeat(95));
    world.merge(&long, &(batch("one", "") + &batch("two", "")));
    world.merge("acme/a.b", &batch("c", ""));
    world.merge("acme/a", &batch("b.c", "").replace("batches.b.c", "batches.'b.c'"));
    world.tick("13 12:15").exits(0);
    let slots = std::collections::BTreeSet::from_iter(world.sent());
    assert_eq!(slots.len(), 5);
    assert!(slots.iter().all(|id| id.parse::<shared::slot::Slot>().is_ok()), "{slots:?}");
}

#[test]
fn after_names_batches_of_the_source_and_a_fault_stops_only_those_concerned() {
    let world = World::of_source("");
    let batches = [
        batch("close", "after = ['batch.daily']"),
        batch("typo", "after = ['batch.dialy']"),
        batch("hen", "after = ['egg']"),
        batch("egg", "after = ['hen']"),
        batch("free", ""),
    ];
    world.merge("acme/books", &batches.concat());
    world.sync("13 11:00").exits(1).stdout_has("3 jobs");
    assert_has(&world.said(0), &["no batch `batch.dialy`", "wait for each other"]);
    world.tick("13 12:15").exits(0);
    let mut sent = world.sent();
    sent.sort();
    assert_eq!(sent, [slot_of(JOB, 13), slot_of("acme.books.free", 13)]);
    world.relay("history acme.books.close", "13 12:16").run().exits(0).stdout_has("blocked");
    world.relay("send acme.books.typo", "13 12:16").run().exits(2).stderr_has("batch.dialy");
}

#[test]
fn the_daemon_takes_up_what_is_found_and_sends_while_a_refresh_hangs() {
    let world = World::of_source("");
    world.sync("13 11:00").exits(0);
    world.github.fail(Fault::stall().on("GET", "/orgs/"));
    let daemon = world.relay("daemon", "13 12:14:58").spawn();
    world.github.wait_for_dispatches(1);
    assert_eq!(world.github.requests_to("POST", "/graphql").len(), 3);

    world.merge("acme/new", &batch("daily", ""));
    world.github.heal();
    world.github.wait_for_dispatches(2);
    assert_eq!(world.sent(), [slot_of(JOB, 13), slot_of("acme.new.daily", 13)]);

    // Also while an edit of relay.toml is turned down.
    let good = world.sandbox.read("relay.toml");
    world.sandbox.write("other/relay.toml", format!("ledger = '../relay.db'\n{good}"));
    world.sandbox.write("relay.toml", format!("{good}\nwat = 1"));
    wait_until("the alert", || world.kinds() == ["config"]);
    world.merge("acme/third", &batch("daily", ""));
    world.relay("sync --config other/relay.toml", "13 12:15:10").run().exits(0);
    world.github.wait_for_dispatches(3);
    daemon.stop(Signal::SIGTERM).exits(0);
}
