//! Closing a problem with no repair.

use relay_core::{Problem, SlotRow};
use shared::cli::Stop;
use shared::slot::Slot;
use shared::text::sanitize;

use super::{Control, slots};
use crate::engine::status::{last_ended, slots_in_trouble};
use crate::ledger::Ledger;

impl Control<'_> {
    /// Acknowledges the job's problems that `named` gives by id, instant or date, or else all of them.
    pub(crate) fn ack(
        &self,
        named: Option<&str>,
        reason: Option<&str>,
    ) -> anyhow::Result<Vec<Slot>> {
        let (job, now) = (self.job, self.clock.now());
        let when = named.map(|named| slots::parse_when(named, job)).transpose();
        let when = when.map_err(Stop::bad_input)?;
        let is_named = |row: &&SlotRow| {
            when.is_none_or(|when| {
                (when.start(job.zone())..=when.end(job.zone())).contains(&row.slot.at)
            })
        };
        let ledger = Ledger::open(&self.config.ledger)?;
        ledger.write(|| {
            let (state, last) = (ledger.job_state(&job.name)?, last_ended(&ledger, &job.name)?);
            let rows: Vec<&SlotRow> =
                slots_in_trouble(Some(&state), last.as_ref()).filter(is_named).collect();
            if let Some(named) = named.filter(|_| rows.is_empty()).map(sanitize) {
                let name = &job.name;
                Err(Stop::bad_input(format!(
                    "{name} has no open problem for {named}; see `relay status {name}`"
                )))?;
            }
            for row in &rows {
                let mut row = (*row).clone();
                row.problem = Some(Problem::Acknowledged);
                ledger.put_slot(&row)?;
                let why =
                    reason.map(|reason| format!(": {}", sanitize(reason))).unwrap_or_default();
                self.log(&ledger, "ack", format!("{}{why}", row.slot), now)?;
            }
            Ok(rows.into_iter().map(|row| row.slot.clone()).collect())
        })
    }
}
