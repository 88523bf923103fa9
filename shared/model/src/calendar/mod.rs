//! Which days are business days, and why the others are not.

mod dates;
mod days;
mod gaps;
mod listing;
mod reason;

pub use dates::{Dates, LONGEST_RANGE_DAYS, Weekend};
pub use days::{Calendar, Country, Day, Uncovered};
pub use listing::{Listing, Starts};
pub use reason::Reason;
