//! Whether the relay is ready for a workflow to lose its `schedule`.

use std::path::Path;

use shared::time::Clock;

use super::context::Context;
use crate::config::{Config, Job, Target};
use crate::github::credential;
use crate::ledger::{Ledger, SideFiles};
use crate::tools::doctor::{self, Verdict};

pub(super) enum Readiness {
    Ready,
    /// Why it could not be looked at.
    Unknown(String),
    NotReady(String),
}

/// Looks at the jobs that send `event_types`. It only reads.
pub(super) async fn look(
    path: &Path,
    event_types: &[String],
    context: &Context,
    clock: Clock,
) -> Readiness {
    if !path.exists() {
        return Readiness::Unknown(format!("there is no {}", path.display()));
    }
    let found = examine(path, event_types, context, clock).await;
    found.unwrap_or_else(|error| Readiness::NotReady(format!("{error:#}")))
}

async fn examine(
    path: &Path,
    types: &[String],
    context: &Context,
    clock: Clock,
) -> anyhow::Result<Readiness> {
    let config = Config::for_checking(path)?;
    let mut jobs = Vec::new();
    for name in types {
        let sends = |job: &&Job| {
            context.repo.as_ref().is_none_or(|repo| *repo == job.repo)
                && match &job.target {
                    Target::Event { event_type, .. } => event_type == name,
                    Target::Workflow { file, .. } => *file == context.file,
                }
        };
        let before = jobs.len();
        jobs.extend(config.jobs.iter().filter(sends));
        anyhow::ensure!(jobs.len() > before, "{} has no job that sends `{name}`", path.display());
    }
    if jobs.iter().any(|job| credential::check(&job.credential, &config.base).is_err()) {
        return Ok(Readiness::Unknown("the job's token is not set here".to_owned()));
    }
    anyhow::ensure!(
        SideFiles::of(&config.ledger).last_pass().is_some(),
        "it has never made a pass"
    );
    for job in jobs {
        let state = Ledger::open_to_read(&config.ledger)?.job_state(&job.name)?;
        anyhow::ensure!(state.pause(context.now).is_none(), "the job `{}` is paused", job.name);
        let (report, _) = doctor::examine(&config, Some(&job.name), false, false, clock).await?;
        if let Some(finding) = report.findings.iter().find(|it| it.verdict == Verdict::Failed) {
            anyhow::bail!("`relay doctor {}` finds that {}", job.name, finding.message.en);
        }
    }
    Ok(Readiness::Ready)
}
