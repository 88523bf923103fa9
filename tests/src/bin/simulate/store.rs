//! The record on its branch: compare-and-swap, with stale reads and writes of unknown fate.

use std::collections::VecDeque;
use std::rc::Rc;

use chrono::TimeDelta;
use shared::record::Record;
use shared::schedule::Occurrences;

use crate::dice::Fault;
use crate::sabotage::Sabotage;
use crate::world::{Happening, World};

/// How many versions back a stale read can go.
const VERSIONS: usize = 4;

#[derive(Default)]
pub(crate) struct Store {
    /// Newest first.
    versions: VecDeque<Rc<Record>>,
}

pub(crate) struct Put {
    /// The version that was read, which stands for its `sha`.
    pub(crate) over: Option<Rc<Record>>,
    pub(crate) record: Rc<Record>,
    /// What its writer's slot stands for.
    pub(crate) occurrences: Option<Occurrences>,
}

impl Store {
    pub(crate) fn newest(&self) -> Option<&Record> {
        self.versions.front().map(Rc::as_ref)
    }

    pub(crate) fn put(&mut self, record: Rc<Record>) {
        self.versions.push_front(record);
        self.versions.truncate(VERSIONS);
    }
}

impl World {
    pub(crate) fn read_record(&mut self) -> Option<Rc<Record>> {
        let is_stale = self.strikes(Fault::ReadStale);
        let age = if is_stale { 1 + self.dice.below(VERSIONS as u32 - 1) } else { 0 };
        self.store.versions.get(age as usize).cloned()
    }

    /// Whether the writer hears that it worked.
    pub(crate) fn write_record(&mut self, put: Put) -> bool {
        if self.strikes(Fault::WriteRefused) {
            false
        } else if self.strikes(Fault::WriteLandsLate) {
            self.within(TimeDelta::minutes(2), Happening::LateWrite(put));
            false
        } else {
            self.swap(put) && !self.strikes(Fault::WriteFailsButLands)
        }
    }

    pub(crate) fn swap(&mut self, Put { over, record, occurrences }: Put) -> bool {
        let current = self.store.versions.front().cloned();
        let matches = over.as_ref().map(Rc::as_ptr) == current.as_ref().map(Rc::as_ptr);
        if !matches && self.sabotage != Some(Sabotage::NoCompareAndSwap) {
            return false;
        }
        self.note(format_args!("record: revision {}", record.revision));
        self.check_write(current.as_deref(), &record, occurrences);
        self.store.put(record);
        true
    }
}
