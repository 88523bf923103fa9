//! The only source of chance, and the list of what can go wrong.

use chrono::TimeDelta;
use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(crate) enum Fault {
    // The relay and its host
    CrashBeforeCommit,
    CrashAfterCommit,
    CrashMidRequest,
    Freeze,
    OverlappingPass,
    TimerOutage,
    TimerEarly,
    ClockForwards,
    ClockBackwards,
    LedgerLost,
    LedgerRestored,
    NoCredential,
    // A dispatch
    NoConnection,
    RateLimit,
    Refusal,
    ErrorUntaken,
    ErrorTaken,
    ReplyLost,
    TakenLate,
    Outage,
    // Runs
    RunDropped,
    RunDuplicated,
    RunQueued,
    RunCancelled,
    RunDry,
    RunnerKilled,
    TaskFails,
    TaskHangs,
    // Reads, and writes of the record
    ReadFails,
    ReadStale,
    WriteRefused,
    WriteFailsButLands,
    WriteLandsLate,
    // People, and other senders
    ScheduleEdit,
    Closure,
    LateSchedule,
    BareDispatch,
    ManualRun,
    Rerun,
    Recovery,
    Pause,
    Skip,
    Ack,
    SendByHand,
    Recover,
    Redo,
}

impl Fault {
    /// The chance at each opportunity, in a world of middling luck.
    fn rate(self) -> f32 {
        use Fault::*;
        match self {
            LedgerLost | LedgerRestored | Outage => 0.003,
            TimerOutage | ClockForwards | ClockBackwards => 0.004,
            CrashBeforeCommit | CrashAfterCommit | Freeze | RunnerKilled | RunCancelled => 0.01,
            Pause | TaskHangs | NoCredential | Refusal | RunDropped | RunDry => 0.015,
            CrashMidRequest | NoConnection | RateLimit | ErrorUntaken | ErrorTaken | ReplyLost
            | TakenLate | RunQueued | TaskFails | TimerEarly | WriteLandsLate | ManualRun
            | ScheduleEdit | Closure | Skip => 0.03,
            OverlappingPass | RunDuplicated | ReadFails | ReadStale | WriteRefused
            | WriteFailsButLands | BareDispatch | Ack | SendByHand | Recover | Redo => 0.06,
            Rerun | Recovery => 0.25,
            LateSchedule => 0.9,
        }
    }
}

pub(crate) struct Dice {
    rng: fastrand::Rng,
    rates: Vec<f32>,
}

impl Dice {
    /// Each world lacks some faults and has others in excess, so that none hides behind another.
    pub(crate) fn new(seed: u64) -> Self {
        let mut dice = Self { rng: fastrand::Rng::with_seed(seed), rates: Vec::new() };
        for fault in Fault::value_variants() {
            let luck = dice.pick(&[0.0, 0.3, 1.0, 1.0, 3.0]);
            dice.rates.push(fault.rate() * luck);
        }
        dice
    }

    #[cfg(test)]
    pub(crate) fn has_in_excess(&self, fault: Fault) -> bool {
        self.rates[fault as usize] > fault.rate()
    }

    pub(crate) fn rolls(&mut self, fault: Fault) -> bool {
        self.rng.f32() < self.rates[fault as usize]
    }

    pub(crate) fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub(crate) fn below(&mut self, limit: u32) -> u32 {
        self.rng.u32(..limit)
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        // Not a `usize`, whose width would make a seed mean something else on another machine.
        choices[self.below(choices.len() as u32) as usize]
    }

    /// Any length up to `longest`, with the short ones as well covered as the long.
    pub(crate) fn up_to(&mut self, longest: TimeDelta) -> TimeDelta {
        let scale = longest.num_milliseconds() >> self.rng.u32(..8);
        TimeDelta::milliseconds(self.rng.i64(1..=scale.max(1)))
    }
}
