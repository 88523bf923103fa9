//! `relay doctor`, the daily self-check, and `relay install`.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod conformance;
mod doctor;
mod install;
mod runner_side;
mod self_check;
mod support;
mod timer;
