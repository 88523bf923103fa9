//! What `relay` and `runner` must agree on.
//!
//! This crate serves those two programs only. Their commands, files and JSON are the public
//! interface; these Rust items are not, and change with them.

pub mod alert;
pub mod allowlist;
pub mod calendar;
pub mod cli;
pub mod config;
pub mod github;
pub mod http;
pub mod payload;
pub mod record;
pub mod schedule;
pub mod secret;
pub mod slot;
pub mod text;
pub mod time;
pub mod zone;
