//! The inbox's SQLite file.

mod intake;
mod read;
#[cfg(test)]
mod tests;
mod tokens;
mod twins;

use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use chrono::TimeDelta;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};
use shared::cli::Stop;

pub(super) use self::read::Entry;
pub(crate) use self::read::{Cursor, KeyStatus, List};

pub(crate) use self::tokens::{Holder, Scope, TokenInfo};
use super::Config;

/// "RINB", in the file's header.
const APPLICATION_ID: i32 = 0x5249_4e42;
/// The file's `user_version` is how many of these it has had. Only ever append.
const MIGRATIONS: &[&str] = &[include_str!("0001.sql")];
/// Several times what the largest request takes another writer.
const LOCK_WAIT: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(crate) struct Store {
    db: Connection,
    explain_for: TimeDelta,
}

impl Store {
    /// Opens the inbox, and starts one if there is none.
    pub(crate) fn open(config: &Config) -> anyhow::Result<Self> {
        let path = &config.settings.path;
        let open = || {
            create_private(path)?;
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            // An absolute path cannot be taken for `:memory:` or a `file:` URI.
            Self::prepare(Connection::open_with_flags(std::path::absolute(path)?, flags)?, config)
        };
        open().with_context(|| format!("cannot open the inbox {}", path.display()))
    }

    /// For commands that add nothing: an absent inbox reads as empty, and stays absent.
    pub(crate) fn open_if_there(config: &Config) -> anyhow::Result<Self> {
        match config.settings.path.try_exists() {
            Ok(false) => Self::in_memory(config),
            _ => Self::open(config),
        }
    }

    pub(super) fn in_memory(config: &Config) -> anyhow::Result<Self> {
        Self::prepare(Connection::open_in_memory()?, config)
    }

    fn prepare(mut db: Connection, config: &Config) -> anyhow::Result<Self> {
        db.busy_timeout(LOCK_WAIT)?;
        let is_current = version(&db)? == MIGRATIONS.len();
        use_write_ahead_log(&db)?;
        // An answer says that the rows are safe, so a commit waits for the disk.
        db.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON",
        )?;
        if !is_current {
            migrate(&mut db)?;
        }
        Ok(Self { db, explain_for: config.settings.explain_for.0 })
    }
}

/// SQLite would make the file readable by everyone.
fn create_private(path: &Path) -> Result<(), Stop> {
    match std::fs::File::options().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => {
            Err(Stop::bad_input(format!(
                "{error}; `path` under [inbox] must be in a folder that exists and is writable"
            )))
        }
        _ => Ok(()),
    }
}

/// How many migrations the file has had. It only reads, so a file that is refused is untouched.
fn version(db: &Connection) -> anyhow::Result<usize> {
    let header = db.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| <(i32, u32, u32)>::try_from(row),
    );
    let known = MIGRATIONS.len();
    let refusal = match header {
        Ok((0, 0, 0)) => return Ok(0),
        Ok((APPLICATION_ID, version, _)) if version as usize <= known => {
            return Ok(version as usize);
        }
        Ok((APPLICATION_ID, version, _)) => format!(
            "it is in format {version}, from a newer relay, and this one reads up to {known}; upgrade relay"
        ),
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => {
            return Err(error.into());
        }
        _ => "it is not an inbox; set `path` under [inbox] to a file of its own".to_owned(),
    };
    Err(Stop::bad_input(refusal).into())
}

/// With the log, a long export does not keep collectors waiting.
fn use_write_ahead_log(db: &Connection) -> rusqlite::Result<()> {
    let started = Instant::now();
    loop {
        match db.pragma_update(None, "journal_mode", "WAL") {
            // SQLite does not wait here when two processes start the same file at once.
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && started.elapsed() < LOCK_WAIT =>
            {
                std::thread::sleep(Duration::from_millis(10));
            }
            outcome => return outcome,
        }
    }
}

fn migrate(db: &mut Connection) -> anyhow::Result<()> {
    let tx = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Asked again under the lock: another process may have been first.
    for migration in &MIGRATIONS[version(&tx)?..] {
        tx.execute_batch(migration)?;
    }
    tx.pragma_update(None, "application_id", APPLICATION_ID)?;
    tx.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
    Ok(tx.commit()?)
}
