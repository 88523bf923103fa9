//! Alerts that wait for a channel. One is written with the change that it tells of, and removed
//! only after delivery: a crash in between repeats it rather than losing it.

use rusqlite::{Result, params};
use serde::{Deserialize, Serialize};
use shared::alert::Alert;
use shared::time::Timestamp;

use super::{Ledger, from_json, to_json};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct QueuedAlert {
    pub(crate) alert: Alert,
    pub(crate) written_at: Timestamp,
    /// Why the last try failed.
    pub(crate) error: Option<String>,
    /// The channel asked to be left alone until then.
    pub(crate) not_before: Option<Timestamp>,
}

impl QueuedAlert {
    pub(crate) fn new(alert: Alert, now: Timestamp) -> Self {
        Self { alert, written_at: now, error: None, not_before: None }
    }
}

impl Ledger {
    pub(crate) fn enqueue(&self, channel: &str, entry: &QueuedAlert) -> Result<()> {
        let mut insert =
            self.db.prepare_cached("INSERT INTO outbox (channel, letter) VALUES (?, ?)")?;
        insert.execute([channel, &to_json(entry)?]).map(drop)
    }

    /// The channels that have entries waiting, and how many.
    pub(crate) fn backlog(&self) -> Result<Vec<(String, u32)>> {
        let mut query =
            self.db.prepare_cached("SELECT channel, count(*) FROM outbox GROUP BY channel")?;
        query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    }

    /// Oldest first, with their ids.
    pub(crate) fn queued(&self, channel: &str) -> Result<Vec<(i64, QueuedAlert)>> {
        let mut query = self
            .db
            .prepare_cached("SELECT id, letter FROM outbox WHERE channel = ? ORDER BY id")?;
        query.query_map([channel], |row| Ok((row.get(0)?, from_json(row, 1)?)))?.collect()
    }

    pub(crate) fn update_queued(&self, id: i64, entry: &QueuedAlert) -> Result<()> {
        self.db
            .prepare_cached("UPDATE outbox SET letter = ? WHERE id = ?")?
            .execute(params![to_json(entry)?, id])
            .map(drop)
    }

    pub(crate) fn remove_queued(&self, id: i64) -> Result<()> {
        self.db.prepare_cached("DELETE FROM outbox WHERE id = ?")?.execute([id]).map(drop)
    }
}
