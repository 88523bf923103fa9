//! The options that every command takes.

use std::path::{Path, PathBuf};

use shared::cli::Stop;
use shared::time::{Clock, Timestamp, parse_instant};

use crate::actions::Console;
use crate::config::{Config, DEFAULT_PATH};
use crate::notify::Notifier;

/// The options that every command takes.
#[derive(Debug, clap::Args)]
pub(crate) struct Global {
    /// The configuration file [default: .github/runner.toml]
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Set the clock; a command that writes needs the state to be a file or on loopback
    #[arg(long, global = true, value_name = "TIME", value_parser = parse_instant)]
    pub(crate) now: Option<Timestamp>,
}

impl Global {
    pub(crate) fn config_path(&self) -> &Path {
        self.config.as_deref().unwrap_or(Path::new(DEFAULT_PATH))
    }

    pub(crate) fn read_config(&self) -> Result<Config, Stop> {
        Config::read(self.config_path())
    }

    pub(crate) fn console(&self) -> Console {
        Console { json: self.json }
    }

    /// The clock starts here, so call it once.
    pub(crate) fn notifier<'a>(&self, config: &'a Config) -> Notifier<'a> {
        Notifier { config, console: self.console(), clock: Clock::new(self.now) }
    }
}
