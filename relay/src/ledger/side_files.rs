//! The folder beside the ledger: locks, the time and failure of the last pass, copies of downloaded
//! calendars, an App's encrypted tokens, and what shows a lost ledger. The relay runs on if the
//! folder is cleared.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use chrono::SecondsFormat;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shared::time::{Timestamp, parse_instant};

#[derive(Clone, Debug)]
pub(crate) struct SideFiles(PathBuf);

/// Held until it is dropped, or its process dies.
#[derive(Debug)]
pub(crate) struct Lock {
    _file: File,
}

/// Why passes fail, which the ledger may be in no state to hold.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PassFailure {
    /// When the first of them in a row failed.
    pub(crate) since: Timestamp,
    pub(crate) error: String,
}

impl SideFiles {
    pub(crate) fn of(ledger: &Path) -> Self {
        Self(ledger.with_added_extension("d"))
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.0
    }

    pub(crate) fn calendars(&self) -> PathBuf {
        self.0.join("calendars")
    }

    pub(super) fn create(&self) -> io::Result<()> {
        fs::create_dir_all(&self.0)
    }

    /// When the last pass began. It is kept out of the ledger so that an idle pass syncs nothing.
    pub(crate) fn last_pass(&self) -> Option<Timestamp> {
        parse_instant(&fs::read_to_string(self.0.join("last-pass")).ok()?).ok()
    }

    pub(crate) fn put_last_pass(&self, now: Timestamp) -> io::Result<()> {
        // Always the same length, and written in place, so that a reader never finds it empty.
        self.open("last-pass")?
            .write_all_at(now.to_rfc3339_opts(SecondsFormat::Millis, true).as_bytes(), 0)
    }

    /// When a person last had a slot sent.
    pub(super) fn last_by_hand(&self) -> Option<Timestamp> {
        self.read_json("last-by-hand")
    }

    pub(crate) fn put_last_by_hand(&self, now: Timestamp) {
        self.write_json("last-by-hand", &now);
    }

    /// `None` if the last pass got through.
    pub(crate) fn failure(&self) -> Option<PassFailure> {
        self.read_json("failure")
    }

    pub(crate) fn put_failure(&self, error: &str, now: Timestamp) {
        let since = self.failure().map_or(now, |earlier| earlier.since.min(now));
        self.write_json("failure", &PassFailure { since, error: error.to_owned() });
    }

    pub(crate) fn clear_failure(&self) {
        // Most often there is none.
        let _ = fs::remove_file(self.0.join("failure"));
    }

    pub(super) fn read_json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.0.join(name)).ok()?).ok()
    }

    /// Replaces a file whole. None of these is worth a slot, so a failure is only logged.
    pub(super) fn write_json(&self, name: &str, value: &impl Serialize) {
        let (path, draft) =
            (self.0.join(name), self.0.join(format!("{name}.{}", std::process::id())));
        let write = || {
            fs::write(&draft, serde_json::to_vec(value)?)?;
            fs::rename(&draft, &path)
        };
        if let Err(error) = write() {
            let _ = fs::remove_file(&draft);
            tracing::warn!("cannot write {}: {error}", path.display());
        }
    }

    /// Shows other passes that this one has requests under way. Take it inside the transaction
    /// that records them.
    pub(crate) fn lock_for_sending(&self) -> io::Result<Lock> {
        let file = self.open("sending.lock")?;
        file.lock_shared().map(|()| Lock { _file: file })
    }

    /// Whether no living pass has a request under way. Ask inside a transaction.
    pub(crate) fn nobody_is_sending(&self) -> io::Result<bool> {
        Ok(self.try_lock("sending.lock")?.is_some())
    }

    /// The right to deliver to one channel, unless another pass has it.
    pub(crate) fn try_lock_channel(&self, channel: &str) -> io::Result<Option<Lock>> {
        self.try_lock(&format!("channel-{channel}.lock"))
    }

    /// The right to backfill one job, unless another command has it.
    pub(crate) fn try_lock_backfill(&self, job: &str) -> io::Result<Option<Lock>> {
        self.try_lock(&format!("backfill-{job}.lock"))
    }

    /// The right to refresh the sources, unless another pass or command has it.
    pub(crate) fn try_lock_refresh(&self) -> io::Result<Option<Lock>> {
        self.try_lock("refresh.lock")
    }

    fn try_lock(&self, name: &str) -> io::Result<Option<Lock>> {
        let file = self.open(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn open(&self, name: &str) -> io::Result<File> {
        let path = self.0.join(name);
        // A lock needs no write access, so one that root's command left behind still serves.
        let existing = File::open(&path).ok().filter(|_| name.ends_with(".lock"));
        existing
            .map_or_else(
                || File::options().write(true).create(true).truncate(false).open(&path),
                Ok,
            )
            .map_err(|error| {
                io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
            })
    }
}
