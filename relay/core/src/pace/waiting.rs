//! Slots that wait for their turn, from one pass to another.

use chrono::TimeDelta;
use model::time::Timestamp;

use super::{NO_TURN, Pace, SLACK};
use crate::alerts::SlotList;
use crate::decision::{Action, Decision};
use crate::slot::Status;

/// The pass that books a turn stays this long for it: time for a whole hour's allowance to leave,
/// even under a daily timer, and less than the service's time-out.
const STAY: TimeDelta = TimeDelta::minutes(7);
/// Any other pass stays for the turns that come before the next pass.
const NEXT_PASS: TimeDelta = TimeDelta::minutes(1);

impl Decision<'_> {
    pub(crate) fn stay_for(&mut self, turn: Timestamp) {
        if self.now < turn && turn <= self.now + STAY {
            self.step.actions.push(Action::WakeAt(turn));
        }
    }

    /// Takes over the turns that earlier passes booked. One that went by unused is booked anew, or
    /// all that waited through a stop of the relay would leave at once.
    pub(crate) fn keep_turns(&mut self, pace: &mut Pace) {
        if self.gives_way_to_backfill() {
            return;
        }
        let (job, now, mut missed) = (self.job, self.now, SlotList::default());
        for index in self.rows_where(|row| row.status() == Status::Waiting && row.tries().is_none())
        {
            let row = &self.state.open[index];
            let (Some(turn), latest) = (row.wake_at(), self.last_chance(row)) else { continue };
            if turn + SLACK < now {
                pace.give_back(job, turn, now);
                // It is about to be closed, and needs no turn.
                if now > latest || self.paused(row.slot.at).is_some() {
                    continue;
                }
                match pace.book(job, now, latest) {
                    Some(turn) => {
                        self.state.open[index].wake(Some(turn));
                        self.stay_for(turn);
                    }
                    None => self.give_up(index, NO_TURN, &mut missed),
                }
            } else if turn <= now + NEXT_PASS {
                self.stay_for(turn);
            }
        }
        self.report_given_up(&missed);
    }
}
