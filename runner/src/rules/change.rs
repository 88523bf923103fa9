//! What a rule asks of the store.

use shared::record::Record;

/// What a rule makes of the record that it was shown.
#[derive(Debug)]
pub enum Change<T> {
    Settled(T),
    /// Swap this in for the record that was read, then ask again.
    Write(Box<Record>),
    /// The record is older than one already seen. Read again.
    Stale,
}

impl<T> Change<T> {
    pub(super) fn write(mut record: Record) -> Self {
        record.revision += 1;
        Self::Write(Box::new(record))
    }
}
