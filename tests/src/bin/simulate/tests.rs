//! A short run for every build, and proof that the checks can fail.

use super::*;
use crate::truth::Promise;

/// Short worlds, since it is the number of configurations that finds faults.
const SLOTS: u64 = 40;

#[test]
fn every_promise_holds_and_every_fault_and_outcome_occurs() {
    let args = Args { seed: 1, slots: SLOTS, trace: false, sabotage: None };
    let mut tally = Tally::default();
    let unmet = |tally: &Tally| tally.rows().filter(|(.., count)| *count == 0).collect::<Vec<_>>();
    // On past the fortieth seed only while something rare has yet to occur.
    for seed in 1..=400 {
        let ending = args.world(seed).run();
        if let Some(violation) = ending.violation {
            panic!("{violation}\nreplay: cargo run --bin simulate -- {}", args.replay(seed));
        }
        tally.add(&ending.tally);
        if seed >= 40 && unmet(&tally).is_empty() {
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
fn is_caught(sabotage: Sabotage, promise: Promise) {
    let args = Args { seed: 1, slots: SLOTS, trace: false, sabotage: Some(sabotage) };
    let broken = |seed| Some((seed, args.world(seed).run().violation?));
    let found = (1..=400).filter_map(broken).find(|(_, violation)| violation.promise == promise);
    let (seed, violation) = found.expect("the sabotage went unnoticed");

    let replay = Args::parse_from(format!("simulate {}", args.replay(seed)).split(' '));
    assert_eq!(replay.world(replay.seed).run().violation.unwrap().what, violation.what);
    let honest = Args { sabotage: None, ..replay };
    assert!(honest.world(seed).run().violation.is_none());
}

#[test]
fn removing_the_claim_is_caught() {
    is_caught(Sabotage::NoClaim, Promise::NeverTwice);
}

#[test]
fn writing_without_comparing_is_caught() {
    is_caught(Sabotage::NoCompareAndSwap, Promise::NeverTwice);
}

#[test]
fn writing_the_intent_after_the_send_is_caught() {
    is_caught(Sabotage::IntentAfterSend, Promise::NeverTwice);
}

#[test]
fn losing_alerts_is_caught() {
    is_caught(Sabotage::NoRunAlerts, Promise::NeverSilent);
}

#[test]
fn moving_the_switch_for_a_failure_is_caught() {
    is_caught(Sabotage::HiddenFailure, Promise::TrueSuccess);
}
