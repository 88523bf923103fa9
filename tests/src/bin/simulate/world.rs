//! One seed's world: true time, the queue of what happens next, and the end.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use chrono::{NaiveDate, TimeDelta};
use relay_core::{Action, Event, SlotRow, Status};
use shared::time::Timestamp;

use crate::commands::Command;
use crate::dice::{Dice, Fault};
use crate::github::{GitHub, Trigger};
use crate::relay_shell::{PassId, Relay};
use crate::runner_shell::Process;
use crate::sabotage::Sabotage;
use crate::scenario::{Edition, Scenario, Timetable};
use crate::skips::SkipFile;
use crate::store::{Put, Store};
use crate::tally::Tally;
use crate::truth::{Promise, Truth, Violation};

/// 2024-01-01. Worlds begin within six years of it, so that some outlive their holiday data.
const EARLIEST_START: i64 = 1_704_067_200;

pub(crate) enum Happening {
    /// A slot falls due by the true clock.
    Due,
    /// A relay's timer fires.
    Timer(usize),
    /// A pass begins beside the timer's own.
    ExtraPass(usize),
    ClockSet(usize),
    /// A pass gets round to an action.
    Perform(PassId, Action),
    /// The outcome of an action reaches its pass.
    Outcome(PassId, Box<Event<'static>>),
    /// GitHub makes a run.
    Trigger(Trigger),
    /// GitHub's own `schedule` gets round to this slot.
    Schedule(Timestamp),
    /// A run leaves the queue.
    Start(u64),
    Rerun(u64),
    /// What a run was waiting for is done.
    Step(Box<Process>),
    /// A write lands that its sender has given up on.
    LateWrite(Put),
    EditSchedule,
    AddClosure,
    WithdrawClosure(NaiveDate),
    Command(usize, Command),
    UndoSkip(usize, RangeInclusive<Timestamp>),
}

pub(crate) struct World {
    pub(crate) now: Timestamp,
    pub(crate) dice: Dice,
    pub(crate) scenario: Scenario,
    pub(crate) edition: Rc<Edition>,
    pub(crate) sabotage: Option<Sabotage>,
    pub(crate) relays: Vec<Relay>,
    pub(crate) github: GitHub,
    pub(crate) store: Store,
    pub(crate) skip_file: SkipFile,
    pub(crate) truth: Truth,
    pub(crate) tally: Tally,
    /// How many more slots fall due before the faults stop.
    pub(crate) slots_left: u64,
    pub(crate) calm_since: Option<Timestamp>,
    queue: BTreeMap<(Timestamp, u64), Happening>,
    serial: u64,
    trace: Option<String>,
    violation: Option<Violation>,
}

pub(crate) struct Ending {
    pub(crate) tally: Tally,
    pub(crate) trace: String,
    pub(crate) violation: Option<Violation>,
}

impl World {
    pub(crate) fn new(seed: u64, slots: u64, sabotage: Option<Sabotage>, trace: bool) -> Self {
        let mut dice = Dice::new(seed);
        let scenario = Scenario::draw(&mut dice);
        let (time, days) = (scenario.draw_time(&mut dice), scenario.draw_days(&mut dice));
        let timetable = Timetable { time, days, closures: BTreeSet::new() };
        let edition = Rc::new(scenario.edition(timetable, sabotage));
        let jobs = edition.relay.jobs.len();
        let start = EARLIEST_START + i64::from(dice.below(6 * 365 * 86_400));
        Self {
            now: Timestamp::UNIX_EPOCH + TimeDelta::seconds(start),
            relays: (0..scenario.relays * jobs).map(|index| Relay::of(index % jobs)).collect(),
            github: GitHub::default(),
            store: Store::default(),
            skip_file: SkipFile::default(),
            truth: Truth::default(),
            tally: Tally { seeds: 1, ..Tally::default() },
            slots_left: slots,
            calm_since: None,
            queue: BTreeMap::new(),
            serial: 0,
            trace: trace.then(|| format!("{scenario:?}\n\n{}\n", edition.text)),
            violation: None,
            dice,
            scenario,
            edition,
            sabotage,
        }
    }

    pub(crate) fn run(mut self) -> Ending {
        // The panic has been printed; it too needs a seed to replay.
        if catch_unwind(AssertUnwindSafe(|| self.live())).is_err() {
            self.broke(Promise::NoPanic, "see the message above".to_owned());
        }
        Ending {
            tally: self.tally,
            trace: self.trace.unwrap_or_default(),
            violation: self.violation,
        }
    }

    fn live(&mut self) {
        for relay in 0..self.relays.len() {
            self.after(TimeDelta::zero(), Happening::Timer(relay));
        }
        self.await_next_slot();
        while self.calm_since.is_none() && self.step() {}

        let calm = self.now;
        for relay in 0..self.relays.len() {
            self.relays[relay].account.stop_owing(calm);
            self.run_command(relay, Command::Resume);
            self.undo_coming_skips(relay);
        }
        let mut next_look = calm;
        while self.step() {
            if self.now < next_look {
                continue;
            }
            next_look = self.now + TimeDelta::hours(6);
            match self.unsettled(calm) {
                None => return self.count_outcomes(),
                Some(violation) if self.now > calm + self.scenario.time_to_settle() => {
                    self.violation = Some(violation);
                }
                Some(_) => {}
            }
        }
    }

    /// False once a promise is broken. The timers see to it that the queue is never empty.
    fn step(&mut self) -> bool {
        let Some(((at, _), happening)) = self.queue.pop_first() else { return false };
        self.now = at;
        match happening {
            Happening::Due => self.slot_falls_due(),
            Happening::Timer(relay) => self.timer_fires(relay),
            Happening::ExtraPass(relay) => self.begin_pass(relay),
            Happening::ClockSet(relay) => self.relays[relay].skew = TimeDelta::zero(),
            Happening::Perform(pass, action) => self.perform(pass, action),
            Happening::Outcome(pass, event) => self.take_outcome(pass, *event),
            Happening::Trigger(trigger) => drop(self.create_run(trigger)),
            Happening::Schedule(slot) => self.fire_schedule(slot),
            Happening::Start(run) => self.start_run(run),
            Happening::Rerun(run) => self.rerun(run),
            Happening::Step(process) => self.step_runner(process),
            Happening::LateWrite(put) => drop(self.swap(put)),
            Happening::EditSchedule => self.edit_schedule(),
            Happening::AddClosure => self.add_closure(),
            Happening::WithdrawClosure(day) => self.withdraw_closure(day),
            Happening::UndoSkip(relay, span) => self.change_skips(relay, span, false),
            Happening::Command(relay, command) => self.run_command(relay, command),
        }
        self.violation.is_none()
    }

    /// What is not yet as it must be, some time after the faults stopped at `calm`.
    fn unsettled(&self, calm: Timestamp) -> Option<Violation> {
        let is_unfinished = |row: &&SlotRow| {
            let is_running = row.status() == Status::Running || row.repairs.pending().is_some();
            row.slot.at <= calm && (row.is_active() || is_running)
        };
        let by_relay = self.relays.iter().enumerate().find_map(|(index, relay)| {
            let (promise, what) = if let Some(row) = relay.ledger.open().find(is_unfinished) {
                (Promise::Settles, format!("{} stays open, {}", row.slot, row.status()))
            } else if let Some(what) = self.first_wrong_verdict(relay, calm) {
                (Promise::TrueVerdict, what)
            } else {
                (Promise::NeverSilent, relay.account.first_silent(self)?)
            };
            Some(Violation { promise, what: format!("relay {index}: {what}") })
        });
        // Alerting on every slot would be loud enough, so the job must also work again.
        let end = calm + self.scenario.time_to_settle();
        let coming = self.edition.job(0).schedule.after(calm);
        let mut coming = coming.take_while(|due| due.as_ref().map_or(true, |due| due.at <= end));
        let works = self.truth.newest_success > Some(calm) || coming.any(|due| due.is_err());
        let what = "no slot has succeeded since the faults stopped".to_owned();
        by_relay.or((!works).then_some(Violation { promise: Promise::Settles, what }))
    }

    fn count_outcomes(&mut self) {
        let (mut slots, mut outcomes) = (BTreeSet::new(), Vec::new());
        for account in self.relays.iter().map(|relay| &relay.account) {
            slots.extend(account.owed.iter().map(|at| (account.job, *at)));
            outcomes.extend(account.owed.iter().filter_map(|at| account.outcome(*at, self)));
        }
        self.tally.slots = slots.len() as u64;
        outcomes.into_iter().for_each(|outcome| self.tally.outcomes.count(outcome));
    }

    pub(crate) fn after(&mut self, wait: TimeDelta, happening: Happening) {
        let key = (self.now + wait.max(TimeDelta::zero()), self.next_serial());
        self.queue.insert(key, happening);
    }

    pub(crate) fn within(&mut self, longest: TimeDelta, happening: Happening) {
        let wait = self.dice.up_to(longest);
        self.after(wait, happening);
    }

    pub(crate) fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// Whether `fault` strikes at this opportunity.
    pub(crate) fn strikes(&mut self, fault: Fault) -> bool {
        let strikes = self.calm_since.is_none() && self.dice.rolls(fault);
        if strikes {
            self.tally.faults.count(fault);
            self.note(format_args!("! {fault:?}"));
        }
        strikes
    }

    pub(crate) fn note(&mut self, line: fmt::Arguments) {
        if let Some(trace) = &mut self.trace {
            let _ = writeln!(trace, "{} {line}", self.now.format("%F %T%.3f"));
        }
    }

    pub(crate) fn broke(&mut self, promise: Promise, what: String) {
        self.violation.get_or_insert(Violation { promise, what });
    }
}
