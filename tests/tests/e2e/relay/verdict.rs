//! Green means done: what `status` and `history` say, against what the real runner did.

use dispatch_tests::{Fault, Job};
use serde_json::json;

use crate::relay::follow::{BOTH, WORKFLOW, claim, put_record};
use crate::relay::with_runner::FOLLOW;
use crate::relay::world::{SLOT, World, assert_has, daily, instant, job, slot};

#[test]
fn a_claim_with_other_params_is_not_this_jobs_success() {
    let sending =
        |name, payload| job(name, "15 21 * * *", &format!("{FOLLOW}\npayload = {payload}"));
    // The second job of each pair leaves the param to its default.
    for (winner, loser) in
        [("{ region = 'east' }", "{ region = 'west' }"), ("{ region = 'west' }", "{}")]
    {
        let jobs = sending("a", winner) + &sending("b", loser);
        let world = World::with_batch(&jobs, "params = { region = ['east', 'west'] }");
        world.tick("13 12:15").exits(0);
        let first = usize::from(!world.sent()[0].starts_with('a'));
        world.run_dispatch(first, "13 12:15:20").exits(0);
        world.run_dispatch(1 - first, "13 12:15:30").exits(2);
        world.tick("13 12:16").exits(0);
        assert_eq!(world.statuses(), ["succeeded", "turned_away"]);
        assert_eq!(world.problems("13 12:17"), ["b@2026-07-13T12:15:00Z"]);
        assert_has(&world.said(0), &["region = ", "a batch of its own"]);
    }
}

#[test]
fn a_slot_whose_date_went_to_another_is_not_a_success() {
    let morning = job("daily", "0 9 * * *", FOLLOW);
    let apart = morning.clone() + &job("evening", "0 21 * * *", FOLLOW);
    for jobs in [job("daily", "0 9,21 * * *", FOLLOW), apart] {
        let world = World::with_batch(&jobs, "schedule = '0 9 * * *'");
        for (nth, hour) in ["00", "12"].into_iter().enumerate() {
            world.tick(&format!("13 {hour}:00")).exits(0);
            world.run_dispatch(nth, &format!("13 {hour}:00:20"));
            world.tick(&format!("13 {hour}:01")).exits(0);
        }
        assert_eq!(world.sandbox.lines("ran").len(), 1);
        assert_eq!(world.statuses(), ["succeeded", "turned_away"]);
        assert_eq!(world.kinds(), ["turned_away"]);

        // Correcting the jobs runs nothing.
        world.configure("", &jobs.replace(&morning, "").replace("9,21", "9"));
        world.tick("13 12:30").exits(0);
        assert_eq!(world.statuses()[..2], ["succeeded", "turned_away"]);
    }
}

#[test]
fn a_newer_slot_that_is_merely_sent_hides_no_trouble() {
    let world = World::new(&job("daily", "*/10 * * * *", BOTH));
    world.repo().add_workflow("daily.yml", WORKFLOW);
    for minute in ["00", "10", "11", "20", "21", "30"] {
        world.tick(&format!("13 12:{minute}")).exits(0);
    }
    assert_eq!(world.statuses().last().unwrap(), "sent");
    assert_eq!(world.problems("13 12:30:30").len(), 1);

    // For a job this frequent, a later success ends it.
    put_record(&world.repo(), &[claim("13 12:30", "succeeded", 9)]);
    world.tick("13 12:31").exits(0);
    assert_eq!(world.problems("13 12:31"), [""; 0]);
}

#[test]
fn a_failed_day_stays_in_sight_until_it_is_repaired() {
    let world = World::of_daily_batch("description = 'Posts the sales'");
    world.run_day(13, false);
    assert_has(
        &world.said(0),
        &["Posts the sales", "task `load` failed", "relay recover daily 2026-07-13"],
    );
    world.run_day(14, true);
    assert_has(&world.said(1), &["Still not done", SLOT]);
    assert_eq!(world.problems("14 12:17"), [SLOT]);
    world.relay("status", "14 12:17").run().stdout_has("daily: Posts the sales");

    // Long after its runs have ceased to be read.
    world.relay("pause daily", "14 13:00").run().exits(0);
    let recovery = json!({ "mode": "recovery", "target": "failed", "slot": "2026-07-13" });
    world.run_form(50, recovery, "24 03:00").exits(0);
    world.tick("24 03:01").exits(0);
    assert_eq!(world.statuses()[..2], ["succeeded", "succeeded"]);
    assert_eq!(world.problems("24 03:01"), [""; 0]);
}

#[test]
fn without_keep_open_a_later_success_ends_the_trouble() {
    let world = World::of_daily_batch("keep_open = false");
    world.run_day(13, false);
    world.tick("14 12:15").exits(0);
    assert_eq!(world.problems("14 12:15"), [SLOT]);
    world.run_day(14, true);
    assert_eq!(world.problems("14 12:17"), [""; 0]);
}

#[test]
fn with_runs_alone_a_rerun_repairs_a_day_after_a_later_one_has_succeeded() {
    let world = World::new(&daily("follow = { workflow = 'daily.yml' }"));
    world.repo().add_workflow("daily.yml", WORKFLOW);
    for (nth, (day, conclusion)) in [(13, "failure"), (14, "success")].into_iter().enumerate() {
        world.tick(&format!("{day} 12:15")).exits(0);
        world.repo().finish_run(world.github.dispatches()[nth].runs[0], conclusion);
        world.tick(&format!("{day} 12:16")).exits(0);
    }
    assert_eq!(world.problems("14 12:17"), [SLOT]);
    world.repo().finish_run(world.github.dispatches()[0].runs[0], "success");
    world.tick("14 12:20").exits(0);
    assert_eq!(world.problems("14 12:20"), [""; 0]);
}

#[test]
fn ack_closes_one_problem_or_all_and_says_who_and_why() {
    let world = World::of_daily_batch("");
    (13..=15).for_each(|day| world.run_day(day, false));
    world.relay("ack daily 2026-07-12", "15 13:00").run().exits(2).stderr_has("no open problem");
    let ack = world.relay("ack daily 2026-07-14 --reason by-hand", "15 13:00");
    ack.env("USER", "ops").run().exits(0).stdout_has(&slot("14 12:15"));
    assert_eq!(world.problems("15 13:00"), [slot("15 12:15"), slot("13 12:15")]);
    let history = world.sandbox.relay(["history"]).run();
    history.stdout_has("> ack").stdout_has("by-hand (by ops)");

    let all = world.relay("ack daily --json", "15 13:01").run().exits(0).json();
    assert_eq!(all["acknowledged"].as_array().unwrap().len(), 2);
    world.tick("15 13:05").exits(0);
    assert_eq!((world.problems("15 13:05"), world.statuses()), (vec![], vec!["failed".into(); 3]));
    world.run_day(16, false);
    assert_eq!(world.problems("16 13:00"), [slot("16 12:15")]);
}

#[test]
fn a_renamed_job_keeps_its_problems() {
    let world = World::of_daily_batch("");
    world.run_day(13, false);
    world.configure("", &daily(FOLLOW).replace("jobs.daily", "jobs.nightly"));
    world.tick("13 13:00").exits(0);
    assert_eq!(world.problems("13 13:00"), [SLOT.replace("daily", "nightly")]);
}

#[test]
fn alert_after_waits_for_a_row_of_bad_slots_but_not_with_a_refusal() {
    let world = World::of_daily_batch("alert_after = 2");
    world.run_day(13, false);
    assert_eq!((world.problems("13 13:00"), world.kinds()), (vec![SLOT.to_owned()], vec![]));
    world.run_day(14, true);
    world.run_day(15, false);
    assert!(world.kinds().is_empty());
    world.run_day(16, false);
    assert_eq!(world.hook.messages()[0]["slots"], json!([slot("15 12:15"), slot("16 12:15")]));

    world.run_day(17, true);
    world.github.fail(Fault::status(404));
    world.tick("18 12:15").exits(1);
    assert_eq!(world.kinds(), ["run_failed", "recovered", "dispatch_failed"]);
}

#[test]
fn a_failed_recovery_of_a_slot_that_had_succeeded_is_trouble() {
    let world = World::of_daily_batch("");
    world.run_day(13, true);
    world.set_broken(true);
    let recovery = json!({ "mode": "recovery", "target": "load", "slot": SLOT });
    world.run_form(50, recovery, "13 14:00").exits(1);
    world.tick("13 14:01").exits(0);
    assert_eq!(
        (world.problems("13 14:01"), world.kinds()),
        (vec![SLOT.into()], vec!["run_failed".into()])
    );
}

#[test]
fn a_day_that_the_schedule_ran_is_neither_missed_nor_paused() {
    let world = World::of_daily_batch("");
    let fallback = |run, when| world.run_batch(&Job::schedule("15 12 * * *").run_id(run), when);
    world.tick("13 12:00").exits(0);
    fallback(1, "13 13:00").exits(0);
    world.tick("13 15:00").exits(0);
    assert_eq!((world.statuses(), world.problems("13 15:00")), (vec!["succeeded".into()], vec![]));

    world.relay("pause daily", "14 00:00").run().exits(0);
    world.tick("14 12:15").exits(0);
    world.set_broken(true);
    fallback(2, "14 12:17").exits(1);
    world.tick("14 12:18").exits(0);
    assert_eq!(world.statuses(), ["succeeded", "failed"]);
    assert_eq!((world.posts(), world.problems("14 12:18")), (0, vec![slot("14 12:15")]));
}

#[test]
fn an_edit_that_leaves_a_month_without_its_slot_is_told() {
    let world = World::new(&job("daily", "0 18 25 * *", ""));
    world.tick("10 00:00").exits(0);
    world.tick("22 00:00").exits(0);
    world.configure("", &job("daily", "0 18 20 * *", ""));
    world.tick("22 00:01").exits(0);
    assert_eq!(
        (world.problems("22 00:01"), world.kinds()),
        (vec![slot("20 09:00")], vec!["moved".into()])
    );
    let hint = world.hook.messages()[0]["hint"].as_str().unwrap().to_owned();
    world.relay(hint.split_once("relay ").unwrap().1, "22 00:05").arg("--yes").run().exits(0);
    assert_eq!((world.problems("22 00:05"), world.sent()), (vec![], vec![slot("20 09:00")]));
}

#[test]
fn backfill_offers_no_slot_that_the_record_has_forgotten() {
    let world = World::new(&daily(FOLLOW));
    put_record(&world.repo(), &[claim("13 12:15", "succeeded", 1)]);
    let mut record = world.repo().json("runner-state", "daily.prod.json");
    record["pruned"] = json!({ "through": instant("10 12:15"), "date": "2026-07-10" });
    world.repo().put_file("runner-state", "daily.prod.json", record.to_string());
    let plan = world.relay("backfill daily --from 2026-07-10 --to 2026-07-11 --json", "14 00:00");
    let lines = plan.run().exits(0).json();
    assert_eq!([&lines[0]["action"], &lines[1]["action"]], ["not_possible", "send"]);
    world.relay("send daily --real --slot 2026-07-10 --yes", "14 00:00").run().exits(2);
    assert_eq!(world.posts(), 0);
}

#[test]
fn a_slot_waits_for_an_older_one_that_a_person_is_running_but_not_past_catch_up() {
    for (ends, leaves_at) in [(true, "13 12:20"), (false, "13 13:10")] {
        let world = World::new(&daily(FOLLOW));
        world.relay("send daily --real --slot 2026-07-10 --yes", "13 12:10").run().exits(0);
        put_record(&world.repo(), &[claim("10 12:15", "running", 1)]);
        for now in ["13 12:15", "13 12:16"] {
            world.tick(now).exits(0);
        }
        assert_eq!((world.sent(), world.problems("13 12:16")), (vec![slot("10 12:15")], vec![]));
        if ends {
            put_record(&world.repo(), &[claim("10 12:15", "succeeded", 1)]);
        }
        world.tick(leaves_at).exits(0);
        assert_eq!(world.sent(), [slot("10 12:15"), SLOT.to_owned()]);
    }
}

#[test]
fn a_failure_from_before_problems_were_kept_shows_until_a_later_success() {
    let world = World::of_daily_batch("");
    world.run_day(13, false);
    let as_released = "UPDATE slots SET row = json_remove(row, '$.problem')";
    world.ledger().execute(as_released, []).unwrap();
    world.tick("14 12:15").exits(0);
    assert_eq!(world.problems("14 12:15"), [SLOT]);
    world.run_day(14, true);
    assert_eq!(world.problems("14 12:17"), [""; 0]);
}
