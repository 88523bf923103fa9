//! The inbox's SQLite file.

mod intake;
mod read;
#[cfg(test)]
mod tests;
mod tokens;
mod twins;

use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use chrono::TimeDelta;
use rusqlite::{Connection, OpenFlags};
use shared::cli::{Exit, Stop};

pub(super) use self::read::Entry;
pub use self::read::{Cursor, KeyStatus, List};

pub(crate) use self::tokens::Holder;
pub use self::tokens::{Scope, TokenInfo};
use super::Config;
use support::database::Format;

const FORMAT: Format = Format {
    application_id: i32::from_be_bytes(*b"RINB"),
    migrations: &[include_str!("0001.sql")],
    // Several times what the largest request takes another writer.
    patience: Duration::from_secs(60),
    foreign: "it is not an inbox; set `path` under [inbox] to a file of its own",
    refusal: Exit::BadInput,
};

#[derive(Debug)]
pub struct Store {
    db: Connection,
    explain_for: TimeDelta,
}

impl Store {
    /// Opens the inbox, and starts one if there is none.
    pub fn open(config: &Config) -> anyhow::Result<Self> {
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
    pub fn open_if_there(config: &Config) -> anyhow::Result<Self> {
        match config.settings.path.try_exists() {
            Ok(false) => Self::in_memory(config),
            _ => Self::open(config),
        }
    }

    pub(super) fn in_memory(config: &Config) -> anyhow::Result<Self> {
        Self::prepare(Connection::open_in_memory()?, config)
    }

    fn prepare(db: Connection, config: &Config) -> anyhow::Result<Self> {
        FORMAT.prepare_to_write(&db)?;
        db.pragma_update(None, "foreign_keys", true)?;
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
