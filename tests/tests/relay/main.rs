//! The real `relay` against the stand-in for GitHub.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod answers;
mod by_hand;
mod commands;
mod credentials;
mod daemon;
mod due;
mod follow;
mod ledger;
mod outbox;
mod world;
