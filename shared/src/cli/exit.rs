//! Ending a command.

use std::io::Write;
use std::process::ExitCode;

pub use model::exit::{Exit, Stop};

use crate::secret;

/// The code of the [`Stop`] inside `error`; any other error is failed work.
pub fn exit_of(error: &anyhow::Error) -> Exit {
    error.downcast_ref::<Stop>().map_or(Exit::Failed, |stop| stop.exit)
}

/// Reports a command's error, if any, and gives the process its exit code.
pub fn conclude(result: anyhow::Result<Exit>) -> ExitCode {
    let exit = result.unwrap_or_else(|error| {
        let message = secret::redact(&format!("{error:#}"));
        if super::log::is_json() {
            tracing::error!("{message}");
        } else {
            // With standard error gone too, the exit code is all that is left to say it with.
            let _ = writeln!(std::io::stderr(), "error: {message}");
        }
        exit_of(&error)
    });
    ExitCode::from(exit as u8)
}
