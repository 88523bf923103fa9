//! From `on: schedule` to the relay, and back: `drift`, `migrate`, `send --wait`, `yield_to_schedule`.

mod drift;
mod guard;
mod guard_later;
mod guard_recovery;
mod guard_under_act;
mod migrate;
mod rehearsal;
mod send_wait;
mod team;
mod yielding;
