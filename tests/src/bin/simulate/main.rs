//! A seeded simulation of both programs' real decision code, with everything around it made to fail.
//!
//! A seed gives one [`World`]: a configuration, one or two relays, GitHub, the runs that it starts
//! and the people who meddle. Faults strike until enough slots have passed, and then stop. `truth`
//! and `windows` check "never twice" as things happen; `account` checks "never silent" once all is
//! calm; `verdicts` checks that the ledgers show what really ran. `chain` is a second, smaller
//! world, of jobs that wait for each other. [`truth::Promise`] lists what is checked.
//!
//! What varies from seed to seed:
//!
//! - the job: from every three minutes to monthly; zone, calendar, guard, `follow`, `keep_open`,
//!   `rerun` and timer; one relay or two;
//! - the batch: one job or two; tasks with retries, time-outs and windows, or `begin` and `finish`;
//! - the faults: both programs crash between any two steps; replies are lost or late, requests
//!   refused, runs dropped or doubled, reads stale, and writes fail but land; clocks jump, passes
//!   overlap, ledgers are lost, and `schedule` stays on;
//! - people: they edit schedules and closures, pause, skip, acknowledge, send, re-run, recover and redo.
//!
//! The code around the decisions (HTTP, SQLite, processes, channels) is modelled, not run. Sources,
//! plain `backfill`, `alert_after`, renamed jobs and `resume --rewind` are left out.
//!
//! Run it for longer than `cargo test` does after a change to either program's decisions: some faults
//! show only once in thousands of seeds.

mod account;
mod chain;
mod commands;
mod dice;
mod edits;
mod github;
mod ledger;
mod people;
mod relay_shell;
mod repairs;
mod runner_shell;
mod sabotage;
mod scenario;
mod skips;
mod store;
mod tally;
#[cfg(test)]
mod tests;
mod timer;
mod truth;
mod verdicts;
mod windows;
mod world;

use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use clap::{Parser, ValueEnum};
use sabotage::Sabotage;
use shared::say;
use tally::Tally;
use truth::Violation;
use world::{Ending, World};

/// Enough for the record to drop claims. Many short worlds meet more configurations than one long one.
const SLOTS_PER_SEED: u64 = 400;

/// Drives the relay's and the runner's rules through years of faults, and checks their promises.
#[derive(Parser)]
#[command(name = "simulate")]
struct Args {
    /// The first seed; the next ones follow until enough slots have been checked
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many slots to check, at least
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    slots: u64,
    /// Run the first seed alone, and print its configuration and every step
    #[arg(long)]
    trace: bool,
    /// Break the programs on purpose, to see the checks fail
    #[arg(long, value_enum)]
    sabotage: Option<Sabotage>,
}

impl Args {
    fn world(&self, seed: u64) -> World {
        World::new(seed, self.slots.min(SLOTS_PER_SEED), self.sabotage, self.trace)
    }

    /// The seed's world; and for every third seed, its chain.
    fn run(&self, seed: u64) -> Ending {
        let mut ending = self.world(seed).run();
        if seed.is_multiple_of(3) && ending.violation.is_none() {
            let chain = chain::run(seed, self.sabotage, self.trace);
            ending.tally.add(&chain.tally);
            (ending.trace, ending.violation) = (ending.trace + &chain.trace, chain.violation);
        }
        ending
    }

    /// The arguments that run `seed` again, with its trace.
    fn replay(&self, seed: u64) -> String {
        let sabotage = self.sabotage.and_then(|it| it.to_possible_value());
        let sabotage = sabotage.map(|it| format!(" --sabotage {}", it.get_name()));
        let slots = self.slots.min(SLOTS_PER_SEED);
        format!("--seed {seed} --slots {slots} --trace{}", sabotage.unwrap_or_default())
    }
}

#[derive(Default)]
struct Progress {
    tally: Tally,
    failure: Option<(u64, Violation)>,
}

/// Runs seed after seed on every core, until there are enough slots or one fails.
fn search(args: &Args) -> Progress {
    let (next, progress) = (AtomicU64::new(args.seed), Mutex::new(Progress::default()));
    let lock = || progress.lock().expect("nothing panics under the lock");
    let work = || {
        loop {
            let seed = next.fetch_add(1, Ordering::Relaxed);
            let ending = args.run(seed);
            shared::cli::print(ending.trace);
            let mut progress = lock();
            progress.tally.add(&ending.tally);
            progress.failure = progress.failure.take().or(ending.violation.map(|it| (seed, it)));
            if args.trace || progress.failure.is_some() || progress.tally.slots >= args.slots {
                return;
            }
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for _ in 0..if args.trace { 1 } else { cores } {
            scope.spawn(work);
        }
    });
    std::mem::take(&mut lock())
}

fn main() -> ExitCode {
    let args = Args::parse();
    let Progress { tally, failure } = search(&args);
    let Some((seed, violation)) = failure else {
        say!("{tally}\n\n{} slots over {} seeds: every promise held", tally.slots, tally.seeds);
        return ExitCode::SUCCESS;
    };
    say!("seed {seed} failed: {violation}");
    say!("replay it with: cargo run --bin simulate -- {}", args.replay(seed));
    ExitCode::FAILURE
}
