//! The command line: a file per command.

mod begin;
mod check;
mod derive;
mod digest;
mod finish;
mod health;
mod held;
mod history;
mod init;
mod receipt;
mod report;
mod run;
mod schema;
mod shift;
mod trigger;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use shared::cli::{Exit, LogArgs, Stop, block_on, conclude};
use shared::time::{Clock, Timestamp, parse_instant};

use crate::actions::{self, Console};
use crate::config::{Config, DEFAULT_PATH};
use crate::notify::Notifier;

/// Checks an event against an allowlist, runs a batch once per slot, and keeps its record.
#[derive(Debug, Parser)]
#[command(name = "runner", version)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(flatten)]
    log: LogArgs,
    #[command(subcommand)]
    command: Command,
}

/// The options that every command takes.
#[derive(Debug, clap::Args)]
pub(crate) struct Global {
    /// The configuration file [default: .github/runner.toml]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Set the clock; a command that writes needs the state to be a file or on loopback
    #[arg(long, global = true, value_name = "TIME", value_parser = parse_instant)]
    now: Option<Timestamp>,
}

impl Global {
    fn config_path(&self) -> &Path {
        self.config.as_deref().unwrap_or(Path::new(DEFAULT_PATH))
    }

    fn read_config(&self) -> Result<Config, Stop> {
        Config::read(self.config_path())
    }

    fn console(&self) -> Console {
        Console { json: self.json }
    }

    /// The clock starts here, so call it once.
    fn notifier<'a>(&self, config: &'a Config) -> Notifier<'a> {
        Notifier { config, console: self.console(), clock: Clock::new(self.now) }
    }
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Check the event and print what it asks for, without network or state
    Derive(trigger::Args),
    /// Claim the event's slot, run the batch's tasks and record the outcome
    Run(trigger::Args),
    /// Claim the event's slot for the workflow's own steps
    Begin(trigger::Args),
    /// Record how the steps after `begin` ended
    Finish(finish::Args),
    /// Exit 1 and alert if a batch is overdue or has never succeeded
    Health(health::Args),
    /// Show past slots
    History(history::Args),
    /// Send one message for everything that failed since the last digest
    Digest(digest::Args),
    /// Validate the configuration, offline
    Check,
    /// Write starter files
    Init(init::Args),
    /// Print the JSON Schema of the configuration
    Schema,
}

impl Command {
    fn run(self, global: &Global) -> anyhow::Result<Exit> {
        match self {
            Self::Derive(args) => derive::run(&args, global),
            Self::Run(args) => block_on(run::run(&args, global)),
            Self::Begin(args) => block_on(begin::run(&args, global)),
            Self::Finish(args) => block_on(finish::run(&args, global)),
            Self::Health(args) => block_on(health::run(&args, global)),
            Self::History(args) => block_on(history::run(&args, global)),
            Self::Digest(args) => block_on(digest::run(&args, global)),
            Self::Check => check::run(global),
            Self::Init(args) => init::run(&args, global),
            Self::Schema => schema::run(),
        }
    }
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
