//! The two requests that run a claimed slot again.

use std::collections::BTreeMap;

use model::record::{Entry, Record};
use model::time::Timestamp;

use crate::answer::{Failure, RunLink};
use crate::job::{Job, Target, WorkflowFile};
use crate::slot::{Purpose, Repair, Stage};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Call {
    /// Press Run workflow.
    Form(Target),
    /// Re-run the failed jobs of this run, unless it has got past this attempt. Only a person may
    /// have a job repeated that was stopped midway.
    Rerun { run: u64, attempt: u32, by_person: bool },
}

#[derive(Clone, Debug, PartialEq)]
pub enum CallAnswer {
    Taken(Option<RunLink>),
    /// The run has not ended, so it cannot be re-run yet.
    Unfinished,
    Failed(Failure),
}

/// A call, and what it was decided on.
#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub(super) call: Call,
    edition: Option<(Timestamp, u64)>,
    holder: Option<String>,
    pub(super) spared: Vec<String>,
}

impl Order {
    pub(super) fn new(call: Call, record: Option<&Record>, claim: Option<&Entry>) -> Self {
        let holder = claim.map(|claim| claim.holder.token.clone());
        Self { call, edition: record.map(Record::edition), holder, spared: Vec::new() }
    }

    /// What the slot's row keeps of it.
    pub(super) fn repair(&self, purpose: Purpose, now: Timestamp) -> Repair {
        let (target, run, attempt) = match &self.call {
            Call::Form(form) => (form.params().remove("target"), None, 0),
            Call::Rerun { run, attempt, .. } => (None, Some(*run), *attempt),
        };
        let (edition, holder) = (self.edition, self.holder.clone());
        let (spared, stage, note) = (self.spared.clone(), Stage::Unanswered, String::new());
        Repair { at: now, purpose, target, run, attempt, edition, holder, spared, stage, note }
    }
}

/// A workflow's manual form.
#[derive(Clone, Debug)]
pub struct Form {
    pub file: WorkflowFile,
    pub git_ref: String,
    pub fields: Vec<String>,
}

impl Form {
    /// Without any of these, the runner would refuse a recovery or run it in `dev`.
    pub(super) const NEEDED: [&str; 5] = ["mode", "target", "slot", "environment", "confirm_dml"];

    pub fn offers_recovery(&self) -> bool {
        Self::NEEDED.iter().all(|needed| self.fields.iter().any(|field| field == needed))
    }

    /// GitHub fills in a default for each field that is left out, so the claim's params are given.
    pub(super) fn fill(&self, job: &Job, record: &Record, claim: &Entry, target: &str) -> Call {
        let mut inputs = match &job.target {
            Target::Workflow { inputs, .. } => inputs.clone(),
            Target::Event { .. } => BTreeMap::new(),
        };
        inputs.extend(claim.params.clone());
        let own = [
            ("mode", "recovery"),
            ("target", target),
            ("slot", &claim.slot.to_string()),
            ("environment", &record.environment.to_string()),
            ("confirm_dml", "true"),
            ("dry_run", "false"),
            ("batch", &record.batch),
        ];
        inputs.extend(own.map(|(name, value)| (name.to_owned(), value.to_owned())));
        inputs.retain(|name, _| self.fields.contains(name));
        let (file, git_ref) = (self.file.clone(), self.git_ref.clone());
        Call::Form(Target::Workflow { file, git_ref, inputs, slot_input: None })
    }
}
