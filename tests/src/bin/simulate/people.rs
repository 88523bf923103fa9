//! Everyone who starts runs or changes things, other than the relays.

use std::rc::Rc;

use chrono::{NaiveDate, TimeDelta};
use relay_core::RunState;
use runner::rules::Event;
use serde_json::json;
use shared::schedule::Entry;
use shared::slot::Slot;
use shared::time::Timestamp;

use crate::dice::Fault;
use crate::github::Trigger;
use crate::world::{Happening, World};

/// Others are set going this long before a slot, since some of them come early.
const LEAD: TimeDelta = TimeDelta::minutes(10);
/// GitHub's `schedule` is never quite on time.
const LEAST_LATENESS: TimeDelta = TimeDelta::minutes(3);

fn stranger(event: Event, slot: Timestamp) -> Happening {
    Happening::Trigger(Trigger { event, title: "job".to_owned(), slot })
}

/// Run workflow, pressed for a real run in production.
fn form(mode: &str, target: &str, slot: &str) -> Event {
    let inputs = json!({
        "environment": "prod", "confirm_dml": true, "mode": mode, "target": target, "slot": slot,
    });
    Event::new("workflow_dispatch", Some(&inputs.to_string()), None).expect("the form is sound")
}

impl World {
    pub(crate) fn await_next_slot(&mut self) {
        let (schedule, from) = (&self.edition.job().schedule, self.now + LEAD);
        let next = match schedule.after(from).next() {
            Some(Ok(due)) => Some(due.at),
            // The calendar has run out. A few held slots show all that there is to see.
            _ => schedule.entries(from, from + TimeDelta::weeks(2)).find_map(|entry| {
                self.slots_left = self.slots_left.min(5);
                if let Entry::Held { at, .. } = entry { Some(at) } else { None }
            }),
        };
        self.after(next.map_or(TimeDelta::days(1), |at| at - from), Happening::Due);
    }

    pub(crate) fn slot_falls_due(&mut self) {
        let slot = self.now + LEAD;
        if self.slots_left == 0 {
            self.note(format_args!("the faults stop"));
            self.calm_since = Some(self.now);
            self.github.cutover.get_or_insert(self.now);
            return;
        }
        self.slots_left -= 1;
        if self.scenario.schedule_on && self.github.cutover.is_none() {
            self.leave_schedule_on(slot);
        }
        if self.scenario.allows_strangers() && self.strikes(Fault::BareDispatch) {
            let event = Event::new("repository_dispatch", None, Some("go")).expect("it is sound");
            self.within(LEAD * 8, stranger(event, slot));
        }
        if self.scenario.allows_strangers() && self.strikes(Fault::ManualRun) {
            let wait = LEAD + self.dice.up_to(TimeDelta::hours(1));
            self.after(wait, stranger(form("run", "", ""), slot));
        }
        if self.scenario.allows_edits() && self.strikes(Fault::ScheduleEdit) {
            self.within(TimeDelta::hours(24), Happening::EditSchedule);
        }
        if self.scenario.allows_edits() && self.strikes(Fault::NewHoliday) {
            self.within(TimeDelta::hours(24), Happening::AddHoliday);
        }
        self.await_next_slot();
    }

    fn leave_schedule_on(&mut self, slot: Timestamp) {
        if self.strikes(Fault::LateSchedule) {
            let wait = LEAD + LEAST_LATENESS + self.dice.up_to(TimeDelta::hours(5));
            self.after(wait, Happening::Schedule(slot));
        }
        // The cutover comes at the worst time: around a slot.
        if self.scenario.yields() && self.dice.one_in(20) {
            self.github.cutover = Some(self.now + self.dice.up_to(TimeDelta::hours(6)));
        }
    }

    pub(crate) fn edit_schedule(&mut self) {
        let time = self.scenario.draw_time(&mut self.dice);
        self.publish(time, self.edition.holidays.clone());
    }

    /// At short notice, and in place of an older one, which then counts as a working day again.
    pub(crate) fn add_holiday(&mut self) {
        let day = (self.now + TimeDelta::days(self.dice.below(4).into())).date_naive();
        let holidays = self.edition.holidays.last().copied().into_iter().chain([day]);
        self.publish(self.edition.time.clone(), holidays.collect());
    }

    fn publish(&mut self, time: String, holidays: Vec<NaiveDate>) {
        if self.calm_since.is_some() {
            return;
        }
        self.note(format_args!("the files now say {time}, and off on {holidays:?}"));
        self.edition = Rc::new(self.scenario.edition(time, holidays));
        if !self.scenario.daily_timer {
            for relay in 0..self.relays.len() {
                self.within(TimeDelta::minutes(1), Happening::ExtraPass(relay));
            }
        }
    }

    /// People mostly repeat what failed, and now and then what did not.
    pub(crate) fn react_to_run(&mut self, id: u64, went_well: bool) {
        let Some(slot) = self.github.runs.get(&id).map(|run| run.trigger.slot) else { return };
        if went_well && !self.dice.one_in(10) {
            return;
        }
        if self.strikes(Fault::Rerun) {
            self.within(self.scenario.long_while(), Happening::Rerun(id));
        }
        if self.scenario.allows_strangers() && self.strikes(Fault::Recovery) {
            let target = self.dice.pick(&["failed", "failed", "post"]);
            let named = if self.dice.one_in(3) { None } else { Some(Slot::new("job", slot)) };
            let event =
                form("recovery", target, &named.map(|it| it.to_string()).unwrap_or_default());
            self.within(self.scenario.long_while(), stranger(event, slot));
        }
    }

    pub(crate) fn rerun(&mut self, id: u64) {
        if let Some(run) = self.github.runs.get_mut(&id) {
            run.attempt += 1;
            self.set_run_state(id, RunState::Queued);
            self.queue_run(id);
        }
    }
}
