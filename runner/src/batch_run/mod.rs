//! One run of a batch, from the event to the claim to the finish.

mod begin;
mod end;
mod finish;
mod held;
mod receipt;
mod run;
mod start;
mod trigger;

pub(crate) use begin::begin;
pub(crate) use finish::{Steps, finish};
pub(crate) use run::run;
pub(crate) use trigger::Trigger;
