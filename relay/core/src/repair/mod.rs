//! Running a slot again: `recover`, `backfill --redo` and the job key `rerun`.
//!
//! A request is written to the slot's row before it leaves, as a dispatch is, and polls follow it to
//! its end. Until then the slot takes no other request, so one whose reply was lost is never doubled.

mod call;
mod follow;
mod plan;
mod progress;
mod redo;
mod words;

pub use call::{Call, CallAnswer, Form, Order};
pub use plan::{Facts, Method, Obstacle, Plan, PlannedTask};
pub use redo::RedoRequest;
