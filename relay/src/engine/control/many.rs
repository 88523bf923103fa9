//! One act on several jobs. A job that it does not apply to is passed over, unless that is all of them.

use std::time::Duration;

use serde::Serialize;
use shared::cli::{Exit, Stop};
use shared::slot::Slot;

use super::Control;
use super::skip::{SkipPlan, SkipRequest};
use crate::config::Job;

/// A skip takes two of the 80 writes a minute that GitHub allows. This many go at once.
const SKIPS_AT_ONCE: usize = 20;
const SKIP_SPACING: Duration = Duration::from_secs(3);

/// These JSON fields are public.
#[derive(Serialize)]
pub(crate) struct SkipOutcome<'a> {
    #[serde(skip)]
    pub(crate) job: &'a Job,
    #[serde(flatten)]
    pub(crate) plan: SkipPlan,
    pub(crate) done: bool,
}

/// Gives each job's name with the slots that were acknowledged.
pub(crate) fn ack_all<'a>(
    controls: &[Control<'a>],
    named: Option<&str>,
    reason: Option<&str>,
) -> anyhow::Result<Vec<(&'a str, Vec<Slot>)>> {
    let (mut done, mut refusal) = (Vec::new(), None);
    for control in controls {
        match control.ack(named, reason) {
            Ok(slots) => done.push((control.job.name.as_str(), slots)),
            Err(error) if exit_of(&error) == Exit::BadInput => refusal = refusal.or(Some(error)),
            Err(error) => return Err(error),
        }
    }
    refusal.filter(|_| done.is_empty()).map_or(Ok(done), Err)
}

/// Plans for all before it performs for any, so that bad input changes nothing. One job's failure
/// is logged, and does not cost the others their skip.
pub(crate) async fn skip_all<'a>(
    controls: &[Control<'a>],
    request: SkipRequest<'_>,
    is_confirmed: bool,
) -> anyhow::Result<(Vec<SkipOutcome<'a>>, Exit)> {
    let (mut planned, mut obstacle, mut exit) = (Vec::new(), None, Exit::Done);
    let mut note_failure = |job: &Job, error: anyhow::Error| {
        if controls.len() == 1 || exit_of(&error) == Exit::BadInput {
            return Err(error);
        }
        tracing::error!("{}: {error:#}", job.name);
        exit = exit.max(exit_of(&error));
        Ok(())
    };
    for control in controls {
        match control.plan_skip(request).await {
            Ok(SkipPlan { obstacle: why @ Some(_), .. }) => obstacle = obstacle.or(why),
            Ok(plan) => planned.push((control, plan)),
            Err(error) => note_failure(control.job, error)?,
        }
    }
    let (mut outcomes, mut writes) = (Vec::new(), 0);
    for (control, plan) in planned {
        let (job, mut done) = (control.job, false);
        if is_confirmed {
            writes += usize::from(job.reads_record());
            if control.config.pace && job.reads_record() && writes > SKIPS_AT_ONCE {
                tracing::info!("{}: waiting for GitHub's limit on writes", job.name);
                tokio::time::sleep(SKIP_SPACING).await;
            }
            match control.skip(&plan).await {
                Ok(()) => done = true,
                Err(error) => note_failure(job, error)?,
            }
        }
        outcomes.push(SkipOutcome { job, plan, done });
    }
    match obstacle.filter(|_| outcomes.is_empty() && exit == Exit::Done) {
        Some(why) => Err(Stop::bad_input(why).into()),
        None => Ok((outcomes, exit)),
    }
}

fn exit_of(error: &anyhow::Error) -> Exit {
    error.downcast_ref::<Stop>().map_or(Exit::Failed, |stop| stop.exit)
}
