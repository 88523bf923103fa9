//! Spreading a burst of dispatches inside GitHub's limit of 80 writes a minute.

use std::collections::VecDeque;

use chrono::TimeDelta;
use model::time::Timestamp;
use serde::{Deserialize, Serialize};

/// This many leave at once.
pub const BURST: usize = 60;
/// Leaves a few of the 80 for retries.
const PER_MINUTE: usize = 75;
/// GitHub's other limit on writes. Waiting it out would make slots hours late, so `check` warns instead.
pub const PER_HOUR: usize = 500;
/// GitHub asks for this between bulk writes.
const SPACING: TimeDelta = TimeDelta::seconds(1);
const MINUTE: TimeDelta = TimeDelta::minutes(1);

/// The turns most recently given out. It is stored, so that overlapping passes share one budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    turns: VecDeque<Timestamp>,
    asked_at: Option<Timestamp>,
}

impl Pace {
    /// Gives out the next free turn, unless that is past `latest`.
    pub(crate) fn reserve(&mut self, now: Timestamp, latest: Timestamp) -> Option<Timestamp> {
        if self.asked_at.replace(now).is_some_and(|before| before > now + MINUTE) {
            // The clock was put back, so these turns would seem to lie far ahead.
            self.turns.clear();
        }
        self.turns.retain(|turn| *turn + MINUTE > now);
        let mut turn = now;
        if self.turns.len() >= BURST {
            turn = turn.max(*self.turns.back()? + SPACING);
        }
        if self.turns.len() == PER_MINUTE {
            turn = turn.max(*self.turns.front()? + MINUTE);
        }
        if turn > now.max(latest) {
            return None;
        }
        if self.turns.len() == PER_MINUTE {
            self.turns.pop_front();
        }
        self.turns.push_back(turn);
        Some(turn)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sixty_leave_at_once_and_no_minute_holds_more_than_the_limit() {
        let (mut pace, now) = (Pace::default(), Timestamp::UNIX_EPOCH);
        let turns: Vec<_> =
            (0..400).map(|_| pace.reserve(now, now + TimeDelta::hours(1)).unwrap()).collect();
        assert_eq!(turns.iter().filter(|turn| **turn == now).count(), BURST);
        assert!(turns.windows(PER_MINUTE + 1).all(|run| run[PER_MINUTE] - run[0] >= MINUTE));
        assert_eq!(pace.reserve(now, now + MINUTE), None);
    }

    #[test]
    fn a_clock_put_back_holds_nothing_up() {
        let (mut pace, now) = (Pace::default(), Timestamp::UNIX_EPOCH);
        let ahead = now + TimeDelta::days(1);
        (0..BURST).for_each(|_| assert_eq!(pace.reserve(ahead, ahead), Some(ahead)));
        assert_eq!(pace.reserve(now, now), Some(now));
    }
}
