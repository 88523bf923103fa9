//! The test kit's own tests: other tests are only as true as it is.

mod access;
mod actions;
mod client;
mod faults;
mod harness;
mod operations;
mod program;
mod sinks;
mod state;
