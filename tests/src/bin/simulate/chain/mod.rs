//! A seed's second world: a few jobs that wait for each other, on one relay. Their runs are only claims
//! that come and end, since the first world has the runner.

mod batches;
mod promises;
mod shell;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use batches::Batch;
use chrono::TimeDelta;
use relay::config::Config;
use relay_core::Pause;
use shared::alert::Alert;
use shared::slot::Slot;
use shared::time::Timestamp;

use crate::dice::{Dice, Fault};
use crate::ledger::Ledger;
use crate::sabotage::Sabotage;
use crate::tally::Tally;
use crate::truth::{Promise, Violation};
use crate::world::Ending;

/// 2025-01-01. Worlds begin within a year of it, so some meet a holiday or a change of clocks.
const EARLIEST_START: i64 = 1_735_689_600;
/// The batches have run for this long when the relay first hears of them.
const HISTORY: TimeDelta = TimeDelta::days(9);
const WITH_FAULTS: TimeDelta = TimeDelta::days(8);
/// The longest `wait`, and time for the reminder that names a slot whose alert was held back.
const TO_SETTLE: TimeDelta = TimeDelta::days(3);

pub(crate) struct Chain<'a> {
    config: &'a Config,
    dice: Dice,
    sabotage: Option<Sabotage>,
    start: Timestamp,
    now: Timestamp,
    /// These two are by job.
    ledgers: Vec<Ledger>,
    batches: Vec<Batch>,
    sent: BTreeSet<Slot>,
    alerts: Vec<Alert>,
    tally: Tally,
    trace: Option<String>,
    violation: Option<Violation>,
}

pub(crate) fn run(seed: u64, sabotage: Option<Sabotage>, trace: bool) -> Ending {
    let mut dice = Dice::new(seed);
    let text = draw_config(&mut dice);
    let config = Config::from_text(Path::new("relay.toml"), &text);
    assert!(!config.problems.has_errors(), "{text}");
    let start = EARLIEST_START + i64::from(dice.below(365 * 86_400));
    let start = Timestamp::UNIX_EPOCH + TimeDelta::seconds(start);
    let mut chain = Chain {
        config: &config,
        ledgers: config.jobs.iter().map(|_| Ledger::default()).collect(),
        batches: config.jobs.iter().map(|job| Batch::with_history(job, start, &mut dice)).collect(),
        dice,
        sabotage,
        start,
        now: start,
        sent: BTreeSet::new(),
        alerts: Vec::new(),
        tally: Tally::default(),
        trace: trace.then_some(text),
        violation: None,
    };
    chain.live();
    Ending {
        tally: chain.tally,
        trace: chain.trace.unwrap_or_default(),
        violation: chain.violation,
    }
}

/// Jobs that differ in zone, calendar and frequency. Each but the first comes after one or two before it.
fn draw_config(dice: &mut Dice) -> String {
    let mut text = String::new();
    for index in 0..2 + dice.below(3) {
        let hour = dice.below(4);
        let days = dice.pick(&["* * *", "* * *", "/8 * * *", "* * MON-FRI", "* * WED"]);
        let cron = match days.starts_with('/') {
            true => format!("0 {hour}-23{days}"),
            false => format!("0 {hour} {days}"),
        };
        let zone = dice.pick(&["UTC", "UTC", "Asia/Tokyo", "America/New_York"]);
        let calendar =
            dice.pick(&["", "", "calendar = 'JP'", "calendar = 'US'\non_day_off = 'next'"]);
        let _ = writeln!(
            text,
            "[jobs.j{index}]\nrepo = 'acme/batch'\nevent_type = 'j{index}'\nschedule = '{cron}'\n\
             timezone = '{zone}'\n{calendar}\nguard = 'claim'\nfollow = {{ batch = 'j{index}' }}"
        );
        if index > 0 {
            let after = BTreeSet::from([0, 1].map(|_| format!("j{}", dice.below(index))));
            let wait = dice.pick(&["30m", "12h", "12h", "2d"]);
            let _ = writeln!(text, "after = {:?}\nwait = '{wait}'", Vec::from_iter(after));
        }
    }
    text
}

impl Chain<'_> {
    fn live(&mut self) {
        let calm = self.start + WITH_FAULTS;
        while self.now < calm + TO_SETTLE && self.violation.is_none() {
            self.batches.iter_mut().for_each(|batch| batch.end_runs(self.now));
            self.pass();
            let job = self.dice.below(self.batches.len() as u32) as usize;
            self.meddle(job);
            let is_out = self.strikes(Fault::TimerOutage);
            let longest = if is_out { TimeDelta::days(2) } else { TimeDelta::minutes(20) };
            self.now += TimeDelta::minutes(35) + self.dice.up_to(longest);
        }
        self.check_nothing_is_silent(calm);
    }

    /// What people do to one job between two passes.
    fn meddle(&mut self, job: usize) {
        if self.strikes(Fault::Recovery) {
            self.batches[job].repair_one(&self.config.jobs[job], self.now, &mut self.dice);
        }
        if self.strikes(Fault::Pause) {
            let until = Some(self.now + self.dice.up_to(TimeDelta::days(1)));
            self.ledgers[job].state.start_pause(Pause { since: self.now, until, reason: None });
        }
        let problem = self.ledgers[job].open().find(|row| row.is_problem()).cloned();
        if let Some(mut row) = problem.filter(|_| self.strikes(Fault::Ack)) {
            row.problem = Some(relay_core::Problem::Acknowledged);
            self.ledgers[job].put(row);
        }
    }

    fn strikes(&mut self, fault: Fault) -> bool {
        self.now < self.start + WITH_FAULTS && self.dice.rolls(fault)
    }

    fn note(&mut self, line: std::fmt::Arguments) {
        if let Some(trace) = &mut self.trace {
            let _ = writeln!(trace, "{} chain: {line}", self.now.format("%F %T"));
        }
    }

    fn broke(&mut self, promise: Promise, what: String) {
        self.violation.get_or_insert(Violation { promise, what });
    }
}
