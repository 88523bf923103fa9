//! A slot's life.

mod need;
mod phase;
mod repairs;
mod row;
mod status;
mod stored;

pub use need::{Need, Needs};
pub use phase::Phase;
pub(crate) use phase::Tries;
pub use repairs::{Purpose, Repair, Repairs, Stage};
pub use row::{Problem, SlotRow};
pub use status::{Progress, Status, Unsent};
