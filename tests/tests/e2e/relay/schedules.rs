//! Lists of cron lines, and `every`, in the relay and the runner together.

use crate::relay::with_runner::FOLLOW;
use crate::relay::world::{World, slot};

/// A job and a batch that both have these keys. The days are of July 2026, and 13 is a Monday.
fn world(keys: &str) -> World {
    World::with_batch(&job(keys), keys)
}

fn job(keys: &str) -> String {
    format!(
        "[jobs.daily]\nrepo = '{}'\nevent_type = 'daily'\n{FOLLOW}\n{keys}\n",
        dispatch_tests::REPO
    )
}

#[test]
fn every_second_week_is_sent_and_the_week_between_is_explained() {
    let world = world("schedule = '15 21 * * MON'\nevery = '2w'\nstarting = 2026-07-13");
    world.tick("06 12:15").exits(0);
    world.run_day(13, true);
    world.tick("20 12:15").exits(0);
    world.run_day(27, true);
    assert_eq!(world.sent(), [slot("13 12:15"), slot("27 12:15")]);
    assert_eq!(world.statuses(), ["succeeded"; 2]);
    assert_eq!(world.kinds(), [""; 0]);
    let explained = world.relay("explain daily 2026-07-20", "27 13:00").run();
    explained.stdout_has("names it, but is kept only every 2w from 2026-07-13");
    let derive = ["derive", "--event", "schedule", "--now"];
    let derived = |now| world.sandbox.runner(derive).args([now]).run().exits(0).stdout;
    assert!(derived("2026-07-27T12:20:00Z").contains("daily@2026-07-27T12:15:00Z"));
    assert!(!derived("2026-07-20T12:20:00Z").contains("daily@"));
}

#[test]
fn a_slot_moved_behind_another_lines_slot_still_runs() {
    let keys = "schedule = ['0 18 * * 1-5', '15 21 * * SAT', '0 18 * * MON']\ncalendar = 'JP'\n\
                on_day_off = 'next'";
    let world = world(keys);
    world.tick("13 09:00").exits(0);
    world.run_dispatch(0, "13 09:00:20").exits(0);
    world.run_day(13, true);
    assert_eq!(world.sent(), [slot("13 09:00"), slot("13 12:15")]);
    assert_eq!(world.sandbox.read("ran"), "ran\nran\n");
}

#[test]
fn two_times_moved_from_the_day_of_a_clock_change_both_run() {
    let world = world(
        "schedule = ['30 2 * * SUN', '0 3 * * SUN']\ntimezone = 'Europe/Berlin'\ncalendar = 'DE'\n\
         on_day_off = 'next'",
    );
    let slots = ["2026-03-30T00:30:00Z", "2026-03-30T01:00:00Z"];
    for at in slots {
        world.tick(at).exits(0);
    }
    assert_eq!(world.sent(), slots.map(slot));
}

#[test]
fn a_later_time_for_one_line_does_not_run_its_day_twice() {
    for shift in ["", "calendar = 'JP'\non_day_off = 'previous'"] {
        let keys = |hour| format!("schedule = ['15 {hour} * * 1-5', '0 9 * * SAT']\n{shift}");
        let world = world(&keys(21));
        world.run_day(13, true);
        world.configure("", &job(&keys(22)));
        world.tick("13 13:15").exits(0);
        world.tick("14 13:15").exits(0);
        assert_eq!(world.sent(), [slot("13 12:15"), slot("14 13:15")], "{shift}");
    }
}

#[test]
fn both_programs_name_the_mistake() {
    let friday = "schedule = '0 9 * * FRI'";
    for (keys, words) in [
        ("schedule = []".to_owned(), "the list is empty"),
        ("schedule = 9".to_owned(), "a cron line in quotes, or a list"),
        ("schedule = ['0 9 * * *', '0 24 * * *']".to_owned(), "`24` cannot be the hour"),
        (format!("schedule = {:?}", ["0 9 * * *"; 33]), "over 32 cron lines"),
        (format!("{friday}\nevery = '2w'"), "needs a date to count from"),
        (format!("{friday}\nstarting = '2026-01-09'"), "this needs `every`"),
        (format!("{friday}\nevery = '2m'\nstarting = 2026-01-09"), "`2m` is not 1 to 366 days"),
        (format!("{friday}\nevery = '2w'\nstarting = '1/9/2026'"), "`1/9/2026` is not a date"),
        (format!("{friday}\nevery = '14d'\nstarting = 2026-01-08"), "it would never run"),
    ] {
        let world = world(&keys);
        world.sandbox.relay(["check"]).run().exits(2).stderr_has(words);
        world.sandbox.runner(["check"]).run().exits(2).stderr_has(words);
    }
}
