//! Noticing a ledger that has lost what was written to it: deleted, emptied, stripped of its log
//! files, or restored from a backup.
//!
//! The ledger counts its commits, and the count is copied to the folder beside it after each. So
//! the copy can be behind, but is ahead only if commits were lost. The pauses and skips are copied
//! too, since nothing else could bring them back in time.

use std::collections::{BTreeMap, HashMap};

use relay_core::{JobState, Pause};
use rusqlite::{OptionalExtension, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use shared::skips::Skips;

use super::{Ledger, Loss, RelayState, from_json};

const COMMITS: &str = "commits";
const PAUSES: &str = "pauses";
const SKIPS: &str = "skips";

type Pauses = BTreeMap<String, Vec<Pause>>;

impl Ledger {
    /// The latest loss, whether or not a writer has met it yet.
    pub(crate) fn loss(&self) -> Result<Option<Loss>> {
        Ok(self.new_loss()?.or(self.relay_state()?.loss))
    }

    fn new_loss(&self) -> Result<Option<Loss>> {
        // Read against the order in which they are written, so that a writer at work causes no false alarm.
        let last_pass = self.files.last_pass();
        let is_lost = match self.files.read_json::<i64>(COMMITS) {
            Some(copied) => self.commits()? < copied,
            // The first release kept no count.
            None => last_pass.is_some() && self.is_blank()?,
        };
        Ok(is_lost.then(|| Loss {
            last_active: last_pass.max(self.files.last_by_hand()),
            has_pauses: self.files.read_json::<Pauses>(PAUSES).is_some(),
            told_at: None,
        }))
    }

    /// Gives `states` the pauses and skips of the copy, and names the jobs that this changes.
    pub(crate) fn restore_pauses(&self, states: &mut HashMap<String, JobState>) -> Vec<String> {
        let Some(mut copy) = self.files.read_json::<Pauses>(PAUSES) else { return Vec::new() };
        for (name, _) in states.iter().filter(|(_, state)| !state.pauses.is_empty()) {
            copy.entry(name.clone()).or_default();
        }
        let restore = |(name, pauses): (String, _)| {
            states.entry(name.clone()).or_default().pauses = pauses;
            name
        };
        let mut names: Vec<String> = copy.into_iter().map(restore).collect();
        let skips = self.files.read_json::<BTreeMap<String, Skips>>(SKIPS);
        for (name, skips) in skips.unwrap_or_default() {
            states.entry(name.clone()).or_default().skips = skips;
            names.push(name);
        }
        names
    }

    /// Begins each transaction, so that not even a command's change can cover up a loss.
    pub(super) fn check_for_loss(&self) -> Result<()> {
        let copied = self.files.read_json::<i64>(COMMITS);
        if let loss @ Some(_) = self.new_loss()? {
            let mut states = self.job_states()?;
            for name in self.restore_pauses(&mut states) {
                self.put_job_state(&name, &states[&name])?;
            }
            self.put_relay_state(&RelayState { loss, ..self.relay_state()? })?;
            self.put_commits(copied.unwrap_or_default())?;
            self.has_new_pauses.set(true);
        } else if copied.is_none() {
            self.copy_pauses()?;
            self.copy_count(self.commits()?);
        }
        Ok(())
    }

    /// Ends each transaction that changed something. Copy the count once it is committed.
    pub(super) fn count_commit(&self) -> Result<i64> {
        if self.has_new_pauses.take() {
            self.copy_pauses()?;
        }
        let count = self.commits()? + 1;
        self.put_commits(count).map(|()| count)
    }

    /// Has the copy of the skips renewed as this transaction ends.
    pub(crate) fn note_new_skips(&self) {
        self.has_new_pauses.set(true);
    }

    pub(super) fn copy_count(&self, count: i64) {
        self.files.write_json(COMMITS, &count);
    }

    fn copy_pauses(&self) -> Result<()> {
        self.copy_field::<Vec<Pause>>(PAUSES)?;
        self.copy_field::<Skips>(SKIPS)
    }

    /// Copies one field of the jobs' states to the side file of that name.
    fn copy_field<T: Serialize + DeserializeOwned>(&self, field: &str) -> Result<()> {
        let mut query = self
            .db
            .prepare_cached("SELECT name, state -> ?1 FROM jobs WHERE state -> ?1 != '[]'")?;
        let values = query.query_map([field], |row| Ok((row.get(0)?, from_json(row, 1)?)))?;
        self.files.write_json(field, &values.collect::<Result<BTreeMap<String, T>>>()?);
        Ok(())
    }

    fn commits(&self) -> Result<i64> {
        if !self.db.table_exists(None, "commits")? {
            return Ok(0);
        }
        let mut query = self.db.prepare_cached("SELECT count FROM commits")?;
        Ok(query.query_row([], |row| row.get(0)).optional()?.unwrap_or_default())
    }

    fn put_commits(&self, count: i64) -> Result<()> {
        self.db.prepare_cached("REPLACE INTO commits VALUES (1, ?)")?.execute([count]).map(drop)
    }

    fn is_blank(&self) -> Result<bool> {
        let sql = "SELECT NOT EXISTS (SELECT 1 FROM jobs) AND NOT EXISTS (SELECT 1 FROM relay)";
        self.db.query_row(sql, [], |row| row.get(0))
    }
}
