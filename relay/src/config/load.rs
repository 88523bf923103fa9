//! Reading the file: its top level, and putting its parts together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use shared::alert::{ChannelConfig, Channels};
use shared::calendar::{CalendarKeys, Calendars};
use shared::cli::Stop;
use shared::config::{Document, Problems, Section};
use shared::github::ApiUrl;
use shared::secret::{SecretSource, UrlSource};
use shared::text::Language;
use shared::time::Timestamp;
use shared::zone::Zone;

use super::job_keys::{self, FileContext, JobKeys};
use super::source::{self, Sent, SourceKeys};
use super::{App, Config, Credential, PublicUrl, Written};
use crate::ledger::SideFiles;

/// The configuration of `relay`. Relative paths start at its folder.
///
/// The file may have 4 MiB, 400,000 keys and values, and 100,000 tables and lists. A larger one is
/// rejected whole. Unknown keys are errors. Names have up to 64 ASCII letters, digits, `-`, `_` and
/// `.`.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "relay.toml")]
#[expect(
    dead_code,
    reason = "tables are parsed as sections; they stand here for the schema and for spelling hints"
)]
pub(crate) struct FileKeys {
    /// The IANA zone of every job that names none. There is no default.
    timezone: Option<Zone>,
    /// The SQLite ledger, on a durable local disk. The default is relay.db.
    ledger: Option<PathBuf>,
    /// A URL that is pinged after each pass that had no errors, so that someone watches the relay.
    /// The ping is a POST, and then a GET if that is refused.
    heartbeat: Option<UrlSource>,
    /// The address at which people reach the page of `relay daemon --listen`, such as
    /// https://relay.example.com. Alerts then link to the slot's page. It may hold no token.
    public_url: Option<PublicUrl>,
    github: Option<GitHubKeys>,
    /// The jobs, by name.
    jobs: Option<BTreeMap<String, JobKeys>>,
    /// Where the relay finds further jobs, by name.
    sources: Option<BTreeMap<String, SourceKeys>>,
    /// Business calendars, by name.
    calendars: Option<BTreeMap<String, CalendarKeys>>,
    /// Alert channels, by name.
    alerts: Option<BTreeMap<String, ChannelConfig>>,
    /// The language of alerts, `status` and the page; JSON is always English. A channel may have its own.
    language: Option<Language>,
    inbox: Option<inbox::Settings>,
}

/// Where GitHub is, and how to sign in.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct GitHubKeys {
    /// The default is { env = "GITHUB_TOKEN" }.
    token: Option<SecretSource>,
    app: Option<App>,
    /// The default is https://api.github.com; on Enterprise Server, https://HOST/api/v3.
    api_url: Option<ApiUrl>,
    /// Whether each credential sends at most 75 slots a minute and 500 an hour. Turn it off only where GitHub's rate limits are off.
    pace: Option<bool>,
}

/// Whether a calendar's URL must have been downloaded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Downloads {
    Required,
    /// Good for finding mistakes, never for deciding what is due.
    Optional,
}

/// Every job waits for this download, so it gets little time. The pass tries again after its dispatches.
const QUICK_DOWNLOAD: std::time::Duration = std::time::Duration::from_secs(2);

impl Config {
    /// Reads a file that must be free of mistakes.
    pub(crate) fn load(path: &Path) -> Result<Self, Stop> {
        let config = Self::salvage(path)?;
        config.problems.check()?;
        Ok(config)
    }

    /// Reads a file in which single jobs, calendars or channels may be broken.
    pub(crate) fn load_usable(path: &Path) -> Result<Self, Stop> {
        let config = Self::salvage(path)?;
        config.check_usable()?;
        Ok(config)
    }

    /// Reads whatever can be read. It fails only if the file cannot be opened.
    pub(crate) fn salvage(path: &Path) -> Result<Self, Stop> {
        Self::read(path, Downloads::Required)
    }

    /// Like [`Self::salvage`], after the daily download of its calendars: with a daily timer, a
    /// holiday published yesterday must count today.
    pub(crate) async fn fetching(path: &Path, now: Timestamp) -> Result<Self, Stop> {
        let config = Self::salvage(path)?;
        if !config.calendars.refresh_due(now) {
            return Ok(config);
        }
        let _ = tokio::time::timeout(QUICK_DOWNLOAD, config.calendars.refresh(now)).await;
        Self::salvage(path)
    }

    /// Finds every mistake that can be found offline, also in what no job uses.
    pub(crate) fn for_checking(path: &Path) -> Result<Self, Stop> {
        let mut config = Self::read(path, Downloads::Optional)?;
        config.calendars.check(&mut config.problems);
        Ok(config)
    }

    fn read(path: &Path, downloads: Downloads) -> Result<Self, Stop> {
        let document =
            shared::config::read_document(path).map_err(|stop| match path.try_exists() {
                Ok(false) => Stop::bad_input(format!(
                    "there is no {}; write one with `relay init`, or name yours with --config",
                    path.display()
                )),
                _ => stop,
            })?;
        Ok(compile(&document, path, downloads))
    }

    /// Compiles `text` as if it stood in the file `path`.
    pub fn from_text(path: &Path, text: &str) -> Self {
        compile(&Document::new(path, text), path, Downloads::Required)
    }
}

fn compile(document: &Document, path: &Path, downloads: Downloads) -> Config {
    let base = path.parent().unwrap_or(Path::new("")).to_owned();
    // A mistake that lands in `general` may concern every job; one in `problems` concerns its own table.
    let (mut root, syntax) = document.root();
    let (mut general, mut problems) = (Problems::default(), Problems::default());

    let channels = Channels::take(&mut root, &base, &mut problems);
    let calendars = Calendars::take(&mut root, &base, &mut problems);
    inbox::Settings::take(&mut root, &base, &mut problems);
    let sections = root.take_named("jobs", &mut problems);
    let source_sections = root.take_named("sources", &mut problems);
    let public_url = root.take_value("public_url", &mut problems);
    let (github, credential) = github(&mut root, &mut general);
    let keys: FileKeys = root.salvage(&mut general).unwrap_or_default();

    if keys.ledger.as_ref().is_some_and(|path| path.file_name().is_none()) {
        general.push(root.problem("ledger", "this names no file; write it like \"relay.db\""));
    }
    let ledger = base.join(keys.ledger.as_deref().unwrap_or(Path::new("relay.db")));
    let mut calendars = calendars.with_cache(SideFiles::of(&ledger).calendars());
    if downloads == Downloads::Optional {
        calendars = calendars.with_downloads_optional();
    }
    let api_url = github.api_url.unwrap_or_default();
    let context = FileContext {
        zone: keys.timezone.as_ref(),
        names_zone: root.has("timezone"),
        api_url: &api_url,
        credential: &credential,
        calendars: &calendars,
        channels: &channels,
    };
    let with_on_day_off = sections.iter().filter(|(_, job)| job.has("on_day_off"));
    let with_on_day_off = with_on_day_off.map(|(name, _)| name.clone()).collect();
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let sources = Vec::from_iter(source_sections.into_iter().filter_map(|(name, section)| {
        source::compile(&name, section, &file, &context, &mut problems)
    }));
    let findings = source::last_findings(&sources, &ledger, &mut problems);
    let rivals = sections.iter().filter(|_| !sources.is_empty());
    let sent = rivals.filter_map(|(name, job)| Some((name.clone(), Sent::of(job)?))).collect();
    let (mut jobs, mut broken) = (Vec::new(), Vec::new());
    let with_after = sections.iter().filter(|(_, job)| job.has("after"));
    let after_keys =
        with_after.map(|(name, job)| (name.clone(), job.problem("after", ""))).collect();
    for (name, section) in sections {
        match job_keys::compile(&name, section, &context, &mut problems) {
            Some(job) => jobs.push(job),
            None => broken.push(name),
        }
    }

    let usable = !syntax.has_errors() && !general.has_errors();
    problems.append(general);
    let written = Written { jobs, broken, sent, after_keys, problems };
    let mut config = Config {
        path: path.to_owned(),
        ledger,
        base,
        heartbeat: keys.heartbeat,
        public_url,
        api_url,
        pace: github.pace.unwrap_or(true),
        jobs: Vec::new(),
        broken_jobs: Vec::new(),
        with_on_day_off,
        written: if sources.is_empty() { Arc::default() } else { written.clone().into() },
        sources,
        calendars: calendars.into(),
        channels,
        problems: Problems::default(),
        usable,
    };
    config.assemble(written, findings);
    if syntax.has_errors() {
        // The rest was read by guesswork, so its mistakes may not be there at all.
        config.problems = syntax;
    }
    config
}

fn github(root: &mut Section, problems: &mut Problems) -> (GitHubKeys, Credential) {
    let Some(section) = root.take_table("github", problems) else { return Default::default() };
    let mut keys: GitHubKeys = section.parse(problems).unwrap_or_default();
    let credential = Credential::from_keys(keys.token.take(), keys.app.take(), &section, problems);
    (keys, credential.unwrap_or_default())
}
