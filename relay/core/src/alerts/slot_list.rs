//! Naming any number of slots in bounded space.

use model::slot::Slot;
use model::text;
use model::text::Text;
use model::time::Timestamp;
use serde::{Deserialize, Serialize};

/// Up to this many are named one by one.
const MAX_NAMED: usize = 30;

/// One job's slots. Their ids sort as their instants do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SlotList {
    /// All of them, or the first and the last.
    ids: Vec<String>,
    /// Whether more lie between the ids.
    is_range: bool,
}

impl SlotList {
    pub(crate) fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub(crate) fn push(&mut self, slot: &Slot) {
        self.insert(slot.to_string());
    }

    /// Adds a slot that stands for an uncounted run of them.
    pub(crate) fn push_open_ended(&mut self, slot: &Slot) {
        self.is_range = true;
        self.push(slot);
    }

    pub(crate) fn extend(&mut self, ids: &[String]) {
        ids.iter().for_each(|id| self.insert(id.clone()));
    }

    fn insert(&mut self, id: String) {
        if let Err(place) = self.ids.binary_search(&id) {
            self.ids.insert(place, id);
        }
        self.is_range |= self.ids.len() > MAX_NAMED;
        if self.is_range && self.ids.len() > 2 {
            self.ids.drain(1..self.ids.len() - 1);
        }
    }

    pub(super) fn ids(&self) -> &[String] {
        &self.ids
    }

    pub(crate) fn range_start(&self) -> Option<&str> {
        self.ids.first().filter(|_| self.is_range).map(String::as_str)
    }

    /// The one slot, if there is just one.
    pub(super) fn only(&self) -> Option<&str> {
        self.ids.first().filter(|_| self.ids.len() == 1).map(String::as_str)
    }

    /// The instants of the first and the last.
    pub(super) fn span(&self) -> Option<(Timestamp, Timestamp)> {
        let at = |id: &String| Some(id.parse::<Slot>().ok()?.at);
        Some((at(self.ids.first()?)?, at(self.ids.last()?)?))
    }

    pub(super) fn describe(&self) -> Text {
        match (self.is_range, self.ids.as_slice()) {
            (true, [first, .., last]) => {
                text!("the slots from {first} to {last}", "{first} から {last} までのスロット")
            }
            (_, ids) => Text::verbatim(ids.join(", ")),
        }
    }
}
