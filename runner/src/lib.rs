//! `runner` checks an event against an allowlist, runs a batch once, and keeps its record.
//!
//! The program's commands, files and JSON are its public interface. This library exists for the
//! binary and for the simulation, and changes with them.

mod actions;
mod batch_run;
mod cancellation;
mod cli;
mod config;
mod heartbeat;
mod notify;
mod options;
mod report;
#[doc(hidden)]
pub mod rules;
mod store;
mod tasks;
mod templates;
mod write_limit;

pub use cli::main;
#[doc(hidden)]
pub use config::Config;
