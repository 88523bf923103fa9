//! Noticing that the ledger's path no longer leads to the file that the daemon has open.
//!
//! It would go on writing where no command reads, and would never see a pause.

use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub(super) struct LedgerFile {
    path: PathBuf,
    /// No other file can take this inode while the ledger is open.
    inode: u64,
}

impl LedgerFile {
    pub(super) fn at(ledger: &Path) -> io::Result<Self> {
        Ok(Self { path: ledger.to_owned(), inode: ledger.metadata()?.ino() })
    }

    /// Any other trouble with the file is for the next pass to report.
    pub(super) fn check(&self) -> anyhow::Result<()> {
        let is_gone = match self.path.metadata() {
            Ok(file) => file.ino() != self.inode,
            Err(error) => error.kind() == ErrorKind::NotFound,
        };
        anyhow::ensure!(
            !is_gone,
            "the ledger {} was removed or replaced, so the daemon stops; start it again, unless its service does",
            self.path.display()
        );
        Ok(())
    }
}
