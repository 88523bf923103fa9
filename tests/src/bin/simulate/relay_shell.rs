//! The relay's shell, in memory: decide, commit, and only then perform. It can die between any two.

use std::collections::BTreeMap;
use std::rc::Rc;

use chrono::TimeDelta;
use relay::config::Job;
use relay_core::{Action, Event, JobState, Pass, Pause, SlotRow, Status, Step, decide};
use shared::time::Timestamp;

use crate::account::Account;
use crate::dice::Fault;
use crate::ledger::Ledger;
use crate::repairs::RepairEnd;
use crate::sabotage::Sabotage;
use crate::scenario::Edition;
use crate::truth::Promise;
use crate::world::{Happening, World};

/// The time that the rate limit leaves between the polls of a few jobs.
const POLL_INTERVAL: TimeDelta = TimeDelta::seconds(4);
/// The real pass reads no more of the closed slots.
const MAX_RECHECKED: usize = 1000;
const LATENCY: TimeDelta = TimeDelta::seconds(2);
/// Well past the time after which other passes take a request for dead.
const LONGEST_FREEZE: TimeDelta = TimeDelta::hours(2);

/// One relay's part in one job. Its decisions about two jobs do not touch, so each has a timer, a
/// clock and a ledger to itself, which allows more orders of events than a shared pass would.
#[derive(Default)]
pub(crate) struct Relay {
    pub(crate) job: usize,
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
    pub(crate) fn of(job: usize) -> Self {
        Self { job, account: Account::of(job), ..Self::default() }
    }

    pub(crate) fn clock(&self, now: Timestamp) -> Timestamp {
        now + self.skew
    }
}

impl World {
    /// A pass, or a command that sends.
    pub(crate) fn begin_process(&mut self, relay: usize) -> PassId {
        let (serial, edition) = (self.next_serial(), self.edition.clone());
        self.relays[relay].passes.insert(serial, Living { edition, unfinished: 1 });
        PassId { relay, serial }
    }

    pub(crate) fn begin_pass(&mut self, index: usize) {
        self.shake_clock(index);
        let (id, edition) = (self.begin_process(index), self.edition.clone());
        let relay = &mut self.relays[index];
        let (clock, mut pace) = (relay.clock(self.now), relay.ledger.pace.clone());
        let pass = Pass {
            previous: relay.ledger.last_pass,
            alone: relay.passes.len() == 1,
            timer_may_be_early: true,
            old_schedule: edition.relay.old_schedule(edition.job(relay.job), &relay.ledger.state),
            pace: Some(&mut pace),
        };
        self.note(format_args!("relay {index}: pass {}", id.serial));
        if self.turn(id, &edition, Event::Pass(pass)) {
            let relay = &mut self.relays[index];
            (relay.ledger.pace, relay.ledger.last_pass) = (pace, Some(clock));
            relay.account.passed(&edition, &self.scenario, clock);
        }
    }

    pub(crate) fn take_outcome(&mut self, id: PassId, event: Event) {
        if let Some(edition) = self.edition_of(id) {
            self.shake_clock(id.relay);
            self.turn(id, &edition, event);
        }
    }

    /// One transaction, and the start of its actions. Gives whether it was committed.
    fn turn(&mut self, id: PassId, edition: &Edition, mut event: Event) -> bool {
        let Relay { job, ledger, .. } = &self.relays[id.relay];
        let (job, clock) = (edition.job(*job), self.relays[id.relay].clock(self.now));
        let (mut state, mut read_at) = (ledger.state.clone(), ledger.read_at);
        state.open = ledger.open().cloned().collect();
        if let Event::Polled { poll, skips, closed, .. } = &mut event {
            let from = state.closed_slots_from(poll, skips.as_ref());
            if let Some(from) = from.filter(|_| self.sabotage != Some(Sabotage::NoClosedSlots)) {
                *closed = ledger.since(from).rev().take(MAX_RECHECKED).cloned().collect();
            }
            let seen = poll.record.seen().and_then(Option::as_ref);
            if seen
                .zip(self.store.newest())
                .is_some_and(|(it, newest)| it.revision == newest.revision)
            {
                read_at = Some(self.now);
            }
        }
        let by_hand = if let Event::ByHand { due, .. } = &event { Some(due.at) } else { None };
        let takes_up_slots = matches!(event, Event::Pass(_) | Event::Wake);
        let mut step = decide(job, &mut state, event, clock);
        if takes_up_slots {
            self.check_pauses(id.relay, &step, clock);
            self.check_skips_at_relay(id.relay, &step);
        }
        self.spoil(&mut step);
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
        self.commit(id.relay, job, state, step);
        let relay = &mut self.relays[id.relay];
        relay.ledger.read_at = read_at;
        if let Some(slot) = by_hand {
            let attempt = actions.iter().find_map(|action| match action {
                Action::Dispatch(envelope) => envelope.attempt,
                _ => None,
            });
            relay.account.sent_by_hand(slot, attempt.unwrap_or(1));
        }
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

    /// A command's transaction. What it does to each slot is printed, so the person knows.
    pub(crate) fn steer(&mut self, index: usize, job: &Job, event: Event) {
        let relay = &self.relays[index];
        let mut state = relay.ledger.state.clone();
        state.open = relay.ledger.open().cloned().collect();
        let step = decide(job, &mut state, event, relay.clock(self.now));
        let changed = Vec::from_iter(step.rows.iter().map(|row| row.slot.at));
        self.commit(index, job, state, step);
        self.relays[index].account.printed(&changed);
    }

    /// No slot inside a pause is sent, and none is put down to a pause that ended before it.
    fn check_pauses(&mut self, index: usize, step: &Step, clock: Timestamp) {
        let pauses = &self.relays[index].ledger.state.pauses;
        let lasts = |pause: &Pause, at| pause.until.is_none_or(|until| at < until);
        let sent = step.rows.iter().find(|row| {
            let at = row.slot.at;
            row.status() == Status::Sending
                && pauses.iter().any(|it| it.since <= at && lasts(it, at))
        });
        let held = step.rows.iter().find(|row| {
            row.status() == Status::Paused
                && !pauses.iter().any(|it| lasts(it, row.slot.at.min(clock)))
        });
        if let Some(row) = sent.or(held) {
            let what = format!("{} is {}, with the pauses {pauses:?}", row.slot, row.status());
            self.broke(Promise::PausesHold, what);
        }
    }

    fn commit(&mut self, index: usize, job: &Job, mut state: JobState, mut step: Step) {
        // Now and then through the stored form, which must hold all that matters.
        if self.dice.one_in(64) {
            let stored = serde_json::to_string(&(&state, &step.rows)).expect("it is plain data");
            (state, step.rows) = serde_json::from_str(&stored).expect("it was just written");
        }
        state.open.clear();
        self.relays[index].ledger.state = state;
        let changed: Vec<_> = step.rows.iter().map(|row| row.slot.at).collect();
        for row in step.rows {
            let repair_of = |row: &SlotRow| {
                Some((row.repairs.last.as_ref()?.stage, row.repairs.last.as_ref()?.purpose))
            };
            let before =
                self.relays[index].ledger.rows.get(&row.slot.at).and_then(|it| repair_of(it));
            if let Some((stage, purpose)) = repair_of(&row).filter(|it| Some(*it) != before) {
                self.relays[index].news_at = self.now;
                self.note(format_args!("relay {index}: {} {purpose:?} {stage:?}", row.slot));
                RepairEnd::of(purpose, stage)
                    .into_iter()
                    .for_each(|end| self.tally.repairs.count(end));
            }
            if self.relays[index].account.recorded(&row, self.now) {
                self.relays[index].news_at = self.now;
                self.tally.statuses.count(row.status());
                self.note(format_args!(
                    "relay {index}: {} {} {}",
                    row.slot,
                    row.status(),
                    row.note()
                ));
                self.check_status(job, &row);
            }
            self.relays[index].ledger.put(row);
        }
        if !changed.is_empty() {
            self.check_problems(index, job, &changed);
        }
        for alert in &step.alerts {
            self.note(format_args!("relay {index}: alert {} {:?}", alert.kind, alert.detail.en));
            self.relays[index].account.alerted(alert);
        }
    }

    pub(crate) fn perform(&mut self, id: PassId, action: Action) {
        let Some(edition) = self.edition_of(id) else { return };
        let job = edition.job(self.relays[id.relay].job);
        let (event, wait) = match action {
            Action::WakeAt(at) => (Event::Wake, at - self.relays[id.relay].clock(self.now)),
            Action::Dispatch(envelope) => {
                let answer = self.dispatch(id.relay, job, &envelope);
                if self.crashes(id, Fault::CrashMidRequest) {
                    return;
                }
                let (at, attempt) = (envelope.slot.at, envelope.attempt.unwrap_or(1));
                (Event::Answered { at, attempt, answer, pace: None }, self.latency())
            }
            Action::Repair { at, asked, call } => {
                let answer = self.take_call(id.relay, at, &call);
                if self.crashes(id, Fault::CrashMidRequest) {
                    return;
                }
                (Event::RepairAnswered { at, asked, answer }, self.latency())
            }
            Action::Poll => {
                let poll = self.poll(id.relay, job);
                let skips = self.skips_for_relay(id.relay, &poll);
                (
                    Event::Polled { poll, skips, closed: Vec::new(), interval: POLL_INTERVAL },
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
