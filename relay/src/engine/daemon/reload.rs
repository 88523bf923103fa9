//! Noticing a changed configuration, and judging whether to take it up.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use shared::cli::Stop;
use shared::time::Timestamp;

use crate::config::Config;

/// Enough of a file's metadata to tell that it was written, replaced or removed.
type Fingerprint = Option<(u64, u64, i64, i64)>;

fn fingerprint(path: &Path) -> Fingerprint {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

pub(crate) struct Loaded {
    pub(crate) config: Config,
    pub(super) watch: Watch,
}

pub(crate) async fn load(path: &Path, now: Timestamp) -> Result<Loaded, Stop> {
    // Taken before the file is read, so that no later change is overlooked.
    let before = fingerprint(path);
    let config = Config::fetching(path, now).await?;
    let paths: Vec<PathBuf> =
        std::iter::once(path.to_owned()).chain(config.calendars.files()).collect();
    let loaded: Vec<_> =
        std::iter::once(before).chain(paths[1..].iter().map(|path| fingerprint(path))).collect();
    Ok(Loaded { config, watch: Watch { paths, last_seen: loaded.clone(), loaded } })
}

/// The configuration file and its calendars' files.
pub(super) struct Watch {
    paths: Vec<PathBuf>,
    loaded: Vec<Fingerprint>,
    last_seen: Vec<Fingerprint>,
}

impl Watch {
    /// True once a change has stood for two looks, so that a file is not read half written.
    pub(super) fn has_changed(&mut self) -> bool {
        let seen = self.look();
        let settled = std::mem::replace(&mut self.last_seen, seen) == self.last_seen;
        settled && self.last_seen != self.loaded
    }

    /// Takes the files as they are now for read.
    pub(super) fn acknowledge(&mut self) {
        self.loaded = self.look();
    }

    fn look(&self) -> Vec<Fingerprint> {
        self.paths.iter().map(|path| fingerprint(path)).collect()
    }
}

/// Says why the running configuration is to be kept, if it is.
pub(super) fn may_replace(
    running: &Config,
    new: &Config,
    clock_is_set: bool,
) -> Result<(), Vec<String>> {
    // A mistake that the daemon was started with need not be fixed before any other edit counts.
    let is_old = |key: &str| running.problems.errors().any(|old| old.key == key);
    if !new.usable || new.problems.errors().any(|problem| !is_old(&problem.key)) {
        return Err(new.problems.errors().map(ToString::to_string).collect());
    }
    let why = if new.ledger != running.ledger {
        "`ledger` cannot change while the daemon runs; stop it, move the ledger, and start it"
    } else if new.jobs.is_empty() && new.sources.is_empty() && !running.jobs.is_empty() {
        "it has no jobs, as if it were cut off; to run with none, restart the daemon"
    } else if new.jobs.len() < running.jobs.len()
        && new.channels.is_empty()
        && !running.channels.is_empty()
    {
        "it has lost jobs and every alert channel, as if it were cut off; restore it, or add a channel"
    } else if clock_is_set && !new.api_url.is_loopback() {
        "the daemon was started with --now, which needs a loopback `api_url`"
    } else {
        return Ok(());
    };
    Err(vec![format!("{}: {why}", new.path.display())])
}
