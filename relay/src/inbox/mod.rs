//! The inbox: overlapping fetches taken in with nothing lost and nothing doubled.

mod settings;

pub(crate) use settings::Settings;
