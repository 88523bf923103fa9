//! A record in a folder. Its version is its text.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shared::cli::Stop;
use shared::record::Record;

use super::swap::{Snapshot, Swap};

pub(super) struct File {
    folder: PathBuf,
    path: PathBuf,
}

impl File {
    pub(super) fn new(folder: &Path, name: &str) -> Self {
        let folder = Path::new(".").join(folder);
        Self { path: folder.join(name), folder }
    }

    pub(super) fn read(&self) -> Result<Option<Snapshot>, Stop> {
        let Some(text) = self.text().map_err(|error| self.stop("read", error))? else {
            return Ok(None);
        };
        let record = Record::from_json(text.as_bytes()).map_err(|why| self.stop("read", why))?;
        Ok(Some(Snapshot { record, version: text }))
    }

    pub(super) fn swap(&self, old: Option<&str>, record: &Record) -> Result<Swap, Stop> {
        self.try_swap(old, record.to_json()).map_err(|error| self.stop("write", error))
    }

    fn try_swap(&self, old: Option<&str>, text: String) -> io::Result<Swap> {
        fs::create_dir_all(&self.folder)?;
        // The record is replaced by a rename, so the lock needs a file that stays.
        let lock = fs::File::create(self.path.with_extension("lock"))?;
        lock.lock()?;
        if self.text()?.as_deref() != old {
            return Ok(Swap::Lost { why: "another run wrote first".to_owned() });
        }
        let draft = self.path.with_extension("new");
        let mut file = fs::File::create(&draft)?;
        file.write_all(text.as_bytes())?;
        file.sync_data()?;
        fs::rename(draft, &self.path)?;
        // A claim that a power cut could undo would let its tasks run again.
        fs::File::open(&self.folder)?.sync_all()?;
        Ok(Swap::Took { version: text })
    }

    fn text(&self) -> io::Result<Option<String>> {
        match fs::read_to_string(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    fn stop(&self, verb: &str, why: impl std::fmt::Display) -> Stop {
        Stop::failed(format!("cannot {verb} {}: {why}", self.path.display()))
    }
}
