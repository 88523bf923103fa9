//! The command line: a file per command.

mod ack;
mod backfill;
mod cancel;
mod check;
mod daemon;
mod doctor;
mod drift;
mod explain;
mod global;
mod history;
mod inbox;
mod init;
mod install;
mod jobs;
mod logs;
mod migrate;
mod pause;
mod ping;
mod plan;
mod recover;
mod reference;
mod resume;
mod send;
mod show;
mod skip;
mod status;
mod sync;
mod tick;
mod time;
mod uninstall;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use shared::cli::{Exit, LogArgs, block_on, conclude};

use self::global::Global;

/// Starts GitHub Actions batches on time and on business days, and alerts when it cannot.
#[derive(Debug, Parser)]
#[command(name = "relay", version, after_long_help = include_str!("../../help/relay.txt"))]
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
    /// Write a starter configuration
    Init(init::Args),
    /// Validate the configuration, offline
    Check(check::Args),
    /// Read the sources now, and say which jobs were added, changed, removed or left out
    #[command(after_long_help = include_str!("../../help/sync.txt"))]
    Sync(sync::Args),
    /// List the coming slots
    Plan(plan::Args),
    /// Make one pass: send what is due, follow what was sent, deliver alerts
    #[command(after_long_help = include_str!("../../help/tick.txt"))]
    Tick(tick::Args),
    /// Stay resident, and make each pass on the second
    #[command(after_long_help = include_str!("../../help/daemon.txt"))]
    Daemon(daemon::Args),
    /// Send a test dispatch, or a real slot by hand
    #[command(after_long_help = include_str!("../../help/send.txt"))]
    Send(send::Args),
    /// Reach each job's repository
    Ping(ping::Args),
    /// Check the whole path, and say how to fix it
    #[command(after_long_help = include_str!("../../help/doctor.txt"))]
    Doctor(doctor::Args),
    /// Show how each job stands
    #[command(after_long_help = include_str!("../../help/status.txt"))]
    Status(status::Args),
    /// List past slots and steering commands
    #[command(after_long_help = include_str!("../../help/history.txt"))]
    History(history::Args),
    /// Tell why a day has a slot or none
    #[command(after_long_help = include_str!("../../help/explain.txt"))]
    Explain(explain::Args),
    /// Stop sending a job until you resume it
    Pause(pause::Args),
    /// End a pause
    Resume(resume::Args),
    /// Keep a batch from running on some dates, whoever sends it
    Skip(skip::Args),
    /// Show one slot: its timeline, its tasks, its run, and what to type next
    Show(show::Args),
    /// Print the log of a slot's failed job, or else of its whole run
    Logs(logs::Args),
    /// Cancel a slot's run
    Cancel(cancel::Args),
    /// Finish a slot: send it if nothing has claimed it, or else run what is not done
    #[command(after_long_help = include_str!("../../help/recover.txt"))]
    Recover(recover::Args),
    /// Close an open problem without repairing it
    Ack(ack::Args),
    /// Send past slots, oldest first; or with --redo, run them a second time
    #[command(after_long_help = include_str!("../../help/backfill.txt"))]
    Backfill(backfill::Args),
    /// Set up the timer: systemd or cron
    #[command(after_long_help = include_str!("../../help/install.txt"))]
    Install(install::Args),
    /// Remove the timer
    Uninstall(uninstall::Args),
    /// Report how late a workflow's `schedule` runs have started
    #[command(after_long_help = include_str!("../../help/drift.txt"))]
    Drift(drift::Args),
    /// Move a workflow from `schedule` to the relay
    #[command(after_long_help = include_str!("../../help/migrate.txt"))]
    Migrate(migrate::Args),
    /// Take in overlapping fetches, with nothing lost and nothing doubled
    #[command(after_long_help = include_str!("../../help/inbox.txt"))]
    Inbox(inbox::Args),
    /// Print the JSON Schema of the configuration
    #[command(after_long_help = include_str!("../../help/schema.txt"))]
    Schema,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages
    Man {
        /// Where to write them, a page for each command
        folder: PathBuf,
    },
}

impl Command {
    async fn run(self, global: &Global) -> anyhow::Result<Exit> {
        match self {
            Self::Init(args) => init::run(args, global),
            Self::Check(args) => check::run(args, global),
            Self::Sync(args) => sync::run(args, global).await,
            Self::Plan(args) => plan::run(args, global).await,
            Self::Tick(args) => tick::run(args, global).await,
            Self::Daemon(args) => daemon::run(args, global).await,
            Self::Send(args) => send::run(args, global).await,
            Self::Ping(args) => ping::run(args, global).await,
            Self::Doctor(args) => doctor::run(args, global).await,
            Self::Status(args) => status::run(args, global).await,
            Self::History(args) => history::run(args, global).await,
            Self::Explain(args) => explain::run(args, global).await,
            Self::Pause(args) => pause::run(args, global),
            Self::Resume(args) => resume::run(args, global),
            Self::Skip(args) => skip::run(args, global).await,
            Self::Show(args) => show::run(args, global).await,
            Self::Logs(args) => logs::run(args, global).await,
            Self::Cancel(args) => cancel::run(args, global).await,
            Self::Recover(args) => recover::run(args, global).await,
            Self::Ack(args) => ack::run(args, global),
            Self::Backfill(args) => backfill::run(args, global).await,
            Self::Install(args) => install::run(args, global).await,
            Self::Uninstall(args) => uninstall::run(args, global).await,
            Self::Drift(args) => drift::run(args, global).await,
            Self::Migrate(args) => migrate::run(args, global).await,
            Self::Inbox(args) => inbox::run(args, global).await,
            Self::Schema => reference::schema(),
            Self::Completions { shell } => reference::completions(Cli::command(), shell),
            Self::Man { folder } => reference::man(Cli::command(), &folder),
        }
    }
}

pub fn main() -> ExitCode {
    let Cli { global, log, command } = Cli::parse();
    shared::cli::start(&log);
    conclude(block_on(command.run(&global)))
}
