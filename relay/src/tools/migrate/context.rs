//! What a migration is given, and why it may be refused.

use std::collections::BTreeMap;

use shared::batch::RunnerFile;
use shared::github::Repo;
use shared::schedule::Rule;
use shared::time::Timestamp;

use crate::github::workflow::Workflow;

/// Everything that a migration depends on besides the workflow itself.
pub(crate) struct Context<'a> {
    /// The workflow's file name, and its path as the user typed it.
    pub(crate) file: &'a str,
    pub(crate) path: &'a str,
    pub(crate) repo: Option<&'a Repo>,
    pub(crate) event_type: Option<&'a str>,
    pub(crate) runner: Option<&'a RunnerFile<Rule>>,
    pub(crate) neighbours: &'a BTreeMap<String, Workflow>,
    pub(crate) now: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Objection {
    NoSchedule,
    /// Unlike the others, this does not stop a preview, which is how to learn what to do about it.
    Unguarded,
    NoListener {
        event_type: String,
    },
}
