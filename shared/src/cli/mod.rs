//! The edge that both programs share: exit codes, standard output and logs.

mod exit;
mod log;
mod output;

pub use exit::{Exit, Stop, conclude};
pub use log::LogArgs;
pub use output::{print, print_json, table};
