//! The files of a checkout, as they will be once the changes worked out so far are written.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Context;
use shared::config::{read_bytes, replace_file};
use yaml_serde::Value;

use crate::github::workflow::Workflow;

/// GitHub refuses a workflow file of half this size.
const MAX_BYTES: u64 = 1024 * 1024;
const NEW_FILE_MODE: u32 = 0o644;

#[derive(Clone, Default)]
pub(super) struct Checkout {
    changed: BTreeMap<PathBuf, String>,
    /// Every workflow of a folder looks at all the others.
    parsed: Rc<RefCell<BTreeMap<PathBuf, Rc<Neighbour>>>>,
}

/// Another workflow of the folder.
pub(super) struct Neighbour {
    pub(super) path: PathBuf,
    pub(super) text: String,
    pub(super) tree: Value,
    pub(super) workflow: Workflow,
}

impl Checkout {
    /// The text with any byte order mark, which `read_text` would drop.
    pub(super) fn read(&self, path: &Path) -> Result<String, String> {
        if let Some(text) = self.changed.get(&absolute(path)) {
            return Ok(text.clone());
        }
        String::from_utf8(read_bytes(path, MAX_BYTES)?)
            .map_err(|_| format!("{} is not UTF-8 text; save it as UTF-8", path.display()))
    }

    pub(super) fn read_if_there(&self, path: &Path) -> Result<Option<String>, String> {
        let is_there = path.exists() || self.changed.contains_key(&absolute(path));
        is_there.then(|| self.read(path)).transpose()
    }

    /// `None` for a file that is not a workflow.
    pub(super) fn parse(&self, path: PathBuf) -> Option<Rc<Neighbour>> {
        let (text, mut parsed) = (self.read(&path).ok()?, self.parsed.borrow_mut());
        if let Some(known) = parsed.get(&path).filter(|known| known.text == text) {
            return Some(Rc::clone(known));
        }
        let tree = tree_of(&text)?;
        let fresh = Rc::new(Neighbour { workflow: Workflow::parse(&text).ok()?, path, text, tree });
        parsed.insert(fresh.path.clone(), Rc::clone(&fresh));
        Some(fresh)
    }

    pub(super) fn change(&mut self, path: &Path, text: String) {
        if self.read(path).as_ref() != Ok(&text) {
            self.changed.insert(absolute(path), text);
        }
    }

    /// What has changed since `before`, as a unified diff.
    pub(super) fn diff_from(&self, before: &Self) -> String {
        let here = absolute(Path::new("."));
        let diff = |(path, text): (&PathBuf, &String)| {
            let old = before.read(path).unwrap_or_default();
            let name = path.strip_prefix(&here).unwrap_or(path).display().to_string();
            let diff = similar::TextDiff::from_lines(&old, text);
            diff.unified_diff().header(&name, &name).to_string()
        };
        self.changed.iter().map(diff).collect()
    }

    /// `runner.toml` sorts before `workflows/`, so no workflow is left naming a batch that is not there.
    pub(super) fn write(&self) -> anyhow::Result<()> {
        self.changed.iter().try_for_each(|(path, text)| {
            // Through a link, and keeping the file's mode.
            let mode = path.metadata().map_or(NEW_FILE_MODE, |it| it.permissions().mode());
            let target = path.canonicalize().unwrap_or_else(|_| path.clone());
            replace_file(&target, text.as_bytes(), mode)
                .with_context(|| format!("cannot write {}", path.display()))
        })
    }
}

pub(super) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// The workflow files in a folder, by name.
pub(super) fn workflows_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_yaml = |path: &PathBuf| path.extension().is_some_and(|it| it == "yml" || it == "yaml");
    let mut paths: Vec<_> = paths.filter(is_yaml).collect();
    paths.sort();
    paths
}

/// A text's byte order mark, and the rest.
pub(super) fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches('\u{feff}').len())
}

/// `None` for a file that is not YAML.
pub(super) fn tree_of(text: &str) -> Option<Value> {
    yaml_serde::from_str(split_mark(text).1).ok()
}
