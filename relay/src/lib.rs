//! `relay` sends `repository_dispatch` on time and on business days, and alerts when it cannot.
//!
//! The program's commands, files and JSON are its public interface. This library exists for the
//! binary and for the simulation, and changes with them.

mod cli;
#[doc(hidden)]
pub mod config;
mod engine;
mod github;
#[cfg(test)]
mod layers;
mod ledger;
mod tools;
mod web;

pub use cli::main;
