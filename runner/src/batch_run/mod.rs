//! One run of a batch, from the event to the claim to the finish.

mod begin;
mod end;
mod finish;
mod held;
mod receipt;
mod results;
mod run;
mod start;
mod trigger;

pub(crate) use begin::begin;
pub(crate) use finish::finish;
pub(crate) use results::{JobResults, Results, Status};
pub(crate) use run::run;
pub(crate) use trigger::Trigger;
