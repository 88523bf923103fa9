//! What `relay` and `runner` must agree on, as types and pure functions.
//!
//! Nothing here reads a file, a socket or the clock. The crate `shared` does that, and re-exports
//! these modules. Both are internal: the programs' commands, files and JSON are the interface.

pub mod alert;
pub mod allowlist;
pub mod batch;
pub mod calendar;
pub mod config;
pub mod exit;
pub mod github;
pub mod notes;
pub mod payload;
pub mod record;
pub mod same_date;
pub mod schedule;
pub mod secret;
pub mod skips;
pub mod slot;
pub mod text;
pub mod time;
pub mod verdict;
pub mod zone;
