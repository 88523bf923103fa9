//! A guarded workflow: what `migrate --guard` asks of each of its jobs, and whether that still holds.

use std::sync::LazyLock;

use regex::Regex;
use shared::record::{BEGIN_JOB, CANCELLED_JOB, FINISH_JOB, IN_PARTS};
use shared::text::sanitize;
use yaml_serde::Value;

/// Whether the work may start. It is written out as `false`, since GitHub hands on an earlier
/// attempt's value in place of an empty one.
const MAY_WORK: &str = "needs.runner-begin.outputs.work == 'true'";
/// A job that fails early writes no output at all.
const HAS_BEGUN: &str = "needs.runner-begin.result == 'success'";

#[derive(Clone, Debug)]
pub(crate) struct Guard {
    /// Where jobs have been added or changed without it.
    pub(crate) gaps: Vec<String>,
    /// The expression that tells the batch's events from the others.
    batch: String,
}

impl Guard {
    pub(crate) fn of(tree: &Value) -> Option<Self> {
        let batch = tree["jobs"].get(BEGIN_JOB)?["env"]["BATCH"].as_str().unwrap_or_default();
        let gap = |job: WorkJob| {
            let what = match () {
                () if job.lacks_check() => "does not wait for the claim",
                () if !job.is_reported(tree) => "is not reported as it is to `runner finish`",
                () => return None,
            };
            Some(format!("the job `{}` {what}", sanitize(job.name)))
        };
        Some(Self { gaps: work_jobs(tree).filter_map(gap).collect(), batch: batch.to_owned() })
    }

    /// Any other dispatch passes through without a claim.
    pub(crate) fn claims_for(&self, event_type: &str) -> bool {
        self.batch.contains(&format!("'{event_type}'"))
    }
}

pub(crate) fn is_guards_job(name: &str) -> bool {
    [BEGIN_JOB, CANCELLED_JOB, FINISH_JOB].contains(&name)
}

/// The workflow's own jobs, in the file's order.
pub(crate) fn work_jobs(tree: &Value) -> impl Iterator<Item = WorkJob<'_>> {
    let jobs = tree["jobs"].as_mapping().into_iter().flatten();
    let jobs = jobs.filter_map(|(name, keys)| Some(WorkJob { name: name.as_str()?, keys }));
    jobs.filter(|job| !is_guards_job(job.name))
}

/// The strings of a key that takes one, or a list.
pub(crate) fn one_or_list(value: &Value) -> Vec<&str> {
    let items = value.as_sequence().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).collect()
}

#[derive(Clone, Copy)]
pub(crate) struct WorkJob<'a> {
    pub(crate) name: &'a str,
    pub(crate) keys: &'a Value,
}

impl<'a> WorkJob<'a> {
    pub(crate) fn condition(self) -> &'a str {
        self.keys["if"].as_str().unwrap_or_default()
    }

    pub(crate) fn waits_for_claim(self) -> bool {
        one_or_list(&self.keys["needs"]).contains(&BEGIN_JOB)
    }

    /// Whether its `if` lifts GitHub's rule that a job runs only after those it needs have succeeded.
    fn tests_status(self) -> bool {
        static STATUS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)\b(always|cancelled|failure|success)\s*\(").expect("a valid regex")
        });
        STATUS.is_match(self.condition())
    }

    fn is_first(self) -> bool {
        one_or_list(&self.keys["needs"]).iter().all(|name| *name == BEGIN_JOB)
    }

    /// Such a job can succeed in a failed run, and GitHub re-runs it along with the job that failed.
    pub(crate) fn may_follow_a_failure(self) -> bool {
        self.tests_status() && !self.is_first()
    }

    /// What its `if` must begin with. A job that is skipped whenever those before it are needs nothing.
    pub(crate) fn check(self) -> Option<String> {
        if self.tests_status() {
            return Some(format!("{HAS_BEGUN} && {MAY_WORK}"));
        }
        self.is_first().then(|| MAY_WORK.to_owned())
    }

    pub(crate) fn lacks_check(self) -> bool {
        let condition = self.condition().split_whitespace().collect::<Vec<_>>().join(" ");
        self.check().is_some_and(|it| !(self.waits_for_claim() && condition.contains(&it)))
    }

    /// Its entry in what `runner finish --jobs` is given.
    pub(crate) fn result(self) -> String {
        let in_parts = self.keys.get("uses").or(self.keys.get("strategy")).is_some();
        result_of(self.name, in_parts)
    }

    pub(crate) fn is_reported(self, tree: &Value) -> bool {
        let finish = &tree["jobs"][FINISH_JOB];
        let results = format!(" {}", finish["env"]["JOBS"].as_str().unwrap_or_default());
        one_or_list(&finish["needs"]).contains(&self.name)
            && results.replace('\n', " ").contains(&format!(" {}", self.result()))
    }

    /// The file that it calls, if that is in the same folder.
    pub(crate) fn called_file(self) -> Option<&'a str> {
        self.keys["uses"].as_str()?.strip_prefix("./.github/workflows/")
    }
}

pub(crate) fn result_of(job: &str, in_parts: bool) -> String {
    format!("{job}{}=${{{{ needs.{job}.result }}}}", if in_parts { IN_PARTS } else { "" })
}
