//! What each source's last refresh found.

use relay_core::Findings;
use rusqlite::{OptionalExtension, Result, params};
use shared::time::Timestamp;

use super::{Ledger, from_json, to_json};

/// No migration makes it, so that a release that knows nothing of it can still use the ledger.
const TABLE: &str = "CREATE TABLE IF NOT EXISTS sources (
    key TEXT PRIMARY KEY, tried_at INTEGER NOT NULL, selection TEXT NOT NULL,
    revision INTEGER NOT NULL, findings TEXT NOT NULL
) STRICT";

/// When a source was last refreshed, with or without success, and what came of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Refreshed {
    pub(crate) at: Timestamp,
    /// What was asked for, and by which release.
    pub(crate) selection: String,
    /// It rises when the findings change.
    pub(crate) revision: i64,
}

impl Ledger {
    pub(crate) fn refreshed(&self, source: &str) -> Result<Option<Refreshed>> {
        self.of_source(
            "SELECT tried_at, selection, revision FROM sources WHERE key = ?",
            source,
            |row| {
                let at = Timestamp::from_timestamp(row.get(0)?, 0).unwrap_or_default();
                Ok(Refreshed { at, selection: row.get(1)?, revision: row.get(2)? })
            },
        )
    }

    /// With their revision. A ledger that was lost has revision 0, from the copy beside it: its
    /// jobs must be known to the pass that deals with the loss.
    pub(crate) fn findings(&self, source: &str) -> Result<(i64, Findings)> {
        let sql = "SELECT revision, findings FROM sources WHERE key = ?";
        let stored = self.of_source(sql, source, |row| Ok((row.get(0)?, from_json(row, 1)?)))?;
        Ok(stored.unwrap_or_else(|| (0, self.files.read_json(&copy(source)).unwrap_or_default())))
    }

    pub(crate) fn put_findings(
        &self,
        source: &str,
        selection: &str,
        findings: &Findings,
        now: Timestamp,
    ) -> Result<()> {
        self.db.execute_batch(TABLE)?;
        let sql = "INSERT INTO sources VALUES (?1, ?2, ?3, 1, ?4) ON CONFLICT DO UPDATE
            SET tried_at = ?2, selection = ?3, revision = revision + (findings != ?4), findings = ?4";
        self.db.execute(sql, params![source, now.timestamp(), selection, to_json(findings)?])?;
        self.files.write_json(&copy(source), findings);
        Ok(())
    }

    fn of_source<T>(
        &self,
        sql: &str,
        source: &str,
        read: impl FnOnce(&rusqlite::Row) -> Result<T>,
    ) -> Result<Option<T>> {
        if !self.db.table_exists(None, "sources")? {
            return Ok(None);
        }
        self.db.prepare_cached(sql)?.query_row([source], read).optional()
    }
}

fn copy(source: &str) -> String {
    format!("source-{source}")
}
