//! `runner.toml`, checked once and turned into the types that the rules take.

mod batch;
mod state;
mod task;

use std::path::Path;

pub use batch::Batch;
pub(crate) use batch::BatchKeys;
use schemars::JsonSchema;
use serde::Deserialize;
use shared::alert::Channels;
use shared::calendar::Calendars;
use shared::cli::Stop;
use shared::config::{Document, Problems};
use shared::secret::SecretSource;
use shared::text::{sanitize, suggest};
use shared::zone::Zone;
pub(crate) use state::{GitHubKeys, StateKeys};
pub use task::Task;
pub(crate) use task::{ALL_FAILED, Command, Since, Value};

use crate::heartbeat::Heartbeat;

pub(crate) const DEFAULT_PATH: &str = ".github/runner.toml";

/// Where relative paths start: the current folder, which in a job is the checkout.
pub(crate) fn base() -> &'static Path {
    Path::new("")
}

/// The top-level keys that are not tables.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RootKeys {
    /// The IANA time zone of schedules and dates, unless a batch names its own.
    timezone: Option<Zone>,
    /// Whether a failure opens an Issue in the repository. The default is true.
    issues: Option<bool>,
    // Taken out before the rest is parsed; named here so that a misspelling finds them.
    #[serde(default, rename = "state")]
    #[schemars(skip)]
    _state: (),
    #[serde(default, rename = "batches")]
    #[schemars(skip)]
    _batches: (),
    #[serde(default, rename = "heartbeats")]
    #[schemars(skip)]
    _heartbeats: (),
    #[serde(default, rename = "alerts")]
    #[schemars(skip)]
    _alerts: (),
    #[serde(default, rename = "calendars")]
    #[schemars(skip)]
    _calendars: (),
    #[serde(default, rename = "language")]
    #[schemars(skip)]
    _language: (),
}

#[derive(Debug)]
pub struct Config {
    pub batches: Vec<Batch>,
    pub(crate) state: Option<StateKeys>,
    pub(crate) heartbeats: Vec<Heartbeat>,
    pub(crate) channels: Channels,
    pub(crate) calendars: Calendars,
    pub(crate) issues: bool,
}

impl Config {
    pub(crate) fn read(path: &Path) -> Result<Self, Stop> {
        Self::sound(&Self::document(path)?)
    }

    pub(crate) fn document(path: &Path) -> Result<Document, Stop> {
        if !path.exists() {
            return Err(Stop::bad_input(format!(
                "{} does not exist; check out the repository first, name the file with --config, \
                 or write one with `runner init`",
                path.display()
            )));
        }
        shared::config::read_document(path)
    }

    /// The defaults, and no batch: what there is to go by when the file cannot be read.
    pub(crate) fn blank() -> Self {
        Self::inspect(&Document::new(DEFAULT_PATH, "")).0
    }

    /// Reads the text of a `runner.toml`.
    pub fn parse(text: &str) -> Result<Self, Stop> {
        Self::sound(&Document::new("runner.toml", text))
    }

    fn sound(document: &Document) -> Result<Self, Stop> {
        let (config, problems) = Self::inspect(document);
        problems.check().map(|()| config)
    }

    /// Whatever is sound, and all that is not. Work starts only from a file with no error.
    pub(crate) fn inspect(document: &Document) -> (Self, Problems) {
        let (mut root, mut problems) = document.root();
        let channels = Channels::take(&mut root, base(), &mut problems);
        let calendars = Calendars::take(&mut root, base(), &mut problems);
        let state = root.take_table("state", &mut problems);
        let state = state.and_then(|section| StateKeys::parse(&section, &mut problems));
        let heartbeats = root.take_named("heartbeats", &mut problems);
        let sections = root.take_named("batches", &mut problems);
        let keys: RootKeys = root.salvage(&mut problems).unwrap_or_default();
        if sections.is_empty() && !problems.has_errors() {
            problems.push(root.problem("", "there is no batch; add a [batches.NAME] table"));
        }

        let names: Vec<String> = sections.iter().map(|(name, _)| name.clone()).collect();
        let heartbeats = heartbeats
            .into_iter()
            .filter_map(|(name, section)| Heartbeat::parse(name, &section, &names, &mut problems));
        let heartbeats = heartbeats.collect();
        // A zone that is there but wrong has been reported; the batches can still be checked.
        let zone = keys.timezone.or_else(|| root.has("timezone").then_some(Zone::UTC));
        let batches = sections.into_iter().filter_map(|(name, section)| {
            Batch::parse(name, section, zone.as_ref(), &calendars, &mut problems)
        });
        let (batches, issues) = (batches.collect(), keys.issues.unwrap_or(true));
        (Self { batches, state, heartbeats, channels, calendars, issues }, problems)
    }

    pub fn batch(&self, name: &str) -> Result<&Batch, String> {
        self.batches.iter().find(|batch| batch.name == name).ok_or_else(|| {
            let names = self.batches.iter().map(|batch| batch.name.as_str());
            format!("there is no batch `{}`; {}", sanitize(name), suggest(name, names))
        })
    }

    /// The batch that is named, or else all of them.
    pub(crate) fn select(&self, name: Option<&str>) -> Result<Vec<&Batch>, Stop> {
        match name {
            Some(name) => Ok(vec![self.batch(name).map_err(Stop::bad_input)?]),
            None => Ok(self.batches.iter().collect()),
        }
    }

    /// Where the runner's own credentials are kept.
    pub(crate) fn secret_sources(&self) -> Vec<SecretSource> {
        let state = match &self.state {
            Some(StateKeys::Github(keys)) => Some(keys.token()),
            _ => None,
        };
        let channels = self.channels.iter().flat_map(|channel| channel.secret_sources());
        let heartbeats = self.heartbeats.iter().flat_map(Heartbeat::secret_sources);
        let github = state.into_iter().chain([GitHubKeys::default().token()]);
        channels
            .chain(heartbeats)
            .chain(self.calendars.secret_sources())
            .cloned()
            .chain(github)
            .collect()
    }
}
