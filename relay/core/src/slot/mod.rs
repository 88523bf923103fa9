//! A slot's life.

mod phase;
mod row;
mod status;
mod stored;

pub(crate) use phase::Tries;
pub use phase::{Phase, RunInfo};
pub use row::SlotRow;
pub use status::{Progress, Status, Unsent};
