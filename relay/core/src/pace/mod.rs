//! Keeping each credential's dispatches inside GitHub's limits on writes.
//!
//! A slot books a turn when it falls due, and waits in the ledger for it. So a busy job can never
//! take the turn of one that fell due before it.

mod forecast;
mod waiting;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use chrono::TimeDelta;
pub use forecast::{Crowd, forecast};
use model::time::Timestamp;
use serde::{Deserialize, Serialize};

use crate::job::Job;

/// Of GitHub's 80, which leaves a few for people.
const PER_MINUTE: usize = 75;
const PER_HOUR: usize = 500;
/// How long after its turn a request may reach GitHub. Each window is this much longer than GitHub's.
const SLACK: TimeDelta = TimeDelta::seconds(3);
const MINUTE: TimeDelta = TimeDelta::seconds(60 + SLACK.num_seconds());
const HOUR: TimeDelta = TimeDelta::seconds(3600 + SLACK.num_seconds());
pub(crate) const NO_TURN: &str = "more slots were due than GitHub's rate limit lets through";

/// The turns that were given out. It is stored, so that all passes share one budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    /// By [`crate::Credential::account`].
    accounts: BTreeMap<String, Turns>,
    asked_at: Option<Timestamp>,
}

impl Pace {
    /// Books the first free turn of the job's credential, unless that is past `latest`.
    pub(crate) fn book(
        &mut self,
        job: &Job,
        now: Timestamp,
        latest: Timestamp,
    ) -> Option<Timestamp> {
        self.book_within(job, now, now..=latest)
    }

    pub(crate) fn book_within(
        &mut self,
        job: &Job,
        now: Timestamp,
        span: RangeInclusive<Timestamp>,
    ) -> Option<Timestamp> {
        self.turns(job.credential.account(&job.repo), now).book(*span.start(), *span.end())
    }

    fn give_back(&mut self, job: &Job, turn: Timestamp, now: Timestamp) {
        let Turns(turns) = self.turns(job.credential.account(&job.repo), now);
        if let Ok(place) = turns.binary_search(&turn) {
            turns.remove(place);
        }
    }

    fn turns(&mut self, account: String, now: Timestamp) -> &mut Turns {
        match self.asked_at.replace(now) {
            // The clock was put back, so these turns would seem to lie far ahead.
            Some(before) if before > now + MINUTE => self.accounts.clear(),
            Some(before) if before == now => {}
            _ => self.accounts.retain(|_, turns| turns.forget_old(now)),
        }
        self.accounts.entry(account).or_default()
    }
}

/// One account's turns, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Turns(Vec<Timestamp>);

impl Turns {
    fn book(&mut self, now: Timestamp, latest: Timestamp) -> Option<Timestamp> {
        let mut turn = now;
        while let Some(later) = self
            .full_until(turn, PER_MINUTE, MINUTE)
            .or_else(|| self.full_until(turn, PER_HOUR, HOUR))
        {
            turn = Some(later).filter(|later| *later <= latest)?;
        }
        self.0.insert(self.0.partition_point(|other| *other <= turn), turn);
        Some(turn)
    }

    /// If a window around `at` already holds `limit` turns, when the first of those leaves it.
    fn full_until(&self, at: Timestamp, limit: usize, window: TimeDelta) -> Option<Timestamp> {
        let from = self.0.partition_point(|turn| *turn <= at - window);
        let to = self.0.partition_point(|turn| *turn < at + window);
        let full = self.0[from..to].windows(limit).rfind(|run| run[limit - 1] - run[0] < window)?;
        Some(full[0] + window)
    }

    /// Says whether any are left.
    fn forget_old(&mut self, now: Timestamp) -> bool {
        self.0.drain(..self.0.partition_point(|turn| *turn <= now - HOUR));
        !self.0.is_empty()
    }
}

impl Job {
    /// The last turn that is of use to a slot. Once the next is due, that one replaces it.
    pub(crate) fn last_turn(&self, at: Timestamp) -> Timestamp {
        let next = self.schedule.after(at).next().and_then(Result::ok);
        next.map(|next| next.at - SLACK).into_iter().fold(at + self.catch_up, Timestamp::min)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second(count: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + TimeDelta::seconds(count)
    }

    #[test]
    fn a_crowd_leaves_as_early_as_both_limits_allow() {
        let mut turns = Turns::default();
        let all = Vec::from_iter((0..1000).map_while(|_| turns.book(second(0), second(7200))));
        let some = [0, 74, 75, 149, 499, 500, 999].map(|nth| all[nth].timestamp());
        assert_eq!(some, [0, 0, 63, 63, 378, 3603, 3981]);
        assert_eq!(turns.book(second(0), second(7200)), None);
    }

    #[test]
    fn no_window_is_overfull_when_turns_are_booked_out_of_order() {
        let mut turns = Turns::default();
        for nth in 0..3000 {
            turns.book(second(nth * 7919 % 40 * 50), second(20_000));
        }
        assert!(turns.0.len() > 2000);
        for (limit, window) in [(PER_MINUTE, MINUTE), (PER_HOUR, HOUR)] {
            assert!(turns.0.windows(limit + 1).all(|run| run[limit] - run[0] >= window));
        }
    }

    #[test]
    fn a_clock_put_back_holds_nothing_up() {
        let mut pace = Pace::default();
        let mut book = |now| pace.turns("a".to_owned(), second(now)).book(second(now), second(now));
        assert_eq!((0..100).filter_map(|_| book(86_400)).count(), PER_MINUTE);
        assert_eq!([book(0), book(86_400)], [Some(second(0)), Some(second(86_400))]);
    }
}
