//! The index of stored rows that matching reads.
//!
//! It is in order of hour first, and only then of values. Digests are random, so without the hour
//! each row of a fetch would touch a page of its own in a large file; with it, a fetch touches the
//! few pages of the hours that it covers, however long the history.

use rusqlite::{Connection, OptionalExtension, params};

use crate::matching::{Place, Twin};
use crate::range::{Moment, Range};
use crate::values::Digest;

pub(super) const SEEK: &str = "
    SELECT hour, digest, row_id, after, until FROM twins
    WHERE key_id = ? AND (hour, digest, until, row_id) > (?, ?, ?, ?)
    ORDER BY hour, digest, until, row_id LIMIT 1";

/// The stored rows of one key that have equal values.
pub(super) struct Twins<'a> {
    pub(super) db: &'a Connection,
    pub(super) key_id: i64,
    pub(super) digest: Digest,
}

impl Twins<'_> {
    /// The first after `place`, looking no further than the hour of `horizon`.
    pub(super) fn next(&self, place: Place, horizon: Moment) -> rusqlite::Result<Option<Twin>> {
        let mut seek = self.db.prepare_cached(SEEK)?;
        let mut hour = place.0.hour();
        while hour <= horizon.hour() {
            let entry = seek
                .query_row(params![self.key_id, hour, self.digest, place.0, place.1], |row| {
                    <(i64, Digest, _, _, _)>::try_from(row)
                });
            let Some((found_in, digest, id, after, until)) = entry.optional()? else { break };
            if digest == self.digest {
                return Ok(Some(Twin { id, range: Range { after, until } }));
            }
            // Hours with no rows at all are jumped over.
            hour = if digest < self.digest { found_in } else { found_in + 1 };
        }
        Ok(None)
    }

    /// Adds a twin, or gives one its new start.
    pub(super) fn put(&self, Twin { id, range }: Twin) -> rusqlite::Result<()> {
        self.db
            .prepare_cached(
                "REPLACE INTO twins (key_id, hour, digest, until, row_id, after)
                 VALUES (?, ?, ?, ?, ?, ?)",
            )?
            .execute(params![
                self.key_id,
                range.until.hour(),
                self.digest,
                range.until,
                id,
                range.after
            ])?;
        Ok(())
    }
}
