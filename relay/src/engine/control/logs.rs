//! The logs of a slot's run.

use std::sync::LazyLock;

use regex::Regex;
use relay_core::{Cause, Stage};
use serde::Serialize;
use shared::slot::Slot;
use shared::text::sanitize;

use super::Control;
use super::look::{Look, unread};
use crate::github::Clients;

/// These JSON fields are public.
#[derive(Serialize)]
pub(crate) struct Logs {
    pub(crate) slot: Slot,
    pub(crate) url: String,
    pub(crate) jobs: Vec<JobLog>,
}

#[derive(Serialize)]
pub(crate) struct JobLog {
    pub(crate) name: String,
    /// `None` until the job has ended.
    pub(crate) conclusion: Option<String>,
    /// `None` if GitHub has none: not yet, or no longer.
    pub(crate) log: Option<String>,
}

impl Control<'_> {
    /// Of the jobs that failed, or else of all that ran. It writes nothing.
    pub(crate) async fn logs(&self, date: Option<&str>) -> anyhow::Result<Logs> {
        let (job, clients) = (self.job, Clients::new(self.config, self.clock));
        let look = self.look(&clients, date).await?;
        look.require_runs()?;
        let run = latest_run(&look).ok_or_else(|| look.no_run())?;
        let all =
            clients.jobs_of(job, run).await.map_err(|it| unread("the run", "Actions", &it))?;
        // A matrix cancels the other legs of one that fails, so those come second.
        let rank = |conclusion: &Option<String>| match conclusion.as_deref() {
            Some("skipped") => 0,
            None | Some("success") => 1,
            Some("cancelled") => 2,
            Some(_) => 3,
        };
        let worst = all.iter().map(|it| rank(&it.conclusion)).max();
        let mut jobs = Vec::new();
        for it in all.iter().filter(|it| Some(rank(&it.conclusion)) == worst) {
            let log = match clients.log(job, it.id).await {
                Ok(bytes) => Some(printable(&String::from_utf8_lossy(&bytes))),
                Err(failure) if failure.cause == Cause::NotFound => None,
                Err(failure) => {
                    Err(unread(&format!("a log of {}", job.run_page(run)), "Actions", &failure))?
                }
            };
            let conclusion = it.conclusion.as_deref().map(sanitize);
            jobs.push(JobLog { name: sanitize(&it.name), conclusion, log });
        }
        Ok(Logs { slot: look.slot(), url: job.run_page(run), jobs })
    }
}

/// A repair that never took the claim has the newest news, unless the slot has succeeded since.
fn latest_run(look: &Look) -> Option<u64> {
    let facts = look.facts(None);
    let row = facts.row();
    let repair = row.as_ref().filter(|row| row.status().is_trouble());
    let repair = repair.and_then(|row| row.repairs.last.as_ref());
    let named = || {
        let id = look.slot().to_string();
        Some(look.poll.runs.seen()?.iter().find(|run| run.names(&id))?.id)
    };
    (repair.filter(|it| it.stage == Stage::NotRun).and_then(|it| it.run))
        .or_else(|| facts.claim()?.holder.run_id())
        .or_else(|| row?.run().id)
        .or_else(named)
}

/// A task may print anything, so colours and whatever else would steer a terminal are left out.
fn printable(log: &str) -> String {
    static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\x1b\[[0-?]*[ -/]*[@-~]|[\p{Cc}\u{feff}--\n\t]").expect("a valid regex")
    });
    CONTROL.replace_all(log, "").into_owned()
}
