//! A won claim, with the store that it is in.

use shared::record::Told;
use shared::time::Timestamp;

use crate::rules::Claim;
use crate::store::Store;

/// A claim, and the store that it is in.
pub(super) struct Held {
    pub(super) claim: Claim,
    pub(super) store: Store,
    pub(super) was_failing: bool,
    pub(super) deadline_was: Option<Timestamp>,
    pub(super) was_told: Option<Told>,
}

impl Held {
    pub(super) fn new(claim: Claim, store: Store) -> Self {
        let deadline_was = store.record().and_then(|record| record.next_deadline);
        let was_told = store.record().and_then(|record| record.told.clone());
        Self { was_failing: is_failing(&store), deadline_was, was_told, claim, store }
    }
}

pub(super) fn is_failing(store: &Store) -> bool {
    store.record().is_some_and(|record| record.failing_since.is_some())
}
