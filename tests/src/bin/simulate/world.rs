//! One seed's world: true time, the queue of what happens next, and the end.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use chrono::TimeDelta;
use relay_core::{Action, Event};
use shared::time::Timestamp;

use crate::dice::{Dice, Fault};
use crate::github::{GitHub, Trigger};
use crate::relay_shell::{PassId, Relay};
use crate::runner_shell::Process;
use crate::scenario::{Edition, Scenario};
use crate::store::{Put, Store};
use crate::tally::Tally;
use crate::truth::{Promise, Truth, Violation};

/// 2024-01-01. Worlds begin within six years of it, so that some outlive their holiday data.
const EARLIEST_START: i64 = 1_704_067_200;
/// Ample for the longest wrong clock, the three days for which a failed slot is still looked at,
/// and a few of the sparsest schedule's slots.
const TIME_TO_SETTLE: TimeDelta = TimeDelta::days(30);

/// A deliberate flaw in the shells, which the checks must catch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Sabotage {
    /// The runner does not look at the claims in the record
    NoClaim,
    /// The record is written without comparing it first
    NoCompareAndSwap,
    /// The relay sends first, and writes its intent afterwards
    IntentAfterSend,
    /// Alerts about runs are lost
    NoRunAlerts,
    /// A task's failure is reported as a success
    HiddenFailure,
}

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
    AddHoliday,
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
        let edition = Rc::new(scenario.edition(scenario.draw_time(&mut dice), Vec::new()));
        let start = EARLIEST_START + i64::from(dice.below(6 * 365 * 86_400));
        Self {
            now: Timestamp::UNIX_EPOCH + TimeDelta::seconds(start),
            relays: (0..scenario.relays).map(|_| Relay::default()).collect(),
            github: GitHub::default(),
            store: Store::default(),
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
        self.relays.iter_mut().for_each(|relay| relay.account.stop_owing(calm));
        let mut next_look = calm;
        while self.step() {
            if self.now < next_look {
                continue;
            }
            next_look = self.now + TimeDelta::hours(6);
            match self.unsettled(calm) {
                None => return self.count_outcomes(),
                Some(violation) if self.now > calm + TIME_TO_SETTLE => {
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
            Happening::AddHoliday => self.add_holiday(),
        }
        self.violation.is_none()
    }

    /// What is not yet as it must be, some time after the faults stopped at `calm`.
    fn unsettled(&self, calm: Timestamp) -> Option<Violation> {
        let by_relay = self.relays.iter().enumerate().find_map(|(index, relay)| {
            let (promise, what) =
                match relay.ledger.open.values().find(|row| row.is_active() && row.slot.at <= calm)
                {
                    Some(row) => {
                        (Promise::Settles, format!("{} stays open, {}", row.slot, row.status()))
                    }
                    None => (Promise::NeverSilent, relay.account.first_silent(self)?),
                };
            Some(Violation { promise, what: format!("relay {index}: {what}") })
        });
        // Alerting on every slot would be loud enough, so the job must also work again.
        let mut coming = self
            .edition
            .job()
            .schedule
            .after(calm)
            .take_while(|due| due.as_ref().map_or(true, |due| due.at <= calm + TIME_TO_SETTLE));
        let works = self.truth.newest_success > Some(calm) || coming.any(|due| due.is_err());
        let what = "no slot has succeeded since the faults stopped".to_owned();
        by_relay.or((!works).then_some(Violation { promise: Promise::Settles, what }))
    }

    fn count_outcomes(&mut self) {
        let (mut slots, mut outcomes) = (BTreeSet::new(), Vec::new());
        for account in self.relays.iter().map(|relay| &relay.account) {
            slots.extend(&account.owed);
            outcomes.extend(account.owed.iter().filter_map(|at| account.outcome(*at, self)));
        }
        self.tally.slots = BTreeSet::<Timestamp>::len(&slots) as u64;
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
