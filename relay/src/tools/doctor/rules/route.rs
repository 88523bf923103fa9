//! A job, and the workflow that runs its batch.

use crate::config::Job;
use crate::github::workflow::Workflow;
use crate::tools::doctor::finding::Check;
use crate::tools::doctor::snapshot::Repository;

#[derive(Clone, Copy)]
pub(super) struct Route<'a> {
    pub(super) job: &'a Job,
    pub(super) repository: &'a Repository,
    pub(super) file: &'a str,
    pub(super) workflow: &'a Workflow,
}

impl<'a> Route<'a> {
    /// `None` if no workflow is known to take the job's dispatch.
    pub(super) fn of(job: &'a Job, repository: &'a Repository) -> Option<Self> {
        let (file, workflow) = repository.workflows.as_ref().ok()?.main(job)?;
        Some(Self { job, repository, file, workflow })
    }

    pub(super) fn check(&self, id: &'static str) -> Check {
        Check::new(id, &self.job.name)
    }
}
