//! What survives a relay's crash. As in the real ledger, a row is kept only if a step lists it.

use std::collections::BTreeMap;
use std::rc::Rc;

use relay_core::{JobState, Pace, Problem, SlotRow};
use shared::time::Timestamp;

#[derive(Clone, Default)]
pub(crate) struct Ledger {
    /// Without its open rows.
    pub(crate) state: JobState,
    pub(crate) pace: Pace,
    pub(crate) last_pass: Option<Timestamp>,
    pub(crate) rows: BTreeMap<Timestamp, Rc<SlotRow>>,
    /// Those of `rows` that are open.
    open: BTreeMap<Timestamp, Rc<SlotRow>>,
    /// For the checks: the newest slot that has ever ended well.
    pub(crate) last_good: Option<Timestamp>,
    /// For the checks: the newest problem that a person has ever closed, by `ack` or by `skip`.
    pub(crate) last_closed: Option<Timestamp>,
    /// For the checks: when it last took in the newest record, by the true clock.
    pub(crate) read_at: Option<Timestamp>,
}

impl Ledger {
    pub(crate) fn put(&mut self, row: SlotRow) {
        let (at, row) = (row.slot.at, Rc::new(row));
        self.last_good = self.last_good.max(row.ended_well().then_some(at));
        let was_problem = self.open.get(&at).is_some_and(|old| old.is_problem());
        if was_problem && (row.is_skipped_by_person() || row.problem == Some(Problem::Acknowledged))
        {
            self.last_closed = self.last_closed.max(Some(at));
        }
        if row.is_open() {
            self.open.insert(at, row.clone());
        } else {
            self.open.remove(&at);
        }
        self.rows.insert(at, row);
    }

    /// Oldest first.
    pub(crate) fn open(&self) -> impl DoubleEndedIterator<Item = &SlotRow> + Clone {
        self.open.values().map(Rc::as_ref)
    }

    pub(crate) fn since(&self, from: Timestamp) -> impl DoubleEndedIterator<Item = &SlotRow> {
        self.rows.range(from..).map(|(_, row)| row.as_ref())
    }
}
