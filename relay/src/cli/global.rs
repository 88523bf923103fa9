//! The options that every command takes.

use std::path::PathBuf;

use shared::cli::print_json;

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

impl Global {
    /// Prints a command's result as JSON, or else has `text` print it.
    pub(super) fn print(
        &self,
        result: &impl serde::Serialize,
        text: impl FnOnce(),
    ) -> anyhow::Result<()> {
        if self.json {
            return print_json(result);
        }
        text();
        Ok(())
    }
}
