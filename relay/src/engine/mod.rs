//! What keeps the jobs running: the pass, the daemon that repeats it, a person's acts, and the
//! state of it all.

pub(crate) mod control;
pub(crate) mod daemon;
pub(crate) mod pass;
pub(crate) mod refresh;
mod relay;
pub(crate) mod status;
mod upstreams;
pub(crate) mod view;
mod when;

pub(crate) use relay::{Driver, Relay};
pub(crate) use when::When;
