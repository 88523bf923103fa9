//! Noticing that the ledger's paths no longer lead to the files that the daemon has open.
//!
//! It would go on writing where no command reads, and would never see a pause.

use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// SQLite's log and its index, which stay for as long as the ledger is open.
const LOG_SUFFIXES: [&str; 2] = ["-wal", "-shm"];

/// Each with its inode, which no other file can take while the ledger is open.
pub(super) struct LedgerFile(Vec<(PathBuf, u64)>);

impl LedgerFile {
    pub(super) fn at(ledger: &Path) -> io::Result<Self> {
        // SQLite keeps its log beside the file that a link leads to.
        let real = ledger.canonicalize()?;
        let with_suffix = |suffix| {
            let mut path = real.clone().into_os_string();
            path.push(suffix);
            PathBuf::from(path)
        };
        let paths = std::iter::once(ledger.to_owned()).chain(LOG_SUFFIXES.map(with_suffix));
        let files = paths.map(|path| path.metadata().map(|file| (path, file.ino())));
        files.collect::<io::Result<_>>().map(Self)
    }

    /// Any other trouble with the files is for the next pass to report.
    pub(super) fn check(&self) -> anyhow::Result<()> {
        for (index, (path, inode)) in self.0.iter().enumerate() {
            let is_gone = match path.metadata() {
                // Only the log is ever empty by itself.
                Ok(file) => file.ino() != *inode || (index == 0 && file.len() == 0),
                Err(error) => error.kind() == ErrorKind::NotFound,
            };
            anyhow::ensure!(
                !is_gone,
                "the ledger's file {} was removed or replaced, so the daemon stops; start it again, unless its service does",
                path.display()
            );
        }
        Ok(())
    }
}
