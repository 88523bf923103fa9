//! The SQLite file and the HTTP server that the relay and the inbox both build on.
//!
//! They are not in `shared`, so that the runner links neither.

pub mod database;
pub mod serve;
