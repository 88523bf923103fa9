//! Everyone who starts runs, other than the relays; and when people think of meddling.

use chrono::TimeDelta;
use relay_core::RunState;
use runner::rules::Event;
use serde_json::json;
use shared::schedule::Entry;
use shared::time::Timestamp;

use crate::dice::Fault;
use crate::github::{Trigger, UNNAMED};
use crate::scenario::{Period, region_of};
use crate::world::{Happening, World};

/// Others are set going this long before a slot, since some of them come early.
const LEAD: TimeDelta = TimeDelta::minutes(10);
/// GitHub's `schedule` is never quite on time.
const LEAST_LATENESS: TimeDelta = TimeDelta::minutes(3);

fn stranger(event: Event, slot: Timestamp) -> Happening {
    Happening::Trigger(Trigger::unnamed(event, slot))
}

/// Run workflow, pressed for a real run in production.
fn form(mode: &str, target: &str, slot: &str, region: &str) -> Event {
    let inputs = json!({
        "environment": "prod", "confirm_dml": true, "mode": mode, "target": target, "slot": slot,
        "region": region,
    });
    Event::new("workflow_dispatch", Some(&inputs.to_string()), None).expect("the form is sound")
}

impl World {
    pub(crate) fn await_next_slot(&mut self) {
        let (schedule, from) = (&self.edition.job(0).schedule, self.now + LEAD);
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
            self.after(wait, stranger(form("run", "", "", &region_of(self.edition.job(0))), slot));
        }
        let edits = [
            (Fault::ScheduleEdit, Happening::EditSchedule),
            (Fault::Closure, Happening::AddClosure),
        ];
        for (fault, edit) in edits {
            if self.scenario.allows_edits() && self.strikes(fault) {
                // At any time between two slots.
                let days = match self.scenario.period {
                    Period::Day => 1,
                    Period::Week => 7,
                    Period::Month => 31,
                };
                let wait = TimeDelta::seconds(self.dice.below(days * 86_400).into());
                self.after(wait, edit);
            }
        }
        self.think_of_commands();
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

    /// People mostly repeat what failed, and now and then what did not.
    pub(crate) fn react_to_run(&mut self, id: u64, went_well: bool) {
        let Some(run) = self.github.runs.get(&id) else { return };
        let Trigger { slot, job, .. } = run.trigger;
        // They tire of a slot that is refused each time, or its runs would multiply without end.
        let was_theirs = run.listed.attempt > 1 || run.trigger.title == UNNAMED;
        if !self.dice.one_in(if went_well { 10 } else { 1 + 2 * u32::from(was_theirs) }) {
            return;
        }
        if self.strikes(Fault::Rerun) {
            self.within(self.scenario.long_while(), Happening::Rerun(id));
        }
        if self.scenario.allows_strangers() && self.strikes(Fault::Recovery) {
            let target = self.dice.pick(&["failed", "failed", "post"]);
            let job = self.edition.job(job);
            let named =
                if self.dice.one_in(3) { String::new() } else { job.slot(slot).to_string() };
            let event = form("recovery", target, &named, &region_of(job));
            self.within(self.scenario.long_while(), stranger(event, slot));
        }
    }

    pub(crate) fn rerun(&mut self, id: u64) {
        if let Some(run) = self.github.runs.get_mut(&id).filter(|run| run.listed.has_ended()) {
            run.listed.attempt += 1;
            self.set_run_state(id, RunState::Queued);
            self.queue_run(id);
        }
    }
}
