//! Warnings about a configuration as a whole, which only a look at the coming days can give.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use relay_core::Crowd;
use shared::allowlist::is_reserved;
use shared::text::Text;
use shared::time::{Timestamp, iso};

use super::{Config, Guard, Job, Sender, Source, Target, clashes};

/// What `init` writes when it is given no repository.
pub(crate) const PLACEHOLDER_REPO: &str = "OWNER/NAME";

/// Says so if the job's calendar ends within 60 days.
pub(crate) fn coverage_warning(job: &Job, now: Timestamp) -> Option<Text> {
    job.schedule.calendar()?.coverage_warning(job.zone().date(now))
}

impl Config {
    pub(crate) fn warnings(&self, now: Timestamp) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.channels.is_empty() && self.jobs_and_templates().next().is_some() {
            warnings.push(
                "no alert channel is set, so alerts go only to standard error; add [alerts.NAME]"
                    .to_owned(),
            );
        }
        if self.jobs.is_empty() && self.sources.is_empty() && !self.problems.has_errors() {
            warnings.push("there is no job, so nothing is ever sent; add [jobs.NAME]".to_owned());
        }
        warnings.extend(self.sources.iter().flat_map(Source::warnings));
        let ending: BTreeSet<String> =
            self.jobs.iter().filter_map(|job| Some(coverage_warning(job, now)?.en)).collect();
        warnings.extend(ending);
        let unedited = self.jobs.iter().filter(|job| job.repo.to_string() == PLACEHOLDER_REPO);
        warnings.extend(unedited.map(|job| {
            format!("jobs.{}.repo is still {PLACEHOLDER_REPO}; name your repository", job.name)
        }));
        warnings.extend(self.dropped_slot_warnings(now));
        warnings.extend(self.copied_job_warnings(now));
        warnings.extend(self.clash_warnings(now));
        warnings
    }

    /// The instants at which pacing makes slots late, the worst first.
    pub(crate) fn crowds(&self, now: Timestamp) -> Vec<Crowd> {
        if self.pace { relay_core::forecast(&self.jobs, now) } else { Vec::new() }
    }

    pub(crate) fn dropped_slot_warnings(&self, now: Timestamp) -> Vec<String> {
        // `runner check` warns of a found job's, where it can be put right.
        let written = self.jobs.iter().filter(|job| job.origin.is_none());
        let by_default = written.filter(|job| !self.with_on_day_off.contains(&job.name));
        let warning = |job: &Job| {
            Some(format!("jobs.{}: {}", job.name, job.schedule.dropped_slot_warning(now)?))
        };
        by_default.filter_map(warning).collect()
    }

    /// Only the batch knows whether it takes several times of day, so this looks at one instant.
    fn clash_warnings(&self, now: Timestamp) -> Vec<String> {
        let claims = |job: &&Job| {
            (job.guard == Guard::Claim || job.reads_record()) && !job.target.asks_for_dry_run()
        };
        let followed = |job: &Job| job.follow.as_ref()?.batch.clone();
        let named = self.jobs.iter().filter_map(|job| Some((entrance(job), followed(job)?)));
        let named: HashMap<_, _> = named.collect();
        let mut batches: BTreeMap<_, Vec<Sender>> = BTreeMap::new();
        for job in self.jobs.iter().filter(claims) {
            let batch = followed(job).or_else(|| named.get(&entrance(job)).cloned());
            let batch = batch.ok_or_else(|| entrance(job));
            let mut params = job.target.params();
            params.retain(|name, _| !is_reserved(name));
            let key = (job.repo.to_string(), job.target.environment().to_string(), batch);
            batches.entry(key).or_default().push(Sender { job, params });
        }
        let found = batches.values().flat_map(|senders| clashes(senders, false, now));
        found.map(|clash| format!("{}. {}", clash.what().en, clash.fix().en)).collect()
    }

    /// A job that was copied and only renamed starts one batch twice.
    fn copied_job_warnings(&self, now: Timestamp) -> Vec<String> {
        let mut first = HashMap::new();
        let repeats = self.jobs.iter().filter_map(|job| {
            let Job { name, repo, target, schedule, guard, .. } = job;
            let next = schedule.after(now).next()?.ok()?.at;
            let other = *first.entry((repo, target, next)).or_insert(name);
            (other != name && *guard != Guard::Claim).then(|| {
                format!(
                    "jobs.{other} and jobs.{name} send the same at {}, so the batch runs twice; change or remove one",
                    iso(next)
                )
            })
        });
        repeats.collect()
    }
}

/// Where its dispatch enters the repository. Jobs with the same entrance send the same batch.
fn entrance(job: &Job) -> (String, Option<&String>) {
    let selector = match &job.target {
        Target::Event { event_type, .. } => Some(event_type),
        Target::Workflow { inputs, .. } => inputs.get("batch"),
    };
    (job.target.path(&job.repo), selector)
}
