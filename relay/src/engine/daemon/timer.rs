//! When the daemon acts, as a pure function of the wall clock.
//!
//! Slots fall on whole minutes, so a pass at each half minute meets every one on the second. No
//! sleep is longer than a second, which is how a suspend or a stepped clock is noticed.

use chrono::{DurationRound, TimeDelta};
use shared::time::Timestamp;

const PERIOD: TimeDelta = TimeDelta::seconds(30);
const LONGEST_SLEEP: TimeDelta = TimeDelta::seconds(1);
/// Time enough for a handshake, and too little for a server to close the idle connection.
const WARM_UP: TimeDelta = TimeDelta::seconds(3);

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Next {
    Pass,
    /// The next pass, at this instant, is near.
    WarmUp(Timestamp),
    Sleep(TimeDelta),
}

#[derive(Debug, Default)]
pub(super) struct Timer {
    /// `None` for at once.
    next: Option<Timestamp>,
    warmed: bool,
}

impl Timer {
    pub(super) fn fire_now(&mut self) {
        self.next = None;
    }

    pub(super) fn poll(&mut self, now: Timestamp) -> Next {
        let following = now.duration_trunc(PERIOD).unwrap_or(now) + PERIOD;
        let Some(next) = self.next.filter(|next| now < *next) else {
            *self = Self { next: Some(following), warmed: false };
            return Next::Pass;
        };
        // Earlier than before only if the clock was put back.
        let next = *self.next.insert(next.min(following));
        if !self.warmed && next - now <= WARM_UP {
            self.warmed = true;
            return Next::WarmUp(next);
        }
        Next::Sleep((next - now).min(LONGEST_SLEEP))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds at which passes begin, when the clock is stepped `by` at second `at`.
    fn passes(at: i64, by: i64, sleeps: usize) -> Vec<i64> {
        let (mut timer, mut now, mut step) =
            (Timer::default(), Timestamp::UNIX_EPOCH + TimeDelta::seconds(7210), Some(by));
        let (mut begun, mut slept) = (Vec::new(), 0);
        while slept < sleeps {
            match timer.poll(now) {
                Next::Pass => begun.push(now.timestamp() - 7200),
                Next::WarmUp(next) => assert_eq!(next - now, WARM_UP),
                Next::Sleep(length) => (now, slept) = (now + length, slept + 1),
            }
            assert!(begun.len() < 10, "a busy loop");
            now += TimeDelta::seconds(step.take_if(|_| now.timestamp() - 7200 >= at).unwrap_or(0));
        }
        begun
    }

    #[test]
    fn a_pass_begins_at_once_and_then_on_each_half_minute() {
        assert_eq!(passes(0, 0, 85), [10, 30, 60, 90]);
    }

    #[test]
    fn waking_from_a_suspend_makes_one_pass() {
        assert_eq!(passes(15, 3600, 55), [10, 3615, 3630, 3660]);
    }

    #[test]
    fn a_clock_put_back_does_not_stall_the_passes() {
        assert_eq!(passes(15, -3600, 55), [10, -3570, -3540]);
    }
}
