//! A mistake in the keys of a schedule.

/// Why a rule cannot be used, and the key to point at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid {
    pub key: &'static str,
    pub message: String,
}
