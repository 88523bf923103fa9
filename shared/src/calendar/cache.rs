//! The last good copy of each URL source, and how its downloads have gone.

use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::file;
use crate::config::{read_bytes, replace_file};
use crate::secret::{SecretSource, UrlSource};
use crate::time::Timestamp;

const VERSION: u32 = 1;
const MAX_STATE_BYTES: u64 = 64 * 1024;
/// A day, less an hour so that a daily timer which comes a little early still counts.
pub(super) const ABOUT_A_DAY: TimeDelta = TimeDelta::hours(23);
/// Between failed tries. With no copy, jobs are waiting, so the pause is short.
const PAUSE: TimeDelta = TimeDelta::minutes(30);
const PAUSE_WITHOUT_COPY: TimeDelta = TimeDelta::seconds(50);

#[derive(Debug, Default)]
pub(super) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Named by a hash of what the configuration says, so that no secret is needed to find it, or
    /// shown by it.
    pub(super) fn entry(&self, url: &UrlSource) -> Entry {
        let written = match url {
            UrlSource::Written(url) => url.expose().to_owned(),
            UrlSource::Kept(SecretSource::Env(name)) => format!("env:{name}"),
            UrlSource::Kept(SecretSource::File(path)) => format!("file:{}", path.display()),
        };
        let name = Uuid::new_v5(&Uuid::NAMESPACE_URL, written.as_bytes());
        Entry { stem: self.folder.join(name.simple().to_string()) }
    }
}

/// The last try at a download.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct State {
    version: u32,
    tried_at: Timestamp,
    pub(super) failing: Option<Failing>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Failing {
    pub(super) since: Timestamp,
    pub(super) why: String,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    stem: PathBuf,
}

impl Entry {
    pub(super) fn copy_path(&self) -> PathBuf {
        self.stem.with_extension("copy")
    }

    fn state_path(&self) -> PathBuf {
        self.stem.with_extension("json")
    }

    pub(super) fn has_copy(&self) -> bool {
        self.copy_path().exists()
    }

    /// The bytes as they were served.
    pub(super) fn copy(&self) -> Result<Option<Vec<u8>>, String> {
        self.has_copy().then(|| read_bytes(&self.copy_path(), file::MAX_BYTES)).transpose()
    }

    /// A state that is damaged or of another version counts as none: that only costs a download.
    pub(super) fn state(&self) -> Option<State> {
        let bytes = read_bytes(&self.state_path(), MAX_STATE_BYTES).ok()?;
        serde_json::from_slice(&bytes).ok().filter(|state: &State| state.version == VERSION)
    }

    pub(super) fn is_due(&self, now: Timestamp) -> bool {
        let Some(state) = self.state() else { return true };
        let wait = match (state.failing.is_some(), self.has_copy()) {
            (false, true) => ABOUT_A_DAY,
            (false, false) => TimeDelta::zero(),
            (true, true) => PAUSE,
            (true, false) => PAUSE_WITHOUT_COPY,
        };
        // A try that lies far ahead was noted by a clock that has since been set back.
        (now - state.tried_at).abs() >= wait
    }

    pub(super) fn keep_copy(&self, bytes: &[u8]) -> Result<(), String> {
        replace(&self.copy_path(), bytes)
    }

    pub(super) fn note_try(&self, now: Timestamp, failure: Option<String>) -> Result<(), String> {
        let since =
            self.state().and_then(|state| state.failing).map_or(now, |old| old.since.min(now));
        let failing = failure.map(|why| Failing { since, why });
        let state = serde_json::to_vec(&State { version: VERSION, tried_at: now, failing });
        replace(&self.state_path(), &state.map_err(|error| error.to_string())?)
    }
}

fn replace(path: &Path, bytes: &[u8]) -> Result<(), String> {
    replace_file(path, bytes, 0o600)
        .map_err(|why| format!("cannot write {}: {why}", path.display()))
}
