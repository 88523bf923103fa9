//! What a backend gives for a read, and for a compare-and-swap.

use std::time::Duration;

use shared::cli::Stop;
use shared::record::Record;

/// A record as it was read or written, and what names that version in a swap.
#[derive(Debug)]
pub(super) struct Snapshot {
    pub(super) record: Record,
    pub(super) version: String,
}

pub(super) enum Fault {
    /// It may pass. A write may have landed all the same.
    Passing {
        why: String,
        wait: Option<Duration>,
    },
    Lasting(Stop),
}

pub(super) enum Swap {
    Took {
        version: String,
    },
    /// Someone else wrote first, to this record or beside it.
    Lost {
        why: String,
    },
}
