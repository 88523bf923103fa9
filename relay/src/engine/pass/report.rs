//! What a pass did.

use std::collections::{BTreeMap, HashMap};

use relay_core::{SlotRow, Step};
use shared::alert::Alert;
use shared::cli::Exit;
use shared::slot::Slot;

use crate::config::Job;

#[derive(Debug, Default)]
pub(crate) struct Report {
    /// The slots that changed, as they stand now.
    pub(crate) slots: BTreeMap<Slot, SlotRow>,
    pub(crate) alerts: Vec<Alert>,
    /// How each job's sending ended: a retry that gets through undoes the failure before it.
    pub(super) exits: HashMap<String, Exit>,
    /// What is wrong with the relay as a whole.
    pub(super) condition: Exit,
}

impl Report {
    pub(crate) fn exit(&self) -> Exit {
        self.exits.values().copied().fold(self.condition, Exit::max)
    }

    /// Takes in what a second pass did.
    pub(super) fn append(&mut self, later: Self) {
        self.slots.extend(later.slots);
        self.alerts.extend(later.alerts);
        self.exits.extend(later.exits);
        self.condition = self.condition.max(later.condition);
    }

    pub(super) fn add(&mut self, job: &Job, step: &mut Step) {
        self.slots.extend(step.rows.drain(..).map(|row| (row.slot.clone(), row)));
        self.alerts.append(&mut step.alerts);
        self.exits.extend(step.exit.map(|exit| (job.name.clone(), exit)));
    }
}
