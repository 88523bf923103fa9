//! The relay's shell, in memory: decide, commit, and only then perform. It can die between any two.

use std::collections::BTreeMap;
use std::rc::Rc;

use chrono::TimeDelta;
use relay_core::{Action, Event, JobState, Pace, Pass, SlotRow, Step, decide};
use shared::time::Timestamp;

use crate::account::Account;
use crate::dice::Fault;
use crate::scenario::Edition;
use crate::world::{Happening, Sabotage, World};

/// The time that the rate limit leaves between the polls of a few jobs.
const POLL_INTERVAL: TimeDelta = TimeDelta::seconds(4);
const LATENCY: TimeDelta = TimeDelta::seconds(2);
/// Well past the time after which other passes take a request for dead.
const LONGEST_FREEZE: TimeDelta = TimeDelta::hours(2);

#[derive(Default)]
pub(crate) struct Relay {
    pub(crate) ledger: Ledger,
    pub(crate) backup: Ledger,
    /// How far its clock is ahead of the true one.
    pub(crate) skew: TimeDelta,
    /// The living passes. Each has actions under way, and so holds the lock for sending.
    pub(crate) passes: BTreeMap<u64, Living>,
    /// When a slot last changed its status, by the true clock.
    pub(crate) news_at: Timestamp,
    pub(crate) account: Account,
}

/// What survives a crash. As in the real ledger, a row is kept only if a step lists it.
#[derive(Clone, Default)]
pub(crate) struct Ledger {
    state: JobState,
    pace: Pace,
    last_pass: Option<Timestamp>,
    pub(crate) open: BTreeMap<Timestamp, SlotRow>,
}

pub(crate) struct Living {
    /// The configuration as the pass read it.
    edition: Rc<Edition>,
    unfinished: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct PassId {
    pub(crate) relay: usize,
    serial: u64,
}

impl Relay {
    pub(crate) fn clock(&self, now: Timestamp) -> Timestamp {
        now + self.skew
    }
}

impl World {
    pub(crate) fn begin_pass(&mut self, index: usize) {
        self.shake_clock(index);
        let (id, edition) =
            (PassId { relay: index, serial: self.next_serial() }, self.edition.clone());
        let relay = &mut self.relays[index];
        let (clock, mut pace) = (relay.clock(self.now), relay.ledger.pace.clone());
        let pass = Pass {
            previous: relay.ledger.last_pass,
            alone: relay.passes.is_empty(),
            timer_may_be_early: true,
            old_schedule: edition.relay.old_schedule(edition.job(), &relay.ledger.state),
            pace: Some(&mut pace),
        };
        relay.passes.insert(id.serial, Living { edition: edition.clone(), unfinished: 1 });
        self.note(format_args!("relay {index}: pass {}", id.serial));
        if self.turn(id, &edition, Event::Pass(pass)) {
            let relay = &mut self.relays[index];
            (relay.ledger.pace, relay.ledger.last_pass) = (pace, Some(clock));
            relay.account.passed(&edition, clock);
        }
    }

    pub(crate) fn take_outcome(&mut self, id: PassId, event: Event) {
        if let Some(edition) = self.edition_of(id) {
            self.shake_clock(id.relay);
            self.turn(id, &edition, event);
        }
    }

    /// One transaction, and the start of its actions. Gives whether it was committed.
    fn turn(&mut self, id: PassId, edition: &Edition, event: Event) -> bool {
        let relay = &self.relays[id.relay];
        let mut state = relay.ledger.state.clone();
        state.open = relay.ledger.open.values().cloned().collect();
        let mut step = decide(edition.job(), &mut state, event, relay.clock(self.now));
        let mut actions = std::mem::take(&mut step.actions);
        let mut unfinished = actions.len();
        if self.sabotage == Some(Sabotage::IntentAfterSend) {
            for action in actions.extract_if(.., |action| matches!(action, Action::Dispatch(_))) {
                self.perform(id, action);
            }
        }
        if self.crashes(id, Fault::CrashBeforeCommit) {
            return false;
        }
        self.commit(id.relay, state, step);
        if self.crashes(id, Fault::CrashAfterCommit) {
            return true;
        }
        let passes = &mut self.relays[id.relay].passes;
        if let Some(pass) = passes.get_mut(&id.serial) {
            unfinished += pass.unfinished - 1;
            pass.unfinished = unfinished;
        }
        if unfinished == 0 {
            passes.remove(&id.serial);
        }
        for action in actions {
            let wait = self.latency();
            self.after(wait, Happening::Perform(id, action));
        }
        true
    }

    fn commit(&mut self, index: usize, mut state: JobState, mut step: Step) {
        // Now and then through the stored form, which must hold all that matters.
        if self.dice.one_in(16) {
            let stored = serde_json::to_string(&(&state, &step.rows)).expect("it is plain data");
            (state, step.rows) = serde_json::from_str(&stored).expect("it was just written");
        }
        state.open.clear();
        self.relays[index].ledger.state = state;
        for row in step.rows {
            if self.relays[index].account.recorded(&row) {
                self.relays[index].news_at = self.now;
                self.tally.statuses.count(row.status());
                self.note(format_args!(
                    "relay {index}: {} {} {}",
                    row.slot,
                    row.status(),
                    row.note()
                ));
                self.check_status(&row);
            }
            let open = &mut self.relays[index].ledger.open;
            if row.is_open() {
                open.insert(row.slot.at, row)
            } else {
                open.remove(&row.slot.at)
            };
        }
        if self.sabotage == Some(Sabotage::NoRunAlerts) {
            step.alerts.retain(|alert| !alert.topic.ends_with("/run"));
        }
        for alert in &step.alerts {
            self.note(format_args!("relay {index}: alert {} {:?}", alert.kind, alert.detail.en));
            self.relays[index].account.alerted(alert);
        }
    }

    pub(crate) fn perform(&mut self, id: PassId, action: Action) {
        let Some(edition) = self.edition_of(id) else { return };
        let (event, wait) = match action {
            Action::WakeAt(at) => (Event::Wake, at - self.relays[id.relay].clock(self.now)),
            Action::Dispatch(envelope) => {
                let answer = self.dispatch(id.relay, edition.job(), &envelope);
                if self.crashes(id, Fault::CrashMidRequest) {
                    return;
                }
                let (at, attempt) = (envelope.slot.at, envelope.attempt.unwrap_or(1));
                (Event::Answered { at, attempt, answer }, self.latency())
            }
            Action::Poll => {
                let poll = self.poll(id.relay, edition.job());
                (
                    Event::Polled { poll, closed: Vec::new(), interval: POLL_INTERVAL },
                    self.latency(),
                )
            }
            Action::ReadSchedule(at) => {
                let poll = self.schedule_check(at);
                (Event::ScheduleRead { at, poll, interval: POLL_INTERVAL }, self.latency())
            }
        };
        self.after(wait, Happening::Outcome(id, Box::new(event)));
    }

    /// `None` once the pass has died.
    fn edition_of(&self, id: PassId) -> Option<Rc<Edition>> {
        self.relays[id.relay].passes.get(&id.serial).map(|pass| pass.edition.clone())
    }

    fn crashes(&mut self, id: PassId, how: Fault) -> bool {
        let crashes = self.strikes(how);
        if crashes {
            let relay = &mut self.relays[id.relay];
            relay.passes.remove(&id.serial);
            // The timer's next minute is not an idle one.
            if !self.scenario.daily_timer {
                self.after(TimeDelta::minutes(1), Happening::ExtraPass(id.relay));
            }
        }
        crashes
    }

    fn latency(&mut self) -> TimeDelta {
        let longest = if self.strikes(Fault::Freeze) { LONGEST_FREEZE } else { LATENCY };
        self.dice.up_to(longest)
    }
}
