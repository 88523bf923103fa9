//! A short run for every build, and proof that the checks can fail.

use super::*;
use crate::dice::{Dice, Fault};
use crate::scenario::{Period, Scenario, Twin};
use crate::truth::Promise;

/// Short worlds, since it is the number of configurations that finds faults.
const SLOTS: u64 = 40;
const SEEDS: u64 = 24;

/// Whether the world of `seed` has `faults` in excess, and a set-up that `fits`.
fn is_likely(seed: u64, faults: &[Fault], fits: fn(&Scenario) -> bool) -> bool {
    let mut dice = Dice::new(seed);
    faults.iter().all(|it| dice.has_in_excess(*it)) && fits(&Scenario::draw(&mut dice))
}

#[test]
fn every_promise_holds_and_every_fault_and_outcome_occurs() {
    let args = Args { seed: 1, slots: SLOTS, trace: false, sabotage: None };
    let mut tally = Tally::default();
    let unmet = |tally: &Tally| tally.rows().filter(|(.., count)| *count == 0).collect::<Vec<_>>();
    // It goes on only while something rare has yet to occur. The rarest takes a long outage of a
    // frequent job, or a lost ledger, so about half of those worlds are picked for that.
    let has_outages = |seed| {
        is_likely(seed, &[Fault::TimerOutage, Fault::LedgerLost], |it| it.claims() && !it.daily)
    };
    let more = (SEEDS + 1..).filter(|seed| seed % 200 == 0 || has_outages(*seed));
    for seed in (1..=SEEDS).chain(more.take(400)) {
        let ending = args.run(seed);
        if let Some(violation) = ending.violation {
            panic!("{violation}\nreplay: cargo run --bin simulate -- {}", args.replay(seed));
        }
        tally.add(&ending.tally);
        if seed >= SEEDS && unmet(&tally).is_empty() {
            return;
        }
    }
    panic!("never occurred: {:?}", unmet(&tally));
}

#[test]
fn a_seed_gives_the_same_trace_each_time_and_tracing_changes_nothing() {
    let run = |seed, trace| World::new(seed, SLOTS, None, trace).run();
    let (first, again) = (run(7, true), run(7, true));
    assert!(first.trace.lines().count() > 200 && first.trace == again.trace);
    assert!(first.trace != run(8, true).trace);
    assert_eq!(first.tally, run(7, false).tally);
}

/// Finds a seed at which `sabotage` breaks `promise`, and replays it by the printed arguments.
/// To be quick, it runs only worlds that `can_show` it and have `faults` in excess.
fn is_caught(
    sabotage: Sabotage,
    promise: Promise,
    faults: &[Fault],
    can_show: fn(&Scenario) -> bool,
) {
    let args = Args { seed: 1, slots: SLOTS, trace: false, sabotage: Some(sabotage) };
    let broken = |seed| Some((seed, args.world(seed).run().violation?));
    let seeds = (1..).filter(|seed| is_likely(*seed, faults, can_show));
    let mut violations = seeds.take(100).filter_map(broken);
    let found = violations.find(|(_, violation)| violation.promise == promise);
    let (seed, violation) = found.expect("the sabotage went unnoticed");

    let replay = Args::parse_from(format!("simulate {}", args.replay(seed)).split(' '));
    assert_eq!(replay.world(replay.seed).run().violation.unwrap().what, violation.what);
    let honest = Args { sabotage: None, ..replay };
    assert!(honest.world(seed).run().violation.is_none());
}

#[test]
fn removing_the_claim_is_caught() {
    is_caught(Sabotage::NoClaim, Promise::NeverTwice, &[Fault::RunDuplicated], Scenario::claims);
}

#[test]
fn writing_without_comparing_is_caught() {
    is_caught(
        Sabotage::NoCompareAndSwap,
        Promise::NeverTwice,
        &[Fault::RunDuplicated],
        Scenario::claims,
    );
}

#[test]
fn writing_the_intent_after_the_send_is_caught() {
    is_caught(Sabotage::IntentAfterSend, Promise::NeverTwice, &[Fault::CrashBeforeCommit], |it| {
        !it.claims()
    });
}

#[test]
fn losing_alerts_is_caught() {
    is_caught(Sabotage::NoRunAlerts, Promise::NeverSilent, &[], Scenario::reads_runs);
}

#[test]
fn moving_the_switch_for_a_failure_is_caught() {
    is_caught(Sabotage::HiddenFailure, Promise::TrueSuccess, &[], Scenario::claims);
}

#[test]
fn showing_one_regions_run_as_anothers_is_caught() {
    is_caught(Sabotage::NoParams, Promise::TrueSuccess, &[], |it| it.twin == Twin::OtherRegion);
}

#[test]
fn showing_the_mornings_run_as_the_evenings_is_caught() {
    is_caught(Sabotage::AnyClaimOfDate, Promise::TrueSuccess, &[], |it| it.narrow_batch);
}

#[test]
fn a_month_lost_to_an_edit_in_silence_is_caught() {
    is_caught(Sabotage::NoEditRule, Promise::NeverSilent, &[Fault::ScheduleEdit], |it| {
        it.period == Period::Month && it.allows_edits() && !it.daily_timer
    });
}

#[test]
fn running_a_moved_slot_again_is_caught() {
    is_caught(
        Sabotage::NoOccurrences,
        Promise::NeverTwice,
        &[Fault::Closure, Fault::LateSchedule],
        |it| {
            let moves_back = it.period == Period::Week && it.calendar.ends_with("'previous'");
            moves_back && it.allows_edits() && it.schedule_on
        },
    );
}

#[test]
fn taking_a_window_in_twice_is_caught() {
    is_caught(Sabotage::NoWatermarks, Promise::WholeWindows, &[], Scenario::claims);
}

#[test]
fn a_repair_that_never_shows_is_caught() {
    is_caught(
        Sabotage::NoClosedSlots,
        Promise::TrueVerdict,
        &[Fault::Recovery, Fault::TaskFails],
        Scenario::reads_record,
    );
}

#[test]
fn a_bad_slot_out_of_sight_is_caught() {
    is_caught(Sabotage::NoProblems, Promise::ProblemsInSight, &[], |_| true);
}

#[test]
fn leaving_too_soon_and_waiting_in_silence_are_caught() {
    for (sabotage, promise) in
        [(Sabotage::NoNeeds, Promise::InOrder), (Sabotage::NoWaitAlerts, Promise::NoSilentWait)]
    {
        let broken = |seed| Some((seed, chain::run(seed, Some(sabotage), false).violation?));
        let (seed, violation) = (1..50).find_map(broken).expect("the sabotage went unnoticed");
        assert_eq!(violation.promise, promise, "{violation}");
        assert!(chain::run(seed, None, false).violation.is_none());
    }
}

#[test]
fn running_a_skipped_slot_is_caught() {
    is_caught(Sabotage::NoSkips, Promise::SkipsHold, &[Fault::Skip], |it| {
        it.reads_record() && it.claims() && it.schedule_on
    });
}

#[test]
fn a_redo_that_repeats_a_date_is_caught() {
    is_caught(Sabotage::RedoForgotten, Promise::NeverTwice, &[Fault::Redo], Scenario::reads_record);
}
