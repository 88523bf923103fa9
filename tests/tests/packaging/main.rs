//! What users install: packages, `cargo install`, the schemas, and the crates that go into them.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod crates;
mod install;
mod schemas;
mod support;
