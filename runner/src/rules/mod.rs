//! Every decision that the runner makes, as pure functions of configuration, record and time.
//!
//! Whatever changes the record is a function from the record as read (`None`: absent) to a
//! [`Change`], and is driven by one loop:
//!
//! ```text
//! loop {
//!     match rule(record) {
//!         Settled(result) => return result,
//!         Write(new)      => record = if compare_and_swap(new) took { new } else { read() },
//!         Stale           => record = read(),
//!     }
//! }
//! ```
//!
//! A rule is settled only by a record that already shows its change. So a write that was refused,
//! one whose reply was lost and one that landed late need no cases of their own: read again, and
//! ask again. Any read may be stale; a write based on one fails its compare-and-swap.
//!
//! A real run, from end to end:
//!
//! 1. [`crate::Config::parse`], [`Event::new`], [`pick`] and [`derive()`] give a [`Request`]. A dry run
//!    stops here. `begin` goes on with [`Batch::as_steps`].
//! 2. Drive [`acquire`] through [`heed_skips`], with the same request and [`Run`] each time round. Only
//!    [`ClaimResult::Won`] holds a [`Claim`].
//! 3. Follow [`Claim::next`]: run the task and [`Claim::report`] it, or drive [`Claim::save`],
//!    until [`Next::Done`]. On a signal, a time-out or a save that cannot be made, call
//!    [`Claim::stop`] and go on following. After [`Saved::Lost`], do nothing more.
//! 4. `finish`, being another process, gets the claim back from [`Claim::resume`]. In an attempt
//!    that had no `begin`, it drives `take_up` first.
//!
//! [`health`] judges a record from outside.

mod acquire;
mod change;
mod claim;
mod derive;
mod event;
mod health;
mod moved;
mod outcome;
mod plan;
mod retention;
mod skip;
mod take_up;
pub(crate) mod telling;
mod wanted;

pub use acquire::{ClaimResult, acquire};
pub use change::Change;
pub use claim::{Assignment, Claim, Halt, Next, Saved};
pub use derive::{Request, derive, pick};
pub use event::{Event, Run};
pub use health::{Health, deadline, health};
pub use outcome::{Outcome, Trouble};
pub(crate) use plan::{Window, window};
pub(crate) use retention::mark_digested;
pub use shared::batch::{Batch, Task};
pub use skip::heed_skips;
pub(crate) use take_up::{left_behind, take_up};
pub use wanted::{RunSlot, Wanted};

#[cfg(test)]
mod tests;
