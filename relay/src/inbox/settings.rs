//! The optional `[inbox]` table of `relay.toml`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use serde::Deserialize;
use shared::config::{Problems, Section};
use shared::time::Span;

/// Ten a second: a hundred collectors that each send every ten seconds may share a token.
const REQUESTS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(600).expect("it is not zero");

/// Where the inbox is kept, and how it reads times.
#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Inbox")]
pub(crate) struct Settings {
    /// The inbox's own SQLite file, on a durable disk. The default is `inbox.db`.
    pub(super) path: PathBuf,
    /// How far a collector's clock may be from the feed's, and from this host's. The default is `0s`.
    pub(super) slack: Span,
    /// How long `relay inbox explain` can tell of a request. The default is `7d`.
    pub(super) explain_for: Span,
    /// How many requests `relay inbox serve` takes from one token in a minute. The default is 600.
    pub(super) requests_per_minute: NonZeroU32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            path: "inbox.db".into(),
            slack: Span::default(),
            explain_for: Span(TimeDelta::days(7)),
            requests_per_minute: REQUESTS_PER_MINUTE,
        }
    }
}

impl Settings {
    /// Takes out `[inbox]`. Gives the defaults where it is absent, and `None` after a mistake.
    pub(crate) fn take(root: &mut Section, base: &Path, problems: &mut Problems) -> Option<Self> {
        let settings = if root.has("inbox") {
            root.take_table("inbox", problems)?.parse(problems)?
        } else {
            Self::default()
        };
        Some(Self { path: base.join(&settings.path), ..settings })
    }
}
