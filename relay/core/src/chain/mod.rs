//! Jobs that wait for each other.
//!
//! A slot of a job with `after` is taken up as `Blocked`. [`needs`] reads what it waits for out of the
//! other jobs' rows, and the shell hands that to the job's own decision, in the same transaction as
//! whatever changed those rows. So a decision still touches one job only.

mod blocked;
mod earlier;
mod links;
mod needs;

pub use links::{Fault, faults, link};
pub use needs::{Lacking, Upstreams, needs};
