//! The state that decisions start from.

use std::collections::{BTreeMap, HashMap};

use relay_core::alerts::Outages;
use relay_core::{AlertThrottle, JobState, Pace, SlotRow};
use rusqlite::{OptionalExtension, Result, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shared::time::Timestamp;

use super::{Ledger, from_json, to_json};

/// What belongs to no single job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RelayState {
    #[serde(rename = "stories")]
    pub(crate) throttle: AlertThrottle,
    /// The first release reads `pace` as one list of turns.
    #[serde(rename = "paces")]
    pub(crate) pace: Pace,
    /// By channel.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) outages: BTreeMap<String, Outages>,
    /// When the daily maintenance last began.
    #[serde(rename = "chores_at")]
    pub(crate) maintained_at: Option<Timestamp>,
    /// What the last self-check found, so that only a new finding is alerted.
    pub(crate) findings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) loss: Option<Loss>,
    /// Whether the file had an alert channel when it was last whole.
    pub(crate) had_channel: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Loss {
    /// The last time at which anything may have been sent.
    pub(crate) last_active: Option<Timestamp>,
    /// Whether there was a copy of the pauses.
    pub(crate) has_pauses: bool,
    /// When a pass alerted it.
    pub(crate) told_at: Option<Timestamp>,
}

impl Loss {
    /// [`Self::last_active`], while no pass has dealt with the loss.
    pub(crate) fn untold_until(self) -> Option<Timestamp> {
        self.last_active.filter(|_| self.told_at.is_none())
    }
}

impl Ledger {
    pub(crate) fn relay_state(&self) -> Result<RelayState> {
        let mut query = self.db.prepare_cached("SELECT state FROM relay")?;
        Ok(query.query_row([], |row| from_json(row, 0)).optional()?.unwrap_or_default())
    }

    pub(crate) fn put_relay_state(&self, state: &RelayState) -> Result<()> {
        self.db
            .prepare_cached("REPLACE INTO relay VALUES (1, ?)")?
            .execute([to_json(state)?])
            .map(drop)
    }

    /// Every job's state, with its open slots.
    pub(crate) fn job_states(&self) -> Result<HashMap<String, JobState>> {
        let mut jobs = self.db.prepare_cached("SELECT name, state FROM jobs")?;
        let mut states: HashMap<String, JobState> = jobs
            .query_map([], |row| Ok((row.get(0)?, from_json(row, 1)?)))?
            .collect::<Result<_>>()?;
        let mut open = self.db.prepare_cached(
            "SELECT row FROM slots INDEXED BY slots_open WHERE open ORDER BY job, at",
        )?;
        for row in open.query_map([], |row| from_json::<SlotRow>(row, 0))? {
            let row = row?;
            states.entry(row.slot.job.clone()).or_default().open.push(row);
        }
        Ok(states)
    }

    /// Without its open slots.
    pub(crate) fn job_state_alone(&self, job: &str) -> Result<JobState> {
        let mut query = self.db.prepare_cached("SELECT state FROM jobs WHERE name = ?")?;
        Ok(query.query_row([job], |row| from_json(row, 0)).optional()?.unwrap_or_default())
    }

    pub(crate) fn job_state(&self, job: &str) -> Result<JobState> {
        let mut state = self.job_state_alone(job)?;
        let mut open = self.db.prepare_cached(
            "SELECT row FROM slots INDEXED BY slots_open WHERE open AND job = ? ORDER BY at",
        )?;
        state.open = open.query_map([job], |row| from_json(row, 0))?.collect::<Result<_>>()?;
        Ok(state)
    }

    /// Its open slots are not part of this: see [`Self::put_slot`].
    pub(crate) fn put_job_state(&self, job: &str, state: &JobState) -> Result<()> {
        self.has_new_pauses.update(|known| known || !state.pauses.is_empty());
        self.db
            .prepare_cached("REPLACE INTO jobs VALUES (?, ?)")?
            .execute([job, &to_json(state)?])
            .map(drop)
    }

    /// Gives the job `to` a row for each that those in `from` have. Of two, one that is done gives way.
    pub(crate) fn copy_slots(&self, from: &[impl Serialize], to: &str) -> Result<()> {
        let copy = "REPLACE INTO slots SELECT ?2, at, status, open, json_set(row, '$.slot',
            ?2 || substr(row ->> 'slot', instr(row ->> 'slot', '@'))) FROM slots
            WHERE job IN (SELECT value FROM json_each(?1))
            ORDER BY status NOT IN ('succeeded', 'skipped')";
        self.db.execute(copy, [&to_json(&from)?, to]).map(drop)
    }

    /// Moves slots and steering lines from each old name to its new one. Put the states afterwards.
    pub(crate) fn rename_jobs(&self, moves: &[(String, String)]) -> Result<()> {
        let rename = |from: &str, to: &str| {
            let steering =
                "UPDATE steering SET job = ?2, line = json_set(line, '$.job', ?2) WHERE job = ?1";
            self.copy_slots(&[from], to)?;
            self.db.execute("DELETE FROM slots WHERE job = ?", [from])?;
            self.db.execute(steering, [from, to])?;
            self.db.execute("DELETE FROM jobs WHERE name = ?", [from]).map(drop)
        };
        self.has_new_pauses.update(|known| known || !moves.is_empty());
        // By way of names that no job can have, since two may swap theirs.
        moves.iter().try_for_each(|(from, to)| rename(from, &format!("~{to}")))?;
        moves.iter().try_for_each(|(_, to)| rename(&format!("~{to}"), to))
    }

    pub(crate) fn put_slot(&self, row: &SlotRow) -> Result<()> {
        let values = params![
            row.slot.job,
            row.slot.at.timestamp(),
            row.stored_status().to_string(),
            row.is_open(),
            to_json(row)?
        ];
        self.db
            .prepare_cached("REPLACE INTO slots VALUES (?, ?, ?, ?, ?)")?
            .execute(values)
            .map(drop)
    }

    /// The ETag of the last answer to a poll, and what was read from it.
    pub(crate) fn last_poll<T: DeserializeOwned>(&self, path: &str) -> Result<Option<(String, T)>> {
        let mut query = self.db.prepare_cached("SELECT etag, value FROM polls WHERE path = ?")?;
        query.query_row([path], |row| Ok((row.get(0)?, from_json(row, 1)?))).optional()
    }

    pub(crate) fn put_poll(
        &self,
        path: &str,
        etag: &str,
        value: &impl Serialize,
        now: Timestamp,
    ) -> Result<()> {
        let values = params![path, etag, to_json(value)?, now.timestamp()];
        self.db.prepare_cached("REPLACE INTO polls VALUES (?, ?, ?, ?)")?.execute(values).map(drop)
    }
}
