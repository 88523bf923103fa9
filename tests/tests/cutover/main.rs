//! From `on: schedule` to the relay, and back: `drift`, `migrate`, `send --wait`, `yield_to_schedule`.

#![allow(clippy::unwrap_used)]

mod drift;
mod migrate;
mod rehearsal;
mod send_wait;
mod team;
mod yielding;
