//! Keeping a bad slot in sight: until a later one succeeds, or with `keep_open`, until it is itself
//! repaired or acknowledged.

use std::collections::HashMap;

use model::alert::Alert;
use model::time::Timestamp;

use crate::alerts::{self, SlotList};
use crate::decision::Decision;
use crate::slot::{Problem, SlotRow};

impl Decision<'_> {
    /// Opens and closes problems by what this decision did to the slots that were `before`.
    pub(crate) fn track_problems(&mut self, before: &HashMap<Timestamp, SlotRow>) {
        for row in &mut self.state.open {
            let was_bad = before.get(&row.slot.at).is_some_and(|old| old.status().is_trouble());
            if row.ended_well() {
                row.problem = None;
                self.state.last_good = self.state.last_good.max(Some(row.slot.at));
            } else if row.status().is_trouble() && !was_bad {
                row.problem = Some(Problem::Open);
            } else if !row.status().is_trouble() && !row.is_problem() {
                row.problem = None;
            }
        }
        if !self.job.keep_open {
            // The newest tells of the trouble, and those before it count towards `alert_after`.
            let newest_first = self.state.open.iter_mut().rev().filter(|row| row.is_problem());
            for (nth, row) in newest_first.enumerate() {
                if nth >= self.job.alert_after || Some(row.slot.at) < self.state.last_good {
                    row.problem = None;
                }
            }
        }
    }

    /// Like [`Self::raise`], once `alert_after` slots in a row are bad. That alert names them all.
    pub(crate) fn raise_from_nth(&mut self, alert: Alert, cause: &str) {
        if self.job.alert_after == 1 {
            return self.raise(alert, cause);
        }
        let rows = self.state.open.iter();
        let last_good = rows.clone().filter(|row| row.ended_well()).map(|row| row.slot.at).max();
        let last_good = last_good.max(self.state.last_good);
        let bad = rows.filter(|row| row.status().is_trouble() && Some(row.slot.at) > last_good);
        if bad.clone().count() >= self.job.alert_after {
            let mut slots = SlotList::default();
            bad.for_each(|row| slots.push(&row.slot));
            self.raise(alerts::with_repeats(alert, &slots), cause);
        }
    }
}
