//! The command line: a file per command.

mod drift;
mod inbox;
mod migrate;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use shared::cli::{Exit, LogArgs, conclude};

/// Starts GitHub Actions batches on time and on business days, and alerts when it cannot.
#[derive(Debug, Parser)]
#[command(name = "relay", version)]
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
    /// The configuration file
    #[arg(
        long,
        global = true,
        env = "RELAY_CONFIG",
        default_value = "relay.toml",
        value_name = "FILE"
    )]
    pub(crate) config: PathBuf,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Report how late a workflow's `schedule` runs have started
    Drift(drift::Args),
    /// Move a workflow from `schedule` to the relay
    Migrate(migrate::Args),
    /// Take in overlapping fetches, with nothing lost and nothing doubled
    Inbox(inbox::Args),
}

impl Command {
    async fn run(self, global: &Global) -> anyhow::Result<Exit> {
        match self {
            Self::Drift(args) => drift::run(args, global).await,
            Self::Migrate(args) => migrate::run(args, global).await,
            Self::Inbox(args) => inbox::run(args, global).await,
        }
    }
}

pub fn main() -> ExitCode {
    let Cli { global, log, command } = Cli::parse();
    log.init();
    // One thread: the work is waiting on sockets, and a short tick should not pay for a pool.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    conclude(runtime.map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(command.run(&global));
        // A name lookup that hangs must not keep a finished command alive.
        runtime.shutdown_background();
        result
    }))
}
