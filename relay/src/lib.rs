//! `relay` sends `repository_dispatch` on time and on business days, and alerts when it cannot.
//!
//! The program's commands, files and JSON are its public interface. This library exists for the
//! binary and for the simulation, and changes with them.

mod by_hand;
mod cli;
#[doc(hidden)]
pub mod config;
mod daemon;
mod database;
#[doc(hidden)]
pub mod decide;
mod doctor;
mod drift;
mod github;
mod inbox;
mod install;
mod ledger;
mod migrate;
mod pass;
mod planner;
mod serve;
mod status;
mod view;
mod web;
mod workflow;

pub use cli::main;
