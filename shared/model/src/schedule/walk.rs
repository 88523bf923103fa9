//! A schedule's entries in order, a day at a time, in either direction.

use std::mem::replace;

use chrono::{DateTime, NaiveDate};

use super::wall_clock::{self, Firing};
use super::{Due, Entry, Plan, Schedule, Uncovered};
use crate::time::Timestamp;

/// The rarest line, 29 February on one day of the week, can rest for forty years. A schedule that
/// has no slot for longer has none left.
const LONGEST_REST_DAYS: u32 = 41 * 366;
/// The years of `time::parse_instant`: a slot outside them could not be read back.
const FIRST_DAY: NaiveDate = NaiveDate::from_ymd_opt(1970, 1, 2).expect("a date");
const LAST_DAY: NaiveDate = NaiveDate::from_ymd_opt(9000, 12, 30).expect("a date");

impl Schedule {
    /// The slots strictly after `t`, ascending. It ends after an error.
    pub fn after(&self, t: Timestamp) -> impl Iterator<Item = Result<Due, Uncovered>> + use<> {
        slots(Walk::forward(self, t, None))
    }

    /// The slots at or before `t`, descending. It ends after an error.
    pub fn until(&self, t: Timestamp) -> impl Iterator<Item = Result<Due, Uncovered>> + use<> {
        slots(Walk::backward(self, t))
    }

    /// Everything in `(after, until]`, ascending, no instant twice.
    pub fn entries(
        &self,
        after: Timestamp,
        until: Timestamp,
    ) -> impl Iterator<Item = Entry> + use<> {
        Walk::forward(self, after, Some(until))
    }
}

fn slots(walk: Walk) -> impl Iterator<Item = Result<Due, Uncovered>> {
    let mut walk = Some(walk);
    std::iter::from_fn(move || {
        let slot = walk.as_mut()?.find_map(|entry| match entry {
            Entry::Due(due) => Some(Ok(due)),
            Entry::DayOff { .. } => None,
            Entry::Held { why, .. } => Some(Err(why)),
        })?;
        walk.take_if(|_| slot.is_err());
        Some(slot)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

struct Walk {
    schedule: Schedule,
    direction: Direction,
    /// Only seconds strictly between these are left to give.
    floor: i64,
    ceiling: i64,
    /// The days left to look at.
    first: NaiveDate,
    last: NaiveDate,
    days_at_rest: u32,
    /// The day in hand and its firings, the next one last.
    day: Option<(NaiveDate, Plan)>,
    firings: Vec<Firing>,
}

impl Walk {
    /// Ascending over `(after, until]`.
    fn forward(schedule: &Schedule, after: Timestamp, until: Option<Timestamp>) -> Self {
        Self::new(schedule, Direction::Forward, Some(after), until)
    }

    /// Descending from `until`, inclusive.
    fn backward(schedule: &Schedule, until: Timestamp) -> Self {
        Self::new(schedule, Direction::Backward, None, Some(until))
    }

    fn new(
        schedule: &Schedule,
        direction: Direction,
        after: Option<Timestamp>,
        until: Option<Timestamp>,
    ) -> Self {
        let date = |second: i64| {
            let (first, last) = (FIRST_DAY.to_epoch_days(), LAST_DAY.to_epoch_days());
            let second = second.clamp(i64::from(first) * 86_400, i64::from(last) * 86_400);
            schedule.rule().zone.date(instant(second))
        };
        let floor = after.map_or(i64::MIN, |at| at.timestamp());
        let ceiling = until.map_or(i64::MAX, |at| at.timestamp() + 1);
        Self {
            schedule: schedule.clone(),
            direction,
            floor,
            ceiling,
            first: date(floor).max(schedule.first_day().unwrap_or(FIRST_DAY)),
            last: date(ceiling),
            days_at_rest: 0,
            day: None,
            firings: Vec::new(),
        }
    }

    /// Takes in hand the next day that holds anything.
    fn turn_day(&mut self) -> Option<()> {
        while self.first <= self.last && self.days_at_rest < LONGEST_REST_DAYS {
            let date = match self.direction {
                Direction::Forward => {
                    self.first.succ_opt().map(|next| replace(&mut self.first, next))
                }
                Direction::Backward => {
                    self.last.pred_opt().map(|next| replace(&mut self.last, next))
                }
            }?;
            self.days_at_rest += 1;
            let Some(plan) = self.schedule.plan(date) else { continue };
            let lines = self.schedule.lines_on(date);
            self.firings = wall_clock::firings(lines, &self.schedule.rule().zone, date);
            if !self.firings.is_empty() && !matches!(plan, Plan::Skipped(_)) {
                self.days_at_rest = 0;
            }
            self.leave_midnight_to_its_day(date);
            self.firings
                .retain(|firing| self.floor < firing.second && firing.second < self.ceiling);
            if self.direction == Direction::Forward {
                self.firings.reverse();
            }
            self.day = Some((date, plan));
            return Some(());
        }
        None
    }

    /// Where the clocks skip a day's last hour (Greenland), a time in it fires as the next day
    /// begins. If that day has a firing then too, the instant counts once, as that day's.
    fn leave_midnight_to_its_day(&mut self, date: NaiveDate) {
        let rule = self.schedule.rule();
        if let Some(last) = self.firings.last()
            && let next_day = rule.zone.date(instant(last.second))
            && next_day > date
            && self.schedule.lines_on(next_day).any(|line| line.times().next() == Some(0))
            && matches!(self.schedule.plan(next_day), Some(Plan::Runs { .. } | Plan::Held(_)))
        {
            self.firings.pop();
        }
    }

    fn entry(&self, firing: Firing) -> Option<Entry> {
        let (at, &(date, ref plan)) = (instant(firing.second), self.day.as_ref()?);
        let anchor = |day: NaiveDate| {
            if day == date {
                at
            } else {
                wall_clock::once(&self.schedule.rule().zone, day, firing.time)
            }
        };
        Some(match *plan {
            Plan::Runs { first, last, estimated } => Entry::Due(Due {
                at,
                date,
                first_anchor: anchor(first),
                last_anchor: anchor(last),
                estimated,
            }),
            Plan::Skipped(ref reason) => Entry::DayOff { at, date, reason: reason.to_string() },
            Plan::Held(ref why) => Entry::Held { at, date, why: why.clone() },
        })
    }
}

impl Iterator for Walk {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        let firing = loop {
            match self.firings.pop() {
                Some(firing) => break firing,
                None => self.turn_day()?,
            }
        };
        match self.direction {
            Direction::Forward => self.floor = firing.second,
            Direction::Backward => self.ceiling = firing.second,
        }
        self.entry(firing)
    }
}

fn instant(second: i64) -> Timestamp {
    DateTime::from_timestamp(second, 0).expect("the walk stays between FIRST_DAY and LAST_DAY")
}
