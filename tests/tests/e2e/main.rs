//! The end-to-end tests, as one program so that the suite links once.
//!
//! `cargo test --workspace --test e2e crash::` runs one part.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod calendars;
mod channels;
mod crash;
mod cutover;
mod inbox;
mod manual;
mod ops;
mod packaging;
mod reference;
mod relay;
mod released;
mod runner;
mod standin;
mod status;
mod workflows;
