//! A relay's host: its timer, its clock and its disk.

use chrono::{DurationRound, TimeDelta};

use crate::dice::Fault;
use crate::ledger::Ledger;
use crate::scenario::Period;
use crate::world::{Happening, World};

const MINUTE: TimeDelta = TimeDelta::minutes(1);
const DAY: TimeDelta = TimeDelta::days(1);

impl World {
    pub(crate) fn timer_fires(&mut self, relay: usize) {
        self.shake_ledger(relay);
        self.begin_pass(relay);
        if self.strikes(Fault::OverlappingPass) {
            self.within(TimeDelta::seconds(20), Happening::ExtraPass(relay));
        }
        let mut wait = self.until_next_pass(relay);
        if self.strikes(Fault::TimerOutage) {
            wait += self.dice.up_to(self.scenario.long_while());
        }
        self.after(wait, Happening::Timer(relay));
    }

    /// Passes that would find nothing to do are left out, and those that only poll are thinned.
    fn until_next_pass(&mut self, index: usize) -> TimeDelta {
        let (edition, relay) = (self.edition.clone(), &self.relays[index]);
        let (job, clock) = (edition.job(relay.job), relay.clock(self.now));
        let coming = job.schedule.after(clock + job.early).next().and_then(Result::ok);
        let to_slot = coming.map_or(DAY, |due| due.at - clock);
        let delay = self.dice.up_to(TimeDelta::seconds(5));
        let idle = if self.scenario.period == Period::Day { DAY } else { DAY * 10 };
        if self.scenario.daily_timer {
            let is_early = to_slot < DAY * 2 && self.strikes(Fault::TimerEarly);
            let lead = if is_early { self.dice.up_to(MINUTE * 15) } else { TimeDelta::zero() };
            return if to_slot < DAY * 2 {
                (to_slot + delay - lead).max(MINUTE)
            } else {
                idle.min(to_slot - DAY)
            };
        }
        let is_busy = relay.ledger.open().any(|row| row.is_active()) || !relay.passes.is_empty();
        let to_look = if is_busy { (self.now - relay.news_at) * 7 + MINUTE } else { idle };
        let at = clock + (to_slot - job.early).min(to_look).min(idle);
        at.duration_round_up(MINUTE).unwrap_or(at) + delay - clock
    }

    /// It can strike between any two decisions, also those of one pass.
    pub(crate) fn shake_clock(&mut self, relay: usize) {
        for (fault, sign) in [(Fault::ClockForwards, 1), (Fault::ClockBackwards, -1)] {
            if self.relays[relay].skew.is_zero() && self.strikes(fault) {
                let longest = self.scenario.long_while();
                let skew = self.dice.up_to(longest) * sign;
                self.relays[relay].skew = skew;
                self.note(format_args!("relay {relay}: the clock reads {}", self.now + skew));
                self.within(longest, Happening::ClockSet(relay));
            }
        }
    }

    /// Only claims make it safe to lose a ledger, or to go back to a copy of it.
    fn shake_ledger(&mut self, index: usize) {
        if !self.scenario.claims() {
            return;
        }
        if self.dice.one_in(20) {
            self.relays[index].backup = self.relays[index].ledger.clone();
        }
        let ledger = if self.strikes(Fault::LedgerLost) {
            Ledger::default()
        } else if self.strikes(Fault::LedgerRestored) {
            self.relays[index].backup.clone()
        } else {
            return;
        };
        let relay = &mut self.relays[index];
        relay.account.forgive(&std::mem::replace(&mut relay.ledger, ledger));
        relay.passes.clear();
    }
}
