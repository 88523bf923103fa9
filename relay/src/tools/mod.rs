//! What helps a person set a relay up and check it. No dispatch depends on any of it.

pub(crate) mod doctor;
pub(crate) mod drift;
pub(crate) mod init;
pub(crate) mod install;
pub(crate) mod migrate;
pub(crate) mod ping;
pub(crate) mod planner;
mod progress;
