//! Workflow runs, as GitHub writes them.

use relay_core::{Run, RunState};
use serde::{Deserialize, Serialize};
use shared::github::Reply;
use shared::text::sanitize;
use shared::time::Timestamp;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Page {
    pub(super) runs: Vec<Run>,
    pub(super) has_next: bool,
}

/// octocrab's `Run` refuses a null `name`, `status` or `head_branch`, and has no `display_title`.
#[derive(Deserialize)]
struct Listed {
    id: u64,
    #[serde(default)]
    display_title: String,
    event: String,
    status: Option<String>,
    conclusion: Option<String>,
    run_attempt: Option<u32>,
    html_url: String,
    created_at: Timestamp,
    updated_at: Timestamp,
}

pub(super) fn page(reply: &Reply) -> Result<Page, String> {
    #[derive(Deserialize)]
    struct Body {
        workflow_runs: Vec<Listed>,
    }
    let runs = reply.json::<Body>()?.workflow_runs.into_iter().map(Run::from).collect();
    Ok(Page { runs, has_next: reply.has_next_page() })
}

pub(super) fn one(reply: &Reply) -> Result<Run, String> {
    reply.json::<Listed>().map(Run::from)
}

impl From<Listed> for Run {
    fn from(run: Listed) -> Self {
        // Both words are open sets, so an unknown conclusion is a failure, never a success.
        let state = match (run.status.as_deref(), run.conclusion.as_deref()) {
            (Some("completed"), Some("success")) => RunState::Succeeded,
            (Some("completed"), Some("cancelled")) => RunState::Cancelled,
            (Some("completed"), other) => RunState::Failed(sanitize(other.unwrap_or("nothing"))),
            (Some("in_progress"), _) => RunState::InProgress,
            _ => RunState::Queued,
        };
        Self {
            id: run.id,
            title: run.display_title,
            scheduled: run.event == "schedule",
            by_form: run.event == "workflow_dispatch",
            state,
            attempt: run.run_attempt.unwrap_or(1),
            url: run.html_url,
            created_at: run.created_at,
            updated_at: run.updated_at,
        }
    }
}
