//! What a repository's file may ask of the relay.

use dispatch_tests::{REPO, Sink};

use super::{JOB, PATH, batch, file, slot_of};
use crate::relay::world::World;

fn with_calendar(files: &str) -> String {
    format!("{}[calendars.own]\nfiles = [{files}]", batch("daily", "calendar = 'own'"))
}

#[test]
fn a_file_past_a_limit_or_out_of_bounds_costs_only_its_own_repository() {
    let (world, outside) = (World::of_source(""), Sink::start());
    let own_file = world.sandbox.write("days.csv", "2026-12-30\n");
    let every = |name: &str, line: &str| batch(name, "").replace("15 21", line);
    let cases = [
        (format!("#{}", "x".repeat(200_000)), "over the limit of 128 KiB"),
        ((0..31).map(|n| batch(&format!("b{n}"), "")).collect(), "limit of 30 batches"),
        (every("a", "* *"), "under the limit of 5m"),
        (["a", "b", "c"].map(|name| every(name, "*/5 *")).concat(), "864 slots a day"),
        (
            batch("a", "") + &batch("b", "").replace("'b'", "'a'"),
            "another batch has its `event_type`",
        ),
        (with_calendar(&format!("'{}'", own_file.display())), "outside the repository"),
        (with_calendar("'../days.csv'"), "../days.csv is outside"),
        (with_calendar("'days.csv'"), "has no days.csv"),
        (with_calendar(&format!("'{}/key-in-url'", outside.url())), "names a URL"),
        (with_calendar("{ url = { env = 'GITHUB_TOKEN' } }"), "names a URL"),
        (with_calendar(&["'a'"; 6].join(",")), "limit of 5 files"),
        (with_calendar("'big.csv'"), "big.csv is over the limit"),
        (with_calendar("'long.csv'"), "limit of 20000 days"),
        (with_calendar("'q\"){x}.csv'"), "has no q\"){x}.csv"),
        (batch("daily", "calendar = \"x\\n::error::y\""), r"x\n::error::y"),
    ];
    let days = chrono::NaiveDate::from_ymd_opt(2030, 1, 1).unwrap().iter_days().step_by(10);
    let ranges = days.take(2500).map(|day| format!("{day},{}\n", day + chrono::Days::new(8)));
    let ranges = format!("start,end\n{}", ranges.collect::<String>());
    for (number, (batches, _)) in cases.iter().enumerate() {
        let repo = world.github.repo(&format!("acme/bad{number}"));
        repo.put_file("main", PATH, file(batches));
        repo.put_file("main", "big.csv", "2026-12-30\n".repeat(20_000));
        repo.put_file("main", "long.csv", &*ranges);
    }
    let output = world.sync("13 12:00").exits(1).never_says("key-in-url");
    for (number, (_, why)) in cases.iter().enumerate() {
        let is_its = |line: &str| line.contains(&format!("acme/bad{number}")) && line.contains(why);
        assert!(output.stdout.lines().any(is_its), "no `{why}` in {output}");
    }
    world.tick("13 12:15").exits(0);
    assert_eq!((world.sent(), world.kinds().len()), (vec![slot_of(JOB, 13)], 1));
    assert!(outside.requests().is_empty());
}

#[test]
fn the_ledger_gets_nothing_of_a_file_but_its_jobs() {
    let world = World::of_source("");
    let channel = "[alerts.ops]\nkind = 'slack'\nurl = 'https://hooks.example/kept-secret'";
    world.merge(REPO, &batch("daily", &format!("of_a_newer_runner = 1\n{channel}")));
    world.sync("13 11:00").exits(0);
    let stored: String =
        world.ledger().query_row("SELECT findings FROM sources", [], |row| row.get(0)).unwrap();
    assert!(stored.contains("15 21") && !stored.contains("kept-secret"));
}

#[test]
fn files_are_read_as_they_were_saved_and_a_new_holiday_counts() {
    let world = World::of_source("");
    let text =
        format!("\u{feff}{}", file(&with_calendar("'./days/off.csv'")).replace('\n', "\r\n"));
    world.repo().put_file(
        "main",
        PATH,
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    // 創立記念日 in Shift_JIS.
    let name = b"\x91\x6e\x97\xa7\x8b\x4c\x94\x4f\x93\xfa";
    let list = |day: &str| [day.as_bytes(), b",", name, b"\r\n2026/12/30,", name, b"\r\n"].concat();
    world.repo().put_file("main", "days/off.csv", list("2026/7/13"));
    world.tick("13 12:15").exits(0).stdout_has("創立記念日");

    world.repo().put_file("main", "days/off.csv", list("2026/7/14"));
    world.sync("14 11:00").exits(0).stdout_has("its calendar");
    world.tick("14 12:15").exits(0);
    world.tick("15 12:15").exits(0);
    assert_eq!(world.sent(), [slot_of(JOB, 15)]);
}

#[test]
fn only_a_batch_that_asks_gets_the_relays_calendar() {
    let world = World::of_source("");
    world.merge(
        REPO,
        &(batch("daily", "calendar = 'JP'") + &batch("shut", "calendar = 'relay:office'")),
    );
    world.sync("13 11:00").exits(1).stdout_has("batch shut (not sent)");
    let off = "off = ['2026-07-13']";
    world.configure(
        "",
        &format!("{}[calendars.office]\n{off}\n[calendars.JP]\n{off}", super::SOURCE),
    );
    world.tick("13 11:05").exits(0);
    world.tick("13 12:15").exits(0);
    assert_eq!(world.sent(), [slot_of(JOB, 13)]);
    assert_eq!(world.statuses(), ["sent", "skipped"]);
}
