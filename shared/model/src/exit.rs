//! Exit codes, and the error that chooses one.

use std::fmt;

/// How a command ended. When a pass meets several, the greatest is reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// Done, nothing due, a missed slot reported, or a duplicate turned away.
    #[default]
    Done = 0,
    /// The work failed: a dispatch, a task, a record that is overdue.
    Failed = 1,
    /// Bad input, arguments or configuration.
    BadInput = 2,
    /// A credential is missing or was rejected.
    Credential = 3,
}

/// An error that knows its exit code. The message names the place, the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Stop {
    pub exit: Exit,
    pub message: String,
}

impl Stop {
    pub fn failed(message: impl fmt::Display) -> Self {
        Self { exit: Exit::Failed, message: message.to_string() }
    }

    pub fn bad_input(message: impl fmt::Display) -> Self {
        Self { exit: Exit::BadInput, message: message.to_string() }
    }

    pub fn credential(message: impl fmt::Display) -> Self {
        Self { exit: Exit::Credential, message: message.to_string() }
    }
}
