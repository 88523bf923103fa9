//! Ending a command.

use std::process::ExitCode;

pub use model::exit::{Exit, Stop};

use super::stream::{self, Stream};
use crate::secret;

/// The code of the [`Stop`] inside `error`; any other error is failed work.
pub fn exit_of(error: &anyhow::Error) -> Exit {
    error.downcast_ref::<Stop>().map_or(Exit::Failed, |stop| stop.exit)
}

/// Reports a command's error, if any, waits for its output to be read, and gives the process its exit code.
pub fn conclude(result: anyhow::Result<Exit>) -> ExitCode {
    let exit = result.unwrap_or_else(|error| {
        let message = secret::redact(&format!("{error:#}"));
        if super::log::is_json() {
            tracing::error!("{message}");
        } else {
            Stream::Err.write(format!("error: {message}\n").as_bytes());
        }
        exit_of(&error)
    });
    stream::flush();
    ExitCode::from(exit as u8)
}
