//! Reading and writing the repository's files, from its root.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Context;
use shared::cli::Stop;
use shared::config::{read_text, replace_file};

use super::install::regex;
use super::plan::Files;
use super::workflow::FOLDER;

/// As much as a configuration may have, and far more than GitHub takes of a workflow.
const MAX_BYTES: u64 = 4 * 1024 * 1024;

/// The workflows' scripts name the file, so it must mean the same to YAML and to a shell.
pub(super) fn plain_path(path: &Path) -> Result<&str, Stop> {
    let root = std::env::current_dir().unwrap_or_default();
    let path = path.strip_prefix(root).or_else(|_| path.strip_prefix(".")).unwrap_or(path);
    path.to_str().filter(|path| regex(r"^[\w./-]+$").is_match(path)).ok_or_else(|| {
        Stop::bad_input(
            "--config: workflows name it, so use only letters, digits, `.`, `_`, `-` and `/`",
        )
    })
}

/// Workflows that are written from any other folder would land where GitHub never looks.
pub(super) fn check_at_root() -> Result<(), Stop> {
    let here = std::env::current_dir().unwrap_or_default();
    let root = here.ancestors().find(|folder| folder.join(".git").exists());
    match root.filter(|root| *root != here && !exists(FOLDER) && root.join(FOLDER).exists()) {
        Some(root) => Err(Stop::bad_input(format!(
            "this is not the repository's root, where the workflows are; run it from {}",
            root.display()
        ))),
        None => Ok(()),
    }
}

pub(super) fn exists(path: &str) -> bool {
    fs::symlink_metadata(path).is_ok()
}

/// With line feeds, however it was saved.
pub(super) fn read(path: &str) -> Result<String, Stop> {
    Ok(read_text(path.as_ref(), MAX_BYTES).map_err(Stop::bad_input)?.replace("\r\n", "\n"))
}

/// A file that cannot be read counts as empty, and so as somebody else's.
pub(super) fn workflows() -> anyhow::Result<Files> {
    if !exists(FOLDER) {
        return Ok(Files::new());
    }
    let entries = fs::read_dir(FOLDER).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.with_context(|| format!("cannot read {FOLDER}"))?;
    let names = entries.iter().map(|entry| entry.file_name().display().to_string());
    let names = names.filter(|name| name.ends_with(".yml") || name.ends_with(".yaml"));
    Ok(names
        .map(|name| (name.clone(), read(&format!("{FOLDER}/{name}")).unwrap_or_default()))
        .collect())
}

/// A file that is there keeps its mode and its kind of line ending.
pub(super) fn write(path: &str, text: &str) -> anyhow::Result<()> {
    let has_crlf = fs::read(path).is_ok_and(|old| old.windows(2).any(|pair| pair == b"\r\n"));
    let text = if has_crlf { &text.replace('\n', "\r\n") } else { text };
    let mode = fs::metadata(path).map_or(0o644, |old| old.permissions().mode());
    let target = fs::canonicalize(path).unwrap_or_else(|_| Path::new(".").join(path));
    replace_file(&target, text.as_bytes(), mode).with_context(|| format!("cannot write {path}"))
}

pub(super) fn remove(path: &str) -> anyhow::Result<()> {
    fs::remove_file(path).with_context(|| format!("cannot remove {path}"))
}
