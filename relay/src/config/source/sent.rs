//! Which batch a written job sends, so that no source sends it too.

use relay_core::FoundBatch;
use serde::Deserialize;
use shared::config::{Problems, Section};
use shared::github::Repo;

/// It is read apart from the job: a slip in one must not hand its batch to a found job, which would
/// have neither its payload nor its pause.
#[derive(Clone, Deserialize)]
pub(in crate::config) struct Sent {
    pub(super) repo: Repo,
    event_type: Option<String>,
    workflow: Option<String>,
    #[serde(default)]
    inputs: WithBatch,
    #[serde(default)]
    follow: WithBatch,
}

#[derive(Clone, Default, Deserialize)]
struct WithBatch {
    batch: Option<String>,
}

impl Sent {
    pub(in crate::config) fn of(job: &Section) -> Option<Self> {
        job.salvage(&mut Problems::default())
    }

    /// Of a batch in the same repository.
    pub(super) fn is(&self, name: &str, batch: &FoundBatch) -> bool {
        let by_file = self.workflow.as_deref().and_then(|file| file.strip_suffix(".yml"));
        let named = self.follow.batch.as_deref().or(self.inputs.batch.as_deref()).or(by_file);
        named == Some(name) || self.event_type.iter().any(|sent| batch.event_types.contains(sent))
    }
}
