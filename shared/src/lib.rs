//! The I/O that both `relay` and `runner` need, and the crate `model` under the same roof.
//!
//! This crate serves those two programs only. Their commands, files and JSON are the public
//! interface; these Rust items are not, and change with them.

pub mod alert;
pub mod calendar;
pub mod cli;
pub mod config;
pub mod github;
pub mod http;
pub mod secret;
pub mod time;
pub mod zone;

pub use model::{
    allowlist, batch, notes, payload, record, same_date, schedule, skips, slot, text, verdict,
};
