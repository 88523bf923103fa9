//! The real relay, killed with SIGKILL at seeded moments: never twice, and never silent.
//!
//! The seed chooses the moments, but where a kill lands also depends on the machine. What is
//! asserted holds wherever it lands.

mod site;

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use dispatch_tests::{Fault, Signal, wait_until};
use site::{JOBS, Site, slot, slot_ids};

const SEED: u64 = 1;
/// With the first, the two days of the jobs' schedule.
const ROUNDS: i64 = 47;
/// A shell reports a fatal signal as 128 plus its number.
const KILLED: i32 = 128 + Signal::SIGKILL as i32;

#[derive(Clone, Copy, Debug)]
enum Moment {
    /// Anywhere from the start of the process to a little past its usual end.
    Anywhere,
    /// Around the reply, which is slow: before it, or as it is being written down.
    AroundReply,
    /// GitHub has taken a request, and has not answered.
    Taken,
    /// GitHub has a request, and has yet to act on it.
    Received,
}

/// Starts the pass for slot `round`, kills it, and gives whether it was still alive.
fn kill_a_pass(site: &Site, round: i64, moment: Moment, delay: Duration) -> bool {
    let fault = match moment {
        Moment::Anywhere => Fault::slow(Duration::from_millis(10)),
        Moment::AroundReply => Fault::slow(delay / 2),
        Moment::Taken => Fault::hang(),
        Moment::Received => Fault::stall(),
    };
    site.github.fail(fault.on("POST", "/dispatches"));
    let before = site.requests().len();
    let mut pass = site.tick(slot(round)).spawn();
    if !matches!(moment, Moment::Anywhere) {
        wait_until("a request", || site.requests().len() > before || !pass.is_running());
    }
    sleep(delay);
    let code = pass.stop(Signal::SIGKILL).code;
    site.github.heal();
    code == KILLED
}

#[test]
fn a_killed_relay_never_sends_twice_and_never_loses_a_slot_unannounced() {
    let (site, mut rng) = (Site::start(), fastrand::Rng::with_seed(SEED));
    let started = Instant::now();
    site.tick(slot(0)).run().exits(0);
    // So that the kills spread over a pass on a machine of any speed.
    let usual_pass = started.elapsed().min(Duration::from_millis(300));

    let mut mid_request = BTreeSet::new();
    for round in 1..=ROUNDS {
        use Moment::*;
        let moment =
            rng.choice([Anywhere, Anywhere, Anywhere, AroundReply, Taken, Received]).unwrap();
        let before = site.requests().len();
        let died = kill_a_pass(&site, round, moment, usual_pass.mul_f64(rng.f64() * 1.2));
        if died && matches!(moment, Taken | Received) {
            let unanswered = site.requests().split_off(before);
            mid_request.extend(unanswered.into_iter().filter(|id| slot_ids(round).contains(id)));
        }
        // The pass that clears up is killed too, or runs to its end, or does not come in time.
        match rng.u8(..3) {
            0 => drop(kill_a_pass(&site, round, Anywhere, usual_pass.mul_f64(rng.f64()))),
            1 => drop(site.tick(slot(round)).run()),
            _ => {}
        }
    }
    // Repeats are held back for hours, and then named in a reminder.
    site.tick(slot(ROUNDS)).run();
    site.tick(slot(ROUNDS) + chrono::TimeDelta::hours(13)).run().exits(0);

    let requests = site.requests();
    let distinct: BTreeSet<&String> = requests.iter().collect();
    assert_eq!(distinct.len(), requests.len(), "a slot was sent twice: {requests:?}");

    let (taken, alerts) = (site.taken(), site.alerts());
    for id in (0..=ROUNDS).flat_map(slot_ids) {
        assert!(taken.contains(&id) || alerts.name(&id), "{id} was lost unannounced");
    }
    assert!(mid_request.len() >= JOBS.len(), "too few kills landed mid-request: {mid_request:?}");
    for id in &mid_request {
        assert!(alerts.name(id), "nobody was told that {id} is in doubt");
    }
    assert_eq!(site.integrity(), "ok");
}
