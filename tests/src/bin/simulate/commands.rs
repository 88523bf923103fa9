//! A person at a relay's command line: `pause`, `resume`, `skip`, `ack`, `send --real` and repairs.

use chrono::TimeDelta;
use relay_core::{Event, MAX_EARLY, Pause, Problem, SlotRow, Status};
use shared::schedule::Due;
use shared::verdict::State;

use crate::dice::Fault;
use crate::repairs::Wish;
use crate::world::{Happening, World};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Command {
    Pause,
    Resume,
    Skip,
    Ack,
    Send,
    Recover,
    Redo,
    Repair(Due, Wish),
}

impl World {
    pub(crate) fn think_of_commands(&mut self) {
        let commands = [
            (Fault::Pause, Command::Pause),
            (Fault::Skip, Command::Skip),
            (Fault::Ack, Command::Ack),
            (Fault::SendByHand, Command::Send),
            (Fault::Recover, Command::Recover),
            (Fault::Redo, Command::Redo),
        ];
        for (fault, command) in commands {
            if self.strikes(fault) {
                let relay = self.dice.below(self.relays.len() as u32) as usize;
                self.within(self.scenario.long_while(), Happening::Command(relay, command));
            }
        }
    }

    pub(crate) fn run_command(&mut self, index: usize, command: Command) {
        self.note(format_args!("relay {index}: {command:?}"));
        let now = self.relays[index].clock(self.now);
        match command {
            Command::Resume => drop(self.relays[index].ledger.state.end_pause(now)),
            _ if self.calm_since.is_some() => {}
            Command::Pause => {
                let length = self.dice.up_to(self.scenario.long_while());
                let until = self.dice.one_in(2).then_some(now + length);
                let pause = Pause { since: now, until, reason: None };
                self.relays[index].ledger.state.start_pause(pause);
                self.within(length * 2, Happening::Command(index, Command::Resume));
            }
            Command::Skip => self.skip_some(index),
            Command::Ack => {
                let ledger = &mut self.relays[index].ledger;
                let rows: Vec<_> = ledger.open().filter(|row| row.is_problem()).cloned().collect();
                for mut row in rows {
                    row.problem = Some(Problem::Acknowledged);
                    ledger.put(row);
                }
            }
            Command::Send => {
                if let Some(due) = self.choose_slot(index).filter(|due| self.may_send(index, due)) {
                    self.send_by_hand(index, due);
                }
            }
            Command::Recover => self.wish_for_recovery(index),
            Command::Redo => self.wish_for_redo(index),
            Command::Repair(due, wish) => self.repair(index, due, wish),
        }
    }

    pub(crate) fn send_by_hand(&mut self, index: usize, due: Due) {
        let before = self.relays[index].ledger.rows.get(&due.at).cloned();
        let id = self.begin_process(index);
        self.take_outcome(id, Event::ByHand { due, before: before.as_deref() });
    }

    /// The newest problem, or one of the latest slots.
    pub(crate) fn choose_slot(&mut self, index: usize) -> Option<Due> {
        let relay = &self.relays[index];
        let latest = relay.clock(self.now) + MAX_EARLY;
        let problem = relay.ledger.open().rfind(|row| row.is_problem() && row.slot.at <= latest);
        if let Some(&SlotRow { ref slot, date, .. }) = problem.filter(|_| !self.dice.one_in(3)) {
            let at = slot.at;
            return Some(Due { at, date, first_anchor: at, last_anchor: at, estimated: false });
        }
        self.edition.job(relay.job).schedule.until(latest).nth(self.dice.below(3) as usize)?.ok()
    }

    /// What `send` looks at before it sends, without `--again`.
    pub(crate) fn may_send(&self, index: usize, due: &Due) -> bool {
        use Status::*;
        let (relay, claims) = (&self.relays[index], self.scenario.claims());
        let job = self.edition.job(relay.job);
        let record = self.store.newest().filter(|_| job.reads_record());
        let verdict = record.and_then(|record| job.verdict_on(due, record));
        let near = relay.ledger.since(due.at - TimeDelta::days(2));
        let mut rows = near.filter(|row| self.work_of(row.slot.at) == self.work_of(due.at));
        let is_free = rows.all(|row| match row.deciding_status() {
            Skipped => !row.repeats,
            Refused | GaveUp | Paused | Missed | Held => true,
            Unknown | NeverStarted | DryRun | TurnedAway => claims,
            _ => false,
        });
        // With no claim, it is for the person to see that `schedule` or a moved slot has not run it.
        let is_safe = claims
            || !(self.scenario.schedule_on || self.slot_of_occurrence(job, due.at).is_some());
        let is_free = is_free && relay.ledger.state.skips.covering(due.at).is_none();
        let is_repeat = relay.ledger.state.sent_as(job, due).is_some();
        is_free && is_safe && !is_repeat && verdict.is_none_or(|it| it.state == State::TurnedAway)
    }
}
