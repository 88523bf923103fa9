//! What keeps the jobs running: the pass, the daemon that repeats it, a person's acts, and the
//! state of it all.

pub(crate) mod by_hand;
pub(crate) mod daemon;
pub(crate) mod pass;
pub(crate) mod status;
pub(crate) mod view;
