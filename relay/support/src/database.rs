//! What the ledger and the inbox have in common: a durable SQLite file with a versioned format.

use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};
use shared::cli::{Exit, Stop};

/// One kind of file.
pub struct Format {
    /// In the file's header, to tell it from any other SQLite file.
    pub application_id: i32,
    /// Entry N takes a file from version N to N + 1. A released entry never changes.
    pub migrations: &'static [&'static str],
    /// How long to wait for another writer.
    pub patience: Duration,
    /// The cause and the fix, for a file of another kind.
    pub foreign: &'static str,
    /// How a command ends when the file is refused.
    pub refusal: Exit,
}

impl Format {
    pub fn latest(&self) -> usize {
        self.migrations.len()
    }

    /// The file's version, 0 while it is empty. It only reads, so a file that is refused is untouched.
    pub fn version(&self, db: &Connection) -> anyhow::Result<usize> {
        db.busy_timeout(self.patience)?;
        let header = db.query_row(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
             FROM pragma_application_id, pragma_user_version",
            [],
            |row| <(i32, u32, u32)>::try_from(row),
        );
        let latest = self.latest();
        let message = match header {
            Ok((0, 0, 0)) => return Ok(0),
            Ok((id, version, _)) if id == self.application_id && version as usize <= latest => {
                return Ok(version as usize);
            }
            Ok((id, version, _)) if id == self.application_id => format!(
                "it is in format {version}, from a newer relay, and this one reads up to {latest}; upgrade relay"
            ),
            Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => {
                return Err(error.into());
            }
            _ => self.foreign.to_owned(),
        };
        Err(Stop { exit: self.refusal, message }.into())
    }

    /// Brings the file up to date, and makes each commit wait for the disk.
    pub fn prepare_to_write(&self, db: &Connection) -> anyhow::Result<()> {
        let is_current = self.version(db)? == self.latest();
        self.use_write_ahead_log(db)?;
        // macOS's plain fsync stops at the drive's cache.
        db.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        if is_current { Ok(()) } else { self.migrate(db) }
    }

    /// With the log, a reader, such as the status page or an export, never holds up a writer.
    fn use_write_ahead_log(&self, db: &Connection) -> rusqlite::Result<()> {
        let started = Instant::now();
        loop {
            match db.pragma_update(None, "journal_mode", "WAL") {
                // SQLite does not wait here when two processes start the same file at once.
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && started.elapsed() < self.patience =>
                {
                    std::thread::sleep(Duration::from_millis(10));
                }
                outcome => return outcome,
            }
        }
    }

    fn migrate(&self, db: &Connection) -> anyhow::Result<()> {
        let transaction = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
        // Asked again under the lock: another process may have been first.
        for migration in &self.migrations[self.version(db)?..] {
            db.execute_batch(migration)?;
        }
        db.pragma_update(None, "application_id", self.application_id)?;
        db.pragma_update(None, "user_version", self.latest() as i64)?;
        Ok(transaction.commit()?)
    }
}
