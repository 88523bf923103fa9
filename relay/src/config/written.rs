//! Putting the file's own jobs together with those that its sources last found.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use relay_core::{Fault, Findings};
use shared::config::{Problem, Problems};

use super::source::{self, Sent};
use super::{Config, Job, Source};
use crate::ledger::Ledger;

/// The file's own jobs, before any `after` is looked up.
#[derive(Clone, Default)]
pub(super) struct Written {
    pub(super) jobs: Vec<Job>,
    pub(super) broken: Vec<String>,
    /// What each sends, broken or not, by its name.
    pub(super) sent: Vec<(String, Sent)>,
    /// Where each job has written its `after`.
    pub(super) after_keys: HashMap<String, Problem>,
    pub(super) problems: Problems,
}

impl Config {
    /// The same file, with what the ledger has now for each source.
    pub(crate) fn with_findings_in(&self, ledger: &Ledger) -> anyhow::Result<Self> {
        let findings = self.sources.iter().map(|source| ledger.findings(&source.key));
        Ok(self.with_findings(findings.collect::<Result<_, _>>()?))
    }

    /// The same file, with these findings and their revision for each source in turn.
    pub(crate) fn with_findings(&self, findings: Vec<(i64, Findings)>) -> Self {
        let mut config = Self {
            path: self.path.clone(),
            base: self.base.clone(),
            ledger: self.ledger.clone(),
            heartbeat: self.heartbeat.clone(),
            public_url: self.public_url.clone(),
            api_url: self.api_url.clone(),
            jobs: Vec::new(),
            broken_jobs: Vec::new(),
            with_on_day_off: self.with_on_day_off.clone(),
            sources: self.sources.iter().map(Source::without_standing).collect(),
            written: Arc::clone(&self.written),
            calendars: Arc::clone(&self.calendars),
            channels: self.channels.clone(),
            problems: Problems::default(),
            ..*self
        };
        config.assemble(Written::clone(&self.written), findings);
        config
    }

    pub(super) fn assemble(&mut self, written: Written, findings: Vec<(i64, Findings)>) {
        let Written { jobs, broken, sent, after_keys, problems } = written;
        (self.jobs, self.broken_jobs, self.problems) = (jobs, broken, problems);
        let awaited = source::add_jobs(self, &sent, findings);
        // No repository's edit may become a mistake of this file.
        for (job, name) in &awaited {
            let message =
                format!("no source has found `{name}`, so slots wait for it; see `relay sync`");
            self.problems.push(Problem { message, ..after_keys[job].clone() }.into_warning());
        }
        let absent = awaited.into_iter().map(|(_, name)| name).chain(self.broken_jobs.clone());
        let mut faulty = HashSet::new();
        for Fault { job, message } in relay_core::faults(&self.jobs, &Vec::from_iter(absent)) {
            if let Some(at_key) = after_keys.get(&job) {
                self.problems.push(Problem { message, ..at_key.clone() });
            }
            faulty.insert(job);
        }
        let faulty = self.jobs.extract_if(.., |job| faulty.contains(&job.name));
        self.broken_jobs.extend(faulty.map(|job| job.name));
        super::siblings::relate(&mut self.jobs);
    }
}
