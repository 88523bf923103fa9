//! `relay.toml`, compiled once into checked types.

mod clash;
mod job_keys;
mod json_table;
mod lint;
pub(crate) mod listen;
mod load;
mod public_url;
mod select;
mod siblings;
pub(crate) mod source;
mod written;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use clash::{Clash, Sender, clashes};
pub(crate) use lint::{PLACEHOLDER_REPO, coverage_warning};
pub(crate) use load::FileKeys;
use public_url::PublicUrl;
pub use relay_core::{App, Credential, Follow, Guard, Job, MAX_EARLY, Mode, Target, WorkflowFile};
pub(crate) use select::Selector;
pub(crate) use source::Source;
use written::Written;

use relay_core::{JobList, JobState};
use shared::alert::{Channel, Channels};
use shared::calendar::Calendars;
use shared::cli::Stop;
use shared::config::Problems;
use shared::github::ApiUrl;
use shared::schedule::Schedule;
use shared::secret::UrlSource;
use shared::text::{sanitize, suggest};
use shared::time::{Clock, Timestamp};

/// Whatever is valid in a configuration file, and what is wrong with the rest.
pub struct Config {
    pub(crate) path: PathBuf,
    /// The file's folder, where relative paths start.
    pub(crate) base: PathBuf,
    pub(crate) ledger: PathBuf,
    pub(crate) heartbeat: Option<UrlSource>,
    pub(crate) public_url: Option<PublicUrl>,
    pub(crate) api_url: ApiUrl,
    /// Whether bursts are spread out to stay inside GitHub's limits.
    pub(crate) pace: bool,
    /// The valid jobs: the written ones in the file's order, then the found ones.
    pub jobs: Vec<Job>,
    /// The names of the jobs that have a mistake.
    pub(crate) broken_jobs: Vec<String>,
    /// The names of those that write `on_day_off`, so that skipping is a choice.
    with_on_day_off: HashSet<String>,
    pub(crate) sources: Vec<Source>,
    /// Kept where there are sources, to be put together with their next findings.
    written: Arc<Written>,
    pub calendars: Arc<Calendars>,
    pub(crate) channels: Channels,
    pub problems: Problems,
    /// False after a mistake that may concern every job, such as a misspelt `ledger`: then the
    /// file is good only for finding where to send the alert.
    pub(crate) usable: bool,
}

impl Config {
    /// Fails after a mistake that may concern every job.
    pub(crate) fn check_usable(&self) -> Result<(), Stop> {
        if self.usable { Ok(()) } else { self.problems.check() }
    }

    /// The clock for sending or writing, where a made-up time must not reach GitHub.
    pub(crate) fn clock(&self, now: Option<Timestamp>) -> Result<Clock, Stop> {
        if now.is_some() && !self.api_url.is_loopback() {
            return Err(Stop::bad_input(
                "--now would act on real slots at a made-up time; use it with `tick --dry-run`, or with a loopback `api_url`",
            ));
        }
        Ok(Clock::new(now))
    }

    pub(crate) fn job(&self, name: &str) -> Result<&Job, Stop> {
        self.jobs.iter().find(|job| job.name == name).ok_or_else(|| {
            if let Some(note) = self.notes().find(|note| note.job.as_deref() == Some(name)) {
                return Stop::bad_input(note.to_string());
            }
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

    /// Why batches that the sources found are not taken as they are written.
    pub(crate) fn notes(&self) -> impl Iterator<Item = &source::Note> {
        self.sources.iter().flat_map(|source| &source.standing.notes)
    }

    /// All that names a credential or channels, also of a source that has no job yet.
    pub(crate) fn jobs_and_templates(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().chain(self.sources.iter().map(|source| &source.template))
    }

    /// What the ledger's jobs are brought in line with.
    pub(crate) fn job_list(&self) -> JobList<'_> {
        let removed = self.sources.iter().flat_map(|source| &source.standing.removed);
        JobList {
            file: self.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            jobs: &self.jobs,
            broken: &self.broken_jobs,
            is_whole: !self.problems.has_errors(),
            has_all_found: self.sources.iter().all(|source| source.standing.is_listed),
            removed: removed.map(|(job, why)| (job.as_str(), why.as_str())).collect(),
        }
    }

    /// The schedule that a job had before an edit that no pass has seen yet.
    pub fn old_schedule(&self, job: &Job, state: &JobState) -> Option<Schedule> {
        let old = state.rule_before_edit(job)?;
        match job.origin {
            Some(_) => source::old_schedule(job, old, &self.calendars),
            None => self.calendars.schedule(old).ok(),
        }
    }

    /// Where a job's alerts go; the relay's own go everywhere. If every channel that a job picked
    /// is broken, the others stand in.
    pub(crate) fn channels_for(&self, job: Option<&Job>) -> Vec<&Channel> {
        let picked = job.and_then(|job| job.alerts.as_ref()).into_iter().flatten();
        let picked: Vec<&Channel> = picked.filter_map(|name| self.channels.get(name)).collect();
        if picked.is_empty() { self.channels.iter().collect() } else { picked }
    }
}
