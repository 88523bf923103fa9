//! `[sources.NAME]`: jobs that the relay finds in the `runner.toml` of an owner's repositories.
//!
//! A refresh reads each file by [`batches`], and the ledger keeps what it found. Loading the
//! configuration makes [`jobs`] of that, offline.

pub(crate) mod batches;
mod jobs;
mod keys;
mod names;
mod sent;
mod standing;

pub(super) use jobs::{add_jobs, last_findings, old_schedule};
pub(crate) use keys::Source;
pub(super) use keys::{SourceKeys, compile};
pub(super) use sent::Sent;
pub(crate) use standing::Note;
