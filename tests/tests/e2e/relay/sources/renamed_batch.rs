//! A renamed batch has a new record, so only the relay knows what it has done.

use dispatch_tests::REPO;

use super::removal::found;
use super::{JOB, PATH, SOURCE, batch, file, slot_of};
use crate::relay::world::{World, assert_has};

/// A batch with one task, which fails while the file `broken` exists.
fn with_task(name: &str, task: &str, keys: &str) -> String {
    let table = format!("[[batches.{name}.tasks]]\nname = '{task}'\nrun = 'test ! -e broken'\n");
    batch(name, keys) + &table
}

impl World {
    fn of_batches(batches: &str) -> Self {
        let world = Self::new(SOURCE);
        world.sandbox.write(PATH, file(&format!("issues = false\n{batches}")));
        world.merge(REPO, batches);
        world.tick("13 11:00").exits(0);
        world
    }

    fn merge_and_tick(&self, batches: &str, when: &str) {
        self.merge(REPO, batches);
        self.sync(when);
        self.tick(when);
    }
}

#[test]
fn a_renamed_batch_is_not_sent_again_for_its_date_and_keeps_its_pause() {
    for time in ["15 21", "30 21"] {
        let world = found();
        world.tick("13 12:15").exits(0);
        world.merge(REPO, &batch("sales", "").replace("15 21", time));
        world.sync("13 12:17").exits(0);
        world.ticks(&["13 12:18", "13 12:30"]);
        assert_eq!(world.sent(), [slot_of(JOB, 13)]);
        assert_has(&world.said(0), &["taken to be acme.batch.sales"]);

        world.relay("pause acme.batch.sales", "13 13:00").run().exits(0);
        world.merge(REPO, &batch("third", ""));
        world.sync("13 13:01").exits(0);
        world.tick("14 12:15");
        assert_eq!(world.sent().len(), 1);
    }
}

#[test]
fn a_slot_of_the_old_name_is_not_recovered_from_its_first_task() {
    let world = World::of_batches(&with_task("daily", "pay", ""));
    world.run_day(13, false);
    world.merge_and_tick(&with_task("sales", "pay", ""), "13 13:00");
    let recover = world.relay("recover acme.batch.sales 2026-07-13 --yes", "13 13:05").run();
    recover.exits(2).stdout_has("no claim would stop a second run");
    let backfill = "backfill acme.batch.sales --from 2026-07-12 --to 2026-07-13 --yes";
    world.relay(backfill, "13 13:05").run().exits(1).stdout_has("before the batch's rename");
    assert_eq!(world.sent(), [slot_of(JOB, 13)]);

    let slot = slot_of("acme.batch.sales", 13);
    let send = format!("send acme.batch.sales --real --slot {slot} --again --yes");
    world.relay(&send, "13 13:06").run().exits(0);
    assert_eq!(world.sent()[1..], [slot]);
}

#[test]
fn what_comes_after_it_still_waits_for_a_slot_that_is_not_done() {
    let chain = |name: &str| {
        with_task(name, "pay", "") + &with_task("post", "post", &format!("after = ['{name}']"))
    };
    let ways: [fn(&World); 3] = [
        |world| drop(world.relay(&format!("pause {JOB}"), "13 12:00").run().exits(0)),
        |world| drop(world.tick("13 12:15")),
        |world| {
            world.run_day(13, false);
            world.relay(&format!("ack {JOB}"), "13 12:17").run().exits(0);
        },
    ];
    for leave_undone in ways {
        let world = World::of_batches(&chain("daily"));
        leave_undone(&world);
        world.tick("13 12:18");
        world.merge_and_tick(&chain("sales"), "13 12:19");
        world.tick("13 12:25");
        assert!(!world.sent().contains(&slot_of("acme.batch.post", 13)), "{:?}", world.sent());
    }

    let world = World::of_batches(&chain("daily"));
    world.run_day(13, false);
    world.merge_and_tick(&chain("sales"), "13 12:19");
    world.relay("skip acme.batch.sales 2026-07-13 --reason done --yes", "13 12:20").run().exits(0);
    world.tick("13 12:21");
    assert_eq!(world.sent()[1..], [slot_of("acme.batch.post", 13)]);
}

#[test]
fn a_batch_with_other_tasks_is_other_work() {
    let world = World::of_batches(&with_task("daily", "pay", ""));
    world.run_day(13, true);
    world.merge_and_tick(&with_task("mail", "mail", "").replace("15 21", "15 22"), "13 13:00");
    world.tick("13 13:15").exits(0);
    assert_eq!(world.sent()[1..], ["acme.batch.mail@2026-07-13T13:15:00Z"]);
}

#[test]
fn of_two_that_are_renamed_at_once_the_paused_work_stays_paused() {
    let both = |[first, second]: [&str; 2], tasks: [&str; 2]| {
        with_task(first, tasks[0], "") + &with_task(second, tasks[1], "")
    };
    for (tasks, sent) in [(["pay", "ship"], vec!["acme.batch.zahlung"]), (["run"; 2], vec![])] {
        let world = World::of_batches(&both(["pay", "ship"], tasks));
        world.relay("pause acme.batch.ship", "13 11:30").run().exits(0);
        world.merge_and_tick(&both(["zahlung", "invoice"], tasks), "13 12:00");
        world.tick("13 12:15");
        assert_eq!(world.sent(), Vec::from_iter(sent.iter().map(|job| slot_of(job, 13))));
    }
}

#[test]
fn a_rename_may_take_two_merges_but_not_a_week() {
    let later = |keys: &str| with_task("sales", "pay", keys).replace("15 21", "15 22");
    for (day, is_sent) in [(13, false), (20, true)] {
        let world = World::of_batches(&with_task("daily", "pay", ""));
        world.run_day(13, true);
        world.relay(&format!("pause {JOB}"), "13 12:20").run().exits(0);
        world.merge_and_tick(&later("calendar = 'nosuch'"), "13 12:30");
        world.merge_and_tick(&later(""), &format!("{day} 13:00"));
        world.tick(&format!("{day} 13:15"));
        assert_eq!(world.sent().len(), 1 + usize::from(is_sent), "{:?}", world.sent());
    }
}

#[test]
fn batches_that_are_merged_or_split_repeat_no_date() {
    let task = |batch: &str| format!("[[batches.{batch}.tasks]]\nname = 'mail'\nrun = 'true'\n");
    let later = |text: String| text.replace("15 21", "15 22");
    let one = with_task("daily", "pay", "") + &task("daily");
    let kept = with_task("a", "mail", "").replace("event_type = 'a'", "event_type = 'daily'");
    let two = with_task("daily", "pay", "") + &with_task("b", "mail", "").replace("15 21", "15 23");
    let merged = later(with_task("c", "pay", "") + &task("c")).replace("15 22", "15 23");
    let split = kept.clone() + &later(with_task("b", "pay", ""));
    for merges in [&[&one, &split][..], &[&one, &kept, &split], &[&two, &merged]] {
        let world = World::of_batches(merges[0]);
        world.run_day(13, true);
        merges[1..].iter().for_each(|batches| world.merge_and_tick(batches, "13 13:00"));
        world.ticks(&["13 13:15", "13 14:15"]);
        assert_eq!(world.sent(), [slot_of(JOB, 13)]);
    }
}

#[test]
fn a_wrong_guess_does_not_end_a_pause_and_a_right_one_does_not_bring_it_back() {
    let (daily, other) = (with_task("daily", "run", ""), with_task("other", "run", ""));
    for (last, sent) in [(daily.clone() + &other, "acme.batch.other"), (daily.clone(), JOB)] {
        let world = World::of_batches(&daily);
        world.relay(&format!("pause {JOB}"), "13 11:10").run().exits(0);
        world.merge_and_tick(&other, "13 11:20");
        world.relay("resume acme.batch.other", "13 11:30").run().exits(0);
        world.merge_and_tick(&last, "13 11:40");
        world.tick("13 12:15");
        assert_eq!(world.sent(), [slot_of(sent, 13)]);
    }
}

#[test]
fn of_two_batches_that_it_may_be_the_undone_one_holds_the_chain() {
    let chain = |[first, second]: [&str; 2]| {
        let after = format!("after = ['{first}', '{second}']");
        [with_task(first, "run", ""), with_task(second, "run", ""), with_task("post", "x", &after)]
    };
    let world = World::of_batches(&chain(["a", "daily"]).concat());
    world.relay("pause acme.batch.a", "13 11:10").run().exits(0);
    world.run_day(13, true);
    world.merge_and_tick(&chain(["x", "y"]).concat(), "13 12:20");
    world.tick("13 12:30");
    assert_eq!(world.sent(), [slot_of(JOB, 13)]);
}

/// A batch at that hour, with these tasks.
fn at_hour(name: &str, hour: u8, tasks: &[&str]) -> String {
    let table = |task| format!("[[batches.{name}.tasks]]\nname = '{task}'\nrun = 'true'\n");
    let tasks: String = tasks.iter().map(table).collect();
    batch(name, "").replace("15 21", &format!("15 {hour}")) + &tasks
}

fn post_after(names: &str) -> String {
    with_task("post", "post", &format!("after = [{names}]")).replace("15 21", "45 23")
}

#[test]
fn a_merge_between_the_two_slots_is_a_problem_that_holds_the_chain() {
    let two = at_hour("daily", 21, &["pay"]) + &at_hour("late", 23, &["mail"]);
    let world = World::of_batches(&(two + &post_after("'daily', 'late'")));
    world.run_day(13, true);
    world.merge_and_tick(
        &(at_hour("both", 23, &["pay", "mail"]) + &post_after("'both'")),
        "13 13:00",
    );
    world.ticks(&["13 14:15", "13 14:45"]);
    assert_eq!(world.sent(), [slot_of(JOB, 13)]);
    world.relay("status", "13 14:46").run().exits(1).stdout_has("half done");
    world.relay("recover acme.batch.both 2026-07-13 --yes", "13 14:46").run().exits(2);

    world.relay("skip acme.batch.both 2026-07-13 --reason done --yes", "13 14:47").run().exits(0);
    world.tick("13 14:48");
    assert_eq!(world.sent()[1..], ["acme.batch.post@2026-07-13T14:45:00Z"]);
}

#[test]
fn in_a_merge_the_skip_of_one_does_not_stand_for_the_other() {
    for (other, is_paused) in [("a", false), ("z", false), ("a", true), ("z", true)] {
        let two = with_task("daily", "pay", "") + &with_task(other, "mail", "");
        let world = World::of_batches(&(two + &post_after(&format!("'daily', '{other}'"))));
        let skip = format!("skip acme.batch.{other} 2026-07-13 --reason closed --yes");
        world.relay(&skip, "13 11:10").run().exits(0);
        if is_paused {
            world.relay(&format!("pause {JOB}"), "13 11:20").run().exits(0);
            world.tick("13 12:15");
            world.relay(&format!("resume {JOB}"), "13 12:20").run().exits(0);
        } else {
            world.run_day(13, false);
        }
        let merged = at_hour("both", 21, &["pay", "mail"]) + &post_after("'both'");
        world.merge_and_tick(&merged, "13 13:00");
        world.tick("13 14:45");
        assert_eq!(world.sent().len(), usize::from(!is_paused), "{:?}", world.sent());
    }
}

#[test]
fn a_merge_keeps_the_pauses_and_skips_of_each_even_under_a_name_that_comes_back() {
    let one = at_hour("daily", 21, &["pay", "mail"]);
    let two = at_hour("a", 21, &["pay"]) + &at_hour("b", 21, &["mail"]);
    let skip = |job, day| format!("skip acme.batch.{job} 2026-07-{day} --reason closed --yes");
    for commands in [
        vec!["pause acme.batch.a".to_owned()],
        vec!["pause acme.batch.b".to_owned()],
        vec![skip("a", 13), skip("b", 14)],
    ] {
        let world = World::of_batches(&one);
        world.merge_and_tick(&two, "13 11:10");
        commands.iter().for_each(|it| drop(world.relay(it, "13 11:20").run().exits(0)));
        world.merge_and_tick(&one, "13 11:30");
        world.ticks(&["13 12:15", "14 12:15"]);
        assert_eq!(world.sent(), [""; 0]);
    }
}

#[test]
fn a_task_that_is_regrouped_under_new_names_is_not_repeated() {
    let before = at_hour("daily", 21, &["a", "b", "mail"]) + &at_hour("late", 23, &["c", "d"]);
    let world = World::of_batches(&before);
    world.run_day(13, true);
    let after = at_hour("one", 21, &["a", "b"]) + &at_hour("two", 23, &["c", "d", "mail"]);
    world.merge_and_tick(&after, "13 13:00");
    world.tick("13 14:15");
    assert_eq!(world.sent(), [slot_of(JOB, 13)]);
}
