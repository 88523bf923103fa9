//! The optional `[inbox]` table of `relay.toml`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use serde::Deserialize;
use shared::cli::Stop;
use shared::config::{Problems, Section};
use shared::time::Span;
use shared::zone::Zone;

use crate::when::Rounding;

/// Ten a second: a hundred collectors that each send every ten seconds may share a token.
const REQUESTS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(600).expect("it is not zero");

/// Where the inbox is kept, and how it reads times.
#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Inbox")]
pub struct Settings {
    /// The inbox's own SQLite file, on a durable disk. The default is `inbox.db`.
    pub(super) path: PathBuf,
    /// How far apart the clocks of the collectors, the feed and this host may be. The default is `0s`.
    pub(super) slack: Span,
    /// How the feeds cut an age to whole units. The default is `down`.
    pub(super) rounding: Rounding,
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
            rounding: Rounding::default(),
            explain_for: Span(TimeDelta::days(7)),
            requests_per_minute: REQUESTS_PER_MINUTE,
        }
    }
}

impl Settings {
    /// Takes out `[inbox]`. Gives the defaults where it is absent, and `None` after a mistake.
    pub fn take(root: &mut Section, base: &Path, problems: &mut Problems) -> Option<Self> {
        let settings = if root.has("inbox") {
            root.take_table("inbox", problems)?.parse(problems)?
        } else {
            Self::default()
        };
        Some(Self { path: base.join(&settings.path), ..settings })
    }
}

/// All that the inbox's commands read of `relay.toml`, so that a mistake in a job is not theirs.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub(super) settings: Settings,
    /// The zone of absolute times that have no offset.
    pub(super) zone: Option<Zone>,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self, Stop> {
        #[derive(Deserialize)]
        struct TopLevel {
            timezone: Option<Zone>,
        }

        let document = shared::config::read_document(path)?;
        let (mut root, mut problems) = document.root();
        let settings = Settings::take(&mut root, path.parent().unwrap_or(path), &mut problems);
        let zone = root.parse::<TopLevel>(&mut problems).and_then(|top| top.timezone);
        problems.check()?;
        Ok(Self { settings: settings.unwrap_or_default(), zone })
    }
}
