//! Looking back: past slots, steering commands, and forgetting old ones.

use chrono::TimeDelta;
use relay_core::{SlotRow, Status};
use rusqlite::{OptionalExtension, Result, params};
use serde::{Deserialize, Serialize};
use shared::slot::Slot;
use shared::time::Timestamp;

use super::{Ledger, from_json, to_json};

/// Over a year, so that a yearly job's last slot is still there at its next.
const RETENTION: TimeDelta = TimeDelta::days(400);
const POLL_RETENTION: TimeDelta = TimeDelta::days(7);
/// Keeps one day's pruning short; a backlog goes over the following days.
const PRUNE_AT_ONCE: u32 = 200_000;

/// A row's status, of which the column has the stored form.
const STATUS: &str = "iif(status = 'held' AND row ->> 'blocked' IS NOT NULL, 'blocked', status)";

/// Which slots or steering lines to read. The default is all.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SlotFilter<'a> {
    pub(crate) job: Option<&'a str>,
    /// Inclusive.
    pub(crate) from: Option<Timestamp>,
    /// Exclusive.
    pub(crate) to: Option<Timestamp>,
    /// Empty for any.
    pub(crate) statuses: &'a [Status],
    pub(crate) limit: Option<u32>,
}

/// A command by which a person steered the relay.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Steering {
    pub(crate) at: Timestamp,
    pub(crate) job: String,
    /// `pause`, `resume`, `send` or `backfill`.
    pub(crate) command: String,
    pub(crate) note: String,
    /// The login name, where the environment gives one.
    pub(crate) user: Option<String>,
}

impl<'a> SlotFilter<'a> {
    pub(crate) fn job(name: &'a str) -> Self {
        Self { job: Some(name), ..Self::default() }
    }

    /// The job's condition is written two ways, so that each can use its own index.
    fn sql(&self, select: &str, also: &str, tie: &str) -> String {
        let job = if self.job.is_some() { "job = ?1" } else { "?1 IS NULL" };
        format!(
            "{select} WHERE {job} AND at >= ?2 AND at < ?3 {also} ORDER BY at DESC, {tie} DESC LIMIT ?4"
        )
    }

    fn values(&self) -> (Option<&str>, i64, i64, i64) {
        let seconds = |at: Option<Timestamp>, open: i64| at.map_or(open, |at| at.timestamp());
        (
            self.job,
            seconds(self.from, i64::MIN),
            seconds(self.to, i64::MAX),
            self.limit.map_or(-1, i64::from),
        )
    }
}

impl Ledger {
    pub(crate) fn slot(&self, slot: &Slot) -> Result<Option<SlotRow>> {
        let mut query = self.db.prepare_cached("SELECT row FROM slots WHERE job = ? AND at = ?")?;
        query.query_row(params![slot.job, slot.at.timestamp()], |row| from_json(row, 0)).optional()
    }

    /// Newest first.
    pub(crate) fn slots(&self, filter: &SlotFilter) -> Result<Vec<SlotRow>> {
        let names: Vec<String> =
            filter.statuses.iter().map(|status| format!("'{status}'")).collect();
        let statuses = if names.is_empty() {
            String::new()
        } else {
            format!("AND {STATUS} IN ({})", names.join(","))
        };
        let mut query =
            self.db.prepare_cached(&filter.sql("SELECT row FROM slots", &statuses, "job"))?;
        query.query_map(filter.values(), |row| from_json(row, 0))?.collect()
    }

    /// Newest first. The filter's statuses play no part.
    pub(crate) fn steering(&self, filter: &SlotFilter) -> Result<Vec<Steering>> {
        let mut query =
            self.db.prepare_cached(&filter.sql("SELECT line FROM steering", "", "id"))?;
        query.query_map(filter.values(), |row| from_json(row, 0))?.collect()
    }

    pub(crate) fn put_steering(&self, line: &Steering) -> Result<()> {
        let values = params![line.at.timestamp(), line.job, to_json(line)?];
        self.db.execute("INSERT INTO steering (at, job, line) VALUES (?, ?, ?)", values).map(drop)
    }

    pub(crate) fn forget_slot(&self, slot: &Slot) -> Result<()> {
        self.db
            .execute(
                "DELETE FROM slots WHERE job = ? AND at = ?",
                params![slot.job, slot.at.timestamp()],
            )
            .map(drop)
    }

    /// Drops what is past its retention. A job's mark stays, so no dropped slot is ever sent again.
    pub(crate) fn prune(&self, now: Timestamp) -> Result<()> {
        let before = (now - RETENTION).timestamp();
        self.db.execute(
            "DELETE FROM slots WHERE (job, at) IN (SELECT job, at FROM slots WHERE at < ? AND NOT open ORDER BY at LIMIT ?)",
            params![before, PRUNE_AT_ONCE],
        )?;
        self.db.execute("DELETE FROM steering WHERE at < ?", [before])?;
        self.db
            .execute("DELETE FROM polls WHERE at < ?", [(now - POLL_RETENTION).timestamp()])
            .map(drop)
    }
}
