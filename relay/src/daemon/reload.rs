//! Noticing a changed configuration, and judging whether to take it up.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::config::Config;

/// Enough of some files' metadata to tell that one was written or replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fingerprint(Vec<Option<(u64, u64, i64, i64)>>);

impl Fingerprint {
    pub(crate) fn of<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let print = |path: &Path| {
            path.metadata()
                .ok()
                .map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
        };
        Self(paths.into_iter().map(print).collect())
    }
}

pub(super) struct Watch {
    loaded: Fingerprint,
    last_seen: Fingerprint,
}

impl Watch {
    /// `loaded` is taken before the files are read, so that no later change is overlooked.
    pub(super) fn new(loaded: Fingerprint) -> Self {
        Self { last_seen: loaded.clone(), loaded }
    }

    /// True once a change has stood for two looks, so that a file is not read half written.
    pub(super) fn has_changed(&mut self, seen: Fingerprint) -> bool {
        let settled = std::mem::replace(&mut self.last_seen, seen) == self.last_seen;
        settled && self.last_seen != self.loaded
    }
}

/// The file as it is now, or why the running configuration is to be kept.
pub(super) fn successor(running: &Config, clock_is_set: bool) -> Result<Config, Vec<String>> {
    let new = Config::salvage(&running.path).map_err(|stop| vec![stop.message])?;
    // A mistake that the daemon was started with need not be mended before any other edit counts.
    let is_old = |key: &str| running.problems.errors().any(|old| old.key == key);
    if !new.usable || new.problems.errors().any(|problem| !is_old(&problem.key)) {
        return Err(new.problems.errors().map(ToString::to_string).collect());
    }
    let path = new.path.display();
    if new.ledger != running.ledger {
        return Err(vec![format!(
            "{path}: `ledger` cannot change while the daemon runs; stop it, move the ledger, and start it"
        )]);
    }
    if clock_is_set && !new.api_url.is_loopback() {
        return Err(vec![format!(
            "{path}: the daemon was started with --now, which needs a loopback `api_url`"
        )]);
    }
    Ok(new)
}
