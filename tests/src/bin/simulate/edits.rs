//! People who change the schedule or the calendar, in both files at once.

use std::rc::Rc;

use chrono::TimeDelta;

use crate::scenario::Timetable;
use crate::world::{Happening, World};

impl World {
    pub(crate) fn edit_schedule(&mut self) {
        let mut timetable = self.edition.timetable.clone();
        let days = self.scenario.draw_days(&mut self.dice);
        if days == timetable.days {
            timetable.time = self.scenario.draw_time(&mut self.dice);
        }
        self.publish(Timetable { days, ..timetable });
    }

    /// At short notice, and often on the day of the next slot.
    pub(crate) fn add_closure(&mut self) {
        let next = self.edition.job(0).schedule.after(self.now).next().and_then(Result::ok);
        let soon = (self.now + TimeDelta::days(self.dice.below(4).into())).date_naive();
        let day = next.filter(|_| self.dice.one_in(2)).map_or(soon, |due| due.date);
        let mut timetable = self.edition.timetable.clone();
        timetable.closures.insert(day);
        self.publish(timetable);
        // Around the day itself, when its slot may have run elsewhere; or when it no longer matters.
        let days = if self.dice.one_in(4) { 30 } else { self.dice.below(4) };
        let at = self.edition.batch.zone.start_of(day) + TimeDelta::days(i64::from(days) - 1);
        let wait = at - self.now + self.dice.up_to(TimeDelta::days(1));
        self.after(wait, Happening::WithdrawClosure(day));
    }

    pub(crate) fn withdraw_closure(&mut self, day: chrono::NaiveDate) {
        let mut timetable = self.edition.timetable.clone();
        timetable.closures.remove(&day);
        self.publish(timetable);
    }

    fn publish(&mut self, timetable: Timetable) {
        if self.calm_since.is_some() {
            return;
        }
        self.note(format_args!("the files now say {timetable:?}"));
        if timetable.days != self.edition.timetable.days {
            self.truth.occurrences.clear();
        }
        self.edition = Rc::new(self.scenario.edition(timetable, self.sabotage));
        if !self.scenario.daily_timer {
            for relay in 0..self.relays.len() {
                self.within(TimeDelta::minutes(1), Happening::ExtraPass(relay));
            }
        }
    }
}
