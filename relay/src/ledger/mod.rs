//! The ledger: one SQLite file that says what was sent, and holds the alerts not yet delivered.
//!
//! Rows are JSON of the types in [`relay_core`], beside the columns that are searched. A commit
//! is on the disk before it returns.

mod history;
mod jobs;
mod loss;
mod outbox;
mod side_files;
mod sources;

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail};
pub(crate) use history::{SlotFilter, Steering};
pub(crate) use jobs::{Loss, RelayState};
pub(crate) use outbox::QueuedAlert;
use rusqlite::types::Type;
use rusqlite::{Connection, OpenFlags, Row, Transaction, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;
use shared::cli::Exit;
pub(crate) use side_files::{Lock, PassFailure, SideFiles};
pub(crate) use sources::Refreshed;
use support::database::Format;

const FORMAT: Format = Format {
    application_id: i32::from_be_bytes(*b"RLAY"),
    migrations: &[include_str!("0001.sql")],
    // Writers hold the ledger for milliseconds; one that takes this long is stuck.
    patience: Duration::from_secs(20),
    foreign: "it is not a ledger; point `ledger` at a file of its own",
    refusal: Exit::Failed,
};

/// No migration makes it, so that a release that knows nothing of it can still use the ledger.
const COMMITS_TABLE: &str = "CREATE TABLE IF NOT EXISTS commits (id INTEGER PRIMARY KEY CHECK (id = 1), count INTEGER NOT NULL) STRICT";

/// A pass works on the newest pages, so SQLite's default of 2 MB would only swell the daemon.
const CACHE_KIB: i64 = 512;

pub(crate) struct Ledger {
    db: Connection,
    pub(crate) files: SideFiles,
    /// Whether the copy of the pauses may be out of date.
    has_new_pauses: Cell<bool>,
}

impl Ledger {
    /// Opens the ledger for writing, and makes it if there is none.
    pub(crate) fn open(path: &Path) -> anyhow::Result<Self> {
        let open = || {
            let ledger = Self::connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
            FORMAT.prepare_to_write(&ledger.db)?;
            ledger.db.execute_batch(COMMITS_TABLE)?;
            ledger.db.pragma_update(None, "cache_size", -CACHE_KIB)?;
            ledger.files.create()?;
            anyhow::Ok(ledger)
        };
        open().with_context(|| {
            format!("cannot write the ledger {} (check its folder, owner and disk)", path.display())
        })
    }

    /// Opens the ledger without changing it. Where there is none yet, an empty one stands in.
    pub(crate) fn open_to_read(path: &Path) -> anyhow::Result<Self> {
        let open = || {
            if path.try_exists()? {
                let ledger = Self::connect(path, OpenFlags::empty())?;
                ledger.db.pragma_update(None, "query_only", true)?;
                match FORMAT.version(&ledger.db)? {
                    0 => {}
                    version if version == FORMAT.latest() => return Ok(ledger),
                    _ => bail!("it has an older format; the next `relay tick` upgrades it"),
                }
            }
            let db = Connection::open_in_memory()?;
            FORMAT.prepare_to_write(&db)?;
            anyhow::Ok(Self::new(db, path))
        };
        open().with_context(|| format!("cannot read the ledger {}", path.display()))
    }

    fn connect(path: &Path, flags: OpenFlags) -> rusqlite::Result<Self> {
        // Never read-only: such a connection cannot clear away SQLite's log files as it closes.
        let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        // The prefix keeps a name such as `:memory:` a file.
        let db = Connection::open_with_flags(Path::new(".").join(path), flags)?;
        Ok(Self::new(db, path))
    }

    fn new(db: Connection, path: &Path) -> Self {
        Self { db, files: SideFiles::of(path), has_new_pauses: Cell::new(false) }
    }

    /// Runs `change` as the only writer, and keeps all of what it wrote or none.
    pub(crate) fn write<T>(&self, change: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
        let write = || {
            let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
            let before = self.db.total_changes();
            self.check_for_loss()?;
            let value = change()?;
            let count =
                (self.db.total_changes() != before).then(|| self.count_commit()).transpose()?;
            transaction.commit()?;
            count.inspect(|count| self.copy_count(*count));
            anyhow::Ok(value)
        };
        write().map_err(|error| match error.is::<rusqlite::Error>() {
            true => error
                .context(format!("cannot write the ledger {}", self.db.path().unwrap_or_default())),
            false => error,
        })
    }
}

fn to_json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
    })
}
