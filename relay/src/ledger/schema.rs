//! The ledger's format, and its versions.

use anyhow::{bail, ensure};
use rusqlite::{Connection, Transaction, TransactionBehavior};

/// "RLAY": tells a ledger from any other SQLite file.
const APPLICATION_ID: i32 = 0x524C_4159;

/// Entry N takes a ledger from version N to N + 1. A released entry never changes.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE relay (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL) STRICT;
    CREATE TABLE jobs (name TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT, WITHOUT ROWID;
    CREATE TABLE slots (
        job TEXT NOT NULL, at INTEGER NOT NULL, status TEXT NOT NULL, open INTEGER NOT NULL, row TEXT NOT NULL,
        PRIMARY KEY (job, at)
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX slots_open ON slots (job, at) WHERE open;
    CREATE INDEX slots_by_time ON slots (at);
    CREATE TABLE steering (id INTEGER PRIMARY KEY, at INTEGER NOT NULL, job TEXT NOT NULL, line TEXT NOT NULL) STRICT;
    CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT NOT NULL, letter TEXT NOT NULL) STRICT;
    CREATE TABLE polls (path TEXT PRIMARY KEY, etag TEXT NOT NULL, value TEXT NOT NULL, at INTEGER NOT NULL) STRICT;
"];

/// Refuses a file that is not a ledger, or is one of a newer release.
fn version(db: &Connection) -> anyhow::Result<usize> {
    let (id, version, tables): (i32, u32, u32) = db.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
    )?;
    ensure!(
        id == APPLICATION_ID || tables == 0,
        "it is some other database; point `ledger` at a file of its own"
    );
    let (version, known) = (version as usize, MIGRATIONS.len());
    ensure!(
        version <= known,
        "it has format version {version} and this release knows only {known}; upgrade relay"
    );
    Ok(version)
}

pub(super) fn is_current(db: &Connection) -> anyhow::Result<bool> {
    Ok(version(db)? == MIGRATIONS.len())
}

/// False for a file that is still empty.
pub(super) fn is_readable(db: &Connection) -> anyhow::Result<bool> {
    match version(db)? {
        0 => Ok(false),
        version if version == MIGRATIONS.len() => Ok(true),
        _ => bail!("it has an older format; the next `relay tick` upgrades it"),
    }
}

pub(super) fn upgrade(db: &Connection) -> anyhow::Result<()> {
    // With a write-ahead log, a reader such as the status page never holds up a dispatch.
    db.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
    for migration in &MIGRATIONS[version(db)?..] {
        db.execute_batch(migration)?;
    }
    db.pragma_update(None, "application_id", APPLICATION_ID)?;
    db.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}
