//! Which due instant each run belongs to.
//!
//! GitHub does not say. A run is taken to be for the latest instant before it, which is the least
//! lateness that fits. When two runs come for one instant, the first was more than a period late
//! and belongs further back, as do those before it, as far as an instant that had no run.

use chrono::TimeDelta;
use shared::time::Timestamp;

/// Delays of this length are common, so even a workflow that has shown none may have had one.
const COMMON_DELAY: TimeDelta = TimeDelta::hours(3);
/// The most lateness that moving runs back may add in all. Beyond it, a doubled run is likelier.
pub(super) const LONGEST_SHIFT: TimeDelta = TimeDelta::hours(48);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Match {
    /// Indices into the runs and the instants.
    pub(super) run: usize,
    pub(super) slot: usize,
    /// Another instant would fit too.
    pub(super) uncertain: bool,
}

#[derive(Debug, Default)]
pub(super) struct Matching {
    pub(super) matches: Vec<Match>,
    /// Runs that fit no instant.
    pub(super) extra: Vec<usize>,
    /// How late a run of this workflow could believably be.
    pub(super) believable: TimeDelta,
}

/// Both are in ascending order. An instant is there twice if two cron lines fall on it.
pub(super) fn pair(slots: &[Timestamp], runs: &[Timestamp]) -> Matching {
    let mut result = Matching::default();
    for (run, started) in runs.iter().enumerate() {
        let latest = slots.partition_point(|slot| slot <= started).checked_sub(1);
        match latest.and_then(|slot| Some((slot, vacate(&mut result.matches, slots, slot)?))) {
            Some((slot, uncertain)) => result.matches.push(Match { run, slot, uncertain }),
            None => result.extra.push(run),
        }
    }

    let delays = result.matches.iter().map(|found| runs[found.run] - slots[found.slot]);
    result.believable = delays.fold(COMMON_DELAY, TimeDelta::max);
    for index in 1..result.matches.len() {
        let (previous, found) = (result.matches[index - 1], &mut result.matches[index]);
        let gap = slots[previous.slot + 1..found.slot].iter().rfind(|at| **at < slots[found.slot]);
        found.uncertain |= gap.is_some_and(|empty| runs[found.run] - *empty <= result.believable);
    }
    result
}

/// Frees `slot`, if it can. Says whether that moved any run to an earlier time.
fn vacate(matches: &mut [Match], slots: &[Timestamp], slot: usize) -> Option<bool> {
    let (mut free, mut first) = (slot, matches.len());
    while first > 0 && matches[first - 1].slot == free {
        (free, first) = (free.checked_sub(1)?, first - 1);
        if slots[slot] - slots[free] > LONGEST_SHIFT {
            return None;
        }
    }
    for found in &mut matches[first..] {
        found.uncertain |= slots[found.slot - 1] != slots[found.slot];
        found.slot -= 1;
    }
    Some(slots[free] != slots[slot])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each run's delay in minutes, with `?` if uncertain; then the extra runs.
    fn delays(slots: impl IntoIterator<Item = i64>, runs: &[i64]) -> String {
        let at = |minutes| Timestamp::UNIX_EPOCH + TimeDelta::minutes(minutes);
        let slots: Vec<_> = slots.into_iter().map(at).collect();
        let runs: Vec<_> = runs.iter().copied().map(at).collect();
        let Matching { matches, extra, .. } = pair(&slots, &runs);
        let shown = matches.iter().map(|found| {
            let minutes = (runs[found.run] - slots[found.slot]).num_minutes();
            format!("{minutes}{}", if found.uncertain { "?" } else { "" })
        });
        shown.chain(extra.iter().map(|_| "extra".to_owned())).collect::<Vec<_>>().join(" ")
    }

    const DAY: i64 = 1440;

    fn every(period: i64) -> impl Iterator<Item = i64> {
        (0..10).map(move |count| count * period)
    }

    #[test]
    fn a_dropped_daily_run_leaves_the_others_certain() {
        assert_eq!(delays(every(DAY), &[20, 2 * DAY + 170, 3 * DAY]), "20 170 0");
    }

    #[test]
    fn delays_longer_than_the_period_are_unwound() {
        assert_eq!(delays(every(60), &[5, 130, 195, 200, 245]), "5 70? 75? 20? 5");
        assert_eq!(delays(every(DAY), &[5, 2 * DAY + 10, 2 * DAY + 30]), "5 1450? 30?");
    }

    #[test]
    fn a_run_after_a_gap_could_be_the_missing_one() {
        assert_eq!(delays(every(60), &[5, 130, 185]), "5 10? 5");
    }

    #[test]
    fn a_doubled_run_does_not_rewrite_history() {
        let runs = [DAY + 1, 2 * DAY + 2, 3 * DAY + 3, 4 * DAY + 4, 4 * DAY + 5];
        assert_eq!(delays(every(DAY), &runs), "1 2 3 4 extra");
    }

    #[test]
    fn two_lines_on_one_instant_take_a_run_each() {
        assert_eq!(delays([0, DAY, DAY, 2 * DAY], &[1, DAY + 2, DAY + 3, 2 * DAY + 4]), "1 2 3 4");
    }
}
