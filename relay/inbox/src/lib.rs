//! The inbox: overlapping fetches taken in with nothing lost and nothing doubled.
//!
//! A [`Request`] is parsed into types at the edge. `when` turns each row's time into a range,
//! `matching` pairs the ranges with stored ones, and `store` saves the outcome in one transaction.
//! The rest of the relay's configuration knows only [`Settings`].

mod export;
mod file;
mod key;
mod matching;
mod range;
mod report;
mod request;
mod server;
mod settings;
#[cfg(test)]
mod simulation;
mod store;
mod values;
mod when;

pub use export::{Format, export};
pub use file::add_file;
use request::Request;
pub use server::serve;
pub use settings::{Config, Settings};
pub use store::{Cursor, KeyStatus, List, Scope, Store, TokenInfo};
