//! Keeping a long batch's writes under GitHub's limit.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

/// GitHub allows 80 content writes a minute. The rest is for making the branch, an Issue, and the
/// last words of a run that is cancelled.
const WRITES_A_MINUTE: usize = 70;
const MINUTE: Duration = Duration::from_secs(60);

/// The times of the latest writes.
#[derive(Default)]
pub(super) struct Pace(VecDeque<Instant>);

impl Pace {
    /// Books a write, and gives the time at which it may be sent.
    pub(super) fn book(&mut self, now: Instant) -> Instant {
        let oldest = if self.0.len() < WRITES_A_MINUTE { None } else { self.0.pop_front() };
        let at = oldest.map_or(now, |oldest| now.max(oldest + MINUTE));
        self.0.push_back(at);
        at
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When each of 200 writes goes, counted from the first, with `gap` of work before the next.
    fn times(gap: Duration) -> Vec<Duration> {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let writes = std::iter::successors(Some(pace.book(start)), |at| Some(pace.book(*at + gap)));
        writes.take(200).map(|at| at - start).collect()
    }

    #[test]
    fn no_minute_holds_over_seventy_writes_and_none_waits_needlessly() {
        let quick = times(Duration::from_millis(10));
        assert!(quick.windows(71).all(|writes| writes[70] - writes[0] == MINUTE));
        assert_eq!(quick[69], Duration::from_millis(690));
        assert_eq!(times(Duration::from_secs(1))[199], Duration::from_secs(199));
    }
}
