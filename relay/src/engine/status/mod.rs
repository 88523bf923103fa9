//! How the relay stands: one pure model behind `relay status`, the page, its JSON and the metrics.

mod contents;
pub(crate) mod detail;
pub(crate) mod history;
mod json;
pub(crate) mod metrics;
mod problem;
pub(crate) mod words;

use std::collections::HashSet;

pub(crate) use contents::{Backlog, Contents, last_ended, slots_in_trouble};
use problem::Reading;
pub(crate) use problem::{Kind, OpenProblem};
use relay_core::{JobState, Pause, SlotRow};
use serde::Serialize;
use shared::cli::Exit;
use shared::text;
use shared::text::Language;
use shared::time::Timestamp;

use crate::config::{Config, Job};

pub(crate) struct Report<'a> {
    pub(crate) now: Timestamp,
    /// Of its words. JSON is made from a report in English.
    pub(crate) language: Language,
    pub(crate) last_pass: Option<Timestamp>,
    /// All that needs a person: the relay's own first, then each job's.
    pub(crate) problems: Vec<OpenProblem<'a>>,
    /// The broken jobs, then the valid ones in the file's order.
    pub(crate) jobs: Vec<JobReport<'a>>,
    pub(crate) outbox: &'a [Backlog],
}

pub(crate) struct JobReport<'a> {
    pub(crate) name: &'a str,
    /// `None` for a job with a mistake.
    pub(crate) job: Option<&'a Job>,
    pub(crate) state: State,
    /// The newest slot that was meant to run.
    pub(crate) last: Option<&'a SlotRow>,
    /// The slots that wait for other jobs, oldest first.
    pub(crate) blocked: Vec<&'a SlotRow>,
    /// The next slot that is to be sent.
    pub(crate) next: Option<Timestamp>,
    pub(crate) pause: Option<&'a Pause>,
}

/// How a job stands, the most pressing first. The names are shown in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Broken,
    Trouble,
    Paused,
    Ok,
}

impl State {
    /// In English, also a name for programs.
    pub(crate) fn word(self, language: Language) -> &'static str {
        let (english, japanese) = match self {
            Self::Broken => ("broken", "設定エラー"),
            Self::Trouble => ("trouble", "要対応"),
            Self::Paused => ("paused", "一時停止"),
            Self::Ok => ("ok", "正常"),
        };
        if language == Language::Ja { japanese } else { english }
    }

    pub(crate) fn needs_person(self) -> bool {
        matches!(self, Self::Broken | Self::Trouble)
    }
}

impl<'a> Report<'a> {
    pub(crate) fn new(
        config: &'a Config,
        contents: &'a Contents,
        now: Timestamp,
        language: Language,
    ) -> Self {
        let reading = Reading { now, language };
        let mut problems = problem::of_relay(config, contents, reading);
        let mut jobs: Vec<JobReport> = config
            .broken_jobs
            .iter()
            .map(|name| JobReport {
                name,
                job: None,
                state: State::Broken,
                last: contents.last.get(name),
                blocked: Vec::new(),
                next: None,
                pause: contents.states.get(name).and_then(|state| state.pause(now)),
            })
            .collect();
        for job in &config.jobs {
            let (stored, last) = (contents.states.get(&job.name), contents.last.get(&job.name));
            let pause = stored.and_then(|state| state.pause(now));
            let ended = contents.ended.get(&job.name).or(last);
            let found = problem::of_job(job, stored, last, ended, contents.last_pass, reading);
            let state = match (found.is_empty(), pause) {
                (false, _) => State::Trouble,
                (true, Some(_)) => State::Paused,
                (true, None) => State::Ok,
            };
            problems.extend(found);
            let from = stored.and_then(|state| state.mark).map_or(now, |mark| mark.max(now));
            let next = problem::first_to_send(job, stored, from);
            let blocked = stored.into_iter().flat_map(JobState::blocked).collect();
            jobs.push(JobReport {
                name: &job.name,
                job: Some(job),
                state,
                last,
                blocked,
                next,
                pause,
            });
        }
        Self {
            now,
            language,
            last_pass: contents.last_pass,
            problems,
            jobs,
            outbox: &contents.outbox,
        }
    }

    /// Leaves the other jobs out. What concerns the relay as a whole concerns this job too.
    pub(crate) fn narrow_to(&mut self, name: &str) {
        self.narrow(|job| job == name);
    }

    /// The same, for the jobs that `is_wanted` picks by name.
    pub(crate) fn narrow(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.jobs.retain(|job| is_wanted(job.name));
        self.problems.retain(|problem| problem.job.is_none_or(&is_wanted));
    }

    pub(crate) fn is_ok(&self) -> bool {
        self.problems.is_empty()
    }

    pub(crate) fn exit(&self) -> Exit {
        let exit = |problem: &OpenProblem| match problem.kind {
            Kind::Config => Exit::BadInput,
            _ => Exit::Failed,
        };
        self.problems.iter().map(exit).max().unwrap_or_default()
    }

    pub(crate) fn headline(&self) -> String {
        let jobs: HashSet<_> = self.problems.iter().filter_map(|problem| problem.job).collect();
        let text = match jobs.len() {
            0 if self.is_ok() => text!("All is well", "すべて正常です"),
            0 => text!("The relay needs a person", "relay に対応が必要です"),
            1 => text!("1 job needs a person", "1 件のジョブに対応が必要です"),
            count => text!("{count} jobs need a person", "{count} 件のジョブに対応が必要です"),
        };
        text.pick(self.language)
    }

    /// `4 jobs, 1 paused. Last pass 12s ago.`
    pub(crate) fn summary(&self) -> String {
        let (count, language) = (self.jobs.len(), self.language);
        let jobs = words::count(count, "job");
        let jobs = match self.jobs.iter().filter(|job| job.pause.is_some()).count() {
            0 => text!("{jobs}. ", "ジョブ {count} 件。"),
            paused => {
                text!("{jobs}, {paused} paused. ", "ジョブ {count} 件、うち一時停止 {paused} 件。")
            }
        };
        let pass = match self.last_pass.map(|at| words::relative(at, self.now, language)) {
            Some(when) => text!("Last pass {when}.", "最後の起動: {when}。"),
            None => text!("No pass yet.", "まだ起動していません。"),
        };
        jobs.pick(language) + pass.get(language)
    }
}

#[cfg(test)]
mod tests;
