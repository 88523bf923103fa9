//! Writing a file only if it differs, and saying what was done.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use shared::config::replace_file;

pub(super) const PRIVATE: u32 = 0o600;
pub(super) const PUBLIC: u32 = 0o644;

pub(super) fn read(path: &Path) -> anyhow::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

pub(super) fn mode(path: &Path) -> Option<u32> {
    Some(path.metadata().ok()?.permissions().mode() & 0o777)
}

/// The files of a folder whose names end so, in order. A folder that cannot be read has none.
pub(super) fn list(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> = entries.filter(|it| it.to_string_lossy().ends_with(ending)).collect();
    paths.sort();
    paths
}

pub(super) fn put(path: &Path, text: &str, wanted: u32) -> anyhow::Result<Option<String>> {
    if read(path)?.as_deref() == Some(text) && mode(path) == Some(wanted) {
        return Ok(None);
    }
    replace_file(path, text.as_bytes(), wanted)
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Some(format!("wrote {}", path.display())))
}

pub(super) fn remove(path: &Path) -> anyhow::Result<Option<String>> {
    match fs::remove_file(path) {
        Ok(()) => Ok(Some(format!("removed {}", path.display()))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot remove {}", path.display())),
    }
}
