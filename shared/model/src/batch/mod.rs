//! What `runner.toml` says of a repository's batches, for the runner and for the relay's tools.

mod after;
mod description;
mod file;
mod redo;
mod relay_calendar;
mod state;
mod task;

pub use after::{After, Order, Wait, cycle_message};
pub use description::{Batch, BatchKeys, DEFAULT_TIMEOUT};
pub use file::{NoBatch, RootKeys, RunnerFile, Selector};
pub use redo::Redo;
pub use relay_calendar::RelayCalendar;
pub use state::{GitHubKeys, StateKeys};
pub use task::{ALL_FAILED, Command, Expected, Since, Task, Value};
