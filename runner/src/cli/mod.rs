//! The command line. A command parses its arguments, calls what does the work, and prints.

mod add;
mod check;
mod records;
mod run;
mod sync;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use shared::cli::{Exit, LogArgs, Stop, block_on, conclude, exit_within, print_json};

use crate::batch_run::Trigger;
use crate::options::Global;
use crate::{actions, config};

/// How long a run that is over waits for the reader of its log.
const LOG_WAIT: Duration = Duration::from_secs(5);

/// Checks an event against an allowlist, runs a batch once per slot, and keeps its record.
#[derive(Debug, Parser)]
#[command(name = "runner", version, after_long_help = include_str!("../../help/runner.txt"))]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(flatten)]
    log: LogArgs,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Check the event and print what it asks for, without network or state
    #[command(after_long_help = include_str!("../../help/derive.txt"))]
    Derive(Trigger),
    /// Claim the event's slot, run the batch's tasks and record the outcome
    #[command(after_long_help = include_str!("../../help/run.txt"))]
    Run(Trigger),
    /// Claim the event's slot for the workflow's own steps
    #[command(after_long_help = include_str!("../../help/begin.txt"))]
    Begin(run::BeginArgs),
    /// Record how the steps after `begin` ended
    Finish(run::FinishArgs),
    /// Exit 1 and alert if a batch is overdue or has never succeeded
    Health(records::HealthArgs),
    /// Show past slots
    #[command(after_long_help = include_str!("../../help/history.txt"))]
    History(records::HistoryArgs),
    /// Send one message for everything that failed since the last digest
    Digest(records::DigestArgs),
    /// Validate the configuration, offline
    Check,
    /// Write a configuration with one batch, and its workflows; nothing if any of them exists
    Init(add::InitArgs),
    /// Add a batch to the configuration, and write its workflow
    Add(add::AddArgs),
    /// Bring the workflows into line with the configuration, keeping what you added to them
    ///
    /// Each batch with tasks gets .github/workflows/BATCH.yml, and the repository one watchdog and
    /// one check. In a file that exists, only the marked parts are rewritten. With any conflict,
    /// nothing is written, and it exits 2.
    Sync(sync::Args),
    /// Print the JSON Schema of the configuration
    Schema,
}

impl Command {
    fn run(self, global: &Global) -> anyhow::Result<Exit> {
        match self {
            Self::Derive(args) => run::derive(&args, global),
            Self::Run(args) => cancellable(run::run(&args, global)),
            Self::Begin(args) => cancellable(run::begin(&args, global)),
            Self::Finish(args) => cancellable(run::finish(&args, global)),
            Self::Health(args) => block_on(records::health(&args, global)),
            Self::History(args) => block_on(records::history(&args, global)),
            Self::Digest(args) => block_on(records::digest(&args, global)),
            Self::Check => check::run(global),
            Self::Init(args) => add::init(&args, global),
            Self::Add(args) => add::add(&args, global),
            Self::Sync(args) => sync::run(&args, global),
            Self::Schema => print_json(&schemars::schema_for!(config::File)).map(|()| Exit::Done),
        }
    }
}

/// Runs a command that catches signals. None can end it afterwards, so its exit must not hang.
fn cancellable(command: impl Future<Output = anyhow::Result<Exit>>) -> anyhow::Result<Exit> {
    let result = block_on(command);
    exit_within(LOG_WAIT);
    result
}

pub fn main() -> ExitCode {
    let Cli { global, log, command } = Cli::parse();
    shared::cli::start(&log);
    conclude(command.run(&global).map_err(|error| {
        // It may quote a payload, and it goes to the job's log. It goes to standard error as well,
        // since a script that captures standard output swallows the annotation.
        let message = actions::inert(format_args!("{error:#}"));
        global.console().annotate("error", &message);
        Stop { exit: shared::cli::exit_of(&error), message }.into()
    }))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_is_well_formed() {
        super::Cli::command().debug_assert();
    }
}
