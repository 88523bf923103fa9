//! `relay.toml`, compiled once into checked types.

mod job_keys;
mod json_table;
mod lint;
mod load;

use std::path::{Path, PathBuf};

pub(crate) use lint::{PLACEHOLDER_REPO, coverage_warning};
pub(crate) use load::FileKeys;
pub use relay_core::{App, Credential, Follow, Guard, Job, MAX_EARLY, Mode, Target, WorkflowFile};

use relay_core::{JobList, JobState};
use shared::alert::{Channel, Channels};
use shared::calendar::Calendars;
use shared::cli::Stop;
use shared::config::{Document, Problems};
use shared::github::ApiUrl;
use shared::schedule::Schedule;
use shared::secret::UrlSource;
use shared::text::{sanitize, suggest};
use shared::time::Timestamp;

use self::load::Downloads;

/// Every job waits for this download, so it gets little time. The pass tries again after its dispatches.
const QUICK_DOWNLOAD: std::time::Duration = std::time::Duration::from_secs(2);

/// Whatever is sound in a configuration file, and what is wrong with the rest.
pub struct Config {
    pub(crate) path: PathBuf,
    /// The file's folder, where relative paths start.
    pub(crate) base: PathBuf,
    pub(crate) ledger: PathBuf,
    pub(crate) heartbeat: Option<UrlSource>,
    pub(crate) api_url: ApiUrl,
    /// Whether bursts are spread out to stay inside GitHub's limits.
    pub(crate) pace: bool,
    /// The sound jobs, in the file's order.
    pub jobs: Vec<Job>,
    /// The names of the jobs that have a mistake.
    pub(crate) broken_jobs: Vec<String>,
    pub calendars: Calendars,
    pub(crate) channels: Channels,
    pub problems: Problems,
    /// False after a mistake that may concern every job, such as a misspelt `ledger`: then the
    /// file is good only for finding where to send the alert.
    pub(crate) usable: bool,
}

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
        if !config.usable {
            config.problems.check()?;
        }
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
        Ok(load::compile(&document, path, downloads))
    }

    /// Compiles `text` as if it stood in the file `path`.
    pub fn from_text(path: &Path, text: &str) -> Self {
        load::compile(&Document::new(path, text), path, Downloads::Required)
    }

    pub(crate) fn job(&self, name: &str) -> Result<&Job, Stop> {
        self.jobs.iter().find(|job| job.name == name).ok_or_else(|| {
            if self.broken_jobs.iter().any(|broken| broken == name)
                && let Err(mistakes) = self.problems.check()
            {
                return mistakes;
            }
            let fix = suggest(name, self.jobs.iter().map(|job| job.name.as_str()));
            Stop::bad_input(format!(
                "{} has no job `{}`; {fix}",
                self.path.display(),
                sanitize(name)
            ))
        })
    }

    /// What the ledger's jobs are brought in line with.
    pub(crate) fn job_list(&self) -> JobList<'_> {
        JobList {
            file: self.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            jobs: &self.jobs,
            broken: &self.broken_jobs,
            is_whole: !self.problems.has_errors(),
        }
    }

    /// The schedule that a job had before an edit that no pass has seen yet.
    pub fn old_schedule(&self, job: &Job, state: &JobState) -> Option<Schedule> {
        self.calendars.schedule(state.rule_before_edit(job)?).ok()
    }

    /// The job that is named, or else all of them.
    pub(crate) fn select(&self, name: Option<&str>) -> Result<&[Job], Stop> {
        name.map_or(Ok(&self.jobs), |name| self.job(name).map(std::slice::from_ref))
    }

    /// Where a job's alerts go; the relay's own go everywhere. If every channel that a job picked
    /// is broken, the others stand in.
    pub(crate) fn channels_for(&self, job: Option<&Job>) -> Vec<&Channel> {
        let picked = job.and_then(|job| job.alerts.as_ref()).into_iter().flatten();
        let picked: Vec<&Channel> = picked.filter_map(|name| self.channels.get(name)).collect();
        if picked.is_empty() { self.channels.iter().collect() } else { picked }
    }
}
