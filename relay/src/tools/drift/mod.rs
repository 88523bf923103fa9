//! How late GitHub's `schedule` has started a workflow, and how late the relay has been.

mod history;
mod lateness;
mod matching;
mod own;
mod report;

pub(crate) use history::Reader;
pub(crate) use own::{Own, jobs_of};
pub(crate) use report::Report;
